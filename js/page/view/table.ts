/**
 * A table that holds only the cells in view. Its scroll bars stand for a share of the rows and
 * columns, because browsers cannot lay out anything as tall as a billion rows.
 */

import { h } from "../dom.js";
import { Latest } from "../latest.js";
import type { Cells, Range } from "../protocol.js";
import { clamp } from "../ranges.js";

/** A row and a column. */
export type Place = [row: number, column: number];

export interface TableSource {
  size: Place;
  read(rows: Range, columns: Range, signal: AbortSignal): Promise<Cells>;
}

export interface TableListener {
  pick(place: Place): void;
  shown(): void;
  fail(error: unknown): void;
}

const ROW_HEIGHT = 28;
const MOST_ROWS = 14;
/** No column is narrower. */
const COLUMN_WIDTH = 64;
/** Pixels that every browser can scroll through. */
const LONGEST_SCROLL = 4_000_000;
/** The readout has the rest. */
const LONGEST_TEXT = 200;

export class Table {
  private readonly grid = h("table", { role: "grid", tabIndex: 0, ariaLabel: "Values" });
  private readonly pane = h("div", { className: "pane" }, this.grid);
  private readonly extent = h("div", {}, this.pane);
  readonly element = h("div", { className: "table", tabIndex: -1 }, this.extent);
  private readonly reading = new Latest();
  private source: TableSource | undefined;
  private first: Place = [0, 0];
  private cursor: Place | undefined;
  /** Whether the cursor has moved, and may yet lie beyond the right edge. */
  private isSeeking = false;
  /** Where the scroll bars were last put or seen. */
  private scrolled: Place = [0, 0];

  constructor(private readonly listener: TableListener) {
    this.element.style.setProperty("--row", `${ROW_HEIGHT}px`);
    this.element.onscroll = () => this.onScroll();
    this.element.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    this.grid.onkeydown = (event) => this.onKey(event);
    new ResizeObserver(() => this.element.clientWidth > 0 && this.load()).observe(this.element);
  }

  show(source: TableSource, cursor: Place | undefined): void {
    const hasMoved = cursor?.join() !== this.cursor?.join() || !this.source;
    this.source = source;
    this.cursor = cursor;
    this.isSeeking = hasMoved;
    const [row, column] = this.first;
    if (!cursor || !hasMoved) this.goTo(this.first);
    else
      this.goTo([
        clamp(row, cursor[0] - this.rows + 1, cursor[0]),
        clamp(column, cursor[1] - this.columns + 1, cursor[1]),
      ]);
  }

  stop(): void {
    this.reading.stop();
    this.source = undefined;
  }

  private get size(): Place {
    return this.source?.size ?? [1, 1];
  }

  private get rows(): number {
    return Math.min(MOST_ROWS, this.size[0]);
  }

  private get columns(): number {
    return Math.max(1, Math.ceil(this.element.clientWidth / COLUMN_WIDTH));
  }

  /** The furthest that the first row and column can be. */
  private get last(): Place {
    return [this.size[0] - this.rows, this.size[1] - 1];
  }

  /** How far each bar scrolls. */
  private get travel(): Place {
    const [row, column] = this.last;
    return [
      Math.min(row * ROW_HEIGHT, LONGEST_SCROLL),
      Math.min(column * COLUMN_WIDTH, LONGEST_SCROLL),
    ];
  }

  private goTo([row, column]: Place): void {
    const { element, last, travel } = this;
    this.first = [clamp(row, 0, last[0]), clamp(column, 0, last[1])];
    const height = (this.rows + 1) * ROW_HEIGHT;
    this.pane.style.height = `${height}px`;
    this.extent.style.height = `${height + travel[0]}px`;
    this.extent.style.width = `calc(100% + ${travel[1]}px)`;
    element.style.height = `${height + element.offsetHeight - element.clientHeight}px`;
    element.scrollTop = (this.first[0] / last[0]) * travel[0] || 0;
    element.scrollLeft = (this.first[1] / last[1]) * travel[1] || 0;
    this.scrolled = [element.scrollTop, element.scrollLeft];
    this.load();
  }

