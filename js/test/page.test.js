import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";
import sirv from "sirv";
import { launch, newPage } from "./browser.js";
import {
  DAYS,
  netcdf3,
  PACKAGE,
  scratch,
  serve,
  temperature,
  testdata,
  writeHuge,
} from "./support.js";

let browser;
before(async () => {
  browser = await launch();
});
after(() => browser?.close());

/** The page, which must throw nothing and upload nothing. */
async function visit(t) {
  const site = sirv(path.join(PACKAGE, "site"), { dev: true });
  const faults = [];
  const origin = await serve(t, (request, response) => {
    if (request.method !== "GET") faults.push(request.method);
    site(request, response);
  });
  const page = await newPage(browser, origin);
  page.on("pageerror", (error) => faults.push(error));
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  return page;
}

const sees = (page, text) => page.getByText(text).first().waitFor();
const choose = (page, files) => page.setInputFiles("#picker", files);

async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

async function drop(page, files) {
  const contents = Object.entries(files).map(([name, bytes]) => [name, [...bytes]]);
  await page.evaluate((contents) => {
    const dataTransfer = new DataTransfer();
    for (const [name, bytes] of contents)
      dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    dispatchEvent(new DragEvent("drop", { dataTransfer }));
  }, contents);
}

test("the keyboard alone opens, browses and reads out a heat map", async (t) => {
  const page = await visit(t);
  await press(page, "Tab", "Tab", "Tab", "Tab", "Enter");
  await sees(page, /^Heat map from .* K$/);
  assert.equal(page.workers().length, 1);
  await press(
    page,
    "Tab",
    "Tab",
    "Tab",
    "Tab",
    "Tab",
    "Tab",
    "Tab",
    "ArrowUp",
    "ArrowUp",
    "ArrowRight",
  );
  await sees(page, `lat -65, lon 15: ${temperature(0, 1, 1)} K`);
  const colours = await page.locator("canvas").evaluate((canvas) => {
    const { data } = canvas.getContext("2d").getImageData(200, 100, 400, 200);
    return new Set(new Uint32Array(data.buffer)).size;
  });
  assert.ok(colours > 20, `${colours} colours`);
  await press(page, "Shift+Tab", "Shift+Tab", "Shift+Tab", "ArrowUp", "Enter");
  await sees(page, "Line from 0 to 345 degrees_east");
  await press(page, "ArrowLeft", "Enter");
  await sees(page, "A made-up climate");
  await press(page, "ArrowLeft");
  assert.equal(await page.getByRole("treeitem").count(), 1);
});

test("sliders and axes choose what is shown", async (t) => {
  const page = await visit(t);
  await choose(page, testdata("samples/parts/part_1.nc"));
  // The field counts up through an array of 6 × 10 × 24, of which this file has z from 8 to 15.
  await sees(page, "Heat map from 8 to 231");
  await page.getByRole("slider", { name: "x" }).press("End");
  await sees(page, "Heat map from 1208 to 1431");
  await page.getByLabel("Across").selectOption("x");
  await page.locator("canvas").focus();
  await sees(page, "Heat map from 8 to 1424");
  await press(page, "ArrowRight", "ArrowRight", "ArrowUp", "ArrowUp");
  await sees(page, "y 2, x 1: 296");
  await press(page, "Tab");
  await page.getByLabel("Up", { exact: true }).selectOption("the value (a line)");
  await sees(page, "Line from 8 to 1208");
});

test("dropped files show their conflicts, and combine into a download", async (t) => {
  const page = await visit(t);
  const [first, second] = DAYS.map((day) => fs.readFileSync(day));
  await drop(page, { "a.nc": first, "b.nc": second, "c.nc": second });
  await page.getByRole("button", { name: "Combine…" }).press("Enter");
  await page.getByRole("button", { name: "Make references" }).press("Enter");
  await sees(page, "Inputs overlap or are duplicates");
  await page.getByLabel("Overlaps").selectOption("last");
  await page.getByLabel("Folder or URL").fill("/data/run/");
  await press(page, "Enter");
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: "Download references.json" }).press("Enter"),
  ]);
  const { refs } = JSON.parse(fs.readFileSync(await download.path()));
  assert.deepEqual(
    [refs["tas/0.0.0"][0], refs["tas/1.0.0"][0]],
    ["/data/run/a.nc", "/data/run/c.nc"],
  );
});

test("names and attributes are text", async (t) => {
  const page = await visit(t);
  const markup = "<img src=x onerror=alert(1)>";
  const header = netcdf3(markup, { [`${markup}x`]: 4 }, { [markup]: markup, units: markup });
  await drop(page, { [markup]: Buffer.concat([header, Buffer.of(1, 2, 3, 4)]) });
  await sees(page, `Line from 1 to 4 ${markup}`);
  assert.deepEqual(await page.locator("tr:first-child > *").allTextContents(), [markup, markup]);
  assert.equal(await page.locator("img").count(), 0);
});

test("a 5 GiB file shows its last slice, from disk and from another origin", async (t) => {
  const page = await visit(t);
  const folder = scratch(t);
  const showsLastSlice = async () => {
    await sees(page, "Heat map from 0 to 0");
    await page.getByRole("slider", { name: "t" }).press("End");
    await sees(page, "Heat map from 0 to 4");
  };
  await choose(page, writeHuge(folder));
  await showsLastSlice();
  // Like a bucket with the simplest rule for CORS, it does not expose Content-Range.
  const setHeaders = (response) => response.setHeader("Access-Control-Allow-Origin", "*");
  const files = sirv(folder, { dev: true, setHeaders });
  const origin = await serve(t, (request, response) => {
    if (request.method !== "HEAD") return files(request, response);
    const { size } = fs.statSync(path.join(folder, "huge.nc"));
    setHeaders(response).writeHead(200, { "Content-Length": size }).end();
  });
  await page.getByLabel("URL of a file").fill(`${origin}/huge.nc`);
  await press(page, "Enter");
  await showsLastSlice();
});

test("slow work shows progress and can be cancelled, and a bad file says why", async (t) => {
  const page = await visit(t);
  await page.getByLabel("URL of a file").fill(await serve(t, () => {}));
  await press(page, "Enter");
  await page.getByRole("progressbar").waitFor();
  await page.getByRole("button", { name: "Cancel" }).click();
  await sees(page, "Cancelled.");
  await drop(page, { "notes.txt": Buffer.from("some text") });
  await sees(page, /^notes\.txt: .*HDF5/);
});
