/** Paints a heat map. */

import { interpolateViridis } from "d3-scale-chromatic";
import type { Picture } from "../protocol.js";
import { type Scale, share } from "./scale.js";

const SHADES = 256;
/** From dark to light, so that it reads the same without colour vision. */
export const COLOURS = Array.from({ length: SHADES }, (_, at) =>
  interpolateViridis(at / (SHADES - 1)),
);
const PIXELS = COLOURS.map((colour) => Number.parseInt(`${colour.slice(1)}ff`, 16));

/** The first and the last bin that each pixel covers. */
type Cover = [first: number, last: number];

/** Which of the cells in `columns` and `rows` stands out most, or -1 if none has a value. */
export function boldestOf({ values, mean, x }: Picture, columns: Cover, rows: Cover): number {
  let [boldest, distance] = [-1, -1];
  for (let row = rows[0]; row <= rows[1]; row++) {
    for (let cell = row * x.count + columns[0]; cell <= row * x.count + columns[1]; cell++) {
      const value = values[cell] as number;
      if (Number.isNaN(value) || Math.abs(value - mean) <= distance) continue;
      boldest = cell;
      distance = Math.abs(value - mean);
    }
  }
  return boldest;
}

/** What pixel `at` of `count` covers: one bin, unless bins are smaller than pixels. */
export function coverOf(scale: Scale, at: number, count: number): Cover {
  const margin = scale.axis.count > count / 2 ? 0 : 0.5;
  const [first, last] = scale.binsBetween((at + margin) / count, (at + 1 - margin) / count);
  // A bin that two pixels share goes to one of them.
  return [first, last > first && last < scale.axis.count - 1 ? last - 1 : last];
}

/** Fills `canvas`. Cells with no value stay clear. */
export function paintHeat(canvas: HTMLCanvasElement, picture: Picture, x: Scale, y: Scale): void {
  const { width, height } = canvas;
  const { values, extent = [0, 0] } = picture;
  const image = new ImageData(width, height);
  const pixels = new DataView(image.data.buffer);
  const columns = Array.from({ length: width }, (_, at) => coverOf(x, at, width));
  for (let line = 0; line < height; line++) {
    const rows = coverOf(y, height - 1 - line, height);
    columns.forEach((cover, at) => {
      const cell = boldestOf(picture, cover, rows);
      if (cell < 0) return;
      const shade = Math.round(share(values[cell] as number, extent) * (SHADES - 1));
      pixels.setUint32(4 * (line * width + at), PIXELS[shade] ?? 0);
    });
  }
  canvas.getContext("2d")?.putImageData(image, 0, 0);
}
