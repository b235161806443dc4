// The demo culls, sorts, draws and times its points.

import assert from "node:assert/strict";
import test from "node:test";
import { fitsDesktopAndPhone, FOR_CANVAS, open, shows, withoutWebGpu } from "./browser.mjs";

async function pointsDrawn(page) {
  const status = await page.textContent("#status");
  return Number(status.split(" ")[0].replaceAll(",", ""));
}

test("the demo culls and sorts its points, and times each step", async (t) => {
  const page = await open(t, "demo.html", null, FOR_CANVAS);
  await shows(page, "#status", "their depths are in order");
  const drawn = await pointsDrawn(page);
  assert.ok(drawn > 30_000 && drawn < 65_536, `${drawn} points`);
  for (const step of ["Compact", "Sort", "Draw"]) await shows(page, "#times tr", new RegExp(`${step}[\\d.,]+ ms`));
  await fitsDesktopAndPhone(page, "demo");
  const sortedPicture = await page.locator("#picture").screenshot();

  await page.uncheck("#sorted");
  await shows(page, "#status", "their depths are out of order");
  assert.ok(!sortedPicture.equals(await page.locator("#picture").screenshot()), "the sort does not change the picture");
  await page.fill("#cut", "14");
  await shows(page, "#status", /^0 of 65,536/);
});

test("the demo says that it needs WebGPU", async (t) => {
  await shows(await open(t, "demo.html", withoutWebGpu), "#error", "needs WebGPU");
});
