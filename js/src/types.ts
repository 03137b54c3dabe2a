/** The shapes of arguments and results. Later versions may add fields, and members to unions. */

/**
 * A file's bytes, or where they are. Text is a URL, which in a browser may be relative, or in Node
 * a path. Bytes are not copied, so leave them unchanged while they are in use.
 */
export type Data = Blob | Uint8Array | ArrayBuffer | URL | string;

/**
 * A file. Give it a `name` to choose what errors and references call it. If it is a tar or zip
 * file, `member` says which file in it is meant, as does the text `"archive.tar::member.nc"`.
 */
export type Source = Data | { name?: string; data: Data; member?: string };

/** `done` of the `total` inputs are indexed, or of the `total` chunks read or copied. */
export interface Progress {
  stage: "index" | "read" | "copy";
  done: number;
  total: number;
}

/** What every operation takes. */
export interface Options {
  /** Stops the operation, which then rejects with the signal's reason. */
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
  /** Hears what the user should know, where it does not stop the work. */
  onNote?: (message: string) => void;
  /** Hears that the result may not be what you expect. By default `onNote` or the console does. */
  onWarning?: (message: string) => void;
}

/** How values are read. */
export interface ReadOptions extends Options {
  /** Masks and scales them by the CF conventions, as xarray does, and gives `dates` for times. */
  decode?: boolean;
  /** In place of `decode`: scales them too, but marks the gaps in `mask`, so integers stay exact. */
  mask?: boolean;
}

/** Guards against damaged files, far above what real ones bring. A size may be text: `"2GiB"`. */
export interface Limits {
  /** Lets external links, external storage and virtual datasets leave their file's folder. */
  allowOutside?: boolean;
  /** Bytes of one attribute. */
  maxAttributeSize?: number | string;
  /** Bytes of one decoded chunk. */
  maxChunkSize?: number | string;
  /** Nesting of groups, types, links and virtual datasets. */
  maxDepth?: number;
  /** Objects and links in one file. */
  maxObjects?: number;
  /** Dimensions of one array. */
  maxRank?: number;
  /** Bytes of structure that one operation visits, for each byte of the file. */
  maxWork?: number;
}

/** How files are reached. */
export interface OpenOptions extends Options, Limits {
  /** Makes the HTTP requests in place of the global `fetch`, say to add a header. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /** Files that external links, virtual datasets or saved sets name. Reading a set also opens its own. */
  related?: Iterable<Source>;
}

/** What is taken from each input, and how it is written. The command's flags have these names. */
export interface IndexOptions extends OpenOptions {
  /** Makes this group the root. */
  group?: string;
  /** Keeps only the variables that match, with their coordinates and bounds. */
  keep?: string | readonly string[];
  /** Leaves out the variables that match. */
  drop?: string | readonly string[];
  /** Gives variables, dimensions and groups new names, in the inputs that have them. */
  rename?: Readonly<Record<string, string>>;
  /** Names the axes of these variables. */
  dims?: Readonly<Record<string, string | readonly string[]>>;
  /** Sets the attributes `VAR:NAME`, or `:NAME` of the root, in the types that they had. */
  setAttr?: Readonly<Record<string, string | number | readonly number[]>>;
  /** Removes the attributes `VAR:NAME`, or `:NAME` of the root. */
  dropAttr?: string | readonly string[];
  /** Makes these variables coordinates. */
  coord?: string | readonly string[];
  /** Selects from the result by label or date: `FROM..TO`, both included and either optional. */
  sel?: Readonly<Record<string, string | number>>;
  /** Selects from the result by position, with a slice such as `1:-1:2`. */
  isel?: Readonly<Record<string, string | number>>;
  /** By default 2, unless 3 copies much less. */
  zarr?: 2 | 3;
  /** Inlines arrays of fewer bytes than this, in place of 1 KiB. */
  inlineBelow?: number;
  /** Allows this many bytes of copies, in place of 256 MiB. */
  maxCopy?: number;
  /** Lists what cannot be expressed in `skipped`, in place of an error. */
  skipUnsupported?: boolean;
}

/** How inputs are joined. By default, every difference of meaning between them is an error. */
export interface CombineOptions extends IndexOptions {
  /** The dimensions to join along. By default, those whose coordinates differ. */
  concat?: string | readonly string[];
  /** Puts whole inputs end to end: by a variable, by file `name`, or as `given`. */
  orderBy?: string;
  /** Labels each dimension from `var:PATH`, `attr:PATH`, `name:PATTERN` or `list:A,B,C`. */
  labels?: Readonly<Record<string, string>>;
  /** Levels of groups that are combined apart, each by a source of labels or by `encoding`. */
  tree?: string | readonly string[];
  /** Where inputs overlap, those whose names match an earlier pattern win. */
  prefer?: string | readonly string[];
  /** Leaves out inputs that cannot be read, or that disagree with the majority. */
  skipBad?: boolean;
  /** Keeps each input's value of these variables. */
  perFile?: string | readonly string[];
  /** Lets floats that are not joined differ by this fraction. */
  tolerance?: number;
  /** Takes the meaning of these variables from the first input. */
  assumeSame?: string | readonly string[];
  /** Where inputs hold the same label. */
  overlap?: "error" | "first" | "last" | "keep";
  /** Where a variable covers only part of the result. */
  missing?: "error" | "fill" | "drop";
  /** Where a joined coordinate is a fill value or NaN. */
  unlabelled?: "error" | "drop" | "keep";
}

