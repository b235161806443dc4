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
import { check, link, LinkError } from "spirv-group";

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
  assert.throws(() => link(`const a = ${"1 + ".repeat(1e6)}1;`), LinkError);
  assert.equal(link(source).report.sites.length, 2);
});

test("check lists what is unlinked", () => {
  assert.equal(check(source).sites.length, 2);
  assert.deepEqual(check(link(source).text), { sites: [], warnings: [] });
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
  for (const [query, strategy] of [["", "partials"], ["?plain", "tree"]]) {
    const page = await browser.newPage();
    await page.goto(`http://127.0.0.1:${server.address().port}/index.html${query}`);
    const said = await page.locator("output:not(:empty)").textContent();
    assert.equal(said, `100 of 100 offsets are right, by the strategy ${strategy}.`);
  }
});
