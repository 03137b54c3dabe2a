/** A failure, with a button for each way out that it names. */

import { button, h } from "./dom.js";
import { addSpelled } from "./options.js";
import type { Failure } from "./protocol.js";

/** `failure` is text, an `Error` or a `Failure`. */
export function problem(failure: unknown, ...more: HTMLElement[]): HTMLElement {
  const { message = String(failure), remedies = [] } = failure as Partial<Failure>;
  const offers = [...new Set(remedies)].map((it) => button(`Use ${it}`, () => addSpelled(it)));
  const ways = h(
    "div",
    { className: "row", hidden: offers.length + more.length === 0 },
    ...offers,
    ...more,
  );
  return h("div", { className: "problem", role: "alert" }, h("pre", {}, message), ways);
}
