import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import zlib from "node:zlib";
import { combine, index, open } from "hdfref";
import { DAYS, temperature, testdata } from "./support.js";

const [TAR, ZIP] = ["one.tar", "one.zip"].map((name) => testdata(`formats/${name}`));
const pathsIn = async (source) => (await (await open(source)).list()).map(({ path }) => path);

test("a compressed file is read", async () => {
  const file = await open({ name: "day.nc.gz", data: zlib.gzipSync(fs.readFileSync(DAYS[1])) });
  assert.equal((await file.read("tas", [0, 8, 3])).data[0], temperature(1, 8, 3));
});

test("references to a member point at its bytes in the archive", async () => {
  // After one extended header and the member's own, of 512 bytes each, and 512 for its path.
  const start = 3 * 512;
  const bare = { name: "a.nc", data: fs.readFileSync(TAR).subarray(start) };
  const rangesOf = async (source) => {
    const { refs } = JSON.parse(Buffer.from((await index(source, { inlineBelow: 0 })).json));
    return Object.values(refs).filter(Array.isArray);
  };
  const expected = (await rangesOf(bare)).map(([, at, length]) => [TAR, start + at, length]);
  assert.ok(expected.length > 0);
  assert.deepEqual(await rangesOf(`${TAR}::a.nc`), expected);
  assert.deepEqual(await pathsIn(`${ZIP}::b.nc`), await pathsIn(bare));
});

test("members share their archive, which needs a name", async () => {
  const data = fs.readFileSync(ZIP);
  const members = ["a.nc", "b.nc"].map((member) => ({ name: "one.zip", data, member }));
  const set = await combine(members, { labels: { copy: "list:1,2" }, inlineBelow: 1 << 20 });
  assert.match(set.plan, /b\.nc/);
  await assert.rejects(open({ data, member: "a.nc" }), /ends in \.tar or \.zip/);
});

test("a wildcard stands for the members that it matches", async () => {
  const options = { labels: { copy: "list:1,2" }, inlineBelow: 1 << 20 };
  const named = await combine([`${ZIP}::a.nc`, `${ZIP}::b.nc`], options);
  assert.deepEqual((await combine([`${ZIP}::?.nc`], options)).json, named.json);
  await assert.rejects(combine([`${ZIP}::*.h5`]), { kind: "NotFound" });
});
