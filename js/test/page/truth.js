/** What the page shows is what xarray and h5py read. */

import assert from "node:assert/strict";
import sirv from "sirv";
import { serve } from "../support.js";
import { eventually } from "./user.js";

const column = (values) => values.map((value) => [value]);
const sorted = (texts) =>
  texts
    .flat()
    .filter((it) => it !== "nan")
    .sort((a, b) => a - b);
const spanOf = (texts) => `from ${sorted(texts)[0]} to ${sorted(texts).at(-1)}`;

export default {
  async "numbers keep every digit, and gain none"(user, { plain }) {
    await user.open("plain.h5");
    for (const type of ["single", "half", "double", "pixels", "long"]) {
      await user.select(`numbers/${type}`);
      await user.push("Table");
      await user.seesRows(column(plain[`numbers/${type}`]));
    }
    const [most, , , least] = plain["numbers/long"];
    await user.push("Plot");
    await user.sees(".summary", `Line from ${least} to ${most}`);
    await user.select("words");
    await user.sees(".pairs td", "0.1");
  },

  async "a map reads out its values, dates and coordinates"(user, { climate, stored }) {
    const { tas, packed, time, lat, lon } = climate;
    const place = (row, column) => `lat ${lat[row]} degrees_north, lon ${lon[column]} degrees_east`;
    await user.open("climate.nc");
    await user.select("tas");
    await user.sees(".summary", `Heat map ${spanOf(tas[0])} K`);
    // North is up.
    await user.pointAt(0.4, 0.3);
    await user.sees(".readout", `${tas[0][1][2]} K at ${place(1, 2)}`);
    await user.slideTo("time", 7);
    await user.sees(".slider output", time[7]);
    await user.sees(".readout", `${tas[7][1][2]} K at ${place(1, 2)}`);

    await user.select("packed");
    await user.sees(".summary", `Heat map ${spanOf(packed[7])} · 1 missing`);
    await user.push("Table");
    await user.seesRows(packed[7].map((row) => row.slice(0, 3)));
    await user.click(".check");
    await user.seesRows(stored.packed[7].map((row) => row.slice(0, 3)));
    await user.sees(".slider output", `${stored.time[7]} days since 0001-01-01`);
    await user.select("time");
    await user.push("Table");
    await user.seesRows(column(time));
  },

  async "dates are in the variable's calendar"(user, { kinds }) {
    await user.open("kinds.nc");
    for (const name of Object.keys(kinds).filter((name) => /^(in_|second)/.test(name))) {
      await user.select(name);
      await user.sees(".summary", `Line from ${kinds[name][0]} to ${kinds[name].at(-1)}`);
      await user.push("Table");
      await user.seesRows(column(kinds[name]));
    }
  },

  async "strings, and latitudes along two axes, are coordinates"(user, { kinds, classic }) {
    const { rain, station, second, sst, glat, glon } = kinds;
    await user.open("kinds.nc");
    await user.select("rain");
    await user.pointAt(0.9, 0.5);
    await user.sees(".readout", `${rain[1][2]} mm at station ${station[1]}, second ${second[2]}`);
    await user.sees(".chart text", station[1]);
    await user.select("sst");
    await user.pointAt(0.9, 0.1);
    const place = `glat ${glat[2][3]} degrees_north, glon ${glon[2][3]} degrees_east`;
    await user.sees(".readout", `${sst[2][3]} at y 2, x 3, ${place}`);
    await user.open("classic.nc");
    await user.select("height");
    await user.steer("ArrowRight", "ArrowRight");
    await user.sees(".readout", `${classic.height[1]} m at name ${classic.name[1]}`);
  },

  async "what was never written, or is invalid, is not plotted"(user, { kinds }) {
    await user.open("kinds.nc");
    await user.select("partial");
    await user.sees(".summary", `Heat map ${spanOf(kinds.partial.slice(0, 2))} · 4 unwritten`);
    await user.pointAt(0.1, 0.1);
    await user.sees(".readout strong", `${kinds.partial[2][0]} (unwritten)`);
    await user.select("ranged");
    await user.sees(".summary", "Line from 1 to 4 · 1 invalid");
  },

  async "a spike survives reduction, and a zoom reaches single points"(user) {
    await user.open("plain.h5");
    await user.select("line");
    await user.sees(".summary", /^Line from 0 to 999 · extremes/);
    await user.pointAt(123_457 / 300_000, 0.05);
    await user.sees(".readout", "999 at axis 0 123457");
    await user.steer("+", "+", "+", "+", "ArrowRight");
    await user.sees(".summary", /^Showing axis 0 122\d+:124\d+ of 300000. Line from 0 to 999$/);
    await user.sees(".readout", "0 at axis 0 123458");

    await user.select("image");
    await user.sees(".summary", /^Heat map from -5 to 999 · extremes of each 2 × 2/);
    const colours = await user.page.$eval("canvas", (canvas) => {
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      return [...new Set(new Uint32Array(data.buffer))];
    });
    assert.ok(colours.includes(0xff25e7fd), "the top of the colour scale is painted");
    const [from, to] = [await user.pixelAt(0.3, 0.4), await user.pixelAt(0.5, 0.6)];
    if (user.isPhone) {
      await user.push("+");
    } else {
      await user.page.mouse.move(...from);
      await user.page.mouse.down();
      await user.page.mouse.move(...to);
      await user.page.mouse.up();
    }
    await user.sees(".summary", /^Showing .* Heat map from 0 to 999$/);
  },

  async "an old plot never stands under a new label"(user, _, t) {
    const files = sirv(user.files, { dev: true });
    let isHolding = false;
    const origin = await serve(t, (request, response) => {
      response.setHeader("Access-Control-Allow-Origin", "*");
      response.setHeader("Access-Control-Expose-Headers", "*");
      if (!isHolding) files(request, response);
    });
    await user.visit(`#url=${origin}/plain.h5&path=/image&across=1`);
    await user.sees(".summary", /^Line from 0 to 0/);
    isHolding = true;
    await user.slideTo("axis 0", 1201);
    const opacity = () => user.page.$eval(".chart", (chart) => getComputedStyle(chart).opacity);
    await eventually(async () => assert.equal(await opacity(), "0"));
    assert.deepEqual(await user.texts(".summary"), [""]);
    await user.push("Cancel");
    await user.sees(".problem pre", "Cancelled.");
    isHolding = false;
    await user.push("Try again");
    await user.sees(".summary", /^Line from 0 to 999/);
  },
};
