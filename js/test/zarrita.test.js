/** A stock reader in a real browser opens our references, as the manual shows. */

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import esbuild from "esbuild";
import { combine } from "hdfref";
import sirv from "sirv";
import { BROWSERS } from "./page/browsers.js";
import { DAYS, PACKAGE, scratch, serve, temperature } from "./support.js";

test("zarrita reads a set", async (t) => {
  const site = scratch(t);
  const origin = await serve(t, sirv(site, { dev: true }));
  const sources = DAYS.map((day) => {
    fs.copyFileSync(day, path.join(site, path.basename(day)));
    return { name: `${origin}/${path.basename(day)}`, data: fs.readFileSync(day) };
  });
  fs.writeFileSync(path.join(site, "all.json"), (await combine(sources, { inlineBelow: 0 })).json);
  fs.writeFileSync(path.join(site, "index.html"), "<!doctype html>");
  const manual = fs.readFileSync(path.join(PACKAGE, "../docs/readers.md"), "utf8");
  esbuild.buildSync({
    stdin: { contents: manual.match(/```js\n(.*?)```/s)[1], resolveDir: PACKAGE },
    outfile: path.join(site, "example.js"),
    bundle: true,
    format: "esm",
  });

  const browser = await BROWSERS.Chromium(site);
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(origin);
  const values = await page.evaluate('import("/example.js").then(({ data }) => [...data])');
  const expected = (_, at) => temperature(3, Math.floor(at / 24), at % 24);
  assert.deepEqual(values, Array.from({ length: 16 * 24 }, expected));
});
