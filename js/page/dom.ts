/** Builds the page's elements. Strings become text nodes, so nothing from a file is ever markup. */

export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function svg(
  tag: string,
  attributes: Record<string, string | number>,
  text = "",
): SVGElement {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.textContent = text;
  return element;
}

export function byId<T extends HTMLElement = HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

export function button(text: string, onclick: () => void, more: Partial<HTMLButtonElement> = {}) {
  return h("button", { type: "button", onclick, ...more }, text);
}

/** A button that looks like a link. */
export function link(text: string, onclick: () => void): HTMLButtonElement {
  return button(text, onclick, { className: "link" });
}

export function card(title: string, ...children: Node[]): HTMLElement {
  return h("section", { className: "card" }, h("h3", {}, title), ...children);
}

export function pairs(rows: [string, ...(Node | string)[]][]): HTMLElement {
  const body = h("tbody");
  for (const [name, ...value] of rows) {
    body.append(h("tr", {}, h("th", { scope: "row" }, name), h("td", {}, ...value)));
  }
  return h("table", { className: "pairs" }, body);
}

export function download(blob: Blob, name: string): void {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  // The browser reads it after the click has returned.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function sizeText(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}
