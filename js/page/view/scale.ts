/** Where the bins of an axis lie along a side of a plot, from 0 at its start to 1 at its end. */

import { bisectRight } from "d3-array";
import type { Axis } from "../protocol.js";
import { clamp } from "../ranges.js";

export class Scale {
  /** The coordinates, or else the indexes, at the two ends. */
  readonly domain: [number, number];
  /** 1 if indexes grow towards the end, and -1 if they shrink. */
  readonly direction: number;
  private readonly centres: Float64Array;
  /** The fraction at which each bin gives way to the next, counted from the first bin's side. */
  private readonly borders: Float64Array;

  constructor(
    readonly axis: Axis,
    private readonly isReversed: boolean,
  ) {
    const { positions, count, range, step } = axis;
    const centres =
      positions ??
      Float64Array.from({ length: count }, (_, bin) => range[0] + bin * step + (step - 1) / 2);
    const at = (bin: number) => centres.at(bin) as number;
    const margins = count > 1 ? [(at(1) - at(0)) / 2, (at(-1) - at(-2)) / 2] : [0.5, 0.5];
    const [from, to] = [at(0) - (margins[0] as number), at(-1) + (margins[1] as number)];
    this.centres = centres;
    this.domain = [Math.min(from, to), Math.max(from, to)];
    this.direction = from < to !== isReversed ? 1 : -1;
    this.borders = centres
      .subarray(1)
      .map((centre, bin) => ((centre + at(bin)) / 2 - from) / (to - from));
  }

  fractionOf(position: number): number {
    const fraction = (position - this.domain[0]) / (this.domain[1] - this.domain[0]);
    return this.isReversed ? 1 - fraction : fraction;
  }

  centreOf(bin: number): number {
    return this.fractionOf(this.centres[bin] ?? NaN);
  }

  binAt(fraction: number): number {
    return bisectRight(this.borders, this.direction > 0 ? fraction : 1 - fraction);
  }

  /** The first and the last bin between two fractions. */
  binsBetween(a: number, b: number): [number, number] {
    const [first, second] = [this.binAt(a), this.binAt(b)];
    return [Math.min(first, second), Math.max(first, second)];
  }

  /** The bin of an index of the variable, which may be out of view. */
  binOf(index: number): number {
    const { range, step } = this.axis;
    return index < range[1] ? Math.floor((index - range[0]) / step) : -1;
  }

  /** The first index of `bin`, or the end of the axis. */
  indexOf(bin: number): number {
    const { range, step } = this.axis;
    return clamp(range[0] + bin * step, ...range);
  }
}

/** How far `value` is from the least to the most. Halves keep the widest span finite. */
export function share(value: number, [least, most]: [number, number]): number {
  return least === most ? 0.5 : (value / 2 - least / 2) / (most / 2 - least / 2);
}
