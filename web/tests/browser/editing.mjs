// The playground never shows anything stale, keeps edits, and helps a newcomer.

import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import test from "node:test";
import { fitsDesktopAndPhone, open, shows, site, withoutSubgroups, withoutWebGpu } from "./browser.mjs";
import { field, follow, linkTo, openPlayground, run, shownValues, tryRun } from "./playground.mjs";

/** Keeps the text of each shader that the page compiles, as `window.compiled`. */
function keepShaders(page) {
  return page.addInitScript(() => {
    window.compiled = [];
    const { createShaderModule } = GPUDevice.prototype;
    GPUDevice.prototype.createShaderModule = function (descriptor) {
      window.compiled.push(descriptor.code);
      return createShaderModule.call(this, descriptor);
    };
  });
}

/** The linker's WebAssembly is by far the site's largest file. */
function linkerFile() {
  const size = (name) => statSync(`dist/assets/${name}`).size;
  return readdirSync("dist/assets").sort((a, b) => size(b) - size(a))[0];
}

async function typeAfter(page, lineText, text) {
  await page.locator("#source .cm-line", { hasText: lineText }).click();
  await page.keyboard.press("End");
  await page.keyboard.insertText(text);
  await shows(page, "#source", text);
}

async function assertNoValues(page) {
  assert.equal(await page.locator("#values > *").count(), 0);
}

