/** What a user does on the page, and what they see. */

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PATIENCE_MS } from "./browsers.js";

/** Runs `check` until it passes, as the page answers in its own time. */
export async function eventually(check) {
  for (const end = Date.now() + PATIENCE_MS; ; await sleep(20)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > end) throw error;
    }
  }
}

/** `text` without what NumPy and JavaScript print differently. Every digit still counts. */
export function plain(text) {
  return text
    .replace(/(?<![\w.])(-?\d+(\.\d+)?e[+-]\d+|-?\d+\.0)(?![\w.])/g, (it) =>
      it === "-0.0" ? "-0" : String(Number(it)),
    )
    .replace(/(:\d\d\.\d*?[1-9])0+\b/g, "$1")
    .replace(/^nan$/, "missing");
}

export class User {
  constructor(page, { origin, files, downloads, isPhone }) {
    Object.assign(this, { page, origin, files, downloads, isPhone });
  }

  async visit(hash = "") {
    await this.page.goto("about:blank");
    await this.page.goto(`${this.origin}/${hash}`);
  }

  /** Chooses files of the oracle's, or others by their whole paths. */
  async open(...names) {
    const before = (await this.texts("#files option", false)).length;
    await (await this.page.$("#picker")).uploadFile(
      ...names.map((name) => path.resolve(this.files, name)),
    );
    await eventually(async () =>
      assert.equal((await this.texts("#files option", false)).length, before + names.length),
    );
    await this.page.waitForSelector("#details .facts, #details .problem");
  }

  async openUrl(url) {
    await this.fill("#url", url);
    await this.press("Enter");
  }

  /** On a phone, the list of files and the tree must be opened first. */
  async openDrawer() {
    if (this.isPhone && (await this.page.$('#drawer[aria-expanded="false"]')))
      await this.click("#drawer");
  }

  async select(name) {
    await this.openDrawer();
    await this.fill("#search", name);
    await this.click(`[role="treeitem"][data-path="/${name}"]`);
    await this.sees("#details h2", `/${name}`);
    await this.page.waitForSelector("#details .facts");
  }

  async click(selector) {
    await eventually(async () => {
      const element = await this.page.$(selector);
      await (this.isPhone ? element.tap() : element.click());
    });
  }

  /** Presses the button whose text starts with `text`. */
  async push(text) {
    await this.click(
      `::-p-xpath(//button[starts-with(., '${text}')][not(ancestor-or-self::*[@hidden or @disabled])])`,
    );
  }

  async fill(selector, text) {
    await eventually(() =>
      this.page.$eval(
        selector,
        (field, text) => {
          field.focus();
          field.value = text;
          for (const type of ["input", "change"])
            field.dispatchEvent(new Event(type, { bubbles: true }));
        },
        String(text),
      ),
    );
  }

  slideTo(name, index) {
    return this.fill(`[aria-label="Index along ${name}"]`, index);
  }

  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** Waits for the plot, and gives it `keys`. */
  async steer(...keys) {
    await this.sees(".summary", /Line|Heat map/);
    await this.page.focus(".chart");
    await this.press(...keys);
  }

  /** The pixel that lies at two fractions of the plot's frame, from its top left corner. */
  async pixelAt(across, down) {
    await this.sees(".summary", /Line|Heat map/);
    await this.page.$eval(".chart", (chart) => chart.scrollIntoView({ block: "nearest" }));
    const [{ x, y, width, height }] = await this.boxes(".frame");
    return [Math.round(x + across * width), Math.round(y + down * height)];
  }

  async pointAt(across, down) {
    const pixel = await this.pixelAt(across, down);
    await (this.isPhone ? this.page.touchscreen.tap(...pixel) : this.page.mouse.click(...pixel));
    if (!this.isPhone) await this.page.mouse.move(0, 0);
  }

  texts(selector, mustShow = true) {
    const read = (all, mustShow) =>
      all.filter((it) => !mustShow || it.checkVisibility()).map((it) => it.textContent);
    return this.page.$$eval(selector, read, mustShow);
  }

  boxes(selector) {
    return this.page.$$eval(selector, (all) =>
      all.map((it) => it.getBoundingClientRect().toJSON()),
    );
  }

  /** Waits until something that is shown has exactly the `expected` text, or matches it. */
  sees(selector, expected) {
    return eventually(async () => {
      const texts = await this.texts(selector);
      const fits = (text) =>
        expected instanceof RegExp ? expected.test(text) : text === plain(expected);
      assert.ok(texts.some(fits), `${selector} has ${JSON.stringify(texts)}, and not ${expected}`);
    });
  }

  /** Waits until the table's last rows begin with the `expected` values. */
  seesRows(expected) {
    return eventually(async () => {
      const rows = await this.page.$$eval(".table tbody tr", (rows) =>
        rows.map((row) => [...row.querySelectorAll("td")].map((cell) => cell.textContent)),
      );
      const shown = rows.slice(-expected.length).map((row) => row.slice(0, expected[0].length));
      assert.deepEqual(
        shown,
        expected.map((row) => row.map(plain)),
      );
    });
  }

  /** Presses a button, and gives the bytes of the file `name` that it saves. */
  async save(text, name) {
    await this.push(text);
    const file = path.join(this.downloads, name);
    await eventually(() =>
      assert.ok(fs.statSync(file).size > 0 && fs.readdirSync(this.downloads).length === 1),
    );
    const bytes = fs.readFileSync(file);
    fs.rmSync(file);
    return bytes;
  }

  async combine() {
    await this.openDrawer();
    await this.click("#show-combine");
  }
}
