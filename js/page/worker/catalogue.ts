/** An open file's variables, and the coordinates that go with each. */

import { type DataFile, type DatasetEntry, dates, type Entry, type Options } from "hdfref";
import { lookUp, nameOf, parentOf } from "../paths.js";
import type { Description, Outline, Subject } from "../protocol.js";
import { Cache } from "./cache.js";
import { textOf } from "./text.js";
import { isNetcdfName, textAttribute, Variable } from "./variable.js";

const LATITUDE = /^degrees?_?N(orth)?$/i;
const LONGITUDE = /^degrees?_?E(ast)?$/i;
/** An axis of more characters than this is no string. */
const LONGEST_STRING = 4096;

export interface Coordinate {
  name: string;
  variable: Variable;
  /** For each of its axes, the axis of the variable that it labels. */
  axes: number[];
}

/** A variable with its coordinates. */
export interface Labelled {
  variable: Variable;
  /** The name of each axis. */
  names: string[];
  /** The coordinate that labels each axis. */
  main: (Coordinate | undefined)[];
  /** The others, such as latitudes that vary along two axes. */
  auxiliary: Coordinate[];
  problems: string[];
}

export class Catalogue {
  private readonly entries: Map<string, Entry>;
  private readonly cache = new Cache();
  private readonly variables = new Map<string, Variable>();
  private readonly labelled = new Map<Variable, Labelled>();

  constructor(
    private readonly file: DataFile,
    entries: Entry[],
  ) {
    this.entries = new Map(entries.map((entry) => [entry.path, entry]));
  }

  async describe(path: string, options: Options): Promise<Description> {
    const entry = this.entries.get(path) as Entry;
    const values = Object.entries(entry.attributes);
    const types = values.length > 0 ? (await this.file.types(path, options)).attributes : {};
    const attributes = values.map(([name, value]): [string, string] => {
      const type = types[name] ?? "";
      const isList =
        Array.isArray(value) || (ArrayBuffer.isView(value) && !/^(string|opaque)/.test(`${type}`));
      return [name, textOf(isList && value.length === 1 ? (value[0] ?? "") : value, type)];
    });
    if (!hasValues(entry)) return { attributes, outline: undefined, problems: [] };
    const labelled = await this.open({ path, isStored: false }, options);
    return { attributes, outline: outlineOf(labelled), problems: labelled.problems };
  }

  async open({ path, isStored }: Subject, options: Options): Promise<Labelled> {
    const variable = await this.variable(this.entries.get(path) as DatasetEntry, isStored, options);
    const labelled = this.labelled.get(variable) ?? (await this.label(variable, options));
    this.labelled.set(variable, labelled);
    return labelled;
  }

  private async variable(entry: DatasetEntry, isStored: boolean, options: Options) {
    const key = `${isStored} ${entry.path}`;
    const known = this.variables.get(key);
    if (known) return known;
    const type = (await this.file.types(entry.path, options)).element ?? "";
    const last = entry.dimensions.at(-1);
    const isCharacters =
      type === "string[1]" &&
      isNetcdfName(last) &&
      (entry.shape?.at(-1) ?? 0) <= LONGEST_STRING &&
      !this.dataset(entry, last);
    const isNumber = /^(u?int|float)/.test(`${type}`);
    const clock = isNumber && !isStored ? await this.clockOf(entry) : undefined;
    const variable = new Variable(this.file, this.cache, entry, {
      type,
      isStored,
      clock,
      isCharacters,
    });
    this.variables.set(key, variable);
    return variable;
  }

  /** The bounds of times have the clock of those times, unless they have their own. */
  private async clockOf(entry: DatasetEntry): Promise<[string, string] | undefined> {
    const isBounded = (it: DatasetEntry) => this.dataset(it, textAttribute(it, "bounds")) === entry;
    const times = this.beside(entry).find(isBounded) ?? entry;
    const inherited = (name: string) => textAttribute(entry, name) || textAttribute(times, name);
    const clock: [string, string] = [inherited("units"), inherited("calendar")];
    return (await dates([], ...clock)) && clock;
  }

