/** What the page and its worker say to each other. */

import type { Progress } from "hdfref";

/** A file, a URL, or a set that was made here. */
export interface Input {
  name: string;
  data: Blob | string;
  /** The files that a set was made of, under the names that it has for them. */
  sources?: Input[];
}

/** The package's options, by their names. */
export type Settings = Record<string, unknown>;

export type Range = [start: number, stop: number];
/** A range of indexes along every axis. */
export type Box = Range[];

/** A variable, with its numbers as they are meant or as they are stored. */
export interface Subject {
  path: string;
  isStored: boolean;
}

/** A line or a plane of a variable. Its box is one element thick along the other axes. */
export interface Section extends Subject {
  box: Box;
  /** Absent for a scalar. */
  across: number | undefined;
  /** Absent for a line. */
  up: number | undefined;
}

export interface Dimension {
  name: string;
  length: number;
  /** The path of the variable that labels it. */
  coordinate: string | undefined;
  /** Whether people expect it from left to right, as with time and longitude. */
  isHorizontal: boolean;
}

/** What must be known of a variable to offer views of it. */
export interface Outline {
  dimensions: Dimension[];
  isNumeric: boolean;
  /** The name of each member of a record. */
  fields: string[];
  fitsNpy: boolean;
}

export interface Description {
  attributes: [name: string, text: string][];
  /** Absent if there are no values. */
  outline: Outline | undefined;
  /** Why coordinates were left out. */
  problems: string[];
}

/** One side of a picture: the indexes of `range`, in `count` bins of `step` each. */
export interface Axis {
  title: string;
  range: Range;
  step: number;
  count: number;
  /** The coordinate of each bin, if it rises or falls throughout. */
  positions: Float64Array | undefined;
  /** The text of each bin's first coordinate. */
  labels: string[] | undefined;
  isTime: boolean;
  /** Whether it grows down the screen, as depth does. */
  isDownward: boolean;
}

export interface Picture {
  x: Axis;
  /** Absent for a line. */
  y: Axis | undefined;
  /**
   * For a map, each cell's value that is furthest from `mean`, row by row. For a line, the least
   * and the greatest of each bin, in their order. NaN where there is none.
   */
  values: Float64Array;
  /** Where each of `values` lies: its row in the section times the width, plus its column. */
  places: Float64Array;
  mean: number;
  /** The least and the greatest value. Absent if there is none. */
  extent: [least: number, most: number] | undefined;
  /** Those two as exact text. */
  extentTexts: string[];
  /** Whether the values are times, which only `extentTexts` gives as dates. */
  isTime: boolean;
  units: string;
  /** How many values are not drawn, by the reason. */
  omitted: Record<string, number>;
}

/** Part of a table, as text. */
export interface Cells {
  /** The titles of the columns that say which row it is. */
  corner: string[];
  columns: string[];
  rows: { heads: string[]; cells: string[] }[];
}

/** One element and its coordinates, as text. */
export interface Reading {
  value: string;
  coordinates: [name: string, text: string][];
}

export interface Failure {
  message: string;
  /** The options that the message names, as it spells them. */
  remedies: string[];
}

export type Call = { id: number; method: string; args: unknown[] } | { cancel: number };
export type Answer = { id: number } & (
  | { progress: Progress }
  | { result: unknown }
  | { failure: Failure }
);
