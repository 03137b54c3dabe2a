/** Called by the WebAssembly module, to copy numbers out of its memory. */

import type { NumberArray } from "./types.js";

type Constructor = new (buffer: ArrayBuffer) => NumberArray;

const TYPES: Record<string, Record<number, Constructor>> = {
  i: { 1: Int8Array, 2: Int16Array, 4: Int32Array, 8: BigInt64Array },
  u: { 1: Uint8Array, 2: Uint16Array, 4: Uint32Array, 8: BigUint64Array },
  f: { 4: Float32Array, 8: Float64Array },
};

export function typedArray(kind: string, size: number, bytes: Uint8Array): NumberArray {
  const Type = TYPES[kind]?.[size] as Constructor;
  return new Type(bytes.slice().buffer);
}
