/** Reads one variable, and turns its elements into text. */

import {
  type DataFile,
  type DatasetEntry,
  dates,
  type ElementType,
  type NumberArray,
  type Options,
  type Value,
} from "hdfref";
import { nameOf } from "../paths.js";
import type { Box, Range } from "../protocol.js";
import { lengthOf, offsetOf, sizeOf } from "../ranges.js";
import type { Block, Cache, Elements } from "./cache.js";
import { type Field, fieldsOf, memberOf, textOf } from "./text.js";

/** What each of the package's flags says of a number. */
export const FLAGS = ["", "missing", "unwritten", "invalid"] as const;
export const MISSING = FLAGS.indexOf("missing");
const INVALID = FLAGS.indexOf("invalid");
const UNWRITTEN = FLAGS.indexOf("unwritten");

/** A variable of no more elements than this is read whole, once. */
const SMALL = 2 ** 12;
/** Of a larger one, neighbours along the axes in use are read too, up to a multiple of this. */
const TILE = 128;

export interface Meaning {
  type: ElementType;
  isStored: boolean;
  /** The `units` and the `calendar` of times. */
  clock: [units: string, calendar: string] | undefined;
  /** Whether its last axis runs through the characters of strings, as in NetCDF-3. */
  isCharacters: boolean;
}

export class Variable {
  readonly shape: number[];
  readonly fields: Field[];
  readonly isNumeric: boolean;
  private readonly names: Map<string, string>;

  constructor(
    private readonly file: DataFile,
    private readonly cache: Cache,
    readonly entry: DatasetEntry,
    readonly meaning: Meaning,
  ) {
    const { type, isCharacters, isStored } = meaning;
    this.shape = (entry.shape ?? []).slice(0, isCharacters ? -1 : undefined);
    this.fields = fieldsOf(type);
    this.isNumeric = typeof type === "string" && /^(enum of |u?int|float|bool)/.test(type);
    this.names = isStored ? new Map() : namesOf(entry);
  }

  /** The units that go with its text. */
  get units(): string {
    const isOther = this.meaning.clock || (this.meaning.isStored && this.isPacked);
    return isOther ? "" : textAttribute(this.entry, "units");
  }

  /** Every `step`th element of `box`. */
  async read(box: Box, options: Options, step = 1): Promise<Elements> {
    const { file, entry, meaning } = this;
    const slices = box.map(([start, stop]) => ({ start, stop, step }));
    if (meaning.isStored || !this.isNumeric) {
      const { data } = await file.read(entry.path, slices, options);
      return {
        data: meaning.isCharacters ? joined(data as Value[], entry.shape?.at(-1) ?? 1) : data,
      };
    }
    const { data, mask: flags } = await file.read(entry.path, slices, { ...options, mask: true });
    // Outside NetCDF, an integer such as 65535 is a saturated pixel and no fill.
    const hasNoFill = !/float/.test(entry.dtype ?? "") && !entry.dimensions.some(isNetcdfName);
    // A coordinate has no invalid values, whatever range it states.
    const isCoordinate = entry.dimensions.join() === nameOf(entry.path);
    const ignored = hasNoFill ? UNWRITTEN : isCoordinate ? INVALID : undefined;
    return { data, flags: ignored ? flags?.map((flag) => (flag === ignored ? 0 : flag)) : flags };
  }

  /** A block that holds all of `box`. If it must be read, it is `wider`. */
  async block(box: Box, options: Options, wider = box): Promise<Block> {
    const held = this.cache.find(this, box);
    if (held) return held;
    const block = { box: wider, ...(await this.read(wider, options)) };
    this.cache.keep(this, block);
    return block;
  }

  /** A block around `points`, and where each lies in it. */
  async locate(points: number[][], options: Options): Promise<[Block, number[]]> {
    const box = this.shape.map((_, axis): Range => {
      const indexes = points.map((point) => point[axis] ?? 0);
      return [
        indexes.reduce((a, b) => Math.min(a, b)),
        indexes.reduce((a, b) => Math.max(a, b)) + 1,
      ];
    });
    const block = await this.block(box, options, this.widened(box));
    return [block, points.map((point) => offsetOf(block.box, point))];
  }

