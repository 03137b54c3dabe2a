/** A section as CSV, laid out as its table is. */

import type { Options } from "hdfref";
import type { Section } from "../protocol.js";
import { along, lengthOf, piecesOf, put, sizeOf } from "../ranges.js";
import { inTurn } from "./blocks.js";
import type { Labelled } from "./catalogue.js";
import { cellsOf } from "./cells.js";

const MOST_CELLS = 2 ** 25;
const MOST_COLUMNS = 2 ** 20;
/** Cells that are turned into text at once. */
const BATCH = 2 ** 17;

export async function csvOf(labelled: Labelled, section: Section, options: Options): Promise<Blob> {
  const down = section.up ?? section.across;
  const fields = labelled.variable.fields.length;
  const cells = sizeOf(section.box) * fields;
  const width = cells / lengthOf(along(section, down));
  if (cells > MOST_CELLS || width > MOST_COLUMNS) {
    throw new Error("That is too much for CSV. Zoom in on the plot, or save it as .npy.");
  }
  const parts: Blob[] = [];
  const bands = [...piecesOf(along(section, down), Math.ceil(BATCH / width))];
  await inTurn(bands, options, async (band, options) => {
    const part = { ...section, box: put(section.box, down, band) };
    const { corner, columns, rows } = await cellsOf(
      labelled,
      part,
      [0, fields],
      "bareTexts",
      options,
    );
    const lines = rows.map(({ heads, cells }) => [...heads, ...cells]);
    if (parts.length === 0) lines.unshift([...corner, ...columns]);
    parts.push(new Blob([lines.map((line) => `${line.map(quoted).join()}\r\n`).join("")]));
  });
  // Without the mark, Excel does not take it for UTF-8.
  return new Blob(["\ufeff", ...parts], { type: "text/csv" });
}

/** A spreadsheet would run text that starts like a formula, so an apostrophe goes before it. */
function quoted(text: string): string {
  const isFormula = /^\s*[=+\-@]|^[\t\r]/.test(text) && !/^-(\d[\d.e+\-j: ]*|Infinity)$/.test(text);
  const safe = isFormula ? `'${text}` : text;
  return /[",;\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}
