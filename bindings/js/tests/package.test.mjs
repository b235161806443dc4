// Run from a copy of the example's folder, with the package installed in it.
// SPIRV_GROUP names the Rust command, CHECKOUT the sources, and NODE_PATH has playwright-core.
import assert from "node:assert/strict";
import { execFileSync, execSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import test from "node:test";
import { gzipSync } from "node:zlib";
import { check, Compact, link, LinkError, plan } from "spirv-group";

const name = `${process.env.CHECKOUT}/examples/compact.wgsl`;
const source = readFileSync(name, "utf8");
const command = (flags) => execFileSync(process.env.SPIRV_GROUP, ["link", name, "-o", "-", ...flags.split(" ")]);

test("it gives the command's bytes", () => {
  for (const [options, flags] of [
    [{}, "--emit wgsl --target-env webgpu"],
    [{ subgroupOps: ["arithmetic", "vote"] }, "--emit wgsl --target-env webgpu --subgroup-ops arithmetic,vote"],
    [{ emit: "msl", subgroupSize: 32 }, "--emit msl --subgroup-size 32"],
  ]) {
    assert.equal(link(source, { name, ...options }).text, command(flags).toString());
  }
  assert.deepEqual(Buffer.from(link(source, { name, emit: "spv" }).spirv.buffer), command("--emit spv"));
});

test("an error has fields, and the next call works", () => {
  const fragment = "\n@fragment fn main() -> @location(0) f32 { return workgroupAdd(1f); }";
  const place = { function: "main", file: "a.wgsl", line: 2 };
  assert.throws(() => link(fragment, { name: "a.wgsl" }), { place, kind: "input", help: /subgroup scope/, remedy: /subgroup scope/ });
  assert.throws(() => link(source, { colour: "red" }), /no option is named `colour`/);
  assert.throws(() => link(`const a = ${"(".repeat(1e6)}1;`), LinkError);
  assert.equal(link(source).report.sites.length, 2);
});

test("check lists what is unlinked", () => {
  assert.equal(check(source).sites.length, 2);
  assert.deepEqual(check(link(source).text), { sites: [], warnings: [] });
});

test("a device's vendor sets the tuning", () => {
  const device = { features: new Set(), limits: { maxComputeWorkgroupStorageSize: 16384 } };
  const strategy = (adapterInfo) => link(source, { device: { ...device, adapterInfo } }).report.sites[0].strategy;
  assert.deepEqual([{ vendor: "amd" }, { vendor: "google", isFallbackAdapter: true }].map(strategy), ["tree", "shared-memory"]);
});

test("a recorder names a wrong buffer, and binds the same buffers once", () => {
  assert.throws(() => plan({ algorithm: "scan", type: "u32", maxCount: 9, colour: 1 }), /colour/);
  globalThis.GPUBufferUsage = { STORAGE: 128, INDIRECT: 256, COPY_DST: 8 };
  const made = [];
  const stand = (own = {}) => new Proxy(own, { get: (_, name) => own[name] ?? (() => (made.push(name), stand())) });
  const device = stand({ features: new Set(), limits: { maxComputeWorkgroupStorageSize: 16384 }, adapterInfo: {} });
  const compact = new Compact(device, { type: "f32", maxCount: 100 });
  const buffers = Object.fromEntries(["input", "flags", "output", "kept", "count"].map((name) => [name, { size: 400, usage: 128 }]));
  for (const [change, said] of [
    [{ output: { size: 396, usage: 128 } }, /`output` has 396 bytes, and needs 400/],
    [{ kept: { size: 4, usage: 8 } }, /`kept` lacks the usage STORAGE/],
    [{ flags: undefined }, /`flags` is missing/],
    [{ output: buffers.input }, /`input` is also given as `output`/],
  ]) {
    assert.throws(() => compact.encode(stand(), { ...buffers, ...change }), said);
  }
  compact.encode(stand(), buffers);
  made.length = 0;
  compact.encode(stand(), buffers);
  assert.deepEqual(made.filter((name) => /^create|^dispatch/.test(name)), ["dispatchWorkgroups", "dispatchWorkgroupsIndirect"]);
});

test("the command and the Vite plugin link as the function does", async () => {
  const shader = readFileSync("vite/offsets.wgsl", "utf8");
  const said = execSync("npx --no spirv-group link vite/offsets.wgsl -o - --tune cpu").toString();
  assert.equal(said, link(shader, { tune: "cpu" }).text);
  assert.throws(() => execSync("npx --no spirv-group link vite/offsets.wgsl -o - --colour", { stdio: "pipe" }), /colour/);
  execSync("npx --no vite build vite --logLevel error");
  assert.equal((await import("./vite/dist/shaders.mjs")).offsets, link(shader).text);
});

test("the WebAssembly is at most 1.5 MB gzipped", (t) => {
  const size = gzipSync(readFileSync("node_modules/spirv-group/spirv_group.wasm")).length;
  t.diagnostic(`${size} bytes`);
  assert.ok(size <= 1.5e6);
});

test("the page runs in Chromium, with subgroups and without", async (t) => {
  const server = createServer(async (request, response) => {
    const path = new URL(request.url, "http://localhost").pathname;
    const body = await readFile(`.${path}`).catch(() => "");
    response.setHeader("content-type", path.endsWith(".js") ? "text/javascript" : "text/html").end(body);
  }).listen(0, "127.0.0.1");
  t.after(() => server.close());
  await once(server, "listening");
  const browser = await createRequire(import.meta.url)("playwright-core").chromium.launch({
    executablePath: execSync("command -v chromium").toString().trim(),
    args: ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader", "--disable-quic"],
  });
  t.after(() => browser.close());
  for (const [query, asGpu, strategy] of [["", false, "shared-memory"], ["", true, "partials"], ["?plain", true, "tree"]]) {
    const page = await browser.newPage();
    // SwiftShader is tuned as a CPU, and would never get a GPU's bodies.
    if (asGpu) await page.addInitScript('Object.defineProperty(GPUAdapterInfo.prototype, "isFallbackAdapter", { value: false })');
    await page.goto(`http://127.0.0.1:${server.address().port}/index.html${query}`);
    const said = await page.locator("output:not(:empty)").textContent();
    assert.equal(said, `100 of 100 offsets are right, by the strategy ${strategy}. 10000 keys are in order.`);
  }
});
