// Run in web/, after a build. NODE_PATH has playwright-core, and SCREENSHOTS may name a folder.
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import test, { after } from "node:test";
import { preview } from "vite";

const server = await preview({ preview: { host: "127.0.0.1", port: 0 } });
const site = server.resolvedUrls.local[0];
const browser = await createRequire(import.meta.url)("playwright-core").chromium.launch({
  executablePath: execSync("command -v chromium").toString().trim(),
  args: ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader", "--disable-quic"],
});
after(() => Promise.all([browser.close(), server.close()]));

async function open(t, path, { width = 1280, prepare } = {}) {
  const [page, faults] = [await browser.newPage({ viewport: { width, height: 800 } }), []];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => request.url().startsWith(site) || faults.push(request.url()));
  t.after(async () => {
    if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${t.name.slice(0, 12)}.png`, fullPage: true });
    await page.close();
    assert.deepEqual(faults, []);
  });
  await prepare?.(page);
  await page.goto(site + path);
  return page;
}
const says = (page, selector, text, timeout) => page.locator(selector, { hasText: text }).first().waitFor({ timeout });

test("it links and runs, by keyboard alone", async (t) => {
  const page = await open(t, "");
  await says(page, "#plan", "tree");
  await page.locator("#run:enabled").waitFor();
  for (const key of ["Tab", "Tab", "Tab", "Tab", "Enter", "Tab", "Tab", "ArrowDown"]) await page.keyboard.press(key);
  await says(page, "#values", /^offsets0 0 1 3 6 10 15 21 28 28 .* 889$/);
  await says(page, "#plan", "partials");
  for (const key of ["Tab", "ArrowDown"]) await page.keyboard.press(key);
  await says(page, "#output", "RWByteAddressBuffer");
});

test("an error shows at its line, and a shared link carries it as text", async (t) => {
  const page = await open(t, "");
  await page.locator("#source .cm-line").nth(4).click();
  await page.keyboard.press("End");
  await page.keyboard.insertText("\n    if i > 9 { return; } // <img src=x> é&%");
  await says(page, "#error", "help:");
  await says(page, "#source .cm-line:has(.cm-lintRange-error)", "workgroupExclusiveAdd");
  await page.click("#share");
  await says(page, "#status", "The link is");
  const other = await open(t, page.url().slice(site.length));
  await says(other, "#source", "// <img src=x> é&%");
  assert.equal(await other.locator("img[src]").count(), 0);
});

test("on a phone with no WebGPU it still links, and says why it cannot run", async (t) => {
  const prepare = (page) => page.addInitScript(() => delete Navigator.prototype.gpu);
  const page = await open(t, "#target=%", { width: 360, prepare });
  await says(page, "#status", "needs WebGPU");
  await says(page, "#output", "fn workgroupExclusiveAdd");
  assert.ok(await page.locator("#run").isDisabled());
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
});

test("the test page runs cases, catches a wrong one, charts and saves", async (t) => {
  const prepare = async (page) => {
    // SwiftShader compiles slowly, so it takes all the modules only where EVERY_MODULE is set.
    if (!process.env.EVERY_MODULE) await page.route("**/count.json", (route) => route.fulfill({ body: "4" }));
    const json = JSON.parse(readFileSync("dist/cases/0.json", "utf8"));
    json.exact[json.exact.findLastIndex((word) => word !== null && word !== 0xdeadbeef)] += 1;
    await page.route("**/cases/0.json", (route) => route.fulfill({ json }));
  };
  const page = await open(t, "test.html", { prepare });
  await page.click("#start");
  await says(page, "#status", "Done", 1_800_000);
  assert.equal(await page.locator("#bars div").count(), 6);
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#save")]);
  const { modules, passed } = JSON.parse(readFileSync(await download.path(), "utf8"));
  assert.deepEqual(modules.slice(1).filter((own) => own.status !== "passed"), []);
  assert.match(modules[0].reason, /expected/);
  assert.ok(passed > 10);
});
