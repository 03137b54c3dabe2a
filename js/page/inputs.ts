/** The list of files. */

import { byId } from "./dom.js";
import { nameOf, parentOf, resolve } from "./paths.js";
import type { Input } from "./protocol.js";

/** An input with a label that no other in the list has. */
export interface Listed extends Input {
  label: string;
}

const MOST_ROWS = 5;
const byName = new Intl.Collator(undefined, { numeric: true }).compare;

export class Inputs {
  all: Listed[] = [];
  private readonly list = byId<HTMLSelectElement>("files");

  constructor(private readonly onChange: () => void) {}

  get chosen(): Listed | undefined {
    return this.all[this.list.selectedIndex];
  }

  choose(input: Listed | undefined): void {
    this.list.selectedIndex = input ? this.all.indexOf(input) : 0;
  }

  /** Adds `inputs` in the order of their names, and gives the first. A URL is listed only once. */
  add(inputs: Input[]): Listed | undefined {
    const labels = new Set(this.all.map(({ label }) => label));
    const byData = new Map(this.all.map((input) => [input.data, input]));
    const added = inputs
      .toSorted((a, b) => byName(a.name, b.name))
      .map((input) => {
        let label = input.name;
        for (let count = 2; labels.has(label); count++) label = `${input.name} (${count})`;
        labels.add(label);
        return byData.get(input.data) ?? { ...input, label };
      });
    this.replace([...new Set([...this.all, ...added])], this.list.selectedIndex);
    return added[0];
  }

  /** The file that a link in the input or at the URL `from` calls `name`, if that is clear. */
  linked(from: Input | string, name: string): Listed | undefined {
    if (typeof from === "string" && URL.canParse(name, from))
      return this.add([atUrl(new URL(name, from).href)]);
    const beside = resolve(parentOf(`/${typeof from === "string" ? "" : from.name}`), name);
    const named = this.all.filter((input) => nameOf(input.name) === nameOf(name));
    const found = named.length > 1 ? named.filter((input) => `/${input.name}` === beside) : named;
    return found.length === 1 ? found[0] : undefined;
  }

  removeChosen(): void {
    this.replace(this.all.toSpliced(this.list.selectedIndex, 1), this.list.selectedIndex);
  }

  clear(): void {
    this.replace([], 0);
  }

  private replace(all: Listed[], chosen: number): void {
    this.all = all;
    this.list.replaceChildren();
    for (const { label } of all) this.list.add(Object.assign(new Option(label), { title: label }));
    this.list.size = Math.min(all.length, MOST_ROWS);
    this.list.selectedIndex = Math.min(chosen, all.length - 1);
    this.onChange();
  }
}

/** The input at a URL, which may be relative. Its name has no signature. */
export function atUrl(text: string): Input {
  if (!URL.canParse(text, location.href)) throw new Error(`${text} is not a URL.`);
  const url = new URL(text, location.href);
  const name = url.pathname.split("/").findLast(Boolean) ?? url.host;
  try {
    return { name: decodeURIComponent(name), data: url.href };
  } catch {
    return { name, data: url.href };
  }
}

export function ofFile(file: File): Input {
  return { name: file.name, data: file };
}

/** What was dropped. The files in a folder are named by their paths from it. */
export async function dropped({ items, files }: DataTransfer): Promise<Input[]> {
  const folders = [...items]
    .flatMap((item) => item.webkitGetAsEntry() ?? [])
    .filter((it) => it.isDirectory);
  const loose = [...files].filter((file) => !folders.some(({ name }) => name === file.name));
  return [...loose.map(ofFile), ...(await Promise.all(folders.map(below))).flat()];
}

async function below(entry: FileSystemEntry): Promise<Input[]> {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) {
    const data = await new Promise<File>((...ends) => (entry as FileSystemFileEntry).file(...ends));
    return [{ name: entry.fullPath.slice(1), data }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const members: FileSystemEntry[] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((...ends) => reader.readEntries(...ends));
    if (batch.length === 0) return (await Promise.all(members.map(below))).flat();
    members.push(...batch);
  }
}
