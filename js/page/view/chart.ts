/** A plot that answers to a mouse, a finger and the keyboard. */

import { h, svg } from "../dom.js";
import type { Picture, Range } from "../protocol.js";
import { type Cell, type Pixel, Plot } from "./plot.js";

export interface ChartListener {
  /** The mouse is over `cell`, or has left. */
  hover(cell: Cell | undefined): void;
  pick(cell: Cell): void;
  /** The cursor is to move by so many indexes. */
  step(by: Cell): void;
  zoomTo(ranges: Range[]): void;
  zoomBy(factor: number): void;
}

export const ZOOM = 4;
const MOVES: Record<string, Cell> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowDown: [0, -1],
  ArrowUp: [0, 1],
};
const ZOOMS: Record<string, number> = { "+": 1 / ZOOM, "=": 1 / ZOOM, "-": ZOOM, "0": Infinity };
/** Indexes that an arrow key moves by while Shift is held. */
const LEAP = 10;
/** A shorter drag is a click. */
const DRAG = 8;

export class Chart {
  readonly element = h("div", { className: "chart", tabIndex: 0, role: "img" });
  private readonly overlay = svg("svg", { class: "overlay" });
  private readonly cross = svg("path", { class: "cross" });
  private readonly selection = svg("path", { class: "selection" });
  private picture: Picture | undefined;
  private plot: Plot | undefined;
  private cursor: Cell | undefined;
  private dragStart: Pixel | undefined;

  constructor(private readonly listener: ChartListener) {
    const { element } = this;
    this.overlay.append(this.cross, this.selection);
    new ResizeObserver(() => this.draw()).observe(element);
    element.onpointerdown = (event) => this.onPress(event);
    element.onpointermove = (event) => this.onMove(event);
    element.onpointerup = (event) => this.onRelease(event);
    element.onpointercancel = () => this.endDrag();
    element.onpointerleave = () => listener.hover(undefined);
    element.onkeydown = (event) => this.onKey(event);
  }

  show(picture: Picture): void {
    this.picture = picture;
    this.draw();
  }

  point(cursor: Cell | undefined): void {
    this.cursor = cursor;
    this.cross.setAttribute("d", (cursor && this.plot?.crossAt(cursor)) ?? "");
  }

  private draw(): void {
    const { element, picture } = this;
    if (!picture || element.clientWidth === 0) return;
    this.plot = new Plot(picture, [element.clientWidth, element.clientHeight]);
    element.replaceChildren(...this.plot.draw(), this.overlay);
    this.point(this.cursor);
  }

  private pixelOf({ clientX, clientY }: PointerEvent): Pixel {
    const { left, top } = this.element.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  private onPress(event: PointerEvent): void {
    if (event.button !== 0) return;
    this.dragStart = this.pixelOf(event);
    this.element.setPointerCapture(event.pointerId);
  }

  /** A dragged mouse selects, and a dragged finger carries the cursor. */
  private onMove(event: PointerEvent): void {
    const { plot, dragStart, listener } = this;
    const pixel = this.pixelOf(event);
    if (!plot) return;
    if (event.pointerType === "touch") listener.pick(plot.cellAt(pixel));
    else if (dragStart) this.selection.setAttribute("d", plot.boxBetween(dragStart, pixel));
    else listener.hover(plot.cellAt(pixel));
  }

  private onRelease(event: PointerEvent): void {
    const { plot, dragStart, listener } = this;
    const pixel = this.pixelOf(event);
    this.endDrag();
    if (!plot || !dragStart) return;
    const isDrag = Math.hypot(pixel[0] - dragStart[0], pixel[1] - dragStart[1]) > DRAG;
    if (isDrag && event.pointerType !== "touch")
      listener.zoomTo(plot.rangesBetween(dragStart, pixel));
    else listener.pick(plot.cellAt(pixel));
  }

  private endDrag(): void {
    this.dragStart = undefined;
    this.selection.removeAttribute("d");
  }

  private onKey(event: KeyboardEvent): void {
    const { plot, listener } = this;
    const [move, factor] = [MOVES[event.key], ZOOMS[event.key]];
    if (!plot || event.altKey || event.ctrlKey || event.metaKey || !(move || factor)) return;
    event.preventDefault();
    const by = event.shiftKey ? LEAP : 1;
    if (move)
      listener.step([move[0] * by * plot.x.direction, move[1] * by * (plot.y?.direction ?? 0)]);
    if (factor) listener.zoomBy(factor);
  }
}

/** What a picture shows, in words that hold for every value and not only for those drawn. */
export function summaryOf({ x, y, extentTexts: [least, most], units, omitted }: Picture): string {
  const span = least === undefined ? "with no values" : `from ${least} to ${most} ${units}`.trim();
  const remarks = Object.entries(omitted).map(
    ([why, count]) => `${count.toLocaleString("en")} ${why}`,
  );
  if (x.step * (y?.step ?? 1) > 1) {
    remarks.push(
      y
        ? `extremes of each ${y.step} × ${x.step}`
        : `extremes of each ${x.step.toLocaleString("en")}`,
    );
  }
  return [`${y ? "Heat map" : "Line"} ${span}`, ...remarks].join(" · ");
}
