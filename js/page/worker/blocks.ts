/** Goes through more elements than memory holds. */

import type { Options } from "hdfref";
import type { Box, Section } from "../protocol.js";
import { along, lengthOf, piecesOf, put } from "../ranges.js";
import type { Variable } from "./variable.js";

/** Elements that are read at once. */
const BLOCK = 2 ** 22;

/** The axes of `section` in the file's order. A line has no outer one. */
export function orderOf({
  across,
  up,
}: Section): [outer: number | undefined, inner: number | undefined] {
  if (across === undefined || up === undefined) return [undefined, across];
  return [Math.min(across, up), Math.max(across, up)];
}

/** `section` in boxes of whole chunks, so that no chunk is decoded twice. */
export function tilesOf({ entry }: Variable, section: Section): Box[] {
  const [outer, inner] = orderOf(section);
  const [rows, columns] = [along(section, outer), along(section, inner)];
  const chunk = (axis: number | undefined) => entry.chunks?.[axis ?? -1] ?? 1;
  const chunksIn = (room: number, length: number) =>
    length * Math.max(1, Math.floor(room / length));
  const width = chunksIn(BLOCK / chunk(outer), chunk(inner));
  const height = chunksIn(BLOCK / Math.min(width, lengthOf(columns)), chunk(outer));
  return [...piecesOf(rows, height)].flatMap((band) =>
    [...piecesOf(columns, width)].map((piece) => put(put(section.box, outer, band), inner, piece)),
  );
}

/** Does `work` on each of `parts`, with progress, and lets a cancellation in between them. */
export async function inTurn<T>(
  parts: T[],
  options: Options,
  work: (part: T, options: Options) => Promise<void>,
): Promise<void> {
  if (parts.length === 1) return work(parts[0] as T, options);
  for (const [done, part] of parts.entries()) {
    options.onProgress?.({ stage: "read", done, total: parts.length });
    await work(part, { signal: options.signal });
    await new Promise((resolve) => setTimeout(resolve));
    options.signal?.throwIfAborted();
  }
}
