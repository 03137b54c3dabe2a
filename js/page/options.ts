/** The options in force. Each is a row that stays in sight, named as messages name it. */

import { button, byId, h } from "./dom.js";
import type { Settings } from "./protocol.js";

/** A row of a `list` or of `pairs` holds one item, and there may be many rows. */
type Kind = "text" | "list" | "pairs" | "switch" | string[];
type Known = Record<string, [kind: Kind, hint: string]>;

const READING: Known = {
  allowOutside: ["switch", "let links leave the file's folder"],
  maxChunkSize: ["text", "a size, such as 2GiB"],
  maxAttributeSize: ["text", "a size, such as 1GiB"],
  maxDepth: ["text", "levels of nesting"],
  maxObjects: ["text", "objects in one file"],
  maxRank: ["text", "dimensions of one array"],
  maxWork: ["text", "bytes visited for each byte of the file"],
};

const COMBINING: Known = {
  concat: ["list", "a dimension to join along"],
  labels: ["pairs", "DIM=var:PATH, attr:PATH, name:PATTERN or list:A,B"],
  orderBy: ["text", "a variable, name or given"],
  overlap: [["first", "last", "keep", "error"], "where inputs hold the same label"],
  missing: [["fill", "drop", "error"], "where some inputs lack a variable"],
  unlabelled: [["drop", "keep", "error"], "where a joined coordinate is a fill value"],
  keep: ["list", "a variable or a pattern to keep"],
  drop: ["list", "a variable or a pattern to leave out"],
  group: ["text", "the group that becomes the root"],
  perFile: ["list", "a variable to keep from each input"],
  assumeSame: ["list", "a variable whose meaning is the first input's"],
  tolerance: ["text", "the fraction by which floats may differ"],
  prefer: ["list", "a pattern for the inputs that win an overlap"],
  rename: ["pairs", "OLD=NEW"],
  setAttr: ["pairs", "VAR:NAME=VALUE"],
  dropAttr: ["list", "VAR:NAME"],
  dims: ["pairs", "VAR=A,B"],
  coord: ["list", "a variable to make a coordinate"],
  sel: ["pairs", "DIM=FROM..TO"],
  isel: ["pairs", "DIM=START:STOP"],
  tree: ["list", "a label's source, for one group for each label"],
  skipBad: ["switch", "leave out inputs that are unreadable or at odds with most"],
  signatures: [["drop", "keep"], "what becomes of a set's signed URLs"],
  skipUnsupported: ["switch", "leave out what cannot be expressed"],
  zarr: [["2", "3"], "the version of Zarr"],
  inlineBelow: ["text", "a size, such as 4KiB"],
  maxCopy: ["text", "a size, such as 1GiB"],
  replacePrefix: ["pairs", "OLD=NEW"],
};

interface Row {
  name: string;
  kind: Kind;
  field: HTMLInputElement | HTMLSelectElement;
  element: HTMLElement;
}

export class OptionList {
  /** Hears of rows that come or go. */
  onChange = () => {};
  private rows: Row[] = [];

  constructor(
    private readonly element: HTMLElement,
    readonly known: Known,
  ) {}

  /** Adds a row for `name`, unless it is there already. `shape` serves if it is not known. */
  add(name: string, text = "", shape: Kind = "text"): void {
    const [kind, hint] = this.known[name] ?? [shape, ""];
    const isRepeated = kind === "list" || kind === "pairs";
    const there = this.rows.find(
      (it) => it.name === name && (!isRepeated || it.field.value === text),
    );
    const { field } = there ?? this.append(name, kind, hint);
    if (text) field.value = text;
    this.onChange();
    field.focus();
  }

  clear(): void {
    this.rows = [];
    this.element.replaceChildren();
    this.onChange();
  }

  /** The rows that are filled in. It throws where one makes no sense. */
  settings(): Settings {
    const settings: Settings = {};
    for (const { name, kind, field } of this.rows) {
      const text = field.value.trim();
      if (kind === "switch") settings[name] = (field as HTMLInputElement).checked || undefined;
      else if (text === "") continue;
      else if (kind === "list") settings[name] = [...((settings[name] as string[]) ?? []), text];
      else if (kind === "pairs")
        settings[name] = { ...(settings[name] as object), ...pairOf(name, text) };
      else settings[name] = text;
    }
    return settings;
  }

  private append(name: string, kind: Kind, hint: string): Row {
    const field = Array.isArray(kind)
      ? h("select", {}, ...kind.map((choice) => new Option(choice)))
      : h("input", kind === "switch" ? { type: "checkbox", checked: true } : { placeholder: hint });
    Object.assign(field, { name, title: hint, autocapitalize: "off", spellcheck: false });
    const remove = () => {
      this.rows = this.rows.filter((it) => it !== row);
      row.element.remove();
      this.onChange();
    };
    const label = h("label", {}, h("code", {}, name), field);
    const element = h(
      "div",
      { className: "option" },
      label,
      button("×", remove, { ariaLabel: `Remove ${name}` }),
    );
    const row = { name, kind, field, element };
    this.rows.push(row);
    this.element.append(element);
    return row;
  }
}

export const readingOptions = new OptionList(byId("reading-options"), READING);
export const combiningOptions = new OptionList(byId("combining-options"), COMBINING);

function pairOf(name: string, text: string): Record<string, string> {
  const [, key, value = ""] = /^(.+?)=(.*)$/s.exec(text) ?? [];
  if (key === undefined) throw new Error(`${name} takes NAME=VALUE, and "${text}" is not that.`);
  return { [key]: value };
}

/** Adds the rows of an option as a message spells it, such as `drop: ["a", "b"]`. */
export function addSpelled(spelled: string): void {
  const [name = "", json] = spelled.split(/: (.*)/s);
  const value: unknown = json === undefined ? "" : JSON.parse(json);
  const list = name in READING ? readingOptions : combiningOptions;
  if (value === true) list.add(name, "", "switch");
  else if (typeof value !== "object") list.add(name, String(value));
  else if (Array.isArray(value)) for (const item of value) list.add(name, item, "list");
  else for (const pair of Object.entries(value ?? {})) list.add(name, pair.join("="), "pairs");
}

/** Each of `settings` as messages spell it. */
export function spelled(settings: Settings): string[] {
  const given = Object.entries(settings).filter(([, value]) => value !== undefined);
  return given.map(([name, value]) => `${name}: ${JSON.stringify(value)}`);
}
