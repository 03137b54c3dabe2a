/** The panel that turns the open files into references. */

import { call } from "./client.js";
import { byId, card, h, problem } from "./dom.js";
import { formatSize, messageOf } from "./format.js";
import type { CombineOptions, References } from "./hdfref/index.js";
import type { Input } from "./worker.js";

const LISTS = ["concat", "keep", "drop", "assumeSame", "perFile"];
const form = byId<HTMLFormElement>("options");
const outcome = byId("outcome");
/** Counts changes of the files and options, so that an outcome that they outdate is never shown. */
let generation = 0;

/** Points the panel at `inputs`. */
export function offerCombine(inputs: Input[]): void {
  clearOutcome();
  const isOne = inputs.length === 1;
  byId("show-combine").textContent = isOne ? "Index…" : "Combine…";
  byId("combine-title").textContent = isOne ? "Index 1 file" : `Combine ${inputs.length} files`;
  form.oninput = clearOutcome;
  form.onsubmit = async (event) => {
    event.preventDefault();
    clearOutcome();
    const mine = generation;
    const { base = "", ...fields } = filledFields();
    const placed = inputs.map(({ name, data }) => ({ name: within(base, name), data }));
    const set = await call("references", placed, optionsOf(fields)).catch(messageOf);
    if (mine !== generation) return;
    if (typeof set === "string") return outcome.append(problem(set));
    if (!base && inputs.some(({ data }) => data instanceof File)) {
      set.notes.push("The references hold bare file names: use them from the files' folder.");
    }
    outcome.append(...describe(set, set.notes));
  };
}

function clearOutcome(): void {
  generation++;
  const link = outcome.querySelector("a");
  if (link) URL.revokeObjectURL(link.href);
  outcome.replaceChildren();
}

function within(folder: string, name: string): string {
  return folder ? `${folder.replace(/[/\\]+$/, "")}/${name}` : name;
}

function filledFields(): Record<string, string> {
  const fields = [...new FormData(form)].map(([name, text]) => [name, String(text).trim()]);
  return Object.fromEntries(fields.filter(([, text]) => text));
}

function optionsOf(fields: Record<string, string>): CombineOptions {
  const options = Object.entries(fields).map(([name, text]) => {
    if (LISTS.includes(name)) return [name, text.split(/\s*,\s*/).filter(Boolean)];
    if (name === "label") return ["labels", Object.fromEntries([text.split(/=(.*)/)])];
    if (name === "skipUnsupported") return [name, true];
    return [name, name === "zarr" || name === "tolerance" ? Number(text) : text];
  });
  return Object.fromEntries(options);
}

function describe(set: References, notes: string[]): HTMLElement[] {
  const blob = new Blob([set.json as Uint8Array<ArrayBuffer>], { type: "application/json" });
  const link = h(
    "a",
    { className: "download primary", href: URL.createObjectURL(blob), download: "references.json" },
    `Download references.json (${formatSize(blob.size)})`,
  );
  const remarks = [
    ...notes,
    ...Object.entries(set.skipped).map(([path, why]) => `Left out ${path}: ${why}`),
    ...Object.entries(set.renamed).map(([path, key]) => `Renamed ${path} to ${key}`),
  ];
  const texts = { Plan: set.plan, Notes: remarks.join("\n"), "Open it in Python": set.python };
  return [
    card("References", h("p", {}, set.summary), link),
    ...Object.entries(texts).flatMap(([title, text]) =>
      text ? card(title, h("pre", {}, text)) : [],
    ),
  ];
}
