// The linker's functions, its command and the Vite plugin. scripts/test-packages runs these tests in a
// copy of the example's folder, with the package installed. SPIRV_GROUP names the Rust command,
// CHECKOUT the sources, and NODE_PATH has webgpu and playwright-core.
import assert from "node:assert/strict";
import { execFileSync, execSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import test from "node:test";
import { gzipSync } from "node:zlib";
import { check, link, LinkError, plan } from "spirv-group";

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

test("a request's errors use JavaScript's names", () => {
  const scan = { algorithm: "scan", type: "u32", maxCount: 9 };
  for (const [change, message] of [
    [{ maxCount: undefined }, "`maxCount` is missing"],
    [{ maxCount: 1.5 }, /^`maxCount` cannot be 1.5: it must be a whole number/],
    [{ maxCount: NaN }, /^`maxCount` cannot be "NaN"/],
    [{ type: "int" }, /^`type` cannot be "int": it must be one of `u32`/],
    [{ colour: 1 }, "no option is named `colour`"],
    [{ firstBit: 3 }, /takes no `firstBit`/],
  ]) {
    assert.throws(() => plan({ ...scan, ...change }), { name: "LinkError", message });
  }
});

const npx = (words) => execSync(`npx --no ${words}`, { stdio: "pipe" }).toString();

test("the command links and plans as the Rust one does", () => {
  const shader = readFileSync("vite/offsets.wgsl", "utf8");
  assert.equal(npx("spirv-group link vite/offsets.wgsl -o - --tune cpu"), link(shader, { tune: "cpu" }).text);
  assert.throws(() => npx("spirv-group link vite/offsets.wgsl -o - --colour"), /colour/);

  const request = "plan compact --type u32 --max-count 5000 --source vite/odd.wgsl --tune cpu";
  npx(`spirv-group ${request} -o by-npx`);
  execFileSync(process.env.SPIRV_GROUP, `${request} --emit wgsl --target-env webgpu -o by-rust`.split(" "));
  const contents = (folder) => readdirSync(folder).map((file) => [file, readFileSync(`${folder}/${file}`, "utf8")]);
  assert.deepEqual(contents("by-npx"), contents("by-rust"));
});

test("the Vite plugin links and plans as the functions do", async () => {
  npx("vite build vite --logLevel error");
  const { offsets, keepOdd } = await import("./vite/dist/shaders.mjs");
  assert.equal(offsets, link(readFileSync("vite/offsets.wgsl", "utf8")).text);
  assert.deepEqual(keepOdd, plan({ algorithm: "compact", type: "u32", maxCount: 1000, source: readFileSync("vite/odd.wgsl", "utf8") }));
});

test("the WebAssembly is at most 1.5 MB gzipped", (t) => {
  const size = gzipSync(readFileSync("node_modules/spirv-group/spirv_group.wasm")).length;
  t.diagnostic(`${size} bytes`);
  assert.ok(size <= 1.5e6);
});
