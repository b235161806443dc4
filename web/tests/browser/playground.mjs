// Helps the tests to work the playground.

import assert from "node:assert/strict";
import { open } from "./browser.mjs";

export function linkTo(draft) {
  return `#${new URLSearchParams(draft)}`;
}

export async function openPlayground(t, draft, prepare) {
  const page = await open(t, draft ? linkTo(draft) : "", prepare);
  await page.locator("#run:enabled").waitFor();
  return page;
}

/** Follows a shared link in the open tab, which is quicker than loading the page again. */
export function follow(page, draft) {
  return page.evaluate((hash) => {
    const followed = new Promise((resolve) => addEventListener("hashchange", () => resolve(), { once: true }));
    location.hash = hash;
    return followed;
  }, linkTo(draft));
}

/** Presses Run, and gives the error that it shows, or "" if it ran. */
export async function tryRun(page) {
  await page.click("#run");
  await page.locator("#run-error:visible, #status:has-text('ran on')").waitFor();
  return page.textContent("#run-error");
}

export async function run(page) {
  assert.equal(await tryRun(page), "", await page.textContent("#error"));
}

/** The scalars on a series' current page, as text. One that was not written is in brackets. */
export function shownValues(page, path) {
  const cells = page.locator(`details[data-path="${path}"] data`);
  return cells.evaluateAll((all) =>
    all.map(({ className, textContent }) => (className ? `(${textContent})` : textContent)),
  );
}

/** The first scalars of a series as numbers, found by turning its pages. */
export function firstNumbers(page, path, count) {
  return page.locator(`details[data-path="${path}"]`).evaluate((series, count) => {
    const [previous, next] = series.querySelectorAll("button");
    const numbers = [];
    for (;;) {
      numbers.push(...[...series.querySelectorAll("data")].map(({ textContent }) => Number(textContent)));
      if (numbers.length >= count || !next || next.disabled) break;
      next.click();
    }
    while (previous && !previous.disabled) previous.click();
    return numbers.slice(0, count);
  }, count);
}

export function field(page, key) {
  return page.locator(`[name="${key}"]`);
}