  private onScroll(): void {
    const { element, first, last, travel, scrolled } = this;
    const now: Place = [element.scrollTop, element.scrollLeft];
    const indexAlong = (side: 0 | 1) => {
      if (now[side] === scrolled[side]) return first[side];
      const isAtEnd = now[side] > travel[side] - 1;
      return isAtEnd
        ? last[side]
        : Math.round((Math.max(now[side], 0) / travel[side]) * last[side]);
    };
    this.first = [indexAlong(0), indexAlong(1)];
    this.scrolled = now;
    if (this.first.join() !== first.join()) this.load();
  }

  /** Where a pixel of the bar is many rows, the wheel still goes row by row. */
  private onWheel(event: WheelEvent): void {
    if (this.travel[0] < LONGEST_SCROLL || Math.abs(event.deltaY) <= Math.abs(event.deltaX)) return;
    event.preventDefault();
    const rows = Math.sign(event.deltaY) * Math.ceil(Math.abs(event.deltaY) / ROW_HEIGHT);
    this.goTo([this.first[0] + rows, this.first[1]]);
  }

  private onKey(event: KeyboardEvent): void {
    const [row, column] = this.cursor ?? this.first;
    const targets: Record<string, Place> = {
      ArrowUp: [row - 1, column],
      ArrowDown: [row + 1, column],
      ArrowLeft: [row, column - 1],
      ArrowRight: [row, column + 1],
      PageUp: [row - this.rows, column],
      PageDown: [row + this.rows, column],
      Home: [0, column],
      End: [Infinity, column],
    };
    const target = targets[event.key];
    if (!target || event.altKey) return;
    event.preventDefault();
    this.listener.pick([
      clamp(target[0], 0, this.size[0] - 1),
      clamp(target[1], 0, this.size[1] - 1),
    ]);
  }

  private load(): void {
    const { source, first } = this;
    if (!source) return;
    const rows: Range = [first[0], first[0] + this.rows];
    const columns: Range = [first[1], Math.min(first[1] + this.columns, source.size[1])];
    this.pane.style.width = `${this.element.clientWidth}px`;
    this.reading.run(
      (signal) => source.read(rows, columns, signal),
      (cells) => this.draw(cells, first),
      (error) => {
        this.grid.replaceChildren();
        this.listener.fail(error);
      },
    );
  }

  private draw({ corner, columns, rows }: Cells, [top, left]: Place): void {
    const head = (scope: string) => (text: string) =>
      h("th", { scope }, text.slice(0, LONGEST_TEXT));
    const body = rows.map(({ heads, cells }, down) => {
      const values = cells.map((text, across) => {
        const place: Place = [top + down, left + across];
        const ariaSelected = String(place.join() === this.cursor?.join());
        return h(
          "td",
          { ariaSelected, onclick: () => this.listener.pick(place) },
          text.slice(0, LONGEST_TEXT),
        );
      });
      return h(
        "tr",
        { ariaRowIndex: String(top + down + 2) },
        ...heads.map(head("row")),
        ...values,
      );
    });
    const titles = h("tr", {}, ...[...corner, ...columns].map(head("col")));
    this.grid.ariaRowCount = String(this.size[0] + 1);
    this.grid.replaceChildren(h("thead", {}, titles), h("tbody", {}, ...body));
    this.listener.shown();
    const edge = this.pane.getBoundingClientRect().right;
    const isCut = (cell: Element | null) => (cell?.getBoundingClientRect().right ?? 0) > edge + 1;
    this.pane.classList.toggle("cut", isCut(this.grid));
    this.isSeeking &&=
      isCut(this.grid.querySelector('[aria-selected="true"]')) && left < (this.cursor?.[1] ?? 0);
    if (this.isSeeking) this.goTo([top, left + 1]);
    else
      this.element.classList.toggle("whole", columns.length === this.size[1] && !isCut(this.grid));
    this.element.style.height = `${this.pane.offsetHeight + this.element.offsetHeight - this.element.clientHeight}px`;
  }
}
