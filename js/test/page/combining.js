/** References that are made on the page are right, or are not offered. */

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { scratch, serve } from "../support.js";

/** Makes and saves the references, and gives them with the files that they name. */
async function saved(user) {
  await user.push("Make references");
  const json = await user.save("Download references.json", "references.json");
  const chunks = Object.values(JSON.parse(json).refs).filter(Array.isArray);
  return { json, files: [...new Set(chunks.map(([file]) => file))].sort() };
}

async function addOption(user, name, text) {
  await user.page.select("#add-option", name);
  await user.push("Add option");
  await user.fill(":focus", text);
}

export default {
  async "a conflict offers its way out, which is shown and goes with the files"(user) {
    await user.open("climate.nc", "celsius.nc");
    await user.combine();
    await user.push("Make references");
    await user.sees(".problem pre", /degC/);
    await user.push("Use assumeSame");
    await user.push("Make references");
    await user.sees("#outcome pre", /^assumeSame: \["\/?tas"\]$/);
    await addOption(user, "labels", "member");
    assert.deepEqual(await user.texts("#outcome button"), []);
    await user.push("Make references");
    await user.sees(".problem pre", /^labels takes NAME=VALUE/);

    await user.openDrawer();
    await user.push("Remove all");
    await user.open("climate.nc", "celsius.nc");
    await user.combine();
    await user.push("Make references");
    await user.sees(".problem pre", /degC/);
  },

  async "files of one name are both kept, and their set is browsed"(user, { later }, t) {
    const twin = path.join(scratch(t), "climate.nc");
    fs.copyFileSync(path.join(user.files, "later.nc"), twin);
    await user.open("climate.nc");
    await user.open(twin);
    await user.combine();
    await user.push("Make references");
    await user.sees(".problem pre", /^Several files are called climate.nc/);
    await user.fill("#folder", "/data/");
    await user.fill("#places label:first-child input", "a/climate.nc");
    await user.fill("#places label:last-child input", "b/climate.nc");
    assert.deepEqual((await saved(user)).files, ["/data/a/climate.nc", "/data/b/climate.nc"]);
    await user.push("Browse it");
    await user.select("tas");
    await user.slideTo("time", 23);
    await user.pointAt(0.05, 0.05);
    await user.sees(".slider output", later.time[11]);
    await user.sees(".readout strong", `${later.tas[11][0][0]} K`);
  },

  async "the folder holds for URLs too, and a set is opened by URL"(user, { later }) {
    for (const name of ["climate.nc", "later.nc"]) {
      await user.openUrl(name);
      await user.sees(".summary", /^Heat map/);
    }
    await user.combine();
    fs.writeFileSync(path.join(user.files, "set.json"), (await saved(user)).json);
    await user.fill("#folder", "s3://bucket/run");
    assert.deepEqual((await saved(user)).files, [
      "s3://bucket/run/climate.nc",
      "s3://bucket/run/later.nc",
    ]);
    await user.visit("#url=set.json&path=/tas&at=13,2,3&cursor");
    await user.sees(".slider output", later.time[1]);
    await user.sees(".readout strong", `${later.tas[1][2][3]} K`);
  },

  async "references to a server without ranges are refused"(user, _, t) {
    const origin = await serve(t, (_request, response) => {
      response.setHeader("Access-Control-Allow-Origin", "*");
      response.end(fs.readFileSync(path.join(user.files, "climate.nc")));
    });
    await user.openUrl(`${origin}/climate.nc`);
    await user.sees(".summary", /^Heat map/);
    await user.combine();
    await user.push("Make references");
    await user.sees(".problem pre", /ignores ranges/);
    await user.fill("#folder", "/mirror");
    assert.deepEqual((await saved(user)).files, ["/mirror/climate.nc"]);
  },
};
