/** A variable as a plot or a table, with the controls that choose what is shown. */

import { call } from "../client.js";
import { button, download, h } from "../dom.js";
import { Latest } from "../latest.js";
import { nameOf } from "../paths.js";
import { problem } from "../problem.js";
import type { Outline, Range, Section } from "../protocol.js";
import { along, lengthOf, put } from "../ranges.js";
import { Chart, summaryOf } from "./chart.js";
import type { Cell } from "./plot.js";
import { Readout } from "./readout.js";
import { Slider } from "./sliders.js";
import { type Place, Table } from "./table.js";
import { Toolbar } from "./toolbar.js";
import { sectionOf, shownAxes, stepped, type View, viewOf, zoomed, zoomText } from "./view.js";

export class Viewer {
  readonly element: HTMLElement;
  private readonly chart: Chart;
  private readonly table: Table;
  private readonly toolbar: Toolbar;
  private readonly sliders: Slider[];
  private readonly stage = h("div", { className: "stage" });
  private readonly failure = h("div");
  private readonly summary = h("p", { className: "summary faint" });
  private readonly readout = new Readout();
  private readonly follow = h("div", { className: "row" });
  private readonly stored = h("input", { type: "checkbox" });
  private readonly tasks = { picture: new Latest(), labels: new Latest() };
  private view: View;
  /** The section that is on the stage, or on its way there. */
  private staged = "";

  /** The column of a record that has the cursor. */
  private field = 0;

  constructor(
    private readonly path: string,
    private readonly outline: Outline,
    wish: Partial<View>,
    private readonly onChange: (view: View, isNew: boolean) => void,
  ) {
    const change = (change: Partial<View>) => this.change(change);
    const zoomBy = (factor: number) => change({ zoom: zoomed(this.view, outline, factor) });
    this.view = viewOf(outline, wish);
    this.toolbar = new Toolbar(outline, { change, zoomBy });
    this.chart = new Chart({
      hover: (cell) => this.read(cell && this.pointOf(cell)),
      pick: (cell) => change({ at: this.pointOf(cell), hasCursor: true }),
      step: (by) => change(stepped(this.view, outline, by)),
      zoomTo: ([x, y]) =>
        change({
          zoom: put(put(this.view.zoom, this.view.across, x as Range), this.view.up, y as Range),
        }),
      zoomBy,
    });
    this.table = new Table({
      pick: (place) => this.pick(place),
      shown: () => this.settle(),
      fail: (error) => this.settle(error),
    });
    this.sliders = outline.dimensions.map(
      (dimension, axis) =>
        new Slider(dimension, (index) => {
          const { at, hasCursor } = this.view;
          change({
            at: at.with(axis, index),
            hasCursor: hasCursor || shownAxes(this.view).includes(axis),
          });
        }),
    );
    this.stored.onchange = () => change({ isStored: this.stored.checked });
    this.stage.append(this.chart.element, this.table.element);
    this.element = h(
      "section",
      { className: "card viewer" },
      this.toolbar.element,
      this.failure,
      this.stage,
      h("div", {}, this.readout.element, this.summary),
      ...this.sliders.map(({ element }) => element),
      this.footer(),
    );
  }

  /** Starts to read, once the element is on the page. */
  start(): void {
    this.change({});
  }

  stop(): void {
    for (const task of Object.values(this.tasks)) task.stop();
    this.table.stop();
    this.readout.stop();
  }

  private footer(): HTMLElement {
    const { isNumeric, fitsNpy } = this.outline;
    const title = "With no masks, scaling or dates, as h5py reads them";
    return h(
      "div",
      { className: "row footer" },
      this.follow,
      h("label", { className: "check", title, hidden: !isNumeric }, this.stored, "Stored numbers"),
      button("Save CSV", () => this.save("csv")),
      button("Save .npy", () => this.save("npy"), { hidden: !fitsNpy }),
    );
  }

  private get section(): Section {
    return sectionOf(this.path, this.view, this.outline);
  }

  private change(change: Partial<View>, isNew = false): void {
    const view = viewOf(this.outline, { ...this.view, ...change });
    this.view = view;
    this.toolbar.show(view);
    this.stored.checked = view.isStored;
    this.sliders.forEach((slider, axis) => {
      slider.show(view.at[axis] ?? 0, !view.isTable && shownAxes(view).includes(axis));
    });
    this.chart.element.hidden = view.isTable;
    this.table.element.hidden = !view.isTable;
    const staged = JSON.stringify([this.section, view.isTable]);
    if (staged !== this.staged) this.restage(staged);
    if (view.isTable) this.showTable();
    this.showLabels();
    this.read(undefined);
    this.offerFollowing();
    this.onChange(view, isNew);
  }