/** Numbers in their stored type. Half floats are widened to `Float32Array`. */
export type NumberArray =
  | Int8Array
  | Int16Array
  | Int32Array
  | BigInt64Array
  | Uint8Array
  | Uint16Array
  | Uint32Array
  | BigUint64Array
  | Float32Array
  | Float64Array;

/**
 * An attribute, or one element of a dataset.
 *
 * A 64-bit integer is a `bigint`, an enum its integer, a reference its target's path, a complex
 * number a pair and a record an object. Opaque bytes, and text that is not UTF-8, are a
 * `Uint8Array`. An array has one level for each axis, and the last is typed if it holds numbers.
 */
export type Value = number | bigint | string | NumberArray | Value[] | { [field: string]: Value };

/** What every entry has. */
export interface BaseEntry {
  /** Such as `/a/b`. Bytes that are not UTF-8 show as `%XX`. */
  path: string;
  attributes: Record<string, Value>;
  /** Why the object, its type, an attribute or its members cannot be read. */
  problems: string[];
}

export interface DatasetEntry extends BaseEntry {
  kind: "dataset";
  /** For people to read, such as `int16 big-endian`. Absent if the type cannot be read. */
  dtype?: string;
  /** Empty for a scalar, and `null` for an empty dataspace. */
  shape: number[] | null;
  /** The name of each axis that has one. */
  dimensions: (string | null)[];
  chunks: number[] | null;
  filters: string[];
  /** The values of an enum, by name. */
  members?: Record<string, number | bigint>;
}

export interface LinkEntry extends BaseEntry {
  kind: "link";
  /** The path that a soft or external link names. */
  target?: string;
  /** The file that an external link names. */
  targetFile?: string;
}

/** An object or a link in a file. */
export type Entry =
  | DatasetEntry
  | LinkEntry
  | (BaseEntry & { kind: "datatype"; dtype?: string })
  | (BaseEntry & { kind: "group" })
  | (BaseEntry & { kind: "unreadable" });

/**
 * Along one axis: an index, which drops the axis, a range that ends before `stop`, or `null` for
 * all of it. Nothing is counted from the end, and what lies past it is an error.
 */
export type Slice = number | { start?: number; stop?: number; step?: number } | null;

/** Elements in C order. Unless they were decoded, nothing is masked or scaled. */
export interface Values {
  shape: number[];
  data: NumberArray | Value[];
  /** Of decoded times: each as `2000-02-30 12:00:00` in UTC and its own calendar, or `null`. */
  dates?: (string | null)[];
  /**
   * Of masked numbers: 0 for data, 1 for `_FillValue` and `missing_value`, 2 for NetCDF's default
   * fill where there is no `_FillValue`, and 3 outside the valid range.
   */
  mask?: Uint8Array;
}

/** A type's name, such as `float32`, or what a record, an array or a sequence is made of. */
export type ElementType = string | { fields: [string, ElementType][] } | { item: ElementType };

/** What tells a 32-bit float from a double, once both are a `number`. */
export interface Types {
  /** Of a dataset. */
  element?: ElementType;
  attributes: Record<string, ElementType>;
}

/** An open HDF5, NetCDF-4 or NetCDF-3 file, or a JSON reference set. Its operations may overlap. */
export interface DataFile {
  /** What errors call it. A URL has lost its signature. */
  readonly name: string;
  /** In bytes. Of a member of an archive, it is the archive's. */
  readonly size: number;
  /** The root and every link, each group before its members. Only hard links are followed. */
  list(options?: Options): Promise<Entry[]>;
  /** The types of an object's elements and attributes. */
  types(path: string, options?: Options): Promise<Types>;
  /** What `slices` select of a dataset. Axes after the last slice are read whole. */
  read(path: string, slices?: readonly Slice[], options?: ReadOptions): Promise<Values>;
  /** Frees its cache now, without waiting for the garbage collector. */
  close(): void;
}

/** Where every chunk of a dataset lies. */
export interface References {
  /** Kerchunk JSON in UTF-8, ready to be saved. */
  json: Uint8Array;
  zarr: 2 | 3;
  /** One line on what it holds. */
  summary: string;
  /** What was joined and in what order, for people to read. Empty unless it was combined. */
  plan: string;
  /** The Python that opens it, once it is saved as `references.json`. */
  python: string;
  /** Why each object was left out, by its path. */
  skipped: Record<string, string>;
  /** The key of each object that Zarr cannot name by its path. */
  renamed: Record<string, string>;
}

/** A WebAssembly module, its bytes, or a URL to fetch it from. */
export type WasmSource = URL | string | BufferSource | WebAssembly.Module;
