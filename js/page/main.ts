/** The list of files, and which panel is shown. */

import { call } from "./client.js";
import { offerCombine } from "./combine.js";
import { detailsOf } from "./details.js";
import { byId, problem } from "./dom.js";
import { formatSize, messageOf } from "./format.js";
import type { Entry } from "./hdfref/index.js";
import { Tree } from "./tree.js";
import type { Input } from "./worker.js";

const SAMPLES = ["day_1.nc", "day_2.nc", "day_3.nc", "day_4.nc"];
const list = byId<HTMLSelectElement>("files");
const picker = byId<HTMLInputElement>("picker");
const byName = new Intl.Collator(undefined, { numeric: true }).compare;

let inputs: Input[] = [];
let selectedPath: string | undefined;
/** Counts the files that were asked for, so that only the last is shown. */
let generation = 0;

function add(added: Input[]): void {
  const all = new Map(inputs.map((input) => [input.name, input]));
  const repeated = [];
  for (const input of added.sort((a, b) => byName(a.name, b.name))) {
    if (all.has(input.name)) repeated.push(input.name);
    all.set(input.name, input);
  }
  if (added[0]) setInputs([...all.values()], [...all.keys()].indexOf(added[0].name));
  if (repeated.length > 0) warn(`Replaced the earlier files called ${repeated.join(", ")}.`);
}

function addFiles(files: Iterable<File>): void {
  add([...files].map((file) => ({ name: file.name, data: file })));
}

function addUrls(texts: string[]): void {
  const bad = texts.find((text) => !URL.canParse(text, location.href));
  if (bad === undefined)
    add(texts.map((name) => ({ name, data: new URL(name, location.href).href })));
  else warn(`${bad} is not a URL.`);
}

function warn(text: string): void {
  Object.assign(byId("error"), { textContent: text, hidden: !text });
}

function setInputs(next: Input[], chosen: number): void {
  inputs = next;
  warn("");
  byId("welcome").hidden = inputs.length > 0;
  byId("workspace").hidden = inputs.length === 0;
  list.replaceChildren(...inputs.map(({ name }) => new Option(name)));
  list.selectedIndex = Math.min(chosen, inputs.length - 1);
  offerCombine(inputs);
  if (inputs.length === 0) byId("choose").focus();
  browse();
}

function showPanel(panel: "details" | "combine"): void {
  for (const id of ["details", "combine"]) byId(id).hidden = id !== panel;
}

async function browse(): Promise<void> {
  const mine = ++generation;
  const input = inputs[list.selectedIndex];
  byId("tree").replaceChildren();
  byId("details").replaceChildren();
  if (!input) return;
  showPanel("details");
  const others = inputs.filter((other) => other !== input && other.data instanceof File);
  const file = await call("open", input, others).catch(messageOf);
  if (mine !== generation) return;
  if (typeof file === "string") return byId("details").append(problem(file));
  const byPath = new Map(file.entries.map((entry) => [entry.path, entry]));
  const isCombining = byId("details").hidden;
  const tree = new Tree(byId("tree"), file.entries, (entry) => {
    selectedPath = entry.path;
    byId("details").replaceChildren(...detailsOf(entry, byPath, formatSize(file.size)));
    showPanel("details");
  });
  tree.select(selectedPath && byPath.has(selectedPath) ? selectedPath : mainPath(file.entries));
  if (isCombining) showPanel("combine");
}

/** The first variable of the highest rank in the root, which is most often what the file is for. */
function mainPath(entries: Entry[]): string | undefined {
  const rank = (entry: Entry) =>
    entry.kind === "dataset" && entry.path.lastIndexOf("/") === 0 ? (entry.shape?.length ?? 0) : 0;
  return entries.reduce((best, entry) => (rank(entry) > rank(best) ? entry : best)).path;
}

byId("choose").onclick = () => picker.click();
picker.onchange = () => {
  addFiles(picker.files ?? []);
  picker.value = "";
};
byId("address").onsubmit = (event) => {
  event.preventDefault();
  addUrls([byId<HTMLInputElement>("url").value.trim()]);
};
byId("samples").onclick = () => {
  addUrls(SAMPLES.map((name) => `samples/${name}`));
  list.focus();
};
list.onchange = browse;
byId("remove").onclick = () => {
  setInputs(inputs.toSpliced(list.selectedIndex, 1), list.selectedIndex);
};
byId("clear").onclick = () => setInputs([], 0);
byId("show-combine").onclick = () => {
  showPanel("combine");
  byId("combine-title").focus();
};

addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  addFiles(event.dataTransfer?.files ?? []);
});
