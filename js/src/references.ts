/** Indexing and combining. */

import { HdfrefError } from "./error.js";
import { loadLarger } from "./larger.js";
import { LIMITS } from "./limits.js";
import { openAll } from "./sources.js";
import { run } from "./task.js";
import type { CombineOptions, IndexOptions, References, Source } from "./types.js";

/** The references of one file, which stock zarr and xarray open. */
export function index(source: Source, options: IndexOptions = {}): Promise<References> {
  return write([source], false, options);
}

/** Checks that files or saved sets fit together, and joins them. One error has every conflict. */
export async function combine(
  sources: Iterable<Source>,
  options: CombineOptions = {},
): Promise<References> {
  if (typeof sources !== "object" || ArrayBuffer.isView(sources) || !sources?.[Symbol.iterator]) {
    throw new HdfrefError("InvalidInput", "combine takes a list of sources");
  }
  return write([...sources], true, options);
}

async function write(
  sources: Source[],
  isCombined: boolean,
  options: CombineOptions,
): Promise<References> {
  const { signal, onProgress, onNote, onWarning, fetch, related, ...settings } = options;
  const wasm = await loadLarger();
  const { inputs, byName } = await openAll(wasm, sources, options);
  const locations = inputs.map((input) => input.location);
  const forHost = new Set<string>([...LIMITS, "allowOutside"]);
  const rest = Object.entries(settings).filter(([name]) => !forHost.has(name));
  const json = JSON.stringify(Object.fromEntries(rest), plain);
  return run(byName, options, (host) =>
    wasm.references(host, [...byName.values()], locations, isCombined, json),
  );
}

/** What JSON would refuse, or take for `null` or `{}` in silence. The module checks the rest. */
function plain(_name: string, value: unknown): unknown {
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value];
  const isOdd = typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value));
  return isOdd ? String(value) : value;
}
