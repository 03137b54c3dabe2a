/** Real browsers: those in `CHROMIUM` and `FIREFOX`, or else those on the PATH. */

import fs from "node:fs";
import path from "node:path";
import puppeteer from "puppeteer-core";

export const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 120_000);

export const SCREENS = {
  desktop: { width: 1200, height: 760 },
  phone: { width: 390, height: 700, hasTouch: true },
};

/** Each starts a browser that saves downloads in a folder. */
export const BROWSERS = {
  Chromium: (downloadPath) =>
    puppeteer.launch({
      executablePath: process.env.CHROMIUM ?? onPath("chromium"),
      // Chromium has no sandbox for root.
      args: [
        "--disable-gpu",
        "--disable-quic",
        ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
      ],
      downloadBehavior: { policy: "allow", downloadPath },
      timeout: PATIENCE_MS,
    }),
  Firefox: (folder) =>
    puppeteer.launch({
      browser: "firefox",
      executablePath: process.env.FIREFOX ?? onPath("firefox-esr", "firefox"),
      extraPrefsFirefox: {
        "browser.download.dir": folder,
        "browser.download.folderList": 2,
        "browser.download.alwaysOpenPanel": false,
      },
      timeout: PATIENCE_MS,
    }),
};

function onPath(...names) {
  const folders = process.env.PATH.split(path.delimiter);
  const files = names.flatMap((name) => folders.map((folder) => path.join(folder, name)));
  return files.find((file) => fs.existsSync(file));
}
