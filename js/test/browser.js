/** Real Chromium: the one in `CHROMIUM`, or else the one on the PATH. */

import fs from "node:fs";
import path from "node:path";
import { chromium } from "playwright-core";

const PATIENCE_MS = 120_000;

export function launch() {
  const onPath = process.env.PATH.split(path.delimiter).map((it) => path.join(it, "chromium"));
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? onPath.find((it) => fs.existsSync(it)),
    args: ["--disable-gpu", "--disable-quic"],
    timeout: PATIENCE_MS,
  });
}

export async function newPage(browser, url) {
  const page = await browser.newPage({ viewport: { width: 1200, height: 760 } });
  page.setDefaultTimeout(PATIENCE_MS);
  await page.goto(url);
  return page;
}
