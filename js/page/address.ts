/**
 * The view in the address, after `#` so that no server hears of it:
 * `#url=…&path=/tas&at=3,0,0&across=2&up=1&zoom=0:8,0:90,0:360&cursor&table&stored`.
 */

import type { Range } from "./protocol.js";
import type { View } from "./view/view.js";

export interface Address {
  url?: string;
  /** The label of the file in the list. It is kept in the history only. */
  label?: string;
  path?: string;
  view?: Partial<View>;
}

/** Browsers refuse to change the address as often as a slider moves. */
const PAUSE_MS = 200;
let timer: number | undefined;
let pending: Address | undefined;

export function readAddress(): Address {
  clearTimeout(timer);
  pending = undefined;
  const fields = new URLSearchParams(location.hash.slice(1));
  const number = (name: string) => (fields.has(name) ? Number(fields.get(name)) : undefined);
  const view = {
    at: fields.get("at")?.split(",").map(Number),
    zoom: fields
      .get("zoom")
      ?.split(",")
      .map((range) => range.split(":").map(Number) as Range),
    across: number("across"),
    up: number("up"),
    hasCursor: fields.has("cursor"),
    isTable: fields.has("table"),
    isStored: fields.has("stored"),
  };
  return {
    url: fields.get("url") ?? undefined,
    label: history.state?.label,
    path: fields.get("path") ?? undefined,
    view,
  };
}

/** Changes the address. Back returns from one that `isNew`. */
export function writeAddress(address: Address, isNew: boolean): void {
  clearTimeout(timer);
  if (isNew) {
    if (pending) change("replaceState", pending);
    change("pushState", address);
  } else {
    pending = address;
    timer = window.setTimeout(() => change("replaceState", address), PAUSE_MS);
  }
}

function change(how: "pushState" | "replaceState", { url, label, path, view = {} }: Address): void {
  const { at, across, up, zoom, hasCursor, isTable, isStored } = view;
  const values = {
    url,
    path,
    at: at?.join(),
    across,
    up,
    zoom: zoom?.map((it) => it.join(":")).join(),
  };
  const legible = (value: string | number) =>
    encodeURIComponent(value).replace(/%(2C|2F|3A)/g, decodeURIComponent);
  const fields = Object.entries(values).flatMap(([name, it]) =>
    it === undefined || it === "" ? [] : `${name}=${legible(it)}`,
  );
  const switches = Object.entries({ cursor: hasCursor, table: isTable, stored: isStored });
  const hash = [...fields, ...switches.flatMap(([name, isOn]) => (isOn ? name : []))].join("&");
  history[how]({ label }, "", hash ? `#${hash}` : location.pathname + location.search);
  pending = undefined;
}
