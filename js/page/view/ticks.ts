/** The labels along a side of a plot: as many as fit without touching. */

import { ticks } from "d3-array";
import type { Picture } from "../protocol.js";
import { type Scale, share } from "./scale.js";

export interface Tick {
  fraction: number;
  text: string;
}

/** A side's length in pixels, and how much of it a label takes. */
export interface Room {
  length: number;
  sizeOf(text: string): number;
}

const LONGEST_NAME = 18;
/** The year, month, day, minute and second of a date, and all of it. */
const PERIODS = [/^-?\d+/, /^-?\d+-\d+/, /^\S+/, /^[^:]+/, /^[^:]+:\d+/, /^[^.]+/, /.*/];

export function axisTicks(scale: Scale, room: Room): Tick[] {
  const { labels, positions, isTime } = scale.axis;
  if (labels && isTime) return spaced(dateTicks(scale, labels), room);
  if (labels && !positions) {
    const all = labels.map((text, bin) => ({
      fraction: scale.centreOf(bin),
      text: shortened(text),
    }));
    return spaced(all, room);
  }
  const isWanted = (value: number) => positions !== undefined || Number.isInteger(value);
  return roundTicks(scale.domain, (value) => scale.fractionOf(value), room, isWanted);
}

export function valueTicks({ extent, extentTexts, isTime }: Picture, room: Room): Tick[] {
  if (!extent) return [];
  const round =
    isTime || extent[0] === extent[1] ? [] : roundTicks(extent, (it) => share(it, extent), room);
  const ends = extent.map((end, at) => ({
    fraction: share(end, extent),
    text: extentTexts[at] ?? "",
  }));
  return round.length > 1 ? round : spaced(ends, room);
}

function roundTicks(
  [least, most]: [number, number],
  fractionOf: (value: number) => number,
  room: Room,
  isWanted = (_: number) => true,
): Tick[] {
  const largest = Math.max(-least, most);
  const isExtreme = most - least > 1e7 || largest < 1e-3;
  const textOf = (value: number) => (isExtreme && value ? value.toExponential() : String(value));
  const values = ticks(least, most, Math.max(3, Math.min(8, room.length / 45))).filter(isWanted);
  return spaced(
    values.map((value) => ({ fraction: fractionOf(value), text: textOf(value) })),
    room,
  );
}

/** The first point of each of the longest periods of which there are a few, in any calendar. */
function dateTicks(scale: Scale, dates: string[]): Tick[] {
  let found: Tick[] = [];
  for (const period of PERIODS) {
    const names = dates.map((date) => period.exec(date)?.[0] ?? date);
    found = names.flatMap((name, bin) => {
      const startsIt = bin > 0 ? name !== names[bin - 1] : name !== names[1] || dates.length === 1;
      // An hour alone would not read as a time.
      const text = / \d+$/.test(name) ? (dates[bin] ?? "").slice(0, name.length + 3) : name;
      return startsIt ? { fraction: scale.centreOf(bin), text } : [];
    });
    if (
      found.length >= Math.min(3, dates.length) &&
      (dates.length > 1 || period === PERIODS.at(-1))
    )
      break;
  }
  return found;
}

/** Those of `all` that leave room for each other. */
function spaced(all: Tick[], { length, sizeOf }: Room): Tick[] {
  const size = all.reduce((most, { text }) => Math.max(most, sizeOf(text)), 0) / length;
  let last = -Infinity;
  return all
    .toSorted((a, b) => a.fraction - b.fraction)
    .filter(({ fraction }) => {
      const fits = fraction - last >= size;
      if (fits) last = fraction;
      return fits;
    });
}

/** Numbers keep every digit. */
function shortened(text: string): string {
  const fits = text.length <= LONGEST_NAME || !Number.isNaN(Number(text));
  return fits ? text : `${text.slice(0, LONGEST_NAME - 1)}…`;
}
