/** The least and the greatest value of each bin, so that no reduction loses a spike. */

import type { NumberArray } from "hdfref";
import type { Axis, Picture, Section } from "../protocol.js";
import { along, lengthOf, offsetOf, strideOf } from "../ranges.js";
import type { Block, Elements } from "./cache.js";
import { FLAGS } from "./variable.js";

/** One element, in its own type: a double cannot tell all 64-bit integers apart. */
type Sample = Elements & { data: NumberArray };

export class Extremes {
  readonly omitted: Record<string, number> = {};
  least: Sample | undefined;
  most: Sample | undefined;
  private readonly low: Float64Array;
  private readonly high: Float64Array;
  private readonly lowPlaces: Float64Array;
  private readonly highPlaces: Float64Array;
  private sum = 0;
  private count = 0;

  constructor(
    private readonly x: Axis,
    private readonly y: Axis | undefined,
  ) {
    const bins = () => new Float64Array(x.count * (y?.count ?? 1));
    this.low = bins().fill(Infinity);
    this.high = bins().fill(-Infinity);
    this.lowPlaces = bins();
    this.highPlaces = bins();
  }

  get mean(): number {
    return this.sum / this.count;
  }

  /** Takes in the elements of `part`, which `block` holds. */
  add(part: Section, block: Block): void {
    const { x, y, low, high, lowPlaces, highPlaces } = this;
    const [data, flags] = [block.data as NumberArray, block.flags];
    const [[left, right], [first, end]] = [along(part, part.across), along(part, part.up)];
    const [columnStride, rowStride] = [
      strideOf(block.box, part.across),
      strideOf(block.box, part.up),
    ];
    const origin = offsetOf(
      block.box,
      part.box.map(([start]) => start),
    );
    const sample = (at: number) => ({
      data: data.slice(at, at + 1),
      flags: flags?.slice(at, at + 1),
    });
    let [least, most] = [this.least?.data[0] ?? Infinity, this.most?.data[0] ?? -Infinity];
    let [leastAt, mostAt] = [-1, -1];
    for (let index = first; index < end; index++) {
      const row = index - (y?.range[0] ?? 0);
      const firstBin = Math.floor(row / (y?.step ?? 1)) * x.count;
      const firstPlace = row * lengthOf(x.range);
      let at = origin + (index - first) * rowStride;
      for (
        let column = left - x.range[0];
        column < right - x.range[0];
        column++, at += columnStride
      ) {
        const exact = data[at] as number | bigint;
        const value = Number(exact);
        if (flags?.[at] || !Number.isFinite(value)) {
          const reason = FLAGS[flags?.[at] ?? 0] || (Number.isNaN(value) ? "NaN" : "infinite");
          this.omitted[reason] = (this.omitted[reason] ?? 0) + 1;
          continue;
        }
        const bin = firstBin + Math.floor(column / x.step);
        if (value < (low[bin] as number)) {
          low[bin] = value;
          lowPlaces[bin] = firstPlace + column;
        }
        if (value > (high[bin] as number)) {
          high[bin] = value;
          highPlaces[bin] = firstPlace + column;
        }
        if (exact < least) [least, leastAt] = [exact, at];
        if (exact > most) [most, mostAt] = [exact, at];
        this.sum += value;
        this.count++;
      }
    }
    if (leastAt >= 0) this.least = sample(leastAt);
    if (mostAt >= 0) this.most = sample(mostAt);
  }

  /** What is drawn of each bin. */
  chosen(): Pick<Picture, "values" | "places"> {
    const { mean, y } = this;
    const values = new Float64Array(this.low.length * (y ? 1 : 2));
    const places = new Float64Array(values.length);
    const take = (slot: number, bin: number, isHigh: boolean) => {
      const value = (isHigh ? this.high : this.low)[bin] as number;
      values[slot] = Number.isFinite(value) ? value : NaN;
      places[slot] = (isHigh ? this.highPlaces : this.lowPlaces)[bin] as number;
    };
    for (let bin = 0; bin < this.low.length; bin++) {
      if (y) {
        take(bin, bin, (this.high[bin] as number) - mean > mean - (this.low[bin] as number));
      } else {
        const isFalling = (this.highPlaces[bin] as number) < (this.lowPlaces[bin] as number);
        take(2 * bin, bin, isFalling);
        take(2 * bin + 1, bin, !isFalling);
      }
    }
    return { values, places };
  }
}