  private async label(variable: Variable, options: Options): Promise<Labelled> {
    const { entry, shape, meaning } = variable;
    const names = shape.map((_, axis) => entry.dimensions[axis] ?? `axis ${axis}`);
    const listed = textAttribute(entry, "coordinates").split(/\s+/);
    const named = [...entry.dimensions, ...listed].map((name) => this.dataset(entry, name));
    const geographic = this.beside(entry).filter(
      (it) => it.shape?.length === 2 && isGeographic(it),
    );
    const coordinates: Coordinate[] = [];
    const problems: string[] = [];
    for (const other of new Set([...named, ...geographic])) {
      if (!other || other === entry) continue;
      try {
        const coordinate = await this.variable(other, meaning.isStored, options);
        const axes = axesIn(variable, coordinate);
        if (!axes) continue;
        await coordinate.textsAt([axes.map(() => 0)], options);
        coordinates.push({ name: nameOf(other.path), variable: coordinate, axes });
      } catch (error) {
        options.signal?.throwIfAborted();
        problems.push(`The coordinate ${other.path} is not shown. ${(error as Error).message}`);
      }
    }
    const main = names.map((name, axis) => {
      const own = coordinates.filter(({ axes }) => axes.join() === String(axis));
      const isTime = ({ variable }: Coordinate) =>
        / since /.test(textAttribute(variable.entry, "units"));
      return (
        own.find((it) => it.name === name) ??
        own.find(isTime) ??
        own.find((it) => !it.variable.isNumeric)
      );
    });
    const auxiliary = coordinates.filter((it) => !main.includes(it));
    return { variable, names, main, auxiliary, problems };
  }

  /** The variable that `entry` means by `name`. */
  private dataset(entry: DatasetEntry, name: string | null): DatasetEntry | undefined {
    const found = name ? lookUp(this.entries, entry.path, name) : undefined;
    if (!found || !hasValues(found)) return undefined;
    // NetCDF-4 keeps a dataset of fill values for a dimension with no coordinate.
    const isBare = textAttribute(found, "NAME").startsWith("This is a netCDF dimension but not");
    return isBare ? undefined : found;
  }

  private beside({ path }: Entry): DatasetEntry[] {
    const group = parentOf(path);
    return [...this.entries.values()].filter(hasValues).filter((it) => parentOf(it.path) === group);
  }
}

function hasValues(entry: Entry): entry is DatasetEntry {
  return entry.kind === "dataset" && Boolean(entry.dtype) && entry.shape?.includes(0) === false;
}

function isGeographic(entry: DatasetEntry): boolean {
  return [LATITUDE, LONGITUDE].some((units) => units.test(textAttribute(entry, "units")));
}

/** The axes of `variable` that those of `coordinate` are, if each is exactly one. */
function axesIn(variable: Variable, coordinate: Variable): number[] | undefined {
  const own = variable.entry.dimensions.slice(0, variable.shape.length);
  const axes = coordinate.shape.map((length, at) => {
    const name =
      coordinate.entry.dimensions[at] ??
      (coordinate.shape.length === 1 && nameOf(coordinate.entry.path));
    const axis = name ? own.indexOf(name) : -1;
    return variable.shape[axis] === length ? axis : -1;
  });
  const fits = axes.length > 0 && !axes.includes(-1) && new Set(axes).size === axes.length;
  return fits ? axes : undefined;
}

function outlineOf({ variable, names, main }: Labelled): Outline {
  const dimensions = names.map((name, axis) => {
    const coordinate = main[axis]?.variable;
    const isEastward = coordinate && LONGITUDE.test(coordinate.units);
    return {
      name,
      length: variable.shape[axis] ?? 0,
      coordinate: coordinate?.entry.path,
      isHorizontal: Boolean(isEastward || coordinate?.meaning.clock),
    };
  });
  return {
    dimensions,
    isNumeric: variable.isNumeric,
    fields: variable.fields.flatMap(({ keys }) => (keys.length > 0 ? keys.join(".") : [])),
    fitsNpy: variable.isNumeric || /^(string|complex)/.test(`${variable.meaning.type}`),
  };
}
