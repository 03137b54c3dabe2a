/** Stored numbers as the quantities that they stand for, by the CF conventions. */

import type { DatasetEntry, NumberArray, Value } from "./hdfref/index.js";

/** Fill values become NaN, and the rest are scaled. */
export function physical({ attributes }: DatasetEntry, stored: NumberArray): Float64Array {
  const fills = [...numbersOf(attributes._FillValue), ...numbersOf(attributes.missing_value)].map(
    (fill) => (stored instanceof Float32Array ? Math.fround(fill) : fill),
  );
  const [scale = 1] = numbersOf(attributes.scale_factor);
  const [offset = 0] = numbersOf(attributes.add_offset);
  const isFloat = stored instanceof Float32Array || stored instanceof Float64Array;
  const wrap = attributes._Unsigned === "true" && !isFloat ? 256 ** stored.BYTES_PER_ELEMENT : 0;
  const values = new Float64Array(stored.length);
  for (let at = 0; at < values.length; at++) {
    const value = Number(stored[at]);
    values[at] = fills.includes(value) ? NaN : (value < 0 ? value + wrap : value) * scale + offset;
  }
  return values;
}

export function unitsOf(entry: DatasetEntry | undefined): string {
  const units = entry?.attributes.units;
  return typeof units === "string" ? units : "";
}

function numbersOf(value: Value | undefined): number[] {
  if (typeof value === "number" || typeof value === "bigint") return [Number(value)];
  return ArrayBuffer.isView(value) ? Array.from<number | bigint, number>(value, Number) : [];
}
