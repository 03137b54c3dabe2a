/** Arithmetic on indexes. */

import type { Box, Range, Section } from "./protocol.js";

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(value, most));
}

export function lengthOf([start, stop]: Range): number {
  return stop - start;
}

export function sizeOf(box: Box): number {
  return box.reduce((size, range) => size * lengthOf(range), 1);
}

export function indexesOf(range: Range): number[] {
  return Array.from({ length: lengthOf(range) }, (_, at) => range[0] + at);
}

/** `range` cut at every multiple of `length`. */
export function* piecesOf([start, stop]: Range, length: number): Generator<Range> {
  for (let at = start - (start % length); at < stop; at += length) {
    yield [Math.max(at, start), Math.min(at + length, stop)];
  }
}

/** The range of `section` along `axis`. An axis that it lacks has one index. */
export function along({ box }: Section, axis: number | undefined): Range {
  return box[axis ?? -1] ?? [0, 1];
}

/** `items` with the one of `axis` replaced, if there is such an axis. */
export function put<T>(items: T[], axis: number | undefined, item: T): T[] {
  return axis === undefined ? items : items.with(axis, item);
}

/** How far apart neighbours along `axis` lie among the elements of `box`. */
export function strideOf(box: Box, axis: number | undefined): number {
  return axis === undefined ? 0 : sizeOf(box.slice(axis + 1));
}

/** Where `point` lies among the elements of `box`. */
export function offsetOf(box: Box, point: number[]): number {
  return box.reduce((sum, range, axis) => sum * lengthOf(range) + (point[axis] ?? 0) - range[0], 0);
}
