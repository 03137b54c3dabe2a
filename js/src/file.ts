/** Opening a file, listing it and reading from it. */

import { load } from "./engine.js";
import { HdfrefError, inFile } from "./error.js";
import type { Reader } from "./reader.js";
import { openAll } from "./sources.js";
import { run } from "./task.js";
import type { DataFile, Entry, OpenOptions, Options, Slice, Source, Values } from "./types.js";
import * as wasm from "./wasm_files.js";

/** The stop that the module takes for the end of an axis. */
const END = 2n ** 64n - 1n;

/** Opens an HDF5, NetCDF-4 or NetCDF-3 file. Only the ranges that an operation needs are read. */
export async function open(source: Source, options: OpenOptions = {}): Promise<DataFile> {
  await load(wasm, new URL("./wasm_files_bg.wasm", import.meta.url));
  const { inputs, byName } = await openAll(wasm, [source], options);
  const { name, size } = byName.get(inputs[0] as string) as Reader;
  let handle: wasm.File | undefined = await run<wasm.File>(byName, options, (host) =>
    wasm.File.open(host, [...byName.values()], name),
  );
  const opened = (): wasm.File => {
    if (!handle) throw inFile("InvalidInput", name, "it is closed");
    return handle;
  };
  return {
    name,
    size,
    list: (options: Options = {}) => run<Entry[]>(byName, options, (host) => opened().list(host)),
    async read(path: string, slices: readonly Slice[] = [], options: Options = {}) {
      if (typeof path !== "string" || !Array.isArray(slices)) {
        throw inFile("InvalidInput", name, "read takes a path and an array of slices");
      }
      const bounds = BigUint64Array.from([...slices].flatMap(boundsOf));
      const isKept = slices.map((slice) => typeof slice !== "number");
      const read = await run<Values>(byName, options, (host) => opened().read(host, path, bounds));
      return { shape: read.shape.filter((_, axis) => isKept[axis] ?? true), data: read.data };
    },
    close() {
      handle?.free();
      handle = undefined;
    },
  };
}

function boundsOf(slice: Slice | undefined): bigint[] {
  if (typeof slice === "number") return [whole(slice), whole(slice) + 1n, 1n];
  const { start = 0, stop, step = 1, ...others } = slice ?? {};
  if (typeof (slice ?? {}) !== "object" || Object.keys(others).length > 0) {
    throw new HdfrefError("InvalidInput", "a slice is an index, null or { start, stop, step }");
  }
  return [whole(start), stop === undefined ? END : whole(stop), whole(step)];
}

function whole(value: number): bigint {
  if (Number.isSafeInteger(value) && value >= 0) return BigInt(value);
  throw new HdfrefError("InvalidInput", `a slice takes whole numbers from 0 up, not ${value}`);
}
