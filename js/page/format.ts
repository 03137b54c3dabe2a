/** Values as short text. */

import type { Value } from "./hdfref/index.js";

const MOST_ITEMS = 32;
const MOST_CHARACTERS = 20_000;

export function formatValue(value: Value): string {
  if (typeof value === "string") {
    return value.length > MOST_CHARACTERS ? `${value.slice(0, MOST_CHARACTERS)}…` : value;
  }
  if (typeof value !== "object") return String(value);
  if (!Array.isArray(value) && !ArrayBuffer.isView(value)) {
    const fields = Object.entries(value).map(([name, field]) => `${name}: ${formatValue(field)}`);
    return `{${fields.join(", ")}}`;
  }
  const items = Array.from<Value>(value.slice(0, MOST_ITEMS)).map((item) =>
    value instanceof Float32Array ? formatSingle(item as number) : formatValue(item),
  );
  if (value.length > MOST_ITEMS) items.push(`… ${value.length - MOST_ITEMS} more`);
  return items.length === 1 ? items.join() : `[${items.join(", ")}]`;
}

/** The fewest digits that tell this 32-bit float from its neighbours. */
function formatSingle(value: number): string {
  for (let digits = 1; digits < 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return String(short);
  }
  return String(Number(value.toPrecision(9)));
}

/** A number to plot with. Integers keep all their digits. */
export function formatNumber(value: number, digits = 6): string {
  if (Number.isNaN(value)) return "missing";
  return String(Number.isSafeInteger(value) ? value : Number(value.toPrecision(digits)));
}

export function formatSize(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
