/** What is shown of a variable. */

import type { Dimension, Outline, Range, Section } from "../protocol.js";
import { clamp, lengthOf } from "../ranges.js";

export interface View {
  /** Absent for a scalar. */
  across: number | undefined;
  /** Absent for a line. */
  up: number | undefined;
  /** An index along every axis: the sliders' and the cursor's. */
  at: number[];
  /** The range that a plot shows of each axis. */
  zoom: Range[];
  hasCursor: boolean;
  isTable: boolean;
  isStored: boolean;
}

/** The most values that a plot reads unasked. */
const MOST_AT_FIRST = 2 ** 25;

/** The view that `wish` asks for, as far as the variable allows it. */
export function viewOf(outline: Outline, wish: Partial<View>): View {
  const { dimensions } = outline;
  const isAxis = (axis: number | undefined) => dimensions[axis ?? -1] !== undefined;
  const [across, other] = isAxis(wish.across) ? [wish.across, wish.up] : usualAxes(outline);
  const up = isAxis(other) && other !== across ? other : undefined;
  const within = (index: number, least: number, most: number) =>
    clamp(Math.trunc(index) || 0, least, most);
  const at = dimensions.map(({ length }, axis) => within(wish.at?.[axis] ?? 0, 0, length - 1));
  const usual = usualZoom(dimensions, [across, up], at);
  const zoom = dimensions.map(({ length }, axis): Range => {
    const [start, stop] = wish.zoom?.[axis] ?? (usual[axis] as Range);
    const first = within(start, 0, length - 1);
    return [first, within(stop, first + 1, length)];
  });
  return {
    across,
    up,
    at,
    zoom,
    hasCursor: wish.hasCursor ?? false,
    isTable: Boolean(wish.isTable) || !outline.isNumeric || across === undefined,
    isStored: wish.isStored ?? false,
  };
}

/** The last two axes that are longer than 1. A table of records has its fields across instead. */
function usualAxes({ dimensions, fields }: Outline): (number | undefined)[] {
  const long = dimensions.flatMap(({ length }, axis) => (length > 1 ? [axis] : []));
  const [last = dimensions.length > 0 ? 0 : undefined, before] = long.reverse();
  if (fields.length > 0 || before === undefined) return [last];
  const isHorizontal = (axis = 0) => dimensions[axis]?.isHorizontal;
  return isHorizontal(before) && !isHorizontal(last) ? [before, last] : [last, before];
}

/** Everything, or where that is too much to read unasked, a part around the point `at`. */
function usualZoom(dimensions: Dimension[], shown: (number | undefined)[], at: number[]): Range[] {
  const lengths = dimensions.map(({ length }, axis) => (shown.includes(axis) ? length : 1));
  while (lengths.reduce((a, b) => a * b, 1) > MOST_AT_FIRST) {
    const longest = lengths.indexOf(Math.max(...lengths));
    lengths[longest] = Math.ceil((lengths[longest] as number) / 2);
  }
  return dimensions.map(({ length }, axis) =>
    around(at[axis] ?? 0, shown.includes(axis) ? (lengths[axis] as number) : length, length),
  );
}

/** A range of `length` with `centre` in its middle, as far as an axis of `whole` allows. */
function around(centre: number, length: number, whole: number): Range {
  const kept = clamp(Math.round(length), Math.min(2, whole), whole);
  const start = clamp(Math.round(centre - (kept - 1) / 2), 0, whole - kept);
  return [start, start + kept];
}

/** The axes that are shown, in the file's order. */
export function shownAxes({ across, up }: View): number[] {
  return [across, up].filter((axis) => axis !== undefined).sort((a, b) => a - b);
}

/** The zoom of `view`, with its shown axes `factor` times as long. */
export function zoomed(view: View, { dimensions }: Outline, factor: number): Range[] {
  return view.zoom.map((range, axis) => {
    if (!shownAxes(view).includes(axis)) return range;
    const centre = view.hasCursor ? (view.at[axis] ?? 0) : (range[0] + range[1] - 1) / 2;
    return around(centre, lengthOf(range) * factor, dimensions[axis]?.length ?? 1);
  });
}

/** What `view` shows of the variable at `path`. A table has no zoom. */
export function sectionOf(path: string, view: View, { dimensions }: Outline): Section {
  const { across, up, isStored } = view;
  const box = view.at.map((index, axis): Range => {
    if (!shownAxes(view).includes(axis)) return [index, index + 1];
    return view.isTable ? [0, dimensions[axis]?.length ?? 0] : (view.zoom[axis] as Range);
  });
  return { path, isStored, box, across, up };
}

/** The cursor moved `by` indexes across and up, with the zoom following. At first it only shows. */
export function stepped(view: View, { dimensions }: Outline, by: number[]): Partial<View> {
  const [at, zoom] = [[...view.at], [...view.zoom]];
  for (const [side, axis] of [view.across, view.up].entries()) {
    if (axis === undefined) continue;
    const [range, whole] = [zoom[axis] as Range, dimensions[axis]?.length ?? 1];
    const from = clamp(at[axis] ?? 0, range[0], range[1] - 1);
    const index = clamp(from + (view.hasCursor ? (by[side] ?? 0) : 0), 0, whole - 1);
    at[axis] = index;
    if (index < range[0] || index >= range[1]) zoom[axis] = around(index, lengthOf(range), whole);
  }
  return { at, zoom, hasCursor: true };
}

/** A sentence on the part that is shown, unless that is everything. */
export function zoomText(view: View, { dimensions }: Outline): string {
  const parts = shownAxes(view).flatMap((axis) => {
    const [range, { name, length }] = [view.zoom[axis] as Range, dimensions[axis] as Dimension];
    return lengthOf(range) === length ? [] : `${name} ${range.join(":")} of ${length}`;
  });
  return parts.length > 0 ? `Showing ${parts.join(", ")}. ` : "";
}
