/** A slider and a field for the index along each axis, with the coordinate there. */

import { h } from "../dom.js";
import type { Dimension } from "../protocol.js";
import { clamp } from "../ranges.js";

export class Slider {
  readonly element: HTMLElement;
  private readonly slider: HTMLInputElement;
  private readonly field: HTMLInputElement;
  private readonly coordinate = h("output");

  constructor({ name, length }: Dimension, onMove: (index: number) => void) {
    const limits = { min: "0", max: String(length - 1), disabled: length === 1 };
    this.slider = h("input", { type: "range", ariaLabel: name, ...limits });
    this.field = h("input", { type: "number", ariaLabel: `Index along ${name}`, ...limits });
    this.field.style.width = `calc(${Math.max(limits.max.length, 4)}ch + 44px)`;
    this.slider.oninput = () => onMove(this.slider.valueAsNumber);
    this.field.onchange = () =>
      onMove(clamp(Math.trunc(this.field.valueAsNumber) || 0, 0, length - 1));
    const title = h("span", { title: name }, name);
    this.element = h(
      "div",
      { className: "slider" },
      title,
      this.slider,
      this.field,
      this.coordinate,
    );
  }

  show(index: number, isHidden: boolean): void {
    // The old coordinate must not stand beside the new index.
    if (this.coordinate.dataset.index !== String(index)) this.label("");
    this.slider.value = this.field.value = this.coordinate.dataset.index = String(index);
    this.element.hidden = isHidden;
  }

  label(text: string): void {
    this.coordinate.textContent = text;
    this.slider.ariaValueText = text || null;
  }
}
