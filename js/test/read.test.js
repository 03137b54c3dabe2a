import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { dates, HdfrefError, open } from "hdfref";
import { DAYS, temperature, testdata } from "./support.js";

const STRUCTURES = testdata("structures");
const NAMES = fs.readdirSync(STRUCTURES).filter((name) => !name.endsWith(".json"));

/** Every number, string and field name in `value`, spelled as the files of expected values do. */
function leaves(value) {
  if (typeof value === "string") return [value];
  if (typeof value !== "object")
    return [Number.isFinite(Number(value)) ? Number(value) : `${value}`];
  return (value[Symbol.iterator] ? [...value] : Object.entries(value)).flatMap(leaves);
}

for (const name of NAMES.filter((name) => /\.(h5|nc)$/.test(name))) {
  test(`${name} reads as it does in libhdf5`, async () => {
    const expected = JSON.parse(
      fs.readFileSync(path.join(STRUCTURES, name.replace(/\w+$/, "json"))),
    );
    const related = NAMES.map((it) => new File([fs.readFileSync(path.join(STRUCTURES, it))], it));
    const file = await open(related[NAMES.indexOf(name)], { related });
    const entries = new Map((await file.list()).map((entry) => [entry.path, entry]));
    assert.deepEqual([...entries.keys()].sort(), expected.map((it) => it.path).sort());
    for (const { path, kind, attributes = {}, shape, values } of expected) {
      const entry = entries.get(path);
      assert.equal(entry.kind, kind, path);
      for (const [key, value] of Object.entries(attributes)) {
        assert.deepEqual(leaves(entry.attributes[key]), leaves(value), `${path} ${key}`);
      }
      if (shape !== undefined) assert.deepEqual(entry.shape, shape, path);
      if (values === undefined) continue;
      const { data } = await file.read(path);
      const isOpaque = entry.dtype.startsWith("opaque");
      const read = isOpaque ? data.map((bytes) => Buffer.from(bytes).toString("hex")) : data;
      assert.deepEqual(leaves(read), leaves(values), path);
    }
  });
}

test("an entry describes its dataset", async () => {
  const entries = await (await open(DAYS[0])).list();
  const { attributes, filters, ...tas } = entries.find((entry) => entry.path === "/tas");
  assert.deepEqual(tas, {
    path: "/tas",
    kind: "dataset",
    dtype: "float32",
    shape: [1, 16, 24],
    chunks: [1, 8, 24],
    dimensions: ["time", "lat", "lon"],
    problems: [],
  });
  assert.match(filters.join(), /shuffle.*deflate/);
  assert.deepEqual([attributes.units, attributes._FillValue], ["K", Float32Array.of(-999)]);
});

test("values keep their types", async () => {
  const file = await open(testdata("structures/types.h5"));
  assert.deepEqual((await file.read("half")).data, Float32Array.of(0.5, -2, 2 ** -24));
  assert.deepEqual((await file.read("integer_16_bytes")).data, BigInt64Array.of(-70000n, 5n));
  assert.deepEqual(await file.read("opaque"), { shape: [], data: [Uint8Array.of(0, 255)] });
  const { members } = (await file.list()).find((entry) => entry.path === "/enum");
  assert.ok(Object.values(members).includes(300));
});

test("an index drops its axis, and a range keeps it", async () => {
  const file = await open(DAYS[2]);
  const cells = [3, 8].flatMap((row) => [22, 23].map((column) => temperature(2, row, column)));
  const read = await file.read("tas", [0, { start: 3, stop: 9, step: 5 }, { start: 22 }]);
  assert.deepEqual(read, { shape: [2, 2], data: Float32Array.from(cells) });
  assert.deepEqual((await file.read("tas", [null, 4])).shape, [1, 24]);
  assert.deepEqual((await file.read("lat", [{ stop: 0 }])).data, new Float32Array());
});

test("a slice that is wrong is refused", async () => {
  const file = await open(DAYS[0]);
  const wrong = [[16], [-1], [0.5], [{ step: 0 }], [{ end: 3 }], [[0, 3]], ["1"], [0, 0], 3];
  for (const slices of wrong) {
    await assert.rejects(
      file.read("lat", slices),
      { kind: "InvalidInput" },
      JSON.stringify(slices),
    );
  }
});

test("an error names the file and the object", async () => {
  const file = await open(DAYS[0]);
  await assert.rejects(file.read("lat", [99]), { file: DAYS[0], object: "/lat" });
  await assert.rejects(file.read("absent"), { name: "HdfrefError", kind: "NotFound" });
  await assert.rejects(open(new File(["text"], "a.txt")), { kind: "UnknownFormat", file: "a.txt" });
  await assert.rejects(open(fs.readFileSync(DAYS[0]).subarray(0, 5000)), { kind: "Truncated" });
});

test("reads may overlap, and outlast closing", async () => {
  const file = await open(new Blob([fs.readFileSync(DAYS[0])]));
  const reads = [0, 9, 15].map((row) => file.read("tas", [0, row, 5]));
  file.close();
  const values = (await Promise.all(reads)).map(({ data }) => data[0]);
  assert.deepEqual(
    values,
    [0, 9, 15].map((row) => temperature(0, row, 5)),
  );
  await assert.rejects(file.list(), /it is closed/);
});

test("a damaged byte gives values or an error, and the module lives on", async () => {
  const whole = fs.readFileSync(testdata("structures/earliest.h5"));
  let refused = 0;
  for (let at = 0; at < whole.length; at += 7) {
    const bytes = Uint8Array.from(whole);
    bytes[at] ^= 0xff;
    try {
      const file = await open(bytes);
      await file.list();
      await file.read("a/chunked", [{ stop: 5 }, { stop: 3 }]);
      await file.read("strings", [{ stop: 3 }]);
    } catch (error) {
      assert.ok(error instanceof HdfrefError && !error.cause, `byte ${at}: ${error}`);
      refused++;
    }
  }
  assert.ok(refused > 0);
  assert.equal((await (await open(whole)).read("strings")).data[0], "one");
});

test("numbers are dates in their own calendar, and only where that is clear", async () => {
  const days = await dates([59.5, NaN], "days since 2000-01-01", "360_day");
  assert.deepEqual(days, ["2000-02-30 12:00:00", null]);
  const fine = await dates([1700000062750000001n], "nanoseconds since 1970-01-01");
  assert.deepEqual(fine, ["2023-11-14 22:14:22.750000001"]);
  const float = await dates([1700000062.75], "seconds since 1970-01-01");
  assert.deepEqual(float, ["2023-11-14 22:14:22.75"]);
  assert.equal(await dates([1], "months since 2000-01-01"), undefined);
});

test("a limit holds for the file's life, and its error names the option", async () => {
  const file = await open(DAYS[0], { maxChunkSize: "0.1kB" });
  await assert.rejects(file.read("tas"), { kind: "Limit", options: ["maxChunkSize"] });
  await assert.rejects(open(DAYS[0], { maxRank: "many" }), /maxRank: "many" is no number/);
});