  /** Takes away what is out of date, so that it never stands under a new label. */
  private restage(staged: string): void {
    const { section, tasks, view } = this;
    this.staged = staged;
    this.stage.hidden = false;
    this.stage.ariaBusy = "true";
    this.summary.textContent = "";
    this.failure.replaceChildren();
    tasks.picture.stop();
    this.table.stop();
    if (view.isTable) return;
    tasks.picture.run(
      (signal) => call("picture", [section], signal),
      (picture) => {
        this.chart.show(picture);
        this.summary.textContent = this.chart.element.ariaLabel =
          zoomText(view, this.outline) + summaryOf(picture);
        this.settle();
      },
      (error) => this.settle(error),
    );
  }

  private settle(error?: unknown): void {
    this.stage.ariaBusy = "false";
    this.failure.replaceChildren();
    if (error === undefined) return;
    this.staged = "";
    // A table stays, so that it can be scrolled past what cannot be read.
    this.stage.hidden = !this.view.isTable;
    this.failure.replaceChildren(
      problem(
        error,
        button("Try again", () => this.change({})),
      ),
    );
  }

  /** The axes of the table's rows and columns. A line has the fields of a record for columns. */
  private get tableAxes(): [rows: number | undefined, columns: number | undefined] {
    const { across, up } = this.view;
    return up === undefined ? [across, undefined] : [up, across];
  }

  private showTable(): void {
    const { section, view } = this;
    const [down, across] = this.tableAxes;
    const width =
      across === undefined ? this.outline.fields.length || 1 : lengthOf(along(section, across));
    const size: Place = [lengthOf(along(section, down)), width];
    const read = (rows: Range, columns: Range, signal: AbortSignal) =>
      call(
        "cells",
        [{ ...section, box: put(put(section.box, down, rows), across, columns) }, columns],
        signal,
      );
    const cursor: Place = [view.at[down ?? -1] ?? 0, view.at[across ?? -1] ?? this.field];
    this.table.show({ size, read }, view.hasCursor ? cursor : undefined);
    const counted = (count: number, noun: string) =>
      `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
    if (down !== undefined)
      this.summary.textContent = `${counted(size[0], "row")}, ${counted(width, "column")}`;
  }

  private pick([row, column]: Place): void {
    const [down, across] = this.tableAxes;
    if (across === undefined) this.field = column;
    this.change({ at: put(put(this.view.at, down, row), across, column), hasCursor: true });
  }

  private pointOf([column, row]: Cell): number[] {
    const { at, across, up } = this.view;
    return put(put(at, across, column), up, row);
  }

  private showLabels(): void {
    const { section, view } = this;
    const show = (labels: string[]) => {
      for (const [axis, slider] of this.sliders.entries())
        slider.label(labels[axis] ?? "unreadable");
    };
    this.tasks.labels.run(
      (signal) => call("labels", [section, view.at], signal),
      show,
      () => show([]),
    );
  }

  /** Reads out the point under the mouse, or else the cursor's. */
  private read(hovered: number[] | undefined): void {
    const { section, view } = this;
    const point = hovered ?? (view.hasCursor || view.across === undefined ? view.at : undefined);
    this.chart.point(point && [point[view.across ?? -1] ?? 0, point[view.up ?? -1] ?? 0]);
    this.readout.show(section, point, shownAxes(view));
  }

  /** A line through the cursor, along each axis that a slider holds still. */
  private offerFollowing(): void {
    const { view, outline } = this;
    const offers = outline.dimensions.flatMap(({ name, length }, across) => {
      if (length === 1 || shownAxes(view).includes(across)) return [];
      const follow = () => this.change({ across, up: undefined, zoom: undefined }, true);
      const title = "Plots the point at the cursor along this axis";
      return button(`Follow through ${name}`, follow, { title, disabled: !view.hasCursor });
    });
    this.follow.replaceChildren(...offers);
  }

  private async save(format: "csv" | "npy"): Promise<void> {
    try {
      download(await call(format, [this.section]), `${nameOf(this.path)}.${format}`);
    } catch (error) {
      this.failure.replaceChildren(problem(error));
    }
  }
}
