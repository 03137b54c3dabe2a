/** A file's entries as an ARIA tree, or those that a search finds. Only open groups have rows. */

import type { Entry } from "hdfref";
import { h } from "./dom.js";
import { nameOf, parentOf } from "./paths.js";

/** Members shown at once. A last row brings as many again. */
const PAGE = 500;

interface Row {
  element: HTMLElement;
  depth: number;
  activate(): void;
  toggle?(): void;
}

export class Tree {
  private readonly rows = new WeakMap<Element, Row>();
  private entries: Entry[] = [];
  private members = new Map<string, Entry[]>();
  private selected = "/";

  constructor(
    private readonly root: HTMLElement,
    private readonly search: HTMLInputElement,
    private readonly onSelect: (entry: Entry) => void,
  ) {
    root.onkeydown = (event) => this.onKey(event);
    search.oninput = () => this.draw();
    search.onkeydown = ({ key }) => {
      if (key === "Enter") this.rowOf(root.firstElementChild)?.activate();
      if (key === "ArrowDown") this.focus(root.firstElementChild);
    };
  }

  show(entries: Entry[]): void {
    this.entries = entries;
    this.members = Map.groupBy(entries.slice(1), ({ path }) => parentOf(path));
    this.selected = "/";
    this.draw();
  }

  /** Marks the entry at `path` as selected, and opens the groups above it. */
  reveal(path: string): void {
    this.selected = path;
    this.root.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
    const element = this.query ? this.elementOf(path) : this.unfoldTo(path);
    element?.setAttribute("aria-selected", "true");
    element?.scrollIntoView({ block: "nearest" });
    const stop = element ?? this.root.firstElementChild;
    if (stop instanceof HTMLElement) this.makeTabStop(stop);
  }

  private get query(): string {
    return this.search.value.trim().toLowerCase();
  }

  private draw(): void {
    const { entries, query, root } = this;
    const matches = ({ path, attributes: { long_name: long, standard_name: standard } }: Entry) =>
      [path, long, standard].some(
        (it) => typeof it === "string" && it.toLowerCase().includes(query),
      );
    root.replaceChildren(...this.page(query ? entries.filter(matches) : entries.slice(0, 1), 0));
    root.classList.toggle("fruitless", entries.length > 0 && root.childElementCount === 0);
    this.rowOf(root.firstElementChild)?.toggle?.();
    this.reveal(this.selected);
  }

  private elementOf(path: string): HTMLElement | undefined {
    return ([...this.root.children] as HTMLElement[]).find(({ dataset }) => dataset.path === path);
  }

  private unfoldTo(path: string): HTMLElement | undefined {
    if (path === "/") return this.elementOf(path);
    const parent = this.unfoldTo(parentOf(path));
    if (parent?.ariaExpanded === "false") this.rowOf(parent)?.toggle?.();
    const more = () => this.root.querySelector(`[data-rest="${CSS.escape(parentOf(path))}"]`);
    while (!this.elementOf(path) && more()) this.rowOf(more())?.activate();
    return this.elementOf(path);
  }

  private rowOf(element: Element | null | undefined): Row | undefined {
    return element ? this.rows.get(element) : undefined;
  }

  private page(entries: Entry[], depth: number): HTMLElement[] {
    const elements = entries.slice(0, PAGE).map((entry) => this.entryRow(entry, depth));
    if (entries.length <= PAGE) return elements;
    const unfold = () => {
      const next = this.page(entries.slice(PAGE), depth);
      const hadFocus = more.element === document.activeElement;
      more.element.replaceWith(...next);
      if (hadFocus) this.focus(next[0]);
    };
    const more = this.row(depth, `${entries.length - PAGE} more…`, "", unfold);
    more.element.dataset.rest = parentOf(entries[0]?.path ?? "/");
    return [...elements, more.element];
  }

  private entryRow(entry: Entry, depth: number): HTMLElement {
    const name = this.query ? entry.path : nameOf(entry.path);
    const row = this.row(depth, name, hintOf(entry), () => this.onSelect(entry));
    row.element.dataset.path = row.element.title = entry.path;
    const members = this.query ? undefined : this.members.get(entry.path);
    if (members) {
      row.element.ariaExpanded = "false";
      row.toggle = () => {
        const opens = row.element.ariaExpanded === "false";
        row.element.ariaExpanded = String(opens);
        if (opens) row.element.after(...this.page(members, depth + 1));
        else this.removeBelow(row);
      };
    }
    return row.element;
  }

  private row(depth: number, name: string, hint: string, activate: () => void): Row {
    const properties = { role: "treeitem", tabIndex: -1, ariaLevel: String(depth + 1) };
    const element = h("div", properties, h("span", {}, name), h("small", {}, hint));
    const row: Row = { element, depth, activate };
    element.style.setProperty("--depth", String(depth));
    element.onclick = () => {
      // The first click on an open group only selects it.
      if (element.ariaExpanded === "false" || element.ariaSelected) row.toggle?.();
      activate();
    };
    this.rows.set(element, row);
    return row;
  }

  private removeBelow({ element, depth }: Row): void {
    while ((this.rowOf(element.nextElementSibling)?.depth ?? 0) > depth) {
      element.nextElementSibling?.remove();
    }
  }

  private onKey(event: KeyboardEvent): void {
    const row = this.rowOf(event.target as Element);
    if (!row || event.altKey || event.ctrlKey || event.metaKey) return;
    const { element } = row;
    const actions: Record<string, () => void> = {
      ArrowDown: () => this.focus(element.nextElementSibling),
      ArrowUp: () => this.focus(element.previousElementSibling),
      Home: () => this.focus(this.root.firstElementChild),
      End: () => this.focus(this.root.lastElementChild),
      ArrowRight: () => {
        if (element.ariaExpanded === "false") row.toggle?.();
        else if (element.ariaExpanded) this.focus(element.nextElementSibling);
      },
      ArrowLeft: () => (element.ariaExpanded === "true" ? row.toggle?.() : this.focusParent(row)),
      Enter: row.activate,
      " ": row.activate,
    };
    if (!actions[event.key]) return;
    event.preventDefault();
    actions[event.key]?.();
  }

  private focusParent({ element, depth }: Row): void {
    let above = element.previousElementSibling;
    while (above && (this.rowOf(above)?.depth ?? 0) >= depth) above = above.previousElementSibling;
    this.focus(above);
  }

  private focus(element: Element | null | undefined): void {
    if (!(element instanceof HTMLElement)) return;
    this.makeTabStop(element);
    element.focus();
  }

  private makeTabStop(element: HTMLElement): void {
    this.root.querySelector('[tabindex="0"]')?.setAttribute("tabindex", "-1");
    element.tabIndex = 0;
  }
}

function hintOf(entry: Entry): string {
  if (entry.kind === "dataset") return entry.shape ? entry.shape.join(" × ") || "scalar" : "empty";
  return entry.kind === "group" ? "" : entry.kind;
}
