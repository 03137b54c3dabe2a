/** The module that also knows reference sets, and the rarer formats and filters. */

import { load } from "./engine.js";
import type * as larger from "./wasm_references.js";

export async function loadLarger(): Promise<typeof larger> {
  const wasm = await import("./wasm_references.js");
  await load(wasm, new URL("./wasm_references_bg.wasm", import.meta.url));
  return wasm;
}
