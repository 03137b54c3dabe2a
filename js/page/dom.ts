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

export function byId<T extends HTMLElement = HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

export function problem(text: string): HTMLElement {
  return h("pre", { className: "problem" }, text);
}

export function card(title: string, ...children: Node[]): HTMLElement {
  return h("section", { className: "card" }, h("h3", {}, title), ...children);
}

export function table(rows: [string, string][]): HTMLElement {
  const body = h("tbody");
  for (const [name, text] of rows) {
    body.append(h("tr", {}, h("th", { scope: "row" }, name), h("td", {}, text)));
  }
  return h("table", {}, body);
}
