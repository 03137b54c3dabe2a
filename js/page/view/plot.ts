/** A picture laid out at one size: its marks, and which element lies under a pixel. */

import { least } from "d3-array";
import { h, svg } from "../dom.js";
import type { Picture, Range } from "../protocol.js";
import { clamp, indexesOf, lengthOf } from "../ranges.js";
import { boldestOf, COLOURS, coverOf, paintHeat } from "./heat.js";
import { Scale, share } from "./scale.js";
import { axisTicks, type Tick, valueTicks } from "./ticks.js";

export type Pixel = [x: number, y: number];
/** Indexes along the axes across and up. */
export type Cell = [column: number, row: number];

const FONT = "12px system-ui, sans-serif";
const [TOP, BOTTOM, GAP, BAR, LINE_HEIGHT] = [26, 42, 8, 12, 20];
/** How near a pointer must come to catch a spike. */
const REACH = 10;
/** Up to this many points get a dot each. */
const FEW = 120;
const ruler = Object.assign(h("canvas").getContext("2d") as CanvasRenderingContext2D, {
  font: FONT,
});
const widthOf = (text: string) => ruler.measureText(text).width;
const widest = (ticks: Tick[]) => Math.max(0, ...ticks.map(({ text }) => widthOf(text)));

export class Plot {
  readonly x: Scale;
  readonly y: Scale | undefined;
  private readonly left: number;
  private readonly width: number;
  private readonly height: number;
  private readonly sideTicks: Tick[];
  private readonly barTicks: Tick[];

  constructor(
    private readonly picture: Picture,
    private readonly size: Pixel,
  ) {
    this.x = new Scale(picture.x, false);
    this.y = picture.y && new Scale(picture.y, picture.y.isDownward);
    this.height = Math.max(size[1] - TOP - BOTTOM, 1);
    const room = { length: this.height, sizeOf: () => LINE_HEIGHT };
    this.sideTicks = this.y ? axisTicks(this.y, room) : valueTicks(picture, room);
    this.barTicks = this.y ? valueTicks(picture, room) : [];
    this.left = Math.ceil(widest(this.sideTicks)) + GAP + 2;
    const right = this.barTicks.length > 0 ? Math.ceil(widest(this.barTicks)) + BAR + 2 * GAP : GAP;
    this.width = Math.max(size[0] - this.left - right, 1);
  }

  draw(): Element[] {
    const { picture, left, width, height, size } = this;
    const drawing = svg("svg", { width: size[0], height: size[1] });
    drawing.style.font = FONT;
    drawing.append(
      svg("rect", {
        class: "frame",
        x: left - 0.5,
        y: TOP - 0.5,
        width: width + 1,
        height: height + 1,
      }),
      label(picture.y?.title ?? picture.units, 1, 9, "start", size[0] * (this.y ? 0.6 : 1)),
      label(picture.x.title, left + width / 2, size[1] - 9, "middle", width),
      ...this.bottomMarks(),
      ...this.sideMarks(),
      ...(this.y ? this.colourBar() : this.line()),
    );
    if (!this.y) return [drawing];
    const canvas = h("canvas", {
      width: Math.ceil(width * devicePixelRatio),
      height: Math.ceil(height * devicePixelRatio),
    });
    Object.assign(canvas.style, {
      left: `${left}px`,
      top: `${TOP}px`,
      width: `${width}px`,
      height: `${height}px`,
    });
    paintHeat(canvas, picture, this.x, this.y);
    return [canvas, drawing];
  }

  /** The element that is drawn at `pixel`, or nearest to it. */
  cellAt(pixel: Pixel): Cell {
    const { picture, x, y, width, height } = this;
    const [across, up] = this.fractionsAt(pixel);
    const slot = y
      ? boldestOf(
          picture,
          coverOf(x, across * width - 0.5, width),
          coverOf(y, up * height - 0.5, height),
        )
      : this.nearestOnLine(pixel, across);
    if (slot < 0) return [x.indexOf(x.binAt(across)), y?.indexOf(y.binAt(up)) ?? 0];
    const [place, columns] = [picture.places[slot] as number, lengthOf(x.axis.range)];
    return [x.indexOf(0) + (place % columns), (y?.indexOf(0) ?? 0) + Math.floor(place / columns)];
  }

  /** The indexes between two corners, across and up. */
  rangesBetween(from: Pixel, to: Pixel): Range[] {
    const [a, b] = [this.fractionsAt(from), this.fractionsAt(to)];
    return (this.y ? [this.x, this.y] : [this.x]).map((scale, side) => {
      const [first, last] = scale.binsBetween(a[side] as number, b[side] as number);
      return [scale.indexOf(first), scale.indexOf(last + 1)];
    });
  }

  /** The outline of the cross hairs on `cell`. Empty if it is out of view. */
  crossAt([column, row]: Cell): string {
    const { x, y, left, width, height } = this;
    const [across, up] = this.pixelAt(
      x.centreOf(x.binOf(column)),
      y ? y.centreOf(y.binOf(row)) : 0,
    );
    if (Number.isNaN(across + up)) return "";
    return `M${across},${TOP}v${height}${y ? `M${left},${up}h${width}` : ""}`;
  }

