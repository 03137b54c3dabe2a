/** Elements and their coordinates as text: one of them, or part of a table. */

import type { Options } from "hdfref";
import { nameOf } from "../paths.js";
import type { Cells, Range, Reading, Section } from "../protocol.js";
import { along, indexesOf, put } from "../ranges.js";
import type { Coordinate, Labelled } from "./catalogue.js";
import type { Variable } from "./variable.js";

/** How elements become text: for people or for programs. */
export type Wording = "texts" | "bareTexts";

/** The element at `point`, with the coordinates that vary along `axes`. */
export async function readingAt(
  labelled: Labelled,
  point: number[],
  axes: number[],
  options: Options,
): Promise<Reading> {
  const { variable, names, main, auxiliary } = labelled;
  const coordinates: Reading["coordinates"] = [];
  for (const axis of axes) {
    const own = main[axis];
    const text = own ? await labelAt(own, point, options) : String(point[axis]);
    coordinates.push([own?.name ?? names[axis] ?? "", text]);
  }
  for (const other of auxiliary)
    coordinates.push([other.name, await labelAt(other, point, options)]);
  return { value: await textAt(variable, point, options), coordinates };
}

/** The coordinate of `point` along each axis that has one. */
export function labelsAt({ main }: Labelled, point: number[], options: Options): Promise<string[]> {
  return Promise.all(main.map((own) => (own ? labelAt(own, point, options) : "")));
}

function labelAt(
  { variable, axes }: Coordinate,
  point: number[],
  options: Options,
): Promise<string> {
  return textAt(
    variable,
    axes.map((axis) => point[axis] ?? 0),
    options,
  );
}

async function textAt(variable: Variable, point: number[], options: Options): Promise<string> {
  const [block, offsets] = await variable.locate([point], options);
  const [text = ""] = await variable.texts(block, offsets);
  const hasUnits =
    variable.units !== "" && variable.units !== "1" && !block.flags?.[offsets[0] ?? 0];
  return hasUnits ? `${text} ${variable.units}` : text;
}

/**
 * The table of `section`. A plane has its rows along `up`. A line has them along `across`, and
 * those of the record's `fields` for columns.
 */
export async function cellsOf(
  labelled: Labelled,
  section: Section,
  fields: Range,
  wording: Wording,
  options: Options,
): Promise<Cells> {
  const { variable, names, main } = labelled;
  const [down, across] = section.up === undefined ? [section.across] : [section.up, section.across];
  const origin = section.box.map(([start]) => start);
  const pointsAlong = (axis: number | undefined, from: number[]) =>
    indexesOf(along(section, axis)).map((index) => put(from, axis, index));
  const labelsAlong = async (axis: number, { variable }: Coordinate) => {
    const points = indexesOf(along(section, axis)).map((index) => [index]);
    return variable[wording](...(await variable.locate(points, options)));
  };

  const starts = pointsAlong(down, origin);
  const [block, offsets] = await variable.locate(
    starts.flatMap((it) => pointsAlong(across, it)),
    options,
  );
  const shown = across === undefined ? variable.fields.slice(...fields) : [undefined];
  const texts = await Promise.all(shown.map((field) => variable[wording](block, offsets, field)));
  const width = offsets.length / starts.length;

  const corner = down === undefined ? [] : [main[down] ? "index" : (names[down] ?? "")];
  const heads = down === undefined ? [] : [indexesOf(along(section, down)).map(String)];
  const ofRows = main[down ?? -1];
  if (down !== undefined && ofRows) {
    corner.push(ofRows.name);
    heads.push(await labelsAlong(down, ofRows));
  }
  const ofColumns = main[across ?? -1];
  let columns = shown.map((field) => field?.keys.join(".") || nameOf(variable.entry.path));
  if (across !== undefined) {
    columns = ofColumns
      ? await labelsAlong(across, ofColumns)
      : indexesOf(along(section, across)).map(String);
  }
  const rows = starts.map((_, row) => ({
    heads: heads.map((column) => column[row] ?? ""),
    cells: texts.flatMap((column) => column.slice(row * width, (row + 1) * width)),
  }));
  return { corner, columns, rows };
}
