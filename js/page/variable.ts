/** A variable as a line or a heat map, with a slider for each of its other dimensions. */

import { Chart } from "./chart.js";
import { call } from "./client.js";
import { card, h, problem, table } from "./dom.js";
import type { Axis } from "./draw.js";
import { formatNumber, formatValue, messageOf } from "./format.js";
import type { DatasetEntry, Entry, NumberArray, Slice } from "./hdfref/index.js";
import { physical, unitsOf } from "./physical.js";
import { parentOf } from "./tree.js";

/** Points read along one axis. A longer one is sampled at even steps. */
const MOST_ON_A_LINE = 100_000;
const MOST_ON_A_SIDE = 1024;
const MOST_LISTED = 100;
const NONE = -1;

interface Dimension {
  name: string;
  length: number;
  coordinate: DatasetEntry | undefined;
  slider: HTMLInputElement;
  position: HTMLElement;
  row: HTMLElement;
}

export function viewOf(entry: DatasetEntry, entries: Map<string, Entry>): HTMLElement {
  return isNumeric(entry) && entry.shape?.length ? new Plot(entry, entries).element : listOf(entry);
}

function isNumeric({ dtype = "" }: DatasetEntry): boolean {
  return /^(enum of )?(u?int|float)\d+[^[]*$/.test(dtype);
}

/** The first elements along the last axis, as text. */
function listOf({ path, shape }: DatasetEntry): HTMLElement {
  const outer = (shape ?? []).slice(0, -1).map(() => 0);
  const last = (shape ?? []).slice(-1).map((length) => ({ stop: Math.min(length, MOST_LISTED) }));
  const element = card(last.length > 0 ? "First values" : "Value");
  call("read", path, [...outer, ...last]).then(
    ({ data }) => {
      const rows = Array.from({ length: data.length }, (_, at): [string, string] => [
        last.length > 0 ? [...outer, at].join(", ") : "scalar",
        formatValue(data.slice(at, at + 1)),
      ]);
      element.append(table(rows));
    },
    (error) => element.append(problem(messageOf(error))),
  );
  return element;
}

class Plot {
  readonly element = h("section", { className: "card" });
  private readonly dimensions: Dimension[];
  private readonly across = h("select", { ariaLabel: "Across" });
  private readonly up = h("select", { ariaLabel: "Up" });
  private readonly sampling = h("span", { className: "faint" });
  private readonly failure = problem("");
  private readonly chart = new Chart();
  private isStale = false;
  private isReading = false;

  constructor(
    private readonly entry: DatasetEntry,
    entries: Map<string, Entry>,
  ) {
    this.dimensions = (entry.shape ?? []).map((_, axis) => dimensionOf(entry, axis, entries));
    this.up.append(new Option("the value (a line)", String(NONE)));
    for (const select of [this.across, this.up]) {
      select.append(...this.dimensions.map(({ name }, axis) => new Option(name, String(axis))));
    }
    const long = this.dimensions.flatMap(({ length }, axis) => (length > 1 ? [axis] : []));
    this.across.value = String(long.at(-1) ?? 0);
    this.up.value = String(long.at(-2) ?? NONE);
    this.failure.hidden = true;
    const axes = [h("label", {}, "Across ", this.across), h("label", {}, "Up ", this.up)];
    this.element.append(
      h("div", { className: "row axes" }, ...axes, this.sampling),
      this.failure,
      this.chart.element,
      ...this.dimensions.map(({ row }) => row),
    );
    this.element.addEventListener("input", () => this.refresh());
    this.refresh();
  }

  /** One read runs at a time, so a dragged slider skips the places that it has already left. */
  private async refresh(): Promise<void> {
    this.isStale = true;
    if (this.isReading) return;
    this.isReading = true;
    do {
      this.isStale = false;
      this.failure.textContent = await this.draw().then(() => "", messageOf);
      this.chart.element.hidden = this.failure.textContent !== "";
      this.failure.hidden = !this.chart.element.hidden;
    } while (this.isStale && this.element.isConnected);
    this.isReading = false;
  }

  private async draw(): Promise<void> {
    if (this.up.value === this.across.value) this.up.value = String(NONE);
    const [across, up] = [Number(this.across.value), Number(this.up.value)];
    const most = up === NONE ? MOST_ON_A_LINE : MOST_ON_A_SIDE;
    const stepOf = ({ length }: Dimension) => Math.ceil(length / most);
    const slices = this.dimensions.map((dimension, axis): Slice => {
      const isShown = axis === across || axis === up;
      dimension.row.hidden = isShown;
      return isShown ? { step: stepOf(dimension) } : dimension.slider.valueAsNumber;
    });
    const shown = [across, up].flatMap((axis) => this.dimensions[axis] ?? []);
    const [{ data }, [x, y]] = await Promise.all([
      call("read", this.entry.path, slices),
      Promise.all(shown.map((dimension) => axisOf(dimension, stepOf(dimension)))),
      Promise.all(this.dimensions.filter((it) => !shown.includes(it)).map(showPosition)),
    ]);
    const sampled = shown.filter((dimension) => stepOf(dimension) > 1);
    this.sampling.textContent = sampled
      .map((it) => `${it.name}: 1 in ${stepOf(it)} shown`)
      .join(", ");
    const values = physical(this.entry, data as NumberArray);
    const units = unitsOf(this.entry);
    this.chart.show({ values, units, x: x as Axis, y, isTransposed: up > across });
  }
}

function dimensionOf(entry: DatasetEntry, axis: number, entries: Map<string, Entry>): Dimension {
  const length = entry.shape?.[axis] ?? 0;
  const name = entry.dimensions[axis] ?? `axis ${axis}`;
  const slider = h("input", { type: "range", max: String(length - 1), ariaLabel: name });
  slider.value = "0";
  const position = h("span");
  const row = h("label", { className: "slider" }, h("span", {}, name), slider, position);
  return {
    name,
    length,
    coordinate: coordinateOf(entry, name, length, entries),
    slider,
    position,
    row,
  };
}

/** The variable of a dimension's name, in the group of `entry` or the nearest above it. */
function coordinateOf(
  entry: DatasetEntry,
  name: string,
  length: number,
  entries: Map<string, Entry>,
): DatasetEntry | undefined {
  for (let group = parentOf(entry.path); ; group = parentOf(group)) {
    const found = entries.get(group === "/" ? `/${name}` : `${group}/${name}`);
    if (found?.kind === "dataset") {
      // NetCDF-4 keeps a dataset of fill values for a dimension with no coordinate.
      const isBare = String(found.attributes.NAME).startsWith("This is a netCDF dimension but not");
      const fits = found !== entry && isNumeric(found) && found.shape?.join() === String(length);
      return fits && !isBare ? found : undefined;
    }
    if (group === "/") return undefined;
  }
}

async function readCoordinate(coordinate: DatasetEntry, slice: Slice): Promise<Float64Array> {
  return physical(coordinate, (await call("read", coordinate.path, [slice])).data as NumberArray);
}

async function axisOf({ name, length, coordinate }: Dimension, step: number): Promise<Axis> {
  if (coordinate) {
    return { name, units: unitsOf(coordinate), labels: await readCoordinate(coordinate, { step }) };
  }
  const labels = Float64Array.from({ length: Math.ceil(length / step) }, (_, at) => at * step);
  return { name, units: "index", labels };
}

async function showPosition({ slider, position, coordinate, length }: Dimension): Promise<void> {
  const index = slider.valueAsNumber;
  const [label] = coordinate ? await readCoordinate(coordinate, index) : [];
  const place = `${index + 1} of ${length}`;
  const text =
    label === undefined ? place : `${formatNumber(label)} ${unitsOf(coordinate)} (${place})`;
  position.textContent = slider.ariaValueText = text;
}
