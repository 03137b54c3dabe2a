/** Opening a file, listing it and reading from it. */

import { load } from "./engine.js";
import { HdfrefError, inFile } from "./error.js";
import { Handle } from "./handle.js";
import { openMembers } from "./members.js";
import { type Input, openAll } from "./sources.js";
import { run } from "./task.js";
import type {
  DataFile,
  Entry,
  OpenOptions,
  Options,
  ReadOptions,
  Slice,
  Source,
  Types,
  Values,
} from "./types.js";
import * as wasm from "./wasm_files.js";
import type * as larger from "./wasm_references.js";

/** The stop that the module takes for the end of an axis. */
const END = 2n ** 64n - 1n;

/** Opens a file or a JSON reference set. Only the ranges that an operation needs are read. */
export async function open(source: Source, options: OpenOptions = {}): Promise<DataFile> {
  await load(wasm, new URL("./wasm_files_bg.wasm", import.meta.url));
  const { inputs, byName } = await openAll(wasm, [source], options);
  const { reader, location: name } = inputs[0] as Input;
  const { signal: _, onProgress: __, ...lasting } = options;
  const opener = (given: Options) => (module: typeof wasm) =>
    run<wasm.File>(byName, { ...lasting, ...given }, (host) =>
      module.File.open(host, [...byName.values()], name),
    );
  const handle = await Handle.open(name, opener(options), name !== reader.name);

  async function membersOf(
    file: wasm.File | larger.File,
    path: string,
    bounds: BigUint64Array,
    given: Options,
  ) {
    if (!("locations" in file)) return [];
    const named = await run<string[]>(byName, given, (host) => file.locations(host, path, bounds));
    const lacking = named.filter((location) => !byName.has(location));
    return openMembers(wasm, reader, lacking, { ...lasting, ...given });
  }

  return {
    name,
    size: reader.size,
    list: (given: Options = {}) =>
      handle.use(
        opener(given),
        (file) => run<Entry[]>(byName, { ...lasting, ...given }, (host) => file.list(host)),
        (entries) => entries.flatMap(({ problems }) => problems),
      ),
    types: (path: string, given: Options = {}) =>
      handle.use(opener(given), (file) =>
        run<Types>(byName, { ...lasting, ...given }, (host) => file.types(host, String(path))),
      ),
    async read(path: string, slices: readonly Slice[] = [], given: ReadOptions = {}) {
      if (typeof path !== "string" || !Array.isArray(slices)) {
        throw inFile("InvalidInput", name, "read takes a path and an array of slices");
      }
      const bounds = BigUint64Array.from([...slices].flatMap(boundsOf));
      const isKept = slices.map((slice) => typeof slice !== "number");
      const read = await handle.use(opener(given), async (file) => {
        const members = await membersOf(file, path, bounds, given);
        const readers = new Map([...byName, ...members.map((it) => [it.name, it] as const)]);
        return run<Values>(readers, { ...lasting, ...given }, (host) =>
          file.read(host, members, path, bounds, given.decode === true, given.mask === true),
        );
      });
      return { ...read, shape: read.shape.filter((_, axis) => isKept[axis] ?? true) };
    },
    close: () => handle.close(),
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
