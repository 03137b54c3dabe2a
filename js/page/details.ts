/** What is known of one entry: its facts, where it leads, and its attributes. */

import type { Entry, LinkEntry } from "hdfref";
import { card, h, link, pairs } from "./dom.js";
import { lookUp } from "./paths.js";
import type { Description } from "./protocol.js";

export interface Surroundings {
  entries: Map<string, Entry>;
  /** What the root says of the file. */
  fileFacts: string[];
  go(path: string): void;
  follow(link: LinkEntry): void;
}

/** Longer attributes are folded. */
const MOST_AT_FIRST = 600;
/** The attributes of CF whose words may be variables. */
const NAMING =
  /^(ancillary_variables|bounds|cell_measures|climatology|coordinates|formula_terms|geometry|grid_mapping)$/;

export function headingOf(entry: Entry): HTMLElement {
  const { long_name: long, standard_name: standard, title } = entry.attributes;
  const subtitle = [long, standard, title].find((it) => typeof it === "string") ?? "";
  return h(
    "div",
    { className: "heading" },
    h("h2", {}, entry.path),
    h("span", { className: "faint" }, subtitle),
  );
}

export function factsOf(entry: Entry, { outline }: Description, around: Surroundings): HTMLElement {
  const facts: (Node | string | null | undefined)[][] = [];
  if (entry.kind === "dataset") {
    const axes = entry.shape?.flatMap((length, axis) => {
      const text = `${entry.dimensions[axis] ?? ""} ${length}`.trim();
      const coordinate = outline?.dimensions[axis]?.coordinate;
      return [axis > 0 ? " × " : "", coordinate ? link(text, () => around.go(coordinate)) : text];
    });
    const chunks = entry.chunks && `chunks ${entry.chunks.join(" × ")}`;
    facts.push([entry.dtype], axes?.length ? axes : [axes ? "scalar" : "empty"], [chunks]);
    facts.push(...entry.filters.map((filter) => [filter]));
  } else if (entry.kind === "link") {
    const target = [entry.target, entry.targetFile].filter(Boolean).join(" in ");
    facts.push(target ? ["link to ", link(target, () => around.follow(entry))] : ["link"]);
  } else if (entry.kind === "datatype") {
    facts.push(["named type"], [entry.dtype]);
  } else {
    facts.push(...(entry.path === "/" ? around.fileFacts : [entry.kind]).map((fact) => [fact]));
  }
  const chips = facts.flatMap((parts) =>
    parts.some(Boolean) ? h("span", {}, ...parts.map((it) => it ?? "")) : [],
  );
  return h("div", { className: "row facts" }, ...chips);
}

export function listsOf(
  entry: Entry,
  { attributes }: Description,
  around: Surroundings,
): HTMLElement[] {
  const members = Object.entries((entry.kind === "dataset" && entry.members) || {});
  const lists = {
    Members: members.map(([name, value]): [string, string] => [name, String(value)]),
    Attributes: attributes.map(([name, text]): [string, ...(Node | string)[]] => [
      name,
      ...(text.length > MOST_AT_FIRST ? [folded(text)] : linked(entry, name, text, around)),
    ]),
  };
  return Object.entries(lists).flatMap(([title, rows]) =>
    rows.length > 0 ? card(title, pairs(rows)) : [],
  );
}

function folded(text: string): HTMLElement {
  const unfold = () => element.replaceChildren(text);
  const all = link(`Show all ${text.length.toLocaleString("en")} characters`, unfold);
  const element: HTMLElement = h("span", {}, `${text.slice(0, MOST_AT_FIRST)}… `, all);
  return element;
}

/** `text`, with a link for each path or variable that it names. */
function linked({ path }: Entry, name: string, text: string, { entries, go }: Surroundings) {
  const words = entries.has(text)
    ? [text]
    : text.split(NAMING.test(name) ? /(\s+)/ : /"(\/[^"]*)"/);
  if (words.length === 1 && !entries.has(text) && !NAMING.test(name)) return [text];
  return words.flatMap((word, at) => {
    const target = word.trim() === "" ? undefined : lookUp(entries, path, word);
    const part = target ? link(word, () => go(target.path)) : word;
    return at % 2 === 1 && !NAMING.test(name) ? ['"', part, '"'] : [part];
  });
}
