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

export interface Readers {
  /** The names of the inputs, in their order. */
  inputs: string[];
  /** The inputs and the related files. */
  byName: Map<string, Reader>;
}

export async function openAll(
  bindings: Bindings,
  sources: Source[],
  options: OpenOptions,
): Promise<Readers> {
  options.signal?.throwIfAborted();
  const given = new Set(sources);
  const related = [...(options.related ?? [])].filter((source) => !given.has(source));
  const readers = await mapPooled([...sources, ...related], (source, position) =>
    isNamed(source)
      ? openOne(bindings, source.data, source.name, position, options)
      : openOne(bindings, source, undefined, position, options),
  );
  const byName = new Map<string, Reader>();
  for (const reader of readers) {
    if (byName.has(reader.name)) {
      throw inFile("InvalidInput", reader.name, "two files have this name; give each its own");
    }
    byName.set(reader.name, reader);
  }
  return { inputs: readers.slice(0, sources.length).map((reader) => reader.name), byName };
}

function isNamed(source: Source): source is { name: string; data: Data } {
  return typeof source === "object" && source !== null && "data" in source;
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
