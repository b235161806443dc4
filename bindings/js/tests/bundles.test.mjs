// The package under each bundler and runtime, with no settings of its own. DENO names that program.
import assert from "node:assert/strict";
import { execFileSync, execSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { after, before, test } from "node:test";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import { build as buildWithVite } from "vite";

const CULLED = "50000 depths are visible, and 50000 are in order";
const scanned = (strategy) => `256 of 256 offsets are right, by the strategy ${strategy}. 10000 keys are in order.`;

let server;
let browser;

before(async () => {
  server = createServer(async (request, response) => {
    const path = new URL(request.url, "http://localhost").pathname;
    const body = await readFile(`.${path}`).catch(() => "");
    response.setHeader("content-type", path.endsWith(".js") ? "text/javascript" : "text/html").end(body);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  browser = await createRequire(import.meta.url)("playwright-core").chromium.launch({
    executablePath: execSync("command -v chromium").toString().trim(),
    args: ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader", "--disable-quic"],
  });
});

after(async () => {
  await browser?.close();
  server.close();
});

/** What a page puts in its <output> or logs, or the error that it throws. */
async function visit(path, initScript) {
  const page = await browser.newPage();
  if (initScript) await page.addInitScript(initScript);
  const said = Promise.race([
    page.waitForEvent("console", { predicate: (message) => message.type() === "log", timeout: 0 }).then((message) => message.text()),
    page.waitForEvent("pageerror", { timeout: 0 }).then(String),
    page.locator("output:not(:empty)").textContent({ timeout: 120_000 }),
  ]);
  await page.goto(`http://127.0.0.1:${server.address().port}/${path}`);
  return said.finally(() => page.close());
}

function writePage(name, script, type = "module") {
  writeFileSync(name, `<!doctype html><meta charset="utf-8"><output></output><script type="${type}" src="${script}"></script>`);
  return name;
}

/** Bundles a script as `esbuild --bundle` does, and gives its page. */
function withEsbuild(script) {
  buildSync({ entryPoints: [script], bundle: true, outdir: "esbuild", logLevel: "error" });
  return writePage(`esbuild/${script}.html`, script, "text/javascript");
}

async function withVite(script) {
  const input = writePage(`${script}.html`, `./${script}`);
  await buildWithVite({ base: "./", logLevel: "error", build: { outDir: `dist/${script}`, rollupOptions: { input } } });
  return `dist/${script}/${input}`;
}

test("the sort bundles to at most 30 kB gzipped, and every other small entry to 45 kB", (t) => {
  const entries = readdirSync("node_modules/spirv-group/generated").filter((file) => file.endsWith(".d.ts"));
  assert.ok(entries.includes("sort.d.ts"));
  for (const entry of ["recorder", ...entries.map((file) => file.replace(".d.ts", ""))]) {
    const stdin = { contents: `export * from "spirv-group/${entry}";`, resolveDir: "." };
    const [{ text }] = buildSync({ stdin, bundle: true, minify: true, format: "esm", write: false }).outputFiles;
    const size = gzipSync(text).length;
    t.diagnostic(`${entry}: ${size} bytes`);
    assert.ok(size <= (entry === "sort" ? 30_000 : 45_000) && !text.includes("WebAssembly."), entry);
  }
});

for (const [bundler, bundle] of Object.entries({ esbuild: withEsbuild, Vite: withVite })) {
  test(`the small entries and the linker run in Chromium after ${bundler}`, async () => {
    assert.equal(await visit(await bundle("cull-and-sort.js")), CULLED);
    assert.equal(await visit(await bundle("main.js")), scanned("shared-memory"));
  });
}

test("the linker runs with no bundler, with subgroups and without", async () => {
  // SwiftShader is tuned as a CPU, and would never get a GPU's bodies.
  const asGpu = 'Object.defineProperty(GPUAdapterInfo.prototype, "isFallbackAdapter", { value: false })';
  assert.equal(await visit("index.html", asGpu), scanned("double-buffered"));
  assert.equal(await visit("index.html?plain", asGpu), scanned("tree"));
});

test("the three.js recipe draws the nearest sprite last", async () => {
  assert.equal(await visit(withEsbuild("draw-sprites.js")), "from the front: 255,0,0; from behind: 0,0,255");
});

test("the example and the recorder's tests run under Node and Deno", () => {
  const run = (program, ...words) => execFileSync(program, words, { stdio: "pipe", encoding: "utf8" }).trim();
  writeFileSync("example.mjs", readFileSync("cull-and-sort.js"));
  assert.equal(run(process.execPath, "--import", "./dawn.mjs", "example.mjs"), CULLED);
  assert.equal(run(process.env.DENO, "run", "example.mjs"), CULLED);
  run(process.env.DENO, "test", "--no-check", "--allow-read", "--allow-env", "recorder.test.mjs");
});
