/** Hands the page's inputs to the package. */

import * as hdfref from "hdfref";
import type { Input } from "../protocol.js";

export function openInput(input: Input, others: Input[], options: hdfref.OpenOptions) {
  // A name that several files share leads to none of them.
  const byName = Map.groupBy([input, ...others], ({ name }) => name);
  const beside = others.filter(({ name, data }) => data instanceof File && !byName.get(name)?.[1]);
  const source = typeof input.data === "string" ? input.data : input;
  return hdfref.open(source, { ...options, related: (input.sources ?? beside).map(sourceOf) });
}

export async function referencesOf(inputs: Input[], options: hdfref.CombineOptions) {
  await checkServers(inputs, options.signal);
  const notes: string[] = [];
  const all = { ...options, onNote: (note: string) => notes.push(note) };
  const [first, ...rest] = inputs.map(sourceOf) as [hdfref.Source, ...hdfref.Source[]];
  const isJoined = rest.length > 0 || options.concat || options.labels;
  const set = await (isJoined ? hdfref.combine([first, ...rest], all) : hdfref.index(first, all));
  return { ...set, notes };
}

/** The package names a URL itself, leaving out its signature. */
function sourceOf(input: Input): hdfref.Source {
  return input.data === input.name ? input.data : input;
}

/** Fails if readers of the references could not get ranges from a server that they name. */
async function checkServers(inputs: Input[], signal: AbortSignal | undefined): Promise<void> {
  const urls = inputs.flatMap(({ name, data }) => (data === name ? new URL(name) : []));
  for (const url of new Map(urls.map((url) => [url.origin, url])).values()) {
    const request = fetch(url, { headers: { Range: "bytes=0-0" }, cache: "no-store", signal });
    // Any other fault is better told by the package.
    const response = await request.catch(() => undefined);
    await response?.body?.cancel();
    if (response?.status !== 200) continue;
    throw new Error(
      `${url.origin} ignores ranges, so zarr and xarray cannot read references to it. ` +
        "Copy the files elsewhere, and give that folder or URL above.",
    );
  }
}
