/** Drives an operation of the WebAssembly module: polls it, fetches what it wants, polls again. */

import { type ErrorKind, HdfrefError, type Problem } from "./error.js";
import { limitsOf } from "./limits.js";
import { closeLocalFile } from "./local.js";
import { mapPooled } from "./pool.js";
import { type AwaitedReader, BlockingReader, type Reader } from "./reader.js";
import type { Limits, Options, Progress } from "./types.js";

interface Task {
  poll(): unknown;
  free(): void;
}

interface Request {
  name: string;
  start: number;
  end: number;
  bytes?: Uint8Array;
}

interface Failure {
  kind: ErrorKind;
  message: string;
  file?: string;
  object?: string;
  problems: Problem[];
  options: string[];
}

/** Set once a module has trapped. Its state is then unknown, so nothing more is run. */
let trapped: HdfrefError | undefined;

/** What the module calls during a poll. None of it throws, as that would unwind through Rust. */
class Host {
  requests: Request[] = [];
  /** What a callback of the user's threw. */
  thrown: unknown;

  private readonly limits: Map<string, bigint>;

  constructor(private readonly options: Options & Limits) {
    this.limits = limitsOf(options);
  }

  get allowsOutside(): boolean {
    return this.options.allowOutside === true;
  }

  limit(name: string): bigint | undefined {
    return this.limits.get(name);
  }

  get isStopped(): boolean {
    return this.thrown !== undefined || this.options.signal?.aborted === true;
  }

  request(name: string, start: number, end: number): Request {
    const request = { name, start, end };
    this.requests.push(request);
    return request;
  }

  progress(stage: Progress["stage"], done: number, total: number): void {
    this.tell(this.options.onProgress, { stage, done, total });
  }

  note(message: string): void {
    this.tell(this.options.onNote, message);
  }

  warn(message: string): void {
    const { onWarning, onNote } = this.options;
    this.tell(onWarning ?? onNote ?? ((text) => console.warn(`hdfref: ${text}`)), message);
  }

  private tell<T>(listener: ((news: T) => void) | undefined, news: T): void {
    try {
      listener?.(news);
    } catch (error) {
      this.thrown ??= error;
    }
  }
}

/** Runs the task that `start` makes to its end. */
export async function run<T>(
  readers: ReadonlyMap<string, Reader>,
  options: Options,
  start: (host: unknown) => Task,
): Promise<T> {
  if (trapped) throw trapped;
  const host = new Host(options);
  const task = start(host);
  try {
    // This may have been called from a callback, within the poll of another task.
    await Promise.resolve();
    for (;;) {
      const result = poll(task, host, options.signal);
      if (result !== undefined) return result as T;
      await mapPooled(host.requests.splice(0), async (request) => {
        const reader = readers.get(request.name) as AwaitedReader;
        request.bytes = await reader.read(request.start, request.end, options.signal);
      });
    }
  } finally {
    if (!trapped) task.free();
  }
}

/** One poll. A failure on this side comes first, as it caused whatever the module then made. */
function poll(task: Task, host: Host, signal?: AbortSignal): unknown {
  signal?.throwIfAborted();
  if (trapped) throw trapped;
  let result: unknown;
  let failure: unknown;
  try {
    result = task.poll();
  } catch (thrown) {
    failure = toError(thrown);
  }
  const cause = BlockingReader.failure ?? host.thrown;
  BlockingReader.failure = undefined;
  closeLocalFile();
  signal?.throwIfAborted();
  if (cause ?? failure) throw cause ?? failure;
  return result;
}

function toError(thrown: unknown): HdfrefError {
  if (thrown instanceof Error) {
    const text = `WebAssembly stopped (${thrown.message}), most likely for want of memory`;
    const remedy = "load hdfref afresh and read less at once, or use the hdfref command";
    trapped = new HdfrefError("Limit", `${text}; ${remedy}`, { cause: thrown });
    return trapped;
  }
  const { kind, message, cause: _, ...details } = thrown as Failure & { cause: string };
  return new HdfrefError(kind, message, details);
}