  /** The outline of what a drag between two pixels selects. */
  boxBetween(from: Pixel, to: Pixel): string {
    const [a, b] = [this.fractionsAt(from), this.fractionsAt(to)];
    const [x, y] = this.pixelAt(b[0], this.y ? b[1] : 1);
    const corner = this.pixelAt(a[0], this.y ? a[1] : 0);
    return `M${corner}H${x}V${y}H${corner[0]}Z`;
  }

  private pixelAt(across: number, up: number): Pixel {
    return [this.left + across * this.width, TOP + (1 - up) * this.height];
  }

  private fractionsAt([x, y]: Pixel): [across: number, up: number] {
    return [clamp((x - this.left) / this.width, 0, 1), clamp(1 - (y - TOP) / this.height, 0, 1)];
  }

  /** A line keeps clear of the frame. */
  private inset(fraction: number): number {
    return this.y ? fraction : 0.04 + 0.92 * fraction;
  }

  private pixelOnLine(slot: number): Pixel {
    const { values, extent = [0, 0] } = this.picture;
    const value = values[slot] as number;
    return this.pixelAt(
      this.x.centreOf(slot >> 1),
      Number.isNaN(value) ? NaN : this.inset(share(value, extent)),
    );
  }

  private nearestOnLine([x, y]: Pixel, across: number): number {
    const reach = this.x.axis.count > this.width / 2 ? REACH / this.width : 0;
    const [first, last] = this.x.binsBetween(across - reach, across + reach);
    const distanceOf = (slot: number) => {
      const pixel = this.pixelOnLine(slot);
      return Math.hypot(pixel[0] - x, pixel[1] - y);
    };
    return least(indexesOf([2 * first, 2 * last + 2]), distanceOf) ?? -1;
  }

  private line(): SVGElement[] {
    const pixels = Array.from(this.picture.values, (_, slot) => this.pixelOnLine(slot));
    const isDrawn = (slot: number) => Number.isFinite(pixels[slot]?.[1]);
    const steps = pixels.map((pixel, slot) =>
      isDrawn(slot) ? `${isDrawn(slot - 1) ? "L" : "M"}${pixel}` : "",
    );
    const isDotted = (slot: number) =>
      pixels.length <= 2 * FEW || !(isDrawn(slot - 2) || isDrawn(slot + 2));
    const dots = pixels.map((pixel, slot) =>
      isDrawn(slot) && isDotted(slot) ? `M${pixel}h0` : "",
    );
    return [
      svg("path", { class: "line", d: steps.join("") }),
      svg("path", { class: "line dots", d: dots.join("") }),
    ];
  }

  private bottomMarks(): SVGElement[] {
    // A label at either end is pushed inwards by up to half its width.
    const room = { length: this.width, sizeOf: (text: string) => 1.5 * widthOf(text) + GAP };
    return axisTicks(this.x, room).flatMap(({ fraction, text }) => {
      const [x, y] = this.pixelAt(fraction, 0);
      const half = widthOf(text) / 2 + 1;
      const centre = clamp(x, half, this.size[0] - half);
      return [
        svg("path", { class: "tick", d: `M${x},${y}v4` }),
        label(text, centre, y + 14, "middle"),
      ];
    });
  }

  private sideMarks(): SVGElement[] {
    return this.sideTicks.flatMap(({ fraction, text }) => {
      const [x, y] = this.pixelAt(0, this.inset(fraction));
      const mark = this.y
        ? { class: "tick", d: `M${x},${y}h-4` }
        : { class: "grid", d: `M${x},${y}h${this.width}` };
      return [svg("path", mark), label(text, x - GAP, y, "end")];
    });
  }

  private colourBar(): SVGElement[] {
    if (this.barTicks.length === 0) return [];
    const x = this.left + this.width + GAP;
    const gradient = svg("linearGradient", { id: "shades", x2: 0, y1: 1, y2: 0 });
    gradient.append(
      ...COLOURS.map((it, at) =>
        svg("stop", { offset: at / (COLOURS.length - 1), "stop-color": it }),
      ),
    );
    return [
      gradient,
      svg("rect", { x, y: TOP, width: BAR, height: this.height, fill: "url(#shades)" }),
      label(this.picture.units, this.size[0] - 2, 9, "end", this.size[0] * 0.35),
      ...this.barTicks.map(({ fraction, text }) =>
        label(text, x + BAR + 5, this.pixelAt(0, fraction)[1], "start"),
      ),
    ];
  }
}

/** `text`, cut short if it is wider than `room`. */
function label(text: string, x: number, y: number, anchor: string, room = Infinity): SVGElement {
  const fits = Math.floor((text.length * room) / widthOf(text));
  const shown = fits < text.length ? `${text.slice(0, Math.max(fits - 2, 0))}…` : text;
  return svg("text", { x, y, "text-anchor": anchor, "dominant-baseline": "central" }, shown);
}
