/** Values as the shortest text that gives them back. */

import type { ElementType, Value } from "hdfref";

const ROUNDINGS: [RegExp, (value: number) => number][] = [
  // Where there is no rounding to half floats, the text is longer but as true.
  [/float16/, Math.f16round ?? Math.fround],
  [/float32/, Math.fround],
];

export function textOf(value: Value, type: ElementType): string {
  if (typeof type === "object" && "item" in type) return textOf(value, type.item);
  const name = typeof type === "string" ? type : "";
  if (typeof value === "number") return name === "bool" ? String(value !== 0) : digits(value, name);
  if (typeof value !== "object") return String(value);
  if (value instanceof Uint8Array && /^(string|opaque)/.test(name)) return escaped(value, name);
  if (!Array.isArray(value) && !ArrayBuffer.isView(value)) {
    const fields = typeof type === "string" ? [] : type.fields;
    return `{${fields.map(([key, it]) => `${key}: ${textOf(value[key] ?? "", it)}`).join(", ")}}`;
  }
  const items = Array.from<Value, string>(value, (item) =>
    typeof item === "string" ? JSON.stringify(item) : textOf(item, type),
  );
  const isComplex = name.startsWith("complex") && typeof value[0] === "number";
  return isComplex ? `${items.join("+").replace("+-", "-")}j` : `[${items.join(", ")}]`;
}

function digits(value: number, type: string): string {
  if (Object.is(value, -0)) return "-0";
  const round = ROUNDINGS.find(([pattern]) => pattern.test(type))?.[1];
  for (let count = 1; round && count <= 9; count++) {
    const short = Number(value.toPrecision(count));
    if (round(short) === value) return String(short);
  }
  return String(value);
}

function escaped(bytes: Uint8Array, type: string): string {
  const hex = (byte: number) => byte.toString(16).padStart(2, "0");
  if (type.startsWith("opaque")) return `0x${Array.from(bytes, hex).join("")}`;
  const isPlain = (byte: number) => byte >= 32 && byte < 127 && byte !== 92;
  return Array.from(bytes, (it) => (isPlain(it) ? String.fromCharCode(it) : `\\x${hex(it)}`)).join(
    "",
  );
}

/** A member of a record, however deep it lies. */
export interface Field {
  keys: string[];
  type: ElementType;
}

/** The columns that a record has in a table. Any other type has one, with no keys. */
export function fieldsOf(type: ElementType, keys: string[] = []): Field[] {
  if (typeof type === "string" || "item" in type) return [{ keys, type }];
  return type.fields.flatMap(([key, inner]) => fieldsOf(inner, [...keys, key]));
}

export function memberOf(record: Value, { keys }: Field): Value {
  return keys.reduce((value, key) => (value as Record<string, Value>)[key] as Value, record);
}
