/** A file's entries as an ARIA tree. Rows are made only for groups that are open. */

import { h } from "./dom.js";
import type { Entry } from "./hdfref/index.js";

/** Members shown at once. A last row brings as many again. */
const PAGE = 500;

interface Row {
  element: HTMLElement;
  depth: number;
  activate(): void;
  toggle?(): void;
}

export function parentOf(path: string): string {
  return path.slice(0, path.lastIndexOf("/")) || "/";
}

export class Tree {
  private readonly members = new Map<string, Entry[]>();
  private readonly rows = new WeakMap<Element, Row>();

  constructor(
    private readonly root: HTMLElement,
    entries: Entry[],
    private readonly onSelect: (entry: Entry) => void,
  ) {
    for (const entry of entries.slice(1)) {
      const siblings = this.members.get(parentOf(entry.path));
      if (siblings) siblings.push(entry);
      else this.members.set(parentOf(entry.path), [entry]);
    }
    root.replaceChildren(...this.page(entries.slice(0, 1), 0));
    root.onkeydown = (event) => this.onKey(event);
    this.rowOf(root.firstElementChild)?.toggle?.();
  }

  /** Selects the entry at `path` if its row is shown, and else the root. */
  select(path: string | undefined): void {
    const shown = [...this.root.children] as HTMLElement[];
    this.rowOf(shown.find((element) => element.dataset.path === path) ?? shown[0])?.activate();
  }

  private rowOf(element: Element | null | undefined): Row | undefined {
    return element ? this.rows.get(element) : undefined;
  }

  private page(entries: Entry[], depth: number): HTMLElement[] {
    const elements = entries.slice(0, PAGE).map((entry) => this.entryRow(entry, depth));
    if (entries.length <= PAGE) return elements;
    const more = this.row(depth, `${entries.length - PAGE} more…`, "", () => {
      const next = this.page(entries.slice(PAGE), depth);
      more.element.replaceWith(...next);
      this.focus(next[0]);
    });
    return [...elements, more.element];
  }

  private entryRow(entry: Entry, depth: number): HTMLElement {
    const name = entry.path.slice(entry.path.lastIndexOf("/") + 1) || "/";
    const row = this.row(depth, name, hintOf(entry), () => {
      this.root.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
      row.element.ariaSelected = "true";
      this.makeTabStop(row.element);
      this.onSelect(entry);
    });
    row.element.dataset.path = entry.path;
    const members = this.members.get(entry.path);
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