test("Run takes the text that is shown, or says why it cannot", async (t) => {
  const page = await openPlayground(t, null, keepShaders);
  for (const target of ["Any device", "With subgroups", "This device"]) {
    await page.selectOption("#target", target);
    await run(page);
    assert.deepEqual((await shownValues(page, "offsets")).slice(0, 10), "0 0 1 3 6 10 15 21 28 28".split(" "));
    const compiled = await page.evaluate(() => window.compiled.at(-1));
    const shownLines = await page.locator("#output .cm-line").allTextContents();
    assert.ok(compiled.startsWith(shownLines.slice(0, 12).join("\n")));
    if (target !== "This device") assert.equal(compiled.includes("enable subgroups"), target === "With subgroups");
  }
  await fitsDesktopAndPhone(page, "playground");
  await page.selectOption("#target", "32 lanes, in order");
  assert.match(await tryRun(page), /promises subgroups of 32 lanes in order, and this device's have 4/);
  await page.selectOption("#language", "hlsl");
  await shows(page, "#output", "RWByteAddressBuffer");
  assert.match(await tryRun(page), /cannot run HLSL/);
  await follow(page, { source: "@compute @workgroup_size(64, 64) fn main() {}" });
  assert.match(await tryRun(page), /needs 4,096 invocations in a workgroup/);
});

test("a device that lacks subgroups says so", async (t) => {
  const page = await openPlayground(t, null, withoutSubgroups);
  await page.selectOption("#target", "With subgroups");
  assert.match(await tryRun(page), /needs the feature "subgroups"/);
});

test("values go away on any change, on a failed run, and when they arrive late", async (t) => {
  const page = await openPlayground(t);
  const changes = [
    () => typeAfter(page, "fn main", "// An edit"),
    () => field(page, "values:sizes").fill("2"),
    () => page.selectOption("#target", "A CPU driver"),
  ];
  for (const change of changes) {
    await run(page);
    await change();
    await assertNoValues(page);
  }

  // The device is lost during one run, and the next run gets a new one.
  await run(page);
  await page.evaluate(() => {
    document.getElementById("run").click();
    window.devices[0].destroy();
  });
  await shows(page, "#run-error", "The device was lost");
  await assertNoValues(page);
  await run(page);

  // An edit comes while a run waits for its pipeline. That run then makes its three read-backs.
  await page.evaluate(() => {
    const [, device] = window.devices;
    const create = device.createComputePipelineAsync.bind(device);
    const released = new Promise((resolve) => (window.release = resolve));
    device.createComputePipelineAsync = (descriptor) => released.then(() => create(descriptor));
    const { getMappedRange } = GPUBuffer.prototype;
    window.readBacks = 0;
    GPUBuffer.prototype.getMappedRange = function () {
      window.readBacks++;
      return getMappedRange.call(this);
    };
  });
  await page.click("#run");
  await field(page, "values:sizes").fill("3");
  await page.evaluate(() => window.release());
  await page.waitForFunction(() => window.readBacks === 3);
  await assertNoValues(page);
});

test("edits outlast a reload, and a shared link opens in a new tab or an open one", async (t) => {
  const comment = "// <img src=x> é&%";
  const page = await openPlayground(t);
  await typeAfter(page, "fn main", comment);
  await field(page, "values:sizes").fill("5");
  await page.click("#share");
  await shows(page, "#share-status", "The link is");
  const link = page.url();
  await typeAfter(page, "fn main", " and later");
  await page.reload();
  await shows(page, "#source", `${comment} and later`);
  assert.equal(await field(page, "values:sizes").inputValue(), "5");

  await follow(page, { source: "// Another shader", target: "A CPU driver" });
  assert.equal(await page.locator("#source .cm-content").innerText(), "// Another shader");
  assert.equal(await page.inputValue("#target"), "A CPU driver");
  await page.locator("#source .cm-content").press("Control+z");
  await shows(page, "#source", "and later");

  const other = await open(t, link.slice(site.length));
  await shows(other, "#source", comment);
  assert.equal(await field(other, "values:sizes").inputValue(), "5");
  assert.equal(await other.locator("img[src]").count(), 0);
});

test("Undo brings back the text and the inputs that an example or a link replaced", async (t) => {
  const page = await openPlayground(t);
  await typeAfter(page, "fn main", "// Mine");
  await field(page, "values:sizes").fill("42");
  const replacements = [
    () => page.selectOption("#example", "compact.wgsl"),
    () => page.goto(`${site}?afresh${linkTo({ source: "// Theirs" })}`),
  ];
  for (const replace of replacements) {
    await replace();
    await page.locator("#run:enabled").waitFor();
    assert.doesNotMatch(await page.textContent("#source"), /Mine/);
    await page.locator("#source .cm-content").press("Control+z");
    await shows(page, "#source", "// Mine");
    assert.equal(await field(page, "values:sizes").inputValue(), "42");
    assert.equal(await field(page, "workgroups:x").inputValue(), "1");
  }
});

test("a damaged link is reported", async (t) => {
  const page = await openPlayground(t, { sour: "" });
  await shows(page, "#share-status", "holds no shader");
  await field(page, "values:sizes").fill("12345");
  await page.click("#share");
  await shows(page, "#share-status", "The link is");
  const link = page.url();
  await page.goto(link.slice(0, link.indexOf("12345") + 2));
  await shows(page, "#share-status", "cut short");
  await page.goto(link);
  await page.locator("#share-status").waitFor({ state: "hidden" });
});

test("the linked text cannot be erased", async (t) => {
  const page = await openPlayground(t);
  const linked = page.locator("#output .cm-content");
  await linked.focus();
  for (const key of ["Delete", "Enter", "Control+a", "Backspace", "Control+x", "Control+z", "Control+Home"])
    await page.keyboard.press(key);
  assert.match(await linked.locator(".cm-line").first().textContent(), /^\/\/ Each invocation learns/);
});

test("an error shows at its line, a name completes, and the keyboard runs it", async (t) => {
  const page = await openPlayground(t);
  await typeAfter(page, "offsets[i]", "\n    offsets[i] = workgroupExlusiveAdd(i);");
  await shows(page, "#error", /workgroupExlusiveAdd.*help:.*workgroupExclusiveAdd/s);
  await shows(page, "#source .cm-line:has(.cm-lintRange-error)", "workgroupExlusiveAdd");
  assert.match(await tryRun(page), /does not link/);

  await page.locator("#source .cm-line", { hasText: "Exlusive" }).click();
  for (const key of ["End", "Shift+Home"]) await page.keyboard.press(key);
  await page.keyboard.type("offsets[i] = workgroupInclusiveMa");
  await shows(page, ".cm-completionInfo", "workgroupInclusiveMax(x: T) -> T");
  await page.locator(".cm-tooltip-autocomplete li[aria-selected]").click();
  await page.keyboard.insertText("(sizes[i]);");
  await page.keyboard.press("Control+Enter");
  await shows(page, "#status", "ran on");
  assert.deepEqual((await shownValues(page, "offsets")).slice(6, 10), ["6", "7", "7", "7"]);
});

test("with no WebGPU it still links, says why it cannot run, and links the plan to the manual", async (t) => {
  const page = await open(t, "#target=%", withoutWebGpu);
  await shows(page, "#status", "needs WebGPU");
  await shows(page, "#output", "workgroupExclusiveAdd");
  assert.ok(await page.isDisabled("#run"));
  const strategy = page.locator("#plan a").first();
  const name = await strategy.textContent();
  await page.goto(site + (await strategy.getAttribute("href")));
  await shows(page, "tr:target code", name);
  await fitsDesktopAndPhone(page, "manual");
});

for (const path of ["index.html", "test.html"]) {
  test(`${path} says that the WebAssembly is loading, and that it failed to`, async (t) => {
    let holdRequest;
    const requested = new Promise((resolve) => (holdRequest = resolve));
    const page = await open(t, path, (opened) => opened.route(`**/${linkerFile()}`, holdRequest));
    const route = await requested;
    await shows(page, "#loading", "Loading the linker");
    await route.fulfill({ status: 404, body: "Not found" });
    await shows(page, "#loading", "could not be loaded");
  });
}

test("the linker's warnings are shown until their cause is gone", async (t) => {
  const source = `@group(0) @binding(0) var<storage, read_write> o: array<u32>;
    var<workgroup> tile: array<u32, 64>;
    @compute @workgroup_size(64) fn main(@builtin(local_invocation_index) i: u32) {
      tile[i] = i;
      let sum = workgroupRowAdd(i, 8u);
      o[i] = tile[63 - i] + sum;
    }`;
  const page = await openPlayground(t, { source });
  await shows(page, "#warnings", "add a workgroup barrier");
  await typeAfter(page, "tile[i] = i;", " workgroupBarrier();");
  await page.locator("#warnings").waitFor({ state: "hidden" });
});
