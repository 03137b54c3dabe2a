/** A section in NumPy's format, version 1.0, with its axes in the file's order. */

import type { NumberArray, Options, Value } from "hdfref";
import type { Box, Section } from "../protocol.js";
import { along, lengthOf, piecesOf, put, sizeOf } from "../ranges.js";
import { inTurn, orderOf } from "./blocks.js";
import type { Elements } from "./cache.js";
import { textOf } from "./text.js";
import { MISSING, type Variable } from "./variable.js";

const MOST_NUMBERS = 2 ** 28;
/** Strings are padded to the longest, so all are read first. */
const MOST_STRINGS = 2 ** 22;
const BATCH = 2 ** 22;

export async function npyOf(variable: Variable, section: Section, options: Options): Promise<Blob> {
  const isText = `${variable.meaning.type}`.startsWith("string");
  if (sizeOf(section.box) > (isText ? MOST_STRINGS : MOST_NUMBERS)) {
    throw new Error(
      "That is too much for one file. Zoom in on the plot, or use the hdfref command.",
    );
  }
  const axes = orderOf(section).filter((axis) => axis !== undefined);
  const parts: Blob[] = [];
  let descr = "";
  await inTurn(isText ? [section.box] : bandsOf(section), options, async (box, options) => {
    const elements = await variable.read(box, options);
    const [type, array] = isText ? strings(elements.data as Value[]) : numbers(variable, elements);
    descr = type;
    parts.push(new Blob([array as Uint8Array<ArrayBuffer>]));
  });
  return new Blob([
    headerOf(
      descr,
      axes.map((axis) => lengthOf(along(section, axis))),
    ),
    ...parts,
  ]);
}

/** Boxes whose elements, one box after another, are in C order. */
function bandsOf(section: Section): Box[] {
  const [outer, inner] = orderOf(section);
  const columns = along(section, inner);
  const pieces = lengthOf(columns) > BATCH ? [...piecesOf(columns, BATCH)] : [columns];
  return [...piecesOf(along(section, outer), Math.ceil(BATCH / lengthOf(columns)))].flatMap(
    (band) => pieces.map((piece) => put(put(section.box, outer, band), inner, piece)),
  );
}

function headerOf(descr: string, shape: number[]): Uint8Array<ArrayBuffer> {
  const lengths = shape.map((length) => `${length},`).join(" ");
  const text = `{'descr': '${descr}', 'fortran_order': False, 'shape': (${lengths})}`;
  const length = Math.ceil((text.length + 11) / 64) * 64 - 10;
  const header = `\x93NUMPY\x01\x00${String.fromCharCode(length, 0)}${text.padEnd(length - 1)}\n`;
  return Uint8Array.from(header, (character) => character.charCodeAt(0));
}

function numbers({ meaning, entry }: Variable, { data, flags }: Elements): [string, NumberArray] {
  if (Array.isArray(data)) {
    const Floats = `${meaning.type}`.includes("float64") ? Float64Array : Float32Array;
    return [`<c${2 * Floats.BYTES_PER_ELEMENT}`, Floats.from(data.flat() as number[])];
  }
  if (meaning.type === "bool") return ["|b1", data];
  // As in xarray, integers that may be missing become floats, to make room for NaN.
  const isMasked =
    flags && ("_FillValue" in entry.attributes || "missing_value" in entry.attributes);
  const isFloat = data instanceof Float32Array || data instanceof Float64Array;
  const array = isMasked && !isFloat ? Float64Array.from<number | bigint>(data, Number) : data;
  for (let at = 0; isMasked && at < flags.length; at++) {
    if (flags[at] === MISSING) array[at] = NaN;
  }
  const kind = array.constructor.name.replace("Big", "").charAt(0).toLowerCase();
  return [`<${kind}${array.BYTES_PER_ELEMENT}`, array];
}

function strings(values: Value[]): [string, NumberArray] {
  const codes = values.map((value) =>
    Array.from(textOf(value, "string"), (it) => it.codePointAt(0) ?? 0),
  );
  const width = codes.reduce((longest, { length }) => Math.max(longest, length), 1);
  const array = new Uint32Array(width * codes.length);
  for (const [at, string] of codes.entries()) array.set(string, at * width);
  return [`<U${width}`, array];
}
