// The test page checks, times, stops, survives faults, and saves what it shows.
// SwiftShader compiles slowly, so most tests take a few of the cases. EVERY_CASE=1 adds a whole run.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import test from "node:test";
import { fitsDesktopAndPhone, open, shows, withoutSubgroups } from "./browser.mjs";

const readExported = (file) => JSON.parse(readFileSync(`dist/cases/${file}`, "utf8"));
const INDEX = readExported("index.json");

function firstListing(listings, pattern) {
  return listings.find(({ cases }) => pattern.test(cases[0].id));
}

const WORKGROUP = firstListing(INDEX.collectives, /^workgroup.*\/subgroups\/31x1x1/);
const SUBGROUP = firstListing(INDEX.collectives, /^subgroup/);

/** Opens the page with only some files of cases, and only some phases ticked. */
async function openTestPage(t, { collectives = [], algorithms = [], phases = ["check-collectives"], prepare }) {
  const page = await open(t, "test.html", async (opened) => {
    await opened.route("**/index.json", (route) => route.fulfill({ json: { ...INDEX, collectives, algorithms } }));
    await prepare?.(opened);
  });
  await page.locator("#start:enabled").waitFor();
  for (const box of await page.locator("#phases input").all())
    await box.setChecked(phases.includes(await box.getAttribute("id")));
  return page;
}

async function save(page) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#save")]);
  const path = await download.path();
  // The command refuses a file that is not in the format of its own reports.
  const table = execFileSync("spirv-group-conform", ["report", "--from", path, "--markdown", "-"], {
    encoding: "utf8",
  });
  assert.match(table, /swiftshader/i);
  return JSON.parse(readFileSync(path, "utf8"));
}

async function runToTheEnd(page) {
  await page.click("#start");
  await shows(page, "#status", "Done:");
  return save(page);
}

/** The counts of passed, failed, skipped and not run, for the collectives or the algorithms. */
function counts(report, subject = "collectives") {
  const { passed, failed, skipped, not_run } = report.devices[0][subject];
  return [passed, failed, skipped, not_run];
}

function failures(report) {
  const [{ collectives, algorithms }] = report.devices;
  return [...collectives.failures, ...algorithms.failures].map(({ id, reason }) => `${id}: ${reason}`);
}

/** Makes the first download of a file wait for good. The promise resolves when the page has asked for it. */
async function holdOnce(page, file) {
  let asked;
  const hasAsked = new Promise((resolve) => (asked = resolve));
  await page.route(`**/${file}`, asked, { times: 1 });
  return { hasAsked };
}

test("one wrong value fails one case, and a second run shows and saves its own results", async (t) => {
  const module = readExported(WORKGROUP.file);
  module.expectations[0].exact[module.guard_words + 5 * module.record_words + module.call_starts[2]] ^= 1;
  const page = await openTestPage(t, { collectives: [WORKGROUP, SUBGROUP] });
  await shows(page, "#adapter", /swiftshader/i);
  await shows(page, "#cpu-warning", "not a GPU");
  await page.route(`**/${WORKGROUP.file}`, (route) => route.fulfill({ json: module }), { times: 1 });
  const total = WORKGROUP.cases.length + SUBGROUP.cases.length;

  const first = await runToTheEnd(page);
  assert.deepEqual(counts(first), [total - 1, 1, 0, 0]);
  assert.equal(first.devices[0].collectives.failures[0].id, WORKGROUP.cases[2].id);
  assert.match(first.tool, /\d+\.\d+\.\d+/);
  assert.ok(Math.abs(Date.parse(first.date) - Date.now()) < 3_600_000);
  await shows(page, "#failures", `${WORKGROUP.cases[2].id}: invocation 5`);
  await shows(page, "#status", `${total - 1} passed, 1 failed`);

  const second = await runToTheEnd(page);
  assert.deepEqual(counts(second), [total, 0, 0, 0]);
  assert.equal(await page.locator("#failures li").count(), 0);
});

