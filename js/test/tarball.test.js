import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { locateWasm, open } from "hdfref";
import { DAYS, PACKAGE, scratch, testdata } from "./support.js";

const PROGRAM = `
import { combine, type Entry, open } from "hdfref";

const days: string[] = ${JSON.stringify(DAYS)};
const file = await open(days[0]);
const entries: Entry[] = await file.list();
const { data } = await file.read("lat", [{ stop: 2 }]);
// @ts-expect-error: a slice is not text
file.read("lat", ["0:2"]).catch(() => {});
const { summary } = await combine(days, { concat: "time" });
console.log(entries.length, data.join(), summary);
`;

test("the tarball works with its types outside the checkout", (t) => {
  const cwd = scratch(t);
  const run = (program, ...args) => execFileSync(program, args, { cwd, encoding: "utf8" });
  const [{ filename }] = JSON.parse(run("npm", "pack", "--json", PACKAGE));
  fs.writeFileSync(path.join(cwd, "package.json"), '{ "type": "module" }');
  fs.writeFileSync(path.join(cwd, "use.ts"), PROGRAM);
  run("npm", "install", "--offline", "--no-audit", `./${filename}`);
  const tsc = path.join(PACKAGE, "node_modules/.bin/tsc");
  run(tsc, "--strict", "--module", "nodenext", "--target", "es2022", "use.ts");
  assert.match(run(process.execPath, "use.js"), /^5 -75,-65 4 arrays from 4 files/);

  fs.symlinkSync(testdata("samples/days"), path.join(cwd, "days"));
  for (const page of ["README.md", "../docs/web.md"]) {
    const [, example] = fs.readFileSync(path.join(PACKAGE, page), "utf8").match(/```js\n(.*?)```/s);
    fs.writeFileSync(path.join(cwd, "example.js"), example);
    run(process.execPath, "example.js");
  }
  assert.ok(JSON.parse(fs.readFileSync(path.join(cwd, "references.json"))).refs["tas/1.1.0"]);
});

test("reading loads under 400 kB gzipped, and never the module that combines", async () => {
  const loaded = [];
  locateWasm((url) => {
    loaded.push(url);
    return fs.readFileSync(url);
  });
  await (await open(DAYS[0])).read("tas");
  assert.equal(loaded.length, 1);
  const dist = path.join(PACKAGE, "dist");
  const scripts = fs
    .readdirSync(dist)
    .filter((name) => name.endsWith(".js") && name !== "wasm_references.js");
  const files = [...loaded, ...scripts.map((name) => path.join(dist, name))];
  const size = files.reduce((sum, file) => sum + gzipSync(fs.readFileSync(file)).length, 0);
  assert.ok(size < 400_000, `${size} bytes`);
});
