/** Loads each WebAssembly module when it is first needed. */

import { node } from "./node.js";
import type { WasmSource } from "./types.js";

/** What the script beside each module exports. */
export interface Bindings {
  default(options: { module_or_path: WasmSource }): Promise<unknown>;
  recordable(url: string): string;
}

const loading = new Map<Bindings, Promise<unknown>>();

let locate = (url: URL): WasmSource | Promise<WasmSource> =>
  node && url.protocol === "file:" ? node.fs.readFileSync(url) : url;

/**
 * Has `find` supply the WebAssembly modules, where a bundler or a host does not leave them beside
 * the scripts. It is given the URL that each is expected at. Call this before anything else.
 */
export function locateWasm(find: (url: URL) => WasmSource | Promise<WasmSource>): void {
  locate = find;
}

export async function load(bindings: Bindings, url: URL): Promise<void> {
  const start = async () => bindings.default({ module_or_path: await locate(url) });
  if (!loading.has(bindings)) loading.set(bindings, start());
  try {
    await loading.get(bindings);
  } catch (error) {
    loading.delete(bindings);
    throw error;
  }
}
