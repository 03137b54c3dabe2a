/** Connects the list of files, the address and the two panels. */

import { readAddress } from "./address.js";
import { Browser } from "./browser.js";
import { Combiner } from "./combine.js";
import { byId } from "./dom.js";
import { atUrl, dropped, Inputs, ofFile } from "./inputs.js";
import { readingOptions } from "./options.js";
import { problem } from "./problem.js";
import type { Input } from "./protocol.js";

const SAMPLES = ["day_1.nc", "day_2.nc", "day_3.nc", "day_4.nc"];
const picker = byId<HTMLInputElement>("picker");
const drawer = byId("drawer");

const inputs = new Inputs(() => {
  const isEmpty = inputs.all.length === 0;
  byId("error").replaceChildren();
  byId("welcome").hidden = !isEmpty;
  byId("workspace").hidden = isEmpty;
  combiner.refresh();
  if (!isEmpty) return;
  readingOptions.clear();
  byId("choose").focus();
});
const browser = new Browser(inputs, (isLeaf) => showPanel("details", isLeaf));
const combiner = new Combiner(inputs, (set) => add(() => [set]));

/** On a phone, the list and the tree are a drawer, which stays open on the way through groups. */
function showPanel(panel: "details" | "combine", closesDrawer = true): void {
  for (const id of ["details", "combine"]) byId(id).hidden = id !== panel;
  if (closesDrawer) drawer.ariaExpanded = "false";
}

async function add(find: () => Input[] | Promise<Input[]>): Promise<void> {
  try {
    const first = inputs.add(await find());
    if (first) browser.visit(first, {});
  } catch (error) {
    byId("error").replaceChildren(problem(error));
  }
}

function followAddress(): void {
  const { url, label, path, view } = readAddress();
  const listed = inputs.all.find((input) => input.label === label);
  try {
    const input = listed ?? (url ? inputs.add([atUrl(url)]) : inputs.chosen);
    if (input) browser.visit(input, { path, view, isExact: true });
  } catch (error) {
    byId("error").replaceChildren(problem(error));
  }
}

function applyReadingOptions(): void {
  byId("reading").hidden = byId("reading-options").childElementCount === 0;
  combiner.outdate();
  if (!byId("details").hidden) browser.open();
}

byId("choose").onclick = () => picker.click();
picker.onchange = () => {
  const files = [...(picker.files ?? [])];
  picker.value = "";
  add(() => files.map(ofFile));
};
byId("address").onsubmit = (event) => {
  event.preventDefault();
  add(() => [atUrl(byId<HTMLInputElement>("url").value.trim())]);
};
byId("samples").onclick = async () => {
  await add(() => SAMPLES.map((name) => atUrl(`samples/${name}`)));
  byId("files").focus();
};
byId("files").onchange = () => browser.open();
byId("remove").onclick = () => {
  inputs.removeChosen();
  browser.open();
};
byId("clear").onclick = () => {
  inputs.clear();
  browser.open();
};
byId("show-combine").onclick = () => {
  showPanel("combine");
  byId("combine-title").focus();
};
drawer.onclick = () => {
  drawer.ariaExpanded = String(drawer.ariaExpanded !== "true");
};
byId("reading").onchange = readingOptions.onChange = applyReadingOptions;

addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  add(() => (event.dataTransfer ? dropped(event.dataTransfer) : []));
});
addEventListener("popstate", followAddress);
followAddress();
