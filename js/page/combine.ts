/** The panel that turns the listed files into references. */

import type { References } from "hdfref";
import { call } from "./client.js";
import { button, byId, card, download, h, sizeText } from "./dom.js";
import type { Inputs, Listed } from "./inputs.js";
import { Latest } from "./latest.js";
import { combiningOptions, readingOptions, spelled } from "./options.js";
import { problem } from "./problem.js";
import type { Input, Settings } from "./protocol.js";

export class Combiner {
  private readonly form = byId<HTMLFormElement>("options");
  private readonly folder = byId<HTMLInputElement>("folder");
  private readonly outcome = byId("outcome");
  private readonly making = new Latest();
  /** Where each of the files that share a name lies, as the user says. */
  private places = new Map<Listed, HTMLInputElement>();

  constructor(
    private readonly inputs: Inputs,
    private readonly browse: (set: Input) => void,
  ) {
    const adder = byId<HTMLSelectElement>("add-option");
    for (const list of [combiningOptions, readingOptions]) {
      for (const [name, [, hint]] of Object.entries(list.known))
        adder.add(new Option(`${name}: ${hint}`, name));
    }
    byId("add").onclick = () => {
      (adder.value in readingOptions.known ? readingOptions : combiningOptions).add(adder.value);
    };
    this.form.oninput = combiningOptions.onChange = () => this.outdate();
    this.form.onsubmit = (event) => {
      event.preventDefault();
      this.make();
    };
  }

  /** Follows a change of the list. Options go when the files that they were meant for are gone. */
  refresh(): void {
    const { files } = this;
    if (files.length === 0) {
      this.form.reset();
      combiningOptions.clear();
    }
    byId("show-combine").textContent = files.length === 1 ? "Index…" : "Combine…";
    byId("show-combine").hidden = files.length === 0;
    byId("combine-title").textContent =
      files.length === 1 ? "Index 1 file" : `Combine ${files.length} files`;
    const byName = Map.groupBy(files, ({ name }) => name);
    const alike = files.filter(({ name }) => byName.get(name)?.[1]);
    const fieldOf = (file: Listed) =>
      this.places.get(file) ?? h("input", { placeholder: `run1/${file.name}` });
    this.places = new Map(alike.map((file) => [file, fieldOf(file)]));
    const labels = [...this.places].map(([{ label }, field]) =>
      h("label", {}, `Path of ${label}`, field),
    );
    byId("places").replaceChildren(...labels);
    this.making.stop();
    this.outcome.replaceChildren();
  }

  /** Takes away a result that a change has made untrue. A failure stays, for its ways out. */
  outdate(): void {
    this.making.stop();
    if (!this.outcome.querySelector(".problem")) this.outcome.replaceChildren();
  }

  /** The list without the sets that were made here. */
  private get files(): Listed[] {
    return this.inputs.all.filter(({ sources }) => !sources);
  }

  private make(): void {
    this.outcome.replaceChildren();
    this.making.run(
      async (signal) => {
        const settings = { ...readingOptions.settings(), ...combiningOptions.settings() };
        const sources = this.files.map((file) => this.placed(file));
        return { settings, sources, set: await call("references", [sources, settings], signal) };
      },
      ({ settings, sources, set }) => this.outcome.append(...this.describe(set, sources, settings)),
      (error) => this.outcome.append(problem(error)),
    );
  }

  /** `file` under the name that readers of the references will find it by. */
  private placed(file: Listed): Input {
    const { data } = file;
    const folder = this.folder.value.trim();
    const place = this.places.get(file)?.value.trim();
    if (typeof data === "string" && !folder && !place) return { name: data, data };
    if (place === "")
      throw new Error(`Several files are called ${file.name}. Give the path of each.`);
    const name = place ?? file.name;
    if (!folder || /^(\/|[a-z][\w+.-]*:)/i.test(name)) return { name, data };
    const path = /^https?:/i.test(folder)
      ? name.split("/").map(encodeURIComponent).join("/")
      : name;
    return { name: `${folder.replace(/[/\\]+$/, "")}/${path}`, data };
  }

  private describe(
    set: References & { notes: string[] },
    sources: Input[],
    settings: Settings,
  ): HTMLElement[] {
    const name = "references.json";
    const data = new Blob([set.json as Uint8Array<ArrayBuffer>], { type: "application/json" });
    const folder = this.folder.value.trim();
    const isBare = !folder && sources.some((source) => source.data instanceof Blob);
    const notes = [
      ...set.notes,
      ...(isBare ? ["The references hold relative names: use them from the files' folder."] : []),
      ...(sources.some(({ name, data }) => name === data && name.includes("?"))
        ? ["The references leave out any signature in a URL, so readers need their own access."]
        : []),
      ...Object.entries(set.skipped).map(([path, why]) => `Left out ${path}: ${why}`),
      ...Object.entries(set.renamed).map(([path, key]) => `Renamed ${path} to ${key}`),
    ];
    const texts = {
      "Options in force":
        spelled({ folder: folder || undefined, ...settings }).join("\n") || "none",
      Notes: notes.join("\n"),
      Plan: set.plan,
      "Open it in Python": set.python,
    };
    const actions = [
      button(`Download ${name} (${sizeText(data.size)})`, () => download(data, name), {
        className: "primary",
      }),
      button("Browse it", () => this.browse({ name, data, sources })),
    ];
    return [
      card("References", h("p", {}, set.summary), h("div", { className: "row" }, ...actions)),
      ...Object.entries(texts).flatMap(([title, text]) =>
        text ? card(title, h("pre", {}, text)) : [],
      ),
    ];
  }
}
