/** The same two jobs, as each library does them best. All start from a file's bytes in memory. */

import path from "node:path";
import { pathToFileURL } from "node:url";

/** Each gives `read(bytes, step)`, for `v` or one step of it, and `list(bytes)`. */
export const READERS = { hdfref, h5wasm, jsfive };

const peer = (peers, file) => import(pathToFileURL(path.join(peers, "node_modules", file)));

async function hdfref() {
  const { open } = await import("hdfref");
  const using = async (bytes, work) => {
    const file = await open(bytes);
    return work(file).finally(() => file.close());
  };
  return {
    read: (bytes, step) =>
      using(bytes, async (file) => (await file.read("v", step === undefined ? [] : [step])).data),
    list: (bytes) =>
      using(bytes, async (file) =>
        (await file.list())
          .filter((entry) => entry.kind === "dataset")
          .map((entry) => [entry.path, entry.shape, entry.attributes]),
      ),
  };
}

async function h5wasm(peers) {
  const { ready, File, Group } = await peer(peers, "h5wasm/dist/esm/hdf5_hl.js");
  const { FS } = await ready;
  const using = (bytes, work) => {
    FS.writeFile("file.h5", bytes, { canOwn: true });
    const file = new File("file.h5", "r");
    const result = work(file);
    file.close();
    FS.unlink("file.h5");
    return result;
  };
  const walk = (item) => {
    if (item instanceof Group) return item.keys().flatMap((name) => walk(item.get(name)));
    const attributes = Object.entries(item.attrs).map(([name, { value }]) => [name, value]);
    return [[item.path, item.shape, Object.fromEntries(attributes)]];
  };
  return {
    read: (bytes, step) =>
      using(bytes, (file) =>
        step === undefined ? file.get("v").value : file.get("v").slice([[step, step + 1]]),
      ),
    list: (bytes) => using(bytes, walk),
  };
}

async function jsfive(peers) {
  const { File, Group } = await peer(peers, "jsfive/dist/esm/index.mjs");
  const walk = (item) =>
    item instanceof Group
      ? item.keys.flatMap((name) => walk(item.get(name)))
      : [[item.name, item.shape, item.attrs]];
  return {
    // It cannot read a part of a dataset.
    read(bytes, step) {
      const { value, shape } = new File(bytes.buffer).get("v");
      const length = value.length / shape[0];
      return step === undefined ? value : value.slice(step * length, (step + 1) * length);
    },
    list: (bytes) => walk(new File(bytes.buffer)),
  };
}
