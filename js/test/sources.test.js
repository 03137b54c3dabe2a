import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { index, open } from "hdfref";
import sirv from "sirv";
import { DAYS, scratch, serve, testdata, writeHuge, writeSparse } from "./support.js";

const BYTES = fs.readFileSync(DAYS[0]);
const LAST_FOUR = [5 * 2 ** 14 - 1, 255, { start: 252 }];

const firstLatitude = async (source, options) =>
  (await (await open(source, options)).read("lat", [0])).data[0];

/** Serves `folder`, with `before` given each request first. It may answer, and return true. */
function serveFolder(t, folder, before = () => false) {
  const files = sirv(folder, { dev: true, etag: true });
  return serve(t, (request, response) => before(request, response) || files(request, response));
}

test("every kind of source opens", async (t) => {
  const url = `${await serveFolder(t, path.dirname(DAYS[0]))}/day_1.nc`;
  const shifted = Uint8Array.from([0, ...BYTES]);
  const sources = [
    [DAYS[0], path.relative(".", DAYS[0]), pathToFileURL(DAYS[0]), url, new URL(url)],
    [BYTES, shifted.subarray(1), shifted.buffer.slice(1), { name: "a", data: BYTES }],
    [new Blob([BYTES]), new File([BYTES], "a.nc")],
  ];
  for (const source of sources.flat()) assert.equal(await firstLatitude(source), -75);
});

test("a source that cannot be had says why", async (t) => {
  const origin = await serve(t, ({ url }, response) => response.writeHead(+url.slice(1, 4)).end());
  const cases = [
    [testdata("absent.nc"), "NotFound"],
    [testdata("samples"), "InvalidInput"],
    [`${origin}/404`, "NotFound"],
    [`${origin}/403?X-Amz-Signature=secret`, "PermissionDenied"],
    [`${origin}/500`, "Io"],
    [origin.replace("//", "//user:secret@"), "InvalidInput"],
    [new Uint8Array(), "Truncated"],
    [undefined, "InvalidInput"],
  ];
  for (const [source, kind] of cases) {
    await assert.rejects(open(source), { kind, message: /^(?!.*secret)/ }, String(source));
  }
});

test("a 5 GiB file is read past 4 GiB, with only the ranges needed", async (t) => {
  const folder = scratch(t);
  let asked = 0;
  const origin = await serveFolder(t, folder, ({ headers }) => {
    const [first, last] = headers.range.match(/\d+/g);
    asked += last - first + 1;
  });
  for (const source of [writeHuge(folder), `${origin}/huge.nc`]) {
    const file = await open(source);
    assert.ok(file.size > 5 * 2 ** 30);
    assert.deepEqual((await file.read("big", LAST_FOUR)).data, Int8Array.of(1, 2, 3, 4));
    await assert.rejects(file.read("big"), { kind: "Limit", message: /smaller slice/ });
  }
  assert.ok(asked > 0 && asked < 256 * 1024, `${asked} bytes`);
});

test("HDF5 that lies past 4 GiB is read and indexed", async (t) => {
  // A hole of a power of two in front of a file is a user block.
  const [near, far] = [DAYS[0], path.join(scratch(t), "far.nc")];
  writeSparse(far, [[2 ** 32, BYTES]]);
  assert.deepEqual(await (await open(far)).read("tas"), await (await open(near)).read("tas"));
  const chunkOf = async (file) =>
    JSON.parse(Buffer.from((await index(file, { inlineBelow: 0 })).json)).refs["tas/0.1.0"];
  const [, offset, length] = await chunkOf(near);
  assert.deepEqual(await chunkOf(far), [far, 2 ** 32 + offset, length]);
});

test("a file that changes while it is open is an error", async (t) => {
  const folder = scratch(t);
  const huge = writeHuge(folder);
  const files = [await open(huge), await open(`${await serveFolder(t, folder)}/huge.nc`)];
  fs.utimesSync(huge, 1, 1);
  for (const file of files) await assert.rejects(file.read("big", LAST_FOUR), { kind: "Changed" });
});

test("a server may ignore ranges, unless the file is large", async (t) => {
  const folder = scratch(t);
  writeHuge(folder);
  fs.copyFileSync(DAYS[0], path.join(folder, "small.nc"));
  const origin = await serveFolder(t, folder, ({ headers }) => void delete headers.range);
  assert.equal(await firstLatitude(`${origin}/small.nc`), -75);
  await assert.rejects(open(`${origin}/huge.nc`), /ignores ranges/);
});

test("a server that sends another range is caught", async (t) => {
  const folder = scratch(t);
  writeHuge(folder);
  const origin = await serveFolder(t, folder, ({ headers }) => {
    const [first, last] = headers.range.match(/\d+/g);
    headers.range = `bytes=0-${last - first}`;
  });
  const file = await open(`${origin}/huge.nc`);
  await assert.rejects(file.read("big", LAST_FOUR), /did not send the bytes/);
});

test("a passing fault is retried, through the caller's own fetch", async (t) => {
  const tokens = [];
  const origin = await serveFolder(t, path.dirname(DAYS[0]), ({ headers }, response) => {
    return tokens.push(headers.authorization) === 1 && response.writeHead(503).end();
  });
  const signed = (url, init) =>
    fetch(url, { ...init, headers: { ...init.headers, authorization: "t" } });
  assert.equal(await firstLatitude(`${origin}/day_1.nc`, { fetch: signed }), -75);
  assert.deepEqual(tokens, ["t", "t"]);
});

test("a signal stops a request that hangs", async (t) => {
  const controller = new AbortController();
  const origin = await serve(t, () => controller.abort());
  await assert.rejects(open(origin, { signal: controller.signal }), { name: "AbortError" });
});

test("a link leads only into files that were given", async () => {
  const [name, raw] = ["external.h5", "external.bin"].map((it) => testdata(`structures/${it}`));
  const expected = JSON.parse(fs.readFileSync(testdata("structures/external.json")));
  const { path, values } = expected.find((entry) => entry.values);
  await assert.rejects((await open(name)).read(path), /external\.bin/);
  const { data } = await (await open(name, { related: [raw] })).read(path);
  assert.deepEqual([...data], values.flat());
});
