/** Shows one file: its tree, and the entry that is selected. */

import type { Entry, LinkEntry } from "hdfref";
import { writeAddress } from "./address.js";
import { call } from "./client.js";
import { factsOf, headingOf, listsOf, type Surroundings } from "./details.js";
import { button, byId, sizeText } from "./dom.js";
import type { Inputs, Listed } from "./inputs.js";
import { Latest } from "./latest.js";
import { readingOptions } from "./options.js";
import { parentOf, resolve } from "./paths.js";
import { problem } from "./problem.js";
import type { Outline } from "./protocol.js";
import { Tree } from "./tree.js";
import type { View } from "./view/view.js";
import { Viewer } from "./view/viewer.js";

/** Where to go within a file. */
export interface Wish {
  path?: string;
  view?: Partial<View>;
  /** Whether a user asked for just this path, so that its absence is news. */
  isExact?: boolean;
  /** Whether it becomes a step in the browser's history. */
  isNew?: boolean;
}

interface Opened extends Surroundings {
  input: Listed;
  /** Its URL, without any signature. */
  url: string | undefined;
  /** The options for reading that it was opened with, as JSON. */
  settings: string;
}

/** Links that lead through more links than this go in a circle. */
const MOST_LINKS = 16;

export class Browser {
  private readonly details = byId("details");
  private readonly tree: Tree;
  private readonly opening = new Latest();
  private readonly describing = new Latest();
  private opened: Opened | undefined;
  private viewer: Viewer | undefined;
  private path: string | undefined;
  /** The last view of each variable, by its path and shape, so that the next file shows the same. */
  private readonly views = new Map<string, View>();
  /** The last index along each named dimension, so that the next variable shows the same step. */
  private readonly indexes = new Map<string, number>();

  constructor(
    private readonly inputs: Inputs,
    private readonly onShow: (isLeaf: boolean) => void,
  ) {
    this.tree = new Tree(byId("tree"), byId("search"), ({ path }) =>
      this.go({ path, isNew: true }),
    );
  }

  /** Opens the file that is chosen in the list, at the same path as before unless one is wished. */
  open(wish: Wish = {}): void {
    const input = this.inputs.chosen;
    this.opened = undefined;
    this.leave();
    this.opening.stop();
    this.tree.show([]);
    byId("current").textContent = input?.label ?? "";
    if (!input) {
      this.forget();
      return;
    }
    this.onShow(true);
    const others = this.inputs.all.filter((other) => other !== input);
    const settings = readingOptions.settings();
    this.opening.run(
      (signal) => call("open", [input, others, settings], signal),
      ({ name, size, entries }) => {
        const url = typeof input.data === "string" ? name : undefined;
        this.opened = {
          input,
          url,
          settings: JSON.stringify(settings),
          entries: new Map(entries.map((entry) => [entry.path, entry])),
          fileFacts: [url ?? name, sizeText(size)],
          go: (path) => this.go({ path, isNew: true }),
          follow: (link) => this.follow(link),
        };
        this.tree.show(entries);
        this.go({ ...wish, path: wish.path ?? this.path });
      },
      (error) => {
        writeAddress({ label: input.label }, false);
        this.details.append(
          problem(
            error,
            button("Try again", () => this.open(wish)),
          ),
        );
      },
    );
  }

  /** Goes to a place in `input`, opening it if need be. */
  visit(input: Listed, wish: Wish): void {
    this.inputs.choose(input);
    if (input === this.opened?.input) this.go(wish);
    else this.open(wish);
  }

  private forget(): void {
    this.path = undefined;
    this.views.clear();
    this.indexes.clear();
    writeAddress({}, false);
  }

  private leave(): void {
    this.describing.stop();
    this.viewer?.stop();
    this.details.replaceChildren();
  }

  private go({ path, view, isExact, isNew = false }: Wish): void {
    const { opened } = this;
    if (!opened) return;
    if (opened.settings !== JSON.stringify(readingOptions.settings())) {
      this.open({ path, view, isExact, isNew });
      return;
    }
    const found = path === undefined ? undefined : entryAt(opened.entries, path);
    const entry = found ?? mainOf([...opened.entries.values()]);
    const address = { url: opened.url, label: opened.input.label, path: entry.path };
    this.leave();
    writeAddress(address, isNew && entry.path !== this.path);
    this.path = entry.path;
    this.tree.reveal(entry.path);
    this.onShow(entry.kind !== "group");
    if (isExact && path !== undefined && !found)
      this.details.append(problem(`${opened.input.label} has no ${path}.`));
    this.details.append(headingOf(entry));
    this.describing.run(
      (signal) => call("describe", [entry.path], signal),
      (description) => {
        const { outline, problems } = description;
        this.details.append(
          factsOf(entry, description, opened),
          ...[...entry.problems, ...problems].map((it) => problem(it)),
        );
        if (outline) {
          const key = JSON.stringify([entry.path, outline.dimensions.map(({ length }) => length)]);
          const wish = (found && view) || this.recalled(key, outline);
          this.viewer = new Viewer(entry.path, outline, wish, (view, isNew) => {
            this.remember(key, outline, view);
            writeAddress({ ...address, view }, isNew);
          });
          this.details.append(this.viewer.element);
          this.viewer.start();
        }
        this.details.append(...listsOf(entry, description, opened));
      },
      (error) =>
        this.details.append(
          problem(
            error,
            button("Try again", () => this.go({ path, view })),
          ),
        ),
    );
  }

  private recalled(key: string, { dimensions }: Outline): Partial<View> {
    const view = this.views.get(key);
    const at = dimensions.map(({ name }, axis) => this.indexes.get(name) ?? view?.at[axis] ?? 0);
    return { ...view, at };
  }

  private remember(key: string, { dimensions }: Outline, view: View): void {
    this.views.set(key, view);
    dimensions.forEach(({ name }, axis) => {
      if (name !== `axis ${axis}`) this.indexes.set(name, view.at[axis] ?? 0);
    });
  }

  private follow({ path, target = "/", targetFile }: LinkEntry): void {
    const { input, url } = this.opened as Opened;
    const goal = resolve(targetFile ? "/" : parentOf(path), target);
    const other = targetFile === undefined ? input : this.inputs.linked(url ?? input, targetFile);
    if (other) {
      this.visit(other, { path: goal, isExact: true, isNew: true });
    } else {
      const text = `Open ${targetFile} too, and no other file of that name. Then follow the link.`;
      this.details.querySelector(".problem")?.remove();
      this.details.append(
        problem(
          text,
          button("Open files…", () => byId("picker").click()),
        ),
      );
    }
  }
}

/** The entry at `path`, which may pass through soft links to groups. */
function entryAt(entries: Map<string, Entry>, path: string, links = MOST_LINKS): Entry | undefined {
  if (entries.has(path)) return entries.get(path);
  let above = resolve("/", path);
  while (above !== "/" && !entries.has(above)) above = parentOf(above);
  const link = entries.get(above);
  if (link?.kind !== "link" || link.targetFile || !link.target || links === 0) return undefined;
  return entryAt(
    entries,
    resolve(parentOf(above), link.target + path.slice(above.length)),
    links - 1,
  );
}

/** The first variable of the highest rank in the root, which is most often what the file is for. */
function mainOf(entries: Entry[]): Entry {
  const rank = (entry: Entry) =>
    entry.kind === "dataset" && parentOf(entry.path) === "/" && !/_(bnds|bounds)$/.test(entry.path)
      ? (entry.shape?.length ?? 0)
      : 0;
  return entries.reduce((best, entry) => (rank(entry) > rank(best) ? entry : best));
}
