import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import zlib from "node:zlib";
import { combine, index, open } from "hdfref";
import { DAYS, temperature, testdata } from "./support.js";

const refsOf = ({ json }) => JSON.parse(Buffer.from(json)).refs;
const metadata = (text) => (typeof text === "string" ? JSON.parse(text) : text);
const asFile = (file) => new File([fs.readFileSync(file)], path.basename(file));

/** The first float of a shuffled and deflated chunk, decoded without hdfref. */
function firstValue([file, offset, length]) {
  const planes = zlib.inflateSync(fs.readFileSync(file).subarray(offset, offset + length));
  return Buffer.from([0, 1, 2, 3].map((byte) => planes[(byte * planes.length) / 4])).readFloatLE();
}

test("an index points at the chunks", async () => {
  const set = await index(DAYS[1], { inlineBelow: 0 });
  assert.equal(firstValue(refsOf(set)["tas/0.1.0"]), temperature(1, 8, 0));
  assert.deepEqual([set.zarr, set.plan, set.skipped], [2, "", {}]);
  assert.match(set.python, /xarray\.open_dataset\("references\.json"/);
});

test("files are joined in the order of their coordinate", async () => {
  const progress = [];
  const set = await combine(DAYS.toReversed(), { onProgress: (it) => progress.push(it) });
  const refs = refsOf(set);
  assert.deepEqual(metadata(refs["tas/.zarray"]).shape, [4, 16, 24]);
  for (const day of DAYS.keys()) {
    assert.equal(firstValue(refs[`tas/${day}.1.0`]), temperature(day, 8, 0));
  }
  assert.match(set.summary, /4 arrays from 4 files/);
  assert.deepEqual(
    progress.findLast((it) => it.stage === "index"),
    { stage: "index", done: 4, total: 4 },
  );
});

test("references call each file by its name", async () => {
  const sources = [asFile(DAYS[0]), { name: "https://data.invalid/b.nc", data: asFile(DAYS[1]) }];
  const refs = refsOf(await combine(sources));
  assert.deepEqual(
    [refs["tas/0.0.0"][0], refs["tas/1.0.0"][0]],
    sources.map((it) => it.name),
  );
  await assert.rejects(combine([asFile(DAYS[0]), asFile(DAYS[0])]), /two files have this name/);
});

test("a saved set combines with a further file", async () => {
  const { json } = await combine(DAYS.slice(0, 3));
  const sources = [{ name: "set.json", data: json }, DAYS[3]];
  const refs = refsOf(await combine(sources, { related: DAYS }));
  assert.equal(firstValue(refs["tas/2.1.0"]), temperature(2, 8, 0));
  assert.equal(firstValue(refs["tas/3.1.0"]), temperature(3, 8, 0));
});

test("conflicts are reported, and options settle them", async () => {
  const year = testdata("samples/years/year_2003.nc");
  await assert.rejects(combine([DAYS[0], year], { concat: "time" }), {
    kind: "Conflict",
    message: /lat/,
  });
  const twice = [DAYS[0], DAYS[1], { name: "copy.nc", data: DAYS[1] }];
  await assert.rejects(combine(twice), { kind: "Conflict", message: /overlap: "last"/ });
  assert.equal(refsOf(await combine(twice, { overlap: "last" }))["tas/1.0.0"][0], "copy.nc");
});

test("options take lists, records and numbers", async () => {
  const twins = ["a", "b"].map((name) => ({ name, data: DAYS[0] }));
  const refs = refsOf(
    await combine(twins, { labels: { run: "list:1,2" }, keep: ["tas"], zarr: 3 }),
  );
  assert.deepEqual(metadata(refs["tas/zarr.json"]).shape, [2, 1, 16, 24]);
});

test("an array whose encoder is missing is copied whole, with deflate", async () => {
  const twins = ["a", "b"].map((name) => ({ name, data: testdata("variety/filters.h5") }));
  const options = { concat: "phony_dim_0", keep: ["zstd"], inlineBelow: 0, zarr: 2 };
  const refs = refsOf(await combine(twins, options));
  const { shape, chunks, compressor, filters } = metadata(refs["zstd/.zarray"]);
  assert.deepEqual(
    [...filters, compressor].flatMap((it) => it?.id ?? []),
    ["shuffle", "zlib"],
  );
  const values = Array.from({ length: shape[0] }, (_, at) => {
    const inline = refs[`zstd/${Math.floor(at / chunks[0])}`].replace("base64:", "");
    return zlib.inflateSync(Buffer.from(inline, "base64"))[at % chunks[0]];
  });
  // What testdata/scripts/variety.py wrote, twice. It fits in the low bytes, which come first.
  assert.deepEqual(
    values,
    Array.from({ length: 200 }, (_, at) => Math.floor((at % 100) / 9)),
  );
});

test("an option that is wrong is refused", async () => {
  for (const options of [{ conact: "time" }, { overlap: "newest" }, { zarr: 4 }, { maxCopy: -1 }]) {
    await assert.rejects(combine(DAYS, options), { kind: "InvalidInput" }, JSON.stringify(options));
  }
  await assert.rejects(combine([]), { kind: "InvalidInput" });
  await assert.rejects(combine(DAYS[0]), /a list of sources/);
});

test("a callback can stop the work, by its signal or by throwing", async () => {
  const controller = new AbortController();
  const aborting = { signal: controller.signal, onProgress: () => controller.abort() };
  await assert.rejects(combine(DAYS, aborting), { name: "AbortError" });
  await assert.rejects(combine(DAYS, { onProgress: () => assert.fail("mine") }), /mine/);
  assert.match((await combine(DAYS)).summary, /4 files/);
});

test("a set reads like a file, and decodes", async () => {
  const { json } = await combine(DAYS, { concat: "time", inlineBelow: 0 });
  const set = await open(json, { related: DAYS });
  assert.deepEqual([...(await set.read("tas", [1, 8, 0])).data], [temperature(1, 8, 0)]);
  const { dates } = await set.read("time", [], { decode: true });
  assert.match(dates[1], /^2000-01-0\d/);
  await assert.rejects((await open(json)).read("tas"), { kind: "PermissionDenied" });
  const asUrls = Buffer.from(json).toString().replaceAll('["/', '["file:///');
  await assert.rejects((await open(Buffer.from(asUrls))).read("tas"), { kind: "PermissionDenied" });
});
