/** The exact value at one point, with its coordinates. */

import { call } from "../client.js";
import { h } from "../dom.js";
import { Latest } from "../latest.js";
import type { Failure, Reading, Subject } from "../protocol.js";

const HINT = "Point, tap or use the arrow keys to read a value.";

export class Readout {
  readonly element = h("output", { className: "readout" });
  private readonly reading = new Latest();
  /** What is shown, or on its way. */
  private wanted = "";

  /** `axes` are those whose coordinates no slider shows. */
  show({ path, isStored }: Subject, point: number[] | undefined, axes: number[]): void {
    const wanted = JSON.stringify([isStored, point, axes]);
    if (wanted === this.wanted) return;
    this.wanted = wanted;
    this.stop();
    if (point) {
      this.element.ariaBusy = "true";
      this.reading.run(
        (signal) => call("reading", [{ path, isStored }, point, axes], signal),
        (reading) => this.put(...partsOf(reading)),
        (error) => {
          this.wanted = "";
          this.put(h("span", { className: "bad" }, (error as Failure).message));
        },
      );
    } else {
      this.put(h("span", { className: "faint" }, HINT));
    }
  }

  stop(): void {
    this.reading.stop();
  }

  private put(...parts: (Node | string)[]): void {
    this.element.ariaBusy = "false";
    this.element.replaceChildren(...parts);
  }
}

function partsOf({ value, coordinates }: Reading): (Node | string)[] {
  const place = coordinates.map(([name, text]) => `${name} ${text}`).join(", ");
  return [h("strong", {}, value), place && ` at ${place}`];
}
