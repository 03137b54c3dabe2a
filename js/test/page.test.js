/** Runs the tests in page/ in each browser, on each screen. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import sirv from "sirv";
import { BROWSERS, PATIENCE_MS, SCREENS } from "./page/browsers.js";
import combining from "./page/combining.js";
import looks from "./page/looks.js";
import reach from "./page/reach.js";
import truth from "./page/truth.js";
import { User } from "./page/user.js";
import { PACKAGE, scratch, serve } from "./support.js";

/** `ONLY=Firefox.*phone` chooses tests by the browser, the screen and the name. */
const ONLY = new RegExp(process.env.ONLY ?? "");
const TESTS = Object.entries({ ...truth, ...reach, ...combining, ...looks });

test("the page", async (t) => {
  const [files, downloads] = [scratch(t), scratch(t)];
  execFileSync(process.env.PYTHON ?? "python3", [path.join(PACKAGE, "test/page/oracle.py"), files]);
  const expected = JSON.parse(fs.readFileSync(path.join(files, "expected.json")));
  const [site, data] = [path.join(PACKAGE, "site"), files].map((it) => sirv(it, { dev: true }));
  const faults = [];
  const origin = await serve(t, (request, response) => {
    if (request.method !== "GET") faults.push(`a ${request.method} request`);
    site(request, response, () => data(request, response));
  });

  for (const [brand, launch] of Object.entries(BROWSERS)) {
    const chosen = (screen) => TESTS.filter(([name]) => ONLY.test(`${brand} ${screen} ${name}`));
    const skip = Object.keys(SCREENS).flatMap(chosen).length === 0;
    await t.test(brand, { skip }, async (t) => {
      const browser = await launch(downloads);
      t.after(() => browser.close());
      const page = await browser.newPage();
      page.setDefaultTimeout(PATIENCE_MS);
      page.on("pageerror", (error) => faults.push(error));
      for (const [screen, viewport] of Object.entries(SCREENS)) {
        await page.setViewport(viewport);
        const user = new User(page, { origin, files, downloads, isPhone: screen === "phone" });
        for (const [name, run] of chosen(screen)) {
          await t.test(`${screen}: ${name}`, async (t) => {
            await user.visit();
            await run(user, expected, t);
            assert.deepEqual(faults.splice(0), []);
          });
        }
      }
    });
  }
});
