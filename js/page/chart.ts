/** A canvas that shows a picture, and reads out the value under the pointer or the arrow keys. */

import { h } from "./dom.js";
import {
  type Cell,
  centre,
  draw,
  frameOf,
  indexOfRow,
  labelOf,
  type Picture,
  rangeOf,
  valueAt,
} from "./draw.js";
import { formatNumber } from "./format.js";

const MOVES: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowDown: [0, -1],
  ArrowUp: [0, 1],
};
/** Cells that an arrow key moves by while Shift is held. */
const LEAP = 10;

export class Chart {
  private readonly canvas = h("canvas", { tabIndex: 0, role: "img" });
  private readonly readout = h("output", { className: "readout faint" });
  readonly element = h("div", {}, this.canvas, this.readout);
  private picture: Picture | undefined;
  private cursor: Cell | undefined;
  /** The picture without the cursor, so that moving it repaints nothing. */
  private painted: ImageData | undefined;
  private summary = "";

  constructor() {
    new ResizeObserver(() => this.paint()).observe(this.canvas);
    this.canvas.onpointermove = (event) => this.onPointer(event);
    this.canvas.onkeydown = (event) => this.onKey(event);
    this.canvas.onpointerleave = this.canvas.onblur = () => this.moveTo(undefined);
  }

  show(picture: Picture): void {
    this.picture = picture;
    this.paint();
  }

  private get context(): CanvasRenderingContext2D {
    return this.canvas.getContext("2d", { willReadFrequently: true }) as CanvasRenderingContext2D;
  }

  private get frame() {
    return frameOf(this.canvas.clientWidth, this.canvas.clientHeight);
  }

  private paint(): void {
    const { canvas, context, picture } = this;
    if (!picture || canvas.clientWidth === 0) return;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = "12px system-ui, sans-serif";
    context.fillStyle = getComputedStyle(canvas).color;
    const range = rangeOf(picture.values);
    draw(context, this.frame, picture, range);
    this.painted = context.getImageData(0, 0, canvas.width, canvas.height);
    const [least, most] = range.map((value) => formatNumber(value));
    const span = Number.isNaN(range[0])
      ? "with no values"
      : `from ${least} to ${most} ${picture.units}`;
    this.summary = canvas.ariaLabel = `${picture.y ? "Heat map" : "Line"} ${span}`.trim();
    this.moveTo(this.cursor);
  }

  private onPointer({ offsetX, offsetY }: PointerEvent): void {
    if (!this.picture) return;
    const { left, top, width, height } = this.frame;
    const column = Math.floor(((offsetX - left) / width) * this.picture.x.labels.length);
    const row = Math.floor((1 - (offsetY - top) / height) * (this.picture.y?.labels.length ?? 1));
    this.moveTo({ column, row });
  }

  private onKey(event: KeyboardEvent): void {
    const move = MOVES[event.key];
    if (!move) return;
    event.preventDefault();
    const { column, row } = this.cursor ?? { column: 0, row: 0 };
    const cells = this.cursor ? (event.shiftKey ? LEAP : 1) : 0;
    this.moveTo({ column: column + move[0] * cells, row: row + move[1] * cells });
  }

  private moveTo(cell: Cell | undefined): void {
    const { context, picture, painted } = this;
    if (!picture || !painted) return;
    const { x, y, units } = picture;
    const within = (index: number, count: number) => Math.min(Math.max(index, 0), count - 1);
    this.cursor = cell && {
      column: within(cell.column, x.labels.length),
      row: within(cell.row, y?.labels.length ?? 1),
    };
    context.putImageData(painted, 0, 0);
    this.readout.textContent = this.summary;
    if (!this.cursor) return;
    const { column, row } = this.cursor;
    const { left, top, width, height } = this.frame;
    context.fillRect(left + centre(x, column) * width, top, 1, height);
    if (y) context.fillRect(left, top + (1 - centre(y, row)) * height, width, 1);
    const along = y ? `${y.name} ${labelOf(y, indexOfRow(y, row))}, ` : "";
    const value = formatNumber(valueAt(picture, this.cursor));
    this.readout.textContent = `${along}${x.name} ${labelOf(x, column)}: ${value} ${units}`.trim();
  }
}
