/** Turns whatever users call a file into a reader. */

import type { Bindings } from "./engine.js";
import { HdfrefError, inFile } from "./error.js";
import { openUrl } from "./http.js";
import { LocalReader } from "./local.js";
import { BlobReader, BytesReader } from "./memory.js";
import { node } from "./node.js";
import { mapPooled } from "./pool.js";
import type { Reader } from "./reader.js";
import type { Data, OpenOptions, Source } from "./types.js";

export interface Input {
  /** The file, or the archive that holds it. */
  reader: Reader;
  /** What the module knows it by. */
  location: string;
}

export interface Readers {
  inputs: Input[];
  /** Those of the inputs and of the related files. */
  byName: Map<string, Reader>;
}

type Described = Exclude<Source, Data>;

const MEMBER = /^(.*?\.(?:tar|zip|tgz|tbz2|tar\.gz|tar\.bz2))::(.+)$/is;

export async function openAll(
  bindings: Bindings,
  sources: Source[],
  options: OpenOptions,
): Promise<Readers> {
  options.signal?.throwIfAborted();
  const given = new Set(sources);
  const related = [...(options.related ?? [])].filter((source) => !given.has(source));
  const archives = new Map<Data, Promise<Reader>>();
  const byName = new Map<string, Reader>();
  const all = await mapPooled([...sources, ...related], async (source, position) => {
    const { data, name, member } = described(source);
    const opening = archives.get(data) ?? openOne(bindings, data, name, position, options);
    if (member !== undefined) archives.set(data, opening);
    const reader = await opening;
    if ((byName.get(reader.name) ?? reader) !== reader) {
      throw inFile("InvalidInput", reader.name, "two files have this name; give each its own");
    }
    byName.set(reader.name, reader);
    const location = member === undefined ? reader.name : `${reader.name}::${member}`;
    if (member !== undefined && !MEMBER.test(location)) {
      throw inFile("InvalidInput", reader.name, "give it a name that ends in .tar or .zip");
    }
    return { reader, location };
  });
  return { inputs: all.slice(0, sources.length), byName };
}

function described(source: Source): Described {
  if (typeof source === "object" && source !== null && "data" in source) return source;
  const [, archive, member] = (typeof source === "string" && MEMBER.exec(source)) || [];
  return archive && member ? { data: archive, member } : { data: source };
}

export async function openOne(
  { recordable }: Bindings,
  data: Data,
  name: string | undefined,
  position: number,
  options: OpenOptions,
): Promise<Reader> {
  const unnamed = `input-${position + 1}`;
  if (data instanceof Blob) return new BlobReader(name ?? (data as File).name ?? unnamed, data);
  if (data instanceof ArrayBuffer) return new BytesReader(name ?? unnamed, new Uint8Array(data));
  if (ArrayBuffer.isView(data)) {
    const bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
    return new BytesReader(name ?? unnamed, bytes);
  }
  const url = urlOf(data);
  if (node && url.protocol === "file:") {
    const path = node.url.fileURLToPath(url);
    return LocalReader.open(node.fs, name ?? path, path);
  }
  return openUrl(name ?? recordable(url.href), url, options);
}

function urlOf(data: unknown): URL {
  if (data instanceof URL) return data;
  if (typeof data === "string") {
    // A scheme of one letter is a Windows drive.
    if (node && !/^([a-z][a-z0-9+.-]+:\/\/|blob:)/i.test(data)) return node.url.pathToFileURL(data);
    const base = globalThis.location?.href;
    if (URL.canParse(data, base)) return new URL(data, base);
  }
  throw new HdfrefError("InvalidInput", "a source must be a Blob, bytes, a valid URL or a path");
}