test("it checks a sort's values, and the export has every algorithm", async (t) => {
  const wanted = ["Sort", "Scan", "Reduce", "Compact", "Runs", "Top-k", "Histogram", "Expand", "Search", "Merge"];
  const algorithms = new Set(INDEX.algorithms.map(({ cases }) => cases[0].instruction));
  assert.deepEqual(
    wanted.filter((name) => !algorithms.has(name)),
    [],
  );
  const sort = firstListing(INDEX.algorithms, /^buffer\/Sort\/pairs\/.*max2048/);
  const scan = firstListing(INDEX.algorithms, /^buffer\/Scan/);
  const wordsFile = sort.file.replace(/json$/, "bin");
  const body = readFileSync(`dist/cases/${wordsFile}`);
  body[4 * (readExported(sort.file).buffers.values.after.start + 7)] ^= 1;
  const prepare = (page) => page.route(`**/${wordsFile}`, (route) => route.fulfill({ body }));
  const report = await runToTheEnd(
    await openTestPage(t, { algorithms: [sort, scan], phases: ["check-algorithms"], prepare }),
  );
  assert.deepEqual(counts(report, "algorithms"), [1, 1, 0, 0]);
  assert.match(failures(report)[0], /^buffer\/Sort.*: word 7 of `values`/);
});

test("Stop and a lost device leave cases not run, and Start recovers", async (t) => {
  const page = await openTestPage(t, { collectives: [SUBGROUP, WORKGROUP] });
  const interruptions = [
    ["the run was stopped", () => page.click("#stop")],
    ["the device was lost", () => page.evaluate(() => window.devices.at(-1).destroy())],
  ];
  for (const [reason, interrupt] of interruptions) {
    const { hasAsked } = await holdOnce(page, WORKGROUP.file);
    await page.click("#start");
    await hasAsked;
    await shows(page, "#status", /Checking the collectives: 2 of 2. About \d+ \w+ left/);
    assert.ok(await page.isHidden("#save"));
    await interrupt();
    await shows(page, "#omissions", `${WORKGROUP.cases.length} not run: ${reason}`);
    const report = await save(page);
    assert.deepEqual(counts(report), [SUBGROUP.cases.length, 0, 0, WORKGROUP.cases.length]);
    assert.ok(report.partial);
  }
  assert.deepEqual(counts(await runToTheEnd(page)), [SUBGROUP.cases.length + WORKGROUP.cases.length, 0, 0, 0]);
});

test("skips and failed downloads are explained, and the rest can be saved", async (t) => {
  const missing = { ...WORKGROUP, file: "missing.json" };
  const page = await openTestPage(t, { collectives: [missing, SUBGROUP], prepare: withoutSubgroups });
  const report = await runToTheEnd(page);
  await shows(page, "#omissions", `${missing.cases.length} not run: a file of cases could not be downloaded`);
  await shows(page, "#omissions", `${SUBGROUP.cases.length} skipped: these use subgroups`);
  assert.deepEqual(counts(report), [0, 0, SUBGROUP.cases.length, missing.cases.length]);

  await page.route("**/index.json", (route) => route.abort());
  await runToTheEnd(page);
  await shows(page, "#problems", "Nothing was checked");
});

test("it charts ours beside the rivals, and the algorithms beside a copy", async (t) => {
  const page = await openTestPage(t, { phases: ["time-collectives", "time-algorithms"] });
  const report = await runToTheEnd(page);
  assert.deepEqual(failures(report), []);
  assert.deepEqual(
    report.devices[0].rates.map(({ workload }) => workload),
    ["reduce", "scan", "compact-flags", "sort-pairs"],
  );
  // Each of four kernels has two of ours and three rivals. Then come four algorithms and the copy.
  const rates = await page.locator("#bars small").allTextContents();
  assert.equal(rates.length, 4 * 5 + 5);
  for (const rate of rates) assert.match(rate, /^[1-9][\d,.]* (\w+illion )?(values|elements)\/s$/);
  await fitsDesktopAndPhone(page, "test");

  for (const phase of ["time-collectives", "time-algorithms"]) await page.uncheck(`#${phase}`);
  await runToTheEnd(page);
  assert.ok(await page.isHidden("#chart"));
});

test("every exported case passes", { skip: !process.env.EVERY_CASE && "EVERY_CASE is not set" }, async (t) => {
  const page = await openTestPage(t, { ...INDEX, phases: ["check-collectives", "check-algorithms"] });
  page.setDefaultTimeout(0);
  const report = await runToTheEnd(page);
  assert.deepEqual(failures(report), []);
  assert.deepEqual(report.devices[0].errors, []);
  t.diagnostic(await page.textContent("#status"));
});
