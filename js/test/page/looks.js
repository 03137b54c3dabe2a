/** The page fits its screen, and can be read in the dark. */

import assert from "node:assert/strict";

async function assertLegible(user) {
  await user.sees(".summary", /Line|Heat map/);
  const [[chart], labels] = [await user.boxes(".chart"), await user.boxes(".chart text")];
  assert.ok(labels.length >= 6, `${labels.length} labels`);
  for (const [at, a] of labels.entries()) {
    assert.ok(
      a.left >= chart.left - 1 && a.right <= chart.right + 1,
      `${JSON.stringify(a)} is clipped by ${JSON.stringify(chart)}`,
    );
    const touches = (b) =>
      a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    assert.ok(!labels.slice(at + 1).some(touches), `label ${at} is overprinted`);
  }
  assert.ok(await user.page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
}

export default {
  async "the plot is on the first screen, with a slider that can be held"(user) {
    await user.open("climate.nc");
    await assertLegible(user);
    const [[chart], [slider]] = [
      await user.boxes(".chart"),
      await user.boxes('[aria-label="time"]'),
    ];
    assert.ok(chart.top > 0 && chart.bottom <= user.page.viewport().height, `${chart.bottom}`);
    assert.ok(slider.width > 300, `${slider.width}`);
  },

  async "long numbers and dates are neither clipped nor overprinted"(user) {
    for (const view of [
      "kinds.nc&path=/wide",
      "kinds.nc&path=/wide&across=0",
      "kinds.nc&path=/rain",
      "climate.nc&path=/tas&across=0&up=1",
    ]) {
      await user.visit(`#url=${view}`);
      await assertLegible(user);
    }
  },

  async "labels follow a switch to dark mode"(user) {
    await user.open("climate.nc");
    await user.sees(".summary", /^Heat map/);
    const brightness = (scheme) =>
      user.page.$eval(
        ".chart text",
        (label, scheme) => {
          document.documentElement.style.colorScheme = scheme;
          return Number(getComputedStyle(label).fill.match(/\d+/g)[1]);
        },
        scheme,
      );
    assert.ok((await brightness("light")) < 110);
    assert.ok((await brightness("dark")) > 160);
  },
};
