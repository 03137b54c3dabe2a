/** Everything in a file can be reached, saved and shared. */

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import sirv from "sirv";
import { scratch, serve, temperature, writeHuge } from "../support.js";
import { eventually, plain as plainText } from "./user.js";

const MARKUP = "<img src=x onerror=alert(1)>";

const scrollToEnd = (user) => user.page.$eval(".table", (it) => it.scrollTo(0, it.scrollHeight));

/** The type, the shape and the bytes of the values. */
function npyParts(bytes) {
  const start = 10 + bytes.readUInt16LE(8);
  const header = bytes.toString("latin1", 0, start).replace(/,? *([)}])| /g, "$1");
  const values = new Float32Array(Uint8Array.from(bytes.subarray(start)).buffer);
  return [header.replace(/Y.../s, ""), [...values]];
}

export default {
  async "a table reaches every row, column and field"(user, { plain }) {
    await user.open("plain.h5");
    await user.select("records");
    await user.sees(".table thead th", "place.y");
    await scrollToEnd(user);
    await user.seesRows(plain.records.slice(-3).map((record) => record.flat()));
    await user.select("words");
    await user.slideTo("axis 0", 149);
    await user.slideTo("axis 1", 39);
    await user.sees('td[aria-selected="true"]', plain.words[149][39]);
    await eventually(async () => {
      const [[cell], [table]] = [
        await user.boxes('td[aria-selected="true"]'),
        await user.boxes(".table"),
      ];
      assert.ok(cell.right <= table.right && cell.bottom <= table.bottom);
    });
    await user.page.focus('[role="grid"]');
    await user.press("ArrowUp", "ArrowLeft");
    await user.sees(".readout strong", plain.words[148][38]);

    await user.visit(`#url=plain.h5&path=/endless&table`);
    await user.sees(".table td", "0");
    await scrollToEnd(user);
    await user.seesRows([["0"], ["42"]]);
    await user.sees(".table th", "2999999999");
  },

  async "attributes are whole, links lead somewhere, and text stays text"(user, { climate }) {
    await user.open("plain.h5");
    await user.select("words");
    await user.push("Show all");
    await user.sees(".pairs td", `[${[...Array(5000).keys()].join(", ")}]`);
    await user.select("soft");
    await user.push("/numbers/long");
    await user.sees("#details h2", "/numbers/long");
    await user.select(MARKUP);
    for (const part of [".table td", ".pairs th", ".pairs td"]) await user.sees(part, MARKUP);
    assert.equal(await user.page.$("img"), null);
    await user.push("/line");
    await user.sees("#details h2", "/line");
    await user.select("external");
    await user.push("/lon in climate.nc");
    await user.sees(".problem pre", /^Open climate.nc too/);
    await user.visit("#url=plain.h5&path=/external");
    await user.push("/lon in climate.nc");
    await user.sees(".summary", `Line from ${climate.lon[0]} to ${climate.lon[5]} degrees_east`);
    await user.openDrawer();
    await user.fill("#search", "AIR temp");
    assert.deepEqual(await user.texts('[role="treeitem"] span'), ["/tas"]);
  },

  async "a slice is saved as CSV and as .npy"(user, { climate, kinds, plain }) {
    const lines = async (name) =>
      (await user.save("Save CSV", name)).toString().trim().split("\r\n");
    await user.visit("#url=climate.nc&path=/packed&across=0&up=2");
    const reference = fs.readFileSync(path.join(user.files, "packed.npy"));
    assert.deepEqual(npyParts(await user.save("Save .npy", "packed.npy")), npyParts(reference));
    const [times, , missing] = await lines("packed.csv");
    assert.equal(times, plainText(["index", "lon", ...climate.time].join()));
    assert.equal(missing, `1,${climate.lon[1]}${",".repeat(12)}`);
    await user.visit("#url=kinds.nc&path=/rain");
    assert.equal((await lines("rain.csv"))[3], `2,'=1+1,${kinds.rain[2]}`);
    await user.visit("#url=plain.h5&path=/records");
    const records = plain.records.map(([id, name, place], row) =>
      plainText(`${row},${id},"${name}",${place}`),
    );
    assert.deepEqual(await lines("records.csv"), ["axis 0,id,name,place.x,place.y", ...records]);
  },

  async "a point is followed through time, and the address keeps the view"(user, { climate }) {
    const { tas, time } = climate;
    await user.openUrl("climate.nc?X-Amz-Signature=secret");
    await user.slideTo("time", 4);
    await user.pointAt(0.9, 0.9);
    await user.push("Follow through time");
    await user.steer("ArrowRight");
    await user.sees(".readout", `${tas[5][3][5]} K at time ${time[5]}`);
    await user.sees(".chart text", new RegExp(`^${time[0].slice(0, 10)} \\d\\d:\\d\\d$`));
    const hash = await eventually(async () => {
      const hash = await user.page.evaluate(() => location.hash);
      assert.match(hash, /at=5,3,5/);
      return hash;
    });
    assert.doesNotMatch(hash, /secret/);
    await user.page.evaluate(() => history.back());
    await user.sees(".summary", /^Heat map/);
    await user.visit(hash);
    await user.sees(".readout", `${tas[5][3][5]} K at time ${time[5]}`);
    await user.visit("#url=climate.nc&path=/tas&at=99,x,-1&across=7&zoom=5:2,,a");
    await user.sees(".slider output", time[11]);
    await user.visit("#url=climate.nc&path=/gone");
    await user.sees(".problem pre", "climate.nc has no /gone.");
  },

  async "sliders and the cursor stay, from file to file"(user, { later }) {
    await user.open("climate.nc", "later.nc");
    await user.slideTo("time", 9);
    await user.steer("ArrowRight", "ArrowRight", "ArrowDown", "Tab");
    await user.openDrawer();
    await user.page.select("#files", "later.nc");
    await user.sees(".readout strong", `${later.tas[9][1][1]} K`);
  },

  async "the keyboard alone opens the samples and works the tree"(user) {
    await user.press("Tab", "Tab", "Tab", "Tab", "Enter");
    await user.steer("ArrowUp", "ArrowUp", "ArrowRight");
    await user.sees(".readout strong", `${temperature(0, 1, 1)} K`);
    await user.openDrawer();
    await user.page.focus("#search");
    await user.press("Tab", "ArrowUp", "Enter");
    await user.sees(".summary", "Line from 0 to 345 degrees_east");
  },

  async "a 5 GiB file shows its last slice, from disk and from another origin"(user, _, t) {
    const folder = scratch(t);
    const showsLastSlice = async () => {
      await user.sees(".summary", "Heat map from 0 to 0");
      await user.page.focus('[aria-label="t"]');
      await user.press("End");
      await user.sees(".summary", "Heat map from 0 to 4");
    };
    await user.open(writeHuge(folder));
    await showsLastSlice();
    // Like a bucket with the simplest rule for CORS, it does not expose Content-Range.
    const setHeaders = (response) => response.setHeader("Access-Control-Allow-Origin", "*");
    const files = sirv(folder, { dev: true, setHeaders });
    const origin = await serve(t, (request, response) => {
      if (request.method !== "HEAD") return files(request, response);
      const { size } = fs.statSync(path.join(folder, "huge.nc"));
      setHeaders(response).writeHead(200, { "Content-Length": size }).end();
    });
    await user.visit(`#url=${origin}/huge.nc`);
    await showsLastSlice();
  },

  async "a bad file says why, and a limit can be lifted where it is named"(user, _, t) {
    const notes = path.join(scratch(t), "notes.txt");
    fs.writeFileSync(notes, "some text");
    await user.open(notes);
    await user.sees(".problem pre", /^notes\.txt: .*HDF5/);
    await user.open("plain.h5");
    await user.select("line");
    await user.combine();
    await user.page.select("#add-option", "maxChunkSize");
    await user.push("Add option");
    await user.fill('[name="maxChunkSize"]', "1KiB");
    await user.select("line");
    await user.push("Use maxChunkSize");
    await user.fill(":focus", "1MiB");
    await user.sees(".summary", /^Line from 0 to 999/);
  },
};
