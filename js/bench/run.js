/** hdfref beside h5wasm and jsfive: `node run.js PEERS FILES`. Their results must agree. */

import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { READERS } from "./readers.js";

const [peers, files] = process.argv.slice(2);
const MOST_RUNS = 9;
/** A library is not run again on a job that has taken it this long in all. */
const BUDGET_MS = 8000;
const JOBS = [
  ["list 2,000 datasets with their attributes", "tree.h5", (it, bytes) => it.list(bytes)],
  ["read 64 MiB, shuffled and deflated", "deflated.h5", (it, bytes) => it.read(bytes)],
  ["read 1 MiB of that", "deflated.h5", (it, bytes) => it.read(bytes, 40)],
  ["read 16 MiB in 16,384 chunks", "small_chunks.h5", (it, bytes) => it.read(bytes)],
  ["read 64 MiB, contiguous", "contiguous.h5", (it, bytes) => it.read(bytes)],
];

const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);
const milliseconds = (time) => `${Number(time.toPrecision(3)).toLocaleString("en")} ms`;

/** What a page downloads: each file gzipped. */
function gzipped(folder, pattern) {
  const names = fs.readdirSync(folder).filter((name) => pattern.test(name));
  const sizes = names.map((name) => gzipSync(fs.readFileSync(path.join(folder, name))).length);
  return `${Math.round(sizes.reduce((a, b) => a + b) / 1000)} kB`;
}

function comparable(result) {
  if (typeof result[0] === "number") return Float32Array.from(result);
  return new Map(
    result.map(([path, shape, attributes]) => [path, [[...shape], { ...attributes }]]),
  );
}

/** The best time of each reader. They take turns, so that a busy spell slows all alike. */
async function measure(readers, job, bytes) {
  const times = readers.map(() => []);
  let expected;
  for (let run = 0; run < MOST_RUNS; run++) {
    for (const [at, reader] of readers.entries()) {
      if (times[at].reduce((a, b) => a + b, 0) > BUDGET_MS) continue;
      const start = performance.now();
      const result = await job(reader, bytes);
      times[at].push(performance.now() - start);
      if (run > 0) continue;
      expected ??= comparable(result);
      assert.ok(result.length > 0);
      assert.deepEqual(comparable(result), expected);
    }
  }
  return times.map((all) => Math.min(...all));
}

const load = os.loadavg()[0].toFixed(1);
console.log(`Node ${process.version}, ${os.cpus().length} × ${os.cpus()[0].model}, load ${load}\n`);
row("", ...Object.keys(READERS));
row("---", "--:", "--:", "--:");
const dist = fileURLToPath(new URL("../dist", import.meta.url));
row("download to index and combine, gzipped", gzipped(dist, /\.js$|references_bg\.wasm$/), "", "");
row(
  "download to list and read, gzipped",
  gzipped(dist, /\.js$|files_bg\.wasm$/),
  gzipped(path.join(peers, "node_modules/h5wasm/dist/esm"), /\.js$/),
  gzipped(path.join(peers, "node_modules/jsfive/dist/browser"), /^hdf5\.js$/),
);
const readers = [];
for (const load of Object.values(READERS)) readers.push(await load(peers));
for (const [title, name, job] of JOBS) {
  const bytes = new Uint8Array(fs.readFileSync(path.join(files, name)));
  row(title, ...(await measure(readers, job, bytes)).map(milliseconds));
}
