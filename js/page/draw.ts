/** Paints a line or a heat map. Points are spaced by index, and labelled by their coordinates. */

import { formatNumber } from "./format.js";

export interface Axis {
  name: string;
  units: string;
  labels: Float64Array;
}

export interface Picture {
  values: Float64Array;
  units: string;
  x: Axis;
  /** Absent for a line. */
  y: Axis | undefined;
  /** Whether `y` runs fastest through the values. */
  isTransposed: boolean;
}

export interface Frame {
  left: number;
  top: number;
  width: number;
  height: number;
}

/** Counted from the bottom left corner. */
export interface Cell {
  column: number;
  row: number;
}

type Context = CanvasRenderingContext2D;
type Range = [least: number, most: number];

/** From dark to light, so that it reads the same without colour vision. */
const RAMP = [
  [38, 24, 95],
  [40, 88, 150],
  [27, 146, 150],
  [110, 195, 120],
  [250, 235, 110],
];
const LINE_COLOUR = "#1b9296";
const TICKS = [0, 0.25, 0.5, 0.75, 1];

export function frameOf(width: number, height: number): Frame {
  return { left: 84, top: 22, width: Math.max(width - 180, 1), height: Math.max(height - 66, 1) };
}

/** The index along `y` of a row. A falling coordinate is turned over, so that north is up. */
export function indexOfRow({ labels }: Axis, row: number): number {
  return (labels[0] ?? 0) > (labels.at(-1) ?? 0) ? labels.length - 1 - row : row;
}

export function valueAt({ values, x, y, isTransposed }: Picture, { column, row }: Cell): number {
  if (!y) return values[column] ?? NaN;
  const index = indexOfRow(y, row);
  return (
    values[isTransposed ? column * y.labels.length + index : index * x.labels.length + column] ??
    NaN
  );
}

/** The least and the greatest finite value, or NaN if there is none. */
export function rangeOf(values: Float64Array): Range {
  let [least, most] = [Infinity, -Infinity];
  for (const value of values) {
    if (!Number.isFinite(value)) continue;
    least = Math.min(least, value);
    most = Math.max(most, value);
  }
  return least <= most ? [least, most] : [NaN, NaN];
}

export function draw(context: Context, frame: Frame, picture: Picture, range: Range): void {
  const { left, top, width, height } = frame;
  const { x, y, units } = picture;
  context.textBaseline = "middle";
  context.textAlign = "center";
  context.fillText(titleOf(x), left + width / 2, top + height + 34);
  for (const at of tickIndexes(x)) {
    context.fillText(labelOf(x, at), left + centre(x, at) * width, top + height + 14);
  }
  context.textAlign = "left";
  context.fillText(y ? titleOf(y) : units, left, 9);
  if (y) drawMap(context, frame, picture, y, range);
  else drawLine(context, frame, picture, range);
}

function drawLine(context: Context, frame: Frame, { values, x }: Picture, range: Range): void {
  const { left, top, width, height } = frame;
  context.textAlign = "right";
  drawScale(context, frame, left - 8, range);
  context.globalAlpha = 0.2;
  for (const tick of TICKS) context.fillRect(left, top + height * tick, width, 1);
  context.globalAlpha = 1;
  context.beginPath();
  values.forEach((value, at) => {
    if (!Number.isFinite(value)) return;
    const [px, py] = [left + centre(x, at) * width, top + height * (1 - fraction(value, range))];
    // A run starts with a stub, so that a lone point between gaps shows as a dot.
    if (!Number.isFinite(values[at - 1])) context.moveTo(px - 0.5, py);
    context.lineTo(px, py);
  });
  Object.assign(context, {
    strokeStyle: LINE_COLOUR,
    lineWidth: 2,
    lineCap: "round",
    lineJoin: "round",
  });
  context.stroke();
}

function drawMap(context: Context, frame: Frame, picture: Picture, y: Axis, range: Range): void {
  const { left, top, width, height } = frame;
  const shade = (cell: Cell) => fraction(valueAt(picture, cell), range);
  context.imageSmoothingEnabled = false;
  context.drawImage(
    imageOf(picture.x.labels.length, y.labels.length, shade),
    left,
    top,
    width,
    height,
  );
  context.drawImage(
    imageOf(1, 256, ({ row }) => row / 255),
    left + width + 14,
    top,
    12,
    height,
  );
  context.fillText(picture.units, left + width + 14, 9);
  drawScale(context, frame, left + width + 32, range);
  context.textAlign = "right";
  for (const row of tickIndexes(y)) {
    context.fillText(labelOf(y, indexOfRow(y, row)), left - 8, top + height * (1 - centre(y, row)));
  }
}

function drawScale(context: Context, { top, height }: Frame, left: number, range: Range): void {
  const [least, most] = range;
  // Enough digits to tell the ticks apart.
  const digits = 3 + Math.log10(Math.max(-least, most) / (most - least));
  for (const tick of least < most ? TICKS : [0.5]) {
    const value = least + tick * (most - least);
    const text = formatNumber(value, least < most ? Math.min(Math.ceil(digits), 15) : 6);
    context.fillText(text, left, top + height * (1 - tick));
  }
}

/** A pixel for each cell. Those whose shade is NaN stay clear. */
function imageOf(width: number, height: number, shade: (cell: Cell) => number): OffscreenCanvas {
  const image = new ImageData(width, height);
  for (let row = 0; row < height; row++) {
    for (let column = 0; column < width; column++) {
      const place = Math.min(Math.max(shade({ column, row }), 0), 1) * (RAMP.length - 1);
      const [low, high] = [RAMP[Math.floor(place)], RAMP[Math.ceil(place)]];
      if (!low || !high) continue;
      const pixel = 4 * ((height - 1 - row) * width + column);
      for (let channel = 0; channel < 3; channel++) {
        const [from, to] = [low[channel] ?? 0, high[channel] ?? 0];
        image.data[pixel + channel] = from + (to - from) * (place % 1);
      }
      image.data[pixel + 3] = 255;
    }
  }
  const canvas = new OffscreenCanvas(width, height);
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}

function fraction(value: number, [least, most]: Range): number {
  return least === most && value === least ? 0.5 : (value - least) / (most - least);
}

export function centre({ labels }: Axis, index: number): number {
  return (index + 0.5) / labels.length;
}

function tickIndexes({ labels }: Axis): Set<number> {
  return new Set(TICKS.map((tick) => Math.round(tick * (labels.length - 1))));
}

export function labelOf({ labels }: Axis, index: number): string {
  return formatNumber(labels[index] ?? NaN);
}

function titleOf({ name, units }: Axis): string {
  return units ? `${name} (${units})` : name;
}
