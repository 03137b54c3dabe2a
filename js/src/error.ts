/** The broad cause of a failure. Later versions may add more. */
export type ErrorKind =
  | "Io"
  | "NotFound"
  | "PermissionDenied"
  | "UnknownFormat"
  | "Truncated"
  | "Corrupt"
  | "Unsupported"
  | "Limit"
  | "Conflict"
  | "InvalidInput"
  | "Changed";

/** One thing that is wrong. */
export interface Problem {
  kind: ErrorKind;
  file?: string;
  object?: string;
  cause: string;
  /** The way out, where one is known. */
  remedy?: string;
}

/** A failure. Its message names the file, the object, the cause and the way out. */
export class HdfrefError extends Error {
  override readonly name = "HdfrefError";
  readonly kind: ErrorKind;
  /** The name of the file concerned, where there is one. */
  readonly file: string | undefined;
  /** The path of the object concerned, where there is one. */
  readonly object: string | undefined;
  /** Each thing that is wrong, of which the message may spell out only the first. */
  readonly problems: readonly Problem[];
  /** The options that the message names, as it spells them, such as `missing: "fill"`. */
  readonly options: readonly string[];

  constructor(
    kind: ErrorKind,
    message: string,
    details: {
      file?: string;
      object?: string;
      cause?: unknown;
      problems?: Problem[];
      options?: string[];
    } = {},
  ) {
    super(message, details);
    this.kind = kind;
    this.file = details.file;
    this.object = details.object;
    this.options = details.options ?? [];
    this.problems = details.problems ?? [{ ...details, kind, cause: message }];
  }
}

/** A failure to get the bytes of `file`. */
export function inFile(kind: ErrorKind, file: string, text: string, cause?: unknown): HdfrefError {
  return new HdfrefError(kind, `${file}: ${text}`, cause ? { file, cause } : { file });
}

export function changed(file: string, cause?: unknown): HdfrefError {
  return inFile("Changed", file, "it has changed since it was opened; open it again", cause);
}
