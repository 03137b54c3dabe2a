/** Reads every value of a section, and keeps as much as a screen can show. */

import type { NumberArray, Options } from "hdfref";
import type { Axis, Picture, Section } from "../protocol.js";
import { along, indexesOf, lengthOf } from "../ranges.js";
import { inTurn, tilesOf } from "./blocks.js";
import type { Elements } from "./cache.js";
import type { Labelled } from "./catalogue.js";
import { Extremes } from "./extremes.js";
import { textAttribute, type Variable } from "./variable.js";

const MOST_ON_A_LINE = 2048;
const MOST_ON_A_SIDE = 1536;
const PRESSURE = /^([hk]?Pa|[dm]?bar|millibars?|mb)$/;

export async function pictureOf(
  labelled: Labelled,
  section: Section,
  options: Options,
): Promise<Picture> {
  const { variable } = labelled;
  const { across = 0, up } = section;
  const most = up === undefined ? MOST_ON_A_LINE : MOST_ON_A_SIDE;
  const x = await axisOf(labelled, section, across, most, options);
  const y = up === undefined ? undefined : await axisOf(labelled, section, up, most, options);
  const extremes = new Extremes(x, y);
  await inTurn(tilesOf(variable, section), options, async (box, options) => {
    extremes.add({ ...section, box }, await variable.block(box, options));
  });
  const ends = [extremes.least, extremes.most].flatMap((end) => end ?? []);
  const [least, greatest] = ends.map(({ data }) => Number(data[0]));
  return {
    x,
    y,
    ...extremes.chosen(),
    mean: extremes.mean,
    extent: least === undefined || greatest === undefined ? undefined : [least, greatest],
    extentTexts: (await Promise.all(ends.map((end) => variable.bareTexts(end, [0])))).flat(),
    isTime: variable.meaning.clock !== undefined,
    units: variable.units,
    omitted: extremes.omitted,
  };
}

async function axisOf(
  { names, main, variable: subject }: Labelled,
  section: Section,
  axis: number,
  most: number,
  options: Options,
): Promise<Axis> {
  const range = along(section, axis);
  const step = Math.ceil(lengthOf(range) / most);
  const bins = { range, step, count: Math.ceil(lengthOf(range) / step) };
  const coordinate = main[axis];
  if (!coordinate) {
    // An image's first row is its top.
    const isDownward = subject.entry.dimensions[axis] === null;
    const title = `${names[axis]} (index)`;
    return { ...bins, title, positions: undefined, labels: undefined, isTime: false, isDownward };
  }
  const { name, variable } = coordinate;
  const block = step === 1 ? await variable.block([range], options) : undefined;
  const elements = block ?? (await variable.read([range], options, step));
  const first = range[0] - (block?.box[0]?.[0] ?? range[0]);
  const offsets = indexesOf([first, first + bins.count]);
  const { clock } = variable.meaning;
  const remark = clock
    ? clock[1].replace(/^(standard|(proleptic_)?gregorian)$/i, "")
    : variable.units;
  return {
    ...bins,
    title: remark ? `${name} (${remark})` : name,
    positions: variable.isNumeric ? positionsOf(elements, offsets) : undefined,
    labels: await variable.texts(elements, offsets),
    isTime: clock !== undefined,
    isDownward: isDownward(variable),
  };
}

function positionsOf({ data, flags }: Elements, offsets: number[]): Float64Array | undefined {
  const positions = Float64Array.from(offsets, (at) =>
    flags?.[at] ? NaN : Number((data as NumberArray)[at]),
  );
  const gaps = positions.subarray(1).map((position, at) => position - (positions[at] as number));
  const isSteady = gaps.every((gap) => gap > 0) || gaps.every((gap) => gap < 0);
  return gaps.length > 0 && isSteady && gaps.every(Number.isFinite) ? positions : undefined;
}

function isDownward({ entry, units }: Variable): boolean {
  return textAttribute(entry, "positive").toLowerCase() === "down" || PRESSURE.test(units);
}
