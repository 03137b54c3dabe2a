/** Called by the WebAssembly module, to copy numbers out of its memory. */

import type { NumberArray, Value } from "./types.js";

type Constructor = new (buffer: ArrayBuffer) => NumberArray;

const TYPES: Record<string, Record<number, Constructor>> = {
  i: { 1: Int8Array, 2: Int16Array, 4: Int32Array, 8: BigInt64Array },
  u: { 1: Uint8Array, 2: Uint16Array, 4: Uint32Array, 8: BigUint64Array },
  f: { 4: Float32Array, 8: Float64Array },
};

/** The numbers in `bytes`, which have a NumPy type such as `>i2`. */
export function typedArray(type: string, bytes: Uint8Array): NumberArray {
  const size = Number(type.slice(2));
  const copy = bytes.slice();
  if (type[0] === ">") {
    for (let start = 0; start < copy.length; start += size) {
      for (let low = start, high = start + size - 1; low < high; low++, high--) {
        const byte = copy[low] as number;
        copy[low] = copy[high] as number;
        copy[high] = byte;
      }
    }
  }
  // Not every engine has an array of half floats, and single floats hold them all.
  if (type.endsWith("f2")) return Float32Array.from(new Uint16Array(copy.buffer), fromHalf);
  const Type = TYPES[type[1] === "b" ? "u" : (type[1] as string)]?.[size] as Constructor;
  return new Type(copy.buffer);
}

function fromHalf(bits: number): number {
  const exponent = (bits >> 10) & 31;
  const fraction = (bits & 1023) / 1024;
  const special = fraction ? NaN : Infinity;
  const finite = exponent ? (1 + fraction) * 2 ** (exponent - 15) : fraction * 2 ** -14;
  return (bits >> 15 ? -1 : 1) * (exponent === 31 ? special : finite);
}

/** `flat`, which is not empty, as arrays within arrays. */
export function nest(flat: NumberArray | Value[], shape: number[]): Value {
  const [length = 1, ...inner] = shape;
  if (inner.length === 0) return flat;
  const each = flat.length / length;
  return Array.from({ length }, (_, row) => nest(flat.slice(row * each, (row + 1) * each), inner));
}
