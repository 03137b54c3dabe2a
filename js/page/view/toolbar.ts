/** The choices above a plot or a table. */

import { button, h } from "../dom.js";
import type { Outline } from "../protocol.js";
import { lengthOf } from "../ranges.js";
import { ZOOM } from "./chart.js";
import { shownAxes, type View } from "./view.js";

export interface ToolbarListener {
  change(change: Partial<View>): void;
  zoomBy(factor: number): void;
}

export class Toolbar {
  readonly element: HTMLElement;
  private readonly modes: HTMLButtonElement[];
  private readonly zooms: HTMLButtonElement[];
  private readonly across = h("select", { ariaLabel: "Across" });
  private readonly up = h("select", { ariaLabel: "Up" }, new Option("none", ""));
  private readonly titles = [h("span"), h("span")];

  constructor(
    private readonly outline: Outline,
    { change, zoomBy }: ToolbarListener,
  ) {
    const { across, up } = this;
    const { dimensions, isNumeric } = outline;
    this.modes = [
      button("Plot", () => change({ isTable: false })),
      button("Table", () => change({ isTable: true })),
    ];
    this.zooms = [
      button("+", () => zoomBy(1 / ZOOM), { ariaLabel: "Zoom in", title: "Zoom in" }),
      button("−", () => zoomBy(ZOOM), { ariaLabel: "Zoom out", title: "Zoom out" }),
      button("All", () => zoomBy(Infinity), { title: "Read and show everything" }),
    ];
    for (const select of [across, up]) {
      select.append(...dimensions.map(({ name }, axis) => new Option(name, String(axis))));
      select.onchange = () => {
        // Choosing the other one's axis swaps the two.
        const other = select === across ? up : across;
        const before = select.dataset.shown ?? "";
        if (other.value === select.value && before !== "") other.value = before;
        change({
          across: Number(across.value),
          up: up.value ? Number(up.value) : undefined,
          zoom: undefined,
        });
      };
    }
    const axes = [across, up].map((select, at) => h("label", {}, this.titles[at] ?? "", select));
    const isPlotted = isNumeric && dimensions.length > 0;
    this.element = h(
      "div",
      { className: "row toolbar", hidden: !isPlotted && dimensions.length < 2 },
      h("div", { className: "group", hidden: !isPlotted }, ...this.modes),
      h("div", { className: "row axes", hidden: dimensions.length < 2 }, ...axes),
      h("div", { className: "group zoom" }, ...this.zooms),
    );
  }

  show(view: View): void {
    const { across, up, isTable, zoom } = view;
    this.modes.forEach((mode, at) => {
      mode.ariaPressed = String(isTable === (at === 1));
    });
    this.across.value = this.across.dataset.shown = String(across ?? "");
    this.up.value = this.up.dataset.shown = String(up ?? "");
    const words = isTable
      ? up === undefined
        ? ["Rows", "by"]
        : ["Columns", "Rows"]
      : ["Across", "Up"];
    this.titles.forEach((title, at) => {
      title.textContent = words[at] ?? "";
    });
    const lengths = shownAxes(view).map((axis) => [
      lengthOf(zoom[axis] ?? [0, 0]),
      this.outline.dimensions[axis]?.length,
    ]);
    const isWhole = lengths.every(([shown, whole]) => shown === whole);
    const isClosest = lengths.every(([shown = 0]) => shown <= 2);
    this.zooms.forEach((control, at) => {
      control.hidden = isTable;
      control.disabled = at === 0 ? isClosest : isWhole;
    });
  }
}
