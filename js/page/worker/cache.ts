/** The blocks that were read last, so that pointing and scrolling seldom read again. */

import type { NumberArray, Value } from "hdfref";
import type { Box } from "../protocol.js";
import { sizeOf } from "../ranges.js";

/** Elements in C order. */
export interface Elements {
  data: NumberArray | Value[];
  /** The package's `mask`. Absent for stored numbers, and for what is no number. */
  flags?: Uint8Array;
}

export interface Block extends Elements {
  box: Box;
}

const MOST_ELEMENTS = 2 ** 24;
const MOST_BLOCKS = 64;

export class Cache {
  /** The most recently used come first. */
  private held: { owner: object; block: Block }[] = [];

  /** A block of `owner` that holds all of `box`. */
  find(owner: object, box: Box): Block | undefined {
    const holds = (block: Block) =>
      block.box.every(([start, stop], axis) => {
        const [from, to] = box[axis] ?? [0, 0];
        return start <= from && to <= stop;
      });
    const found = this.held.find((it) => it.owner === owner && holds(it.block));
    if (found) this.held = [found, ...this.held.filter((it) => it !== found)];
    return found?.block;
  }

  keep(owner: object, block: Block): void {
    let total = 0;
    this.held = [{ owner, block }, ...this.held].slice(0, MOST_BLOCKS).filter((it) => {
      total += sizeOf(it.block.box);
      return total <= MOST_ELEMENTS;
    });
  }
}