  /** The text at each of `points`. */
  async textsAt(points: number[][], options: Options): Promise<string[]> {
    return this.texts(...(await this.locate(points, options)));
  }

  /** The elements at `offsets`, or one `field` of them, for people: with what a number means. */
  async texts(elements: Elements, offsets: number[], field?: Field): Promise<string[]> {
    const texts = await this.bareTexts(elements, offsets, field);
    return texts.map((text, at) => {
      const flag = elements.flags?.[offsets[at] ?? 0] ?? 0;
      const remark = FLAGS[flag] || this.names.get(text);
      if (flag === MISSING) return "missing";
      return remark ? `${text} (${remark})` : text;
    });
  }

  /** The same for programs: the value alone, and nothing where it is missing. */
  async bareTexts({ data, flags }: Elements, offsets: number[], field?: Field): Promise<string[]> {
    const values = offsets.map((offset) => data[offset] as Value);
    const { clock } = this.meaning;
    const days = clock && (await dates(values as number[], ...clock));
    // Unpacking gives floats, whatever was stored.
    const isUnpacked = flags && /^Float/.test(data.constructor.name) && this.isPacked;
    const type = isUnpacked
      ? `float${8 * (data as NumberArray).BYTES_PER_ELEMENT}`
      : this.meaning.type;
    return values.map((value, at) => {
      const flag = flags?.[offsets[at] ?? 0];
      if (flag === MISSING) return "";
      if (field?.keys.length) return textOf(memberOf(value, field), field.type);
      return (!flag && days?.[at]) || textOf(value, type);
    });
  }

  private get isPacked(): boolean {
    return "scale_factor" in this.entry.attributes || "add_offset" in this.entry.attributes;
  }

  private widened(box: Box): Box {
    const whole = this.shape.map((length): Range => [0, length]);
    if (sizeOf(whole) <= SMALL && this.isNumeric) return whole;
    return box.map((range, axis) => {
      if (lengthOf(range) === 1 && box.length > 1) return range;
      const stop = Math.min(Math.ceil(range[1] / TILE) * TILE, this.shape[axis] ?? 0);
      return [range[0] - (range[0] % TILE), stop];
    });
  }
}

export function textAttribute(entry: DatasetEntry, name: string): string {
  const value = entry.attributes[name];
  const only = Array.isArray(value) && value.length === 1 ? value[0] : value;
  return typeof only === "string" ? only : "";
}

/** Whether a dimension has a name of its own, and not one made up for plain HDF5. */
export function isNetcdfName(name: string | null | undefined): name is string {
  return typeof name === "string" && !name.startsWith("phony_dim");
}

/** What numbers stand for, by an enum or by CF's flags. */
function namesOf(entry: DatasetEntry): Map<string, string> {
  const members = Object.entries(entry.members ?? {});
  const names = new Map(members.map(([name, value]) => [String(value), name]));
  const { flag_values: values, flag_masks: masks } = entry.attributes;
  const meanings = textAttribute(entry, "flag_meanings").trim().split(/\s+/);
  if (ArrayBuffer.isView(values) && values.length === meanings.length && masks === undefined) {
    for (const [at, meaning] of meanings.entries()) names.set(String(values[at]), meaning);
  }
  return names;
}

/** Strings of `length` `characters` each. One byte of a longer UTF-8 character comes as an array. */
function joined(characters: Value[], length: number): Value[] {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  const byteOf = (it: Value) =>
    typeof it === "string" ? it.charCodeAt(0) || 0 : ((it as Uint8Array)[0] ?? 0);
  return Array.from({ length: characters.length / length }, (_, at) => {
    const padded = Uint8Array.from(characters.slice(at * length, (at + 1) * length), byteOf);
    const bytes = padded.subarray(0, padded.findLastIndex(Boolean) + 1);
    try {
      return decoder.decode(bytes);
    } catch {
      return bytes;
    }
  });
}
