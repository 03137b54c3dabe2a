/** The panel that describes one entry. */

import { card, h, problem, table } from "./dom.js";
import { formatValue } from "./format.js";
import type { Entry } from "./hdfref/index.js";
import { viewOf } from "./variable.js";

export function detailsOf(entry: Entry, entries: Map<string, Entry>, file: string): Node[] {
  const facts = factsOf(entry, file).flatMap((fact) => (fact ? [h("span", {}, fact)] : []));
  const nodes: Node[] = [
    h("h2", {}, entry.path),
    h("div", { className: "row facts" }, ...facts),
    ...entry.problems.map(problem),
  ];
  if (entry.kind === "dataset") {
    if (entry.dtype && entry.shape && !entry.shape.includes(0)) nodes.push(viewOf(entry, entries));
    if (entry.members) nodes.push(card("Members", table(rowsOf(entry.members))));
  }
  const attributes = rowsOf(entry.attributes);
  if (attributes.length > 0) nodes.push(card("Attributes", table(attributes)));
  return nodes;
}

function rowsOf(values: Entry["attributes"]): [string, string][] {
  return Object.entries(values).map(([name, value]) => [name, formatValue(value)]);
}

function factsOf(entry: Entry, file: string): (string | null | undefined)[] {
  switch (entry.kind) {
    case "dataset": {
      const axes = entry.shape?.map((length, axis) => `${entry.dimensions[axis] ?? ""} ${length}`);
      const shape = axes ? axes.map((axis) => axis.trim()).join(" × ") || "scalar" : "empty";
      const chunks = entry.chunks && `chunks ${entry.chunks.join(" × ")}`;
      return [entry.dtype, shape, chunks, ...entry.filters];
    }
    case "link":
      return [
        "link",
        entry.targetFile && `in ${entry.targetFile}`,
        entry.target && `to ${entry.target}`,
      ];
    case "datatype":
      return ["named type", entry.dtype];
    default:
      return [entry.kind, entry.path === "/" ? file : undefined];
  }
}
