// The playground runs valid shaders, and shows their right values.

import assert from "node:assert/strict";
import test from "node:test";
import { readExamples } from "../../plugins/project.js";
import { fitsDesktopAndPhone, shows } from "./browser.mjs";
import { field, firstNumbers, follow, openPlayground, run, shownValues, tryRun } from "./playground.mjs";

const sum = (values) => values.reduce((total, value) => total + value, 0);

function softmax(logits) {
  const weights = logits.map((logit) => Math.exp(logit));
  return weights.map((weight) => weight / sum(weights));
}

function assertClose(found, expected) {
  assert.equal(found.length, expected.length);
  found.forEach((value, at) =>
    assert.ok(Math.abs(value / expected[at] - 1) < 1e-4, `${at}: ${value} for ${expected[at]}`),
  );
}

/** Each works out an example's results from the inputs that the page shows. */
const ORACLES = {
  async "compact.wgsl"(read) {
    const values = await read("values", 200);
    const pack = (block) => [...block.filter((value) => value > 0), ...Array(100).fill(0)].slice(0, 100);
    assert.deepEqual(await read("packed", 200), [values.slice(0, 100), values.slice(100)].flatMap(pack));
  },
  async "softmax.wgsl"(read) {
    assertClose(await read("probabilities", 64), softmax(await read("logits", 64)));
  },
  async "gallery/online_softmax.wgsl"(read) {
    assertClose(await read("probabilities", 1000), softmax(await read("logits", 1000)));
  },
  async "gallery/segmented_scan.wgsl"(read) {
    const starts = await read("items[].starts_segment", 200);
    let running = 0;
    const sums = (await read("items[].value", 200)).map(
      (value, at) => (running = starts[at] ? value : running + value),
    );
    assert.deepEqual(await read("sums", 200), sums);
  },
  async "gallery/top_k.wgsl"(read) {
    const scores = await read("scores", 1024);
    const best = [...scores.keys()].sort((a, b) => scores[b] - scores[a]).slice(0, 8);
    assert.deepEqual(
      await read("best", 8),
      best.sort((a, b) => a - b),
    );
  },
  async "gallery/welford.wgsl"(read) {
    const samples = await read("samples", 4000);
    const moments = [0, 1000, 2000, 3000].flatMap((start) => {
      const row = samples.slice(start, start + 1000);
      const mean = sum(row) / 1000;
      return [mean, sum(row.map((sample) => (sample - mean) ** 2)) / 1000];
    });
    assertClose(await read("means_and_variances", 8), moments);
  },
};

test("every shader in examples/ runs from the menu, with right values", async (t) => {
  const page = await openPlayground(t);
  const examples = readExamples().map(({ path }) => path);
  assert.deepEqual(
    Object.keys(ORACLES).filter((path) => !examples.includes(path)),
    [],
  );
  for (const path of examples) {
    await t.test(path, async (example) => {
      await page.selectOption("#example", path);
      await run(page);
      if (!ORACLES[path]) return example.diagnostic("It ran, but this file has no oracle for its values.");
      await ORACLES[path]((series, count) => firstNumbers(page, series, count));
      assert.ok(await page.isHidden("#run-warning"));
      if (path.includes("welford")) await fitsDesktopAndPhone(page, "welford");
    });
  }
});

const MANY_KINDS = `
struct Settings { scale: f32, count: u32 }
struct Sums { total: f32, running: Floats }
@group(0) @binding(3) var<uniform> settings: Settings;
@group(2) @binding(0) var<storage> input: Floats;
@group(2) @binding(1) var<storage, read_write> sums: Sums;
@group(2) @binding(1) var<storage, read_write> large: array<i32, 2 * LENGTH>;
alias Floats = array<f32>;
const LENGTH = 50000;
override WIDTH: u32;

@compute @workgroup_size(4)
fn scan(@builtin(local_invocation_index) i: u32) {
    let sum = workgroupInclusiveAdd(settings.scale * input[i]);
    if i < settings.count { sums.running[i] = sum; }
}

@compute @workgroup_size(WIDTH)
fn count_down(@builtin(global_invocation_id) id: vec3u) {
    large[99999 - id.x] = -i32(id.x);
}`;

test("it runs uniforms, groups, aliases, large arrays, overrides and several entry points", async (t) => {
  const page = await openPlayground(t, { source: MANY_KINDS });
  await field(page, "values:input").fill("1, 3, 5");
  await field(page, "values:settings.scale").fill("0.5");
  await field(page, "values:settings.count").fill("3");
  await run(page);
  assert.deepEqual((await shownValues(page, "sums.running")).slice(0, 4), ["0.5", "2", "4.5", "(0)"]);
  assert.deepEqual(await shownValues(page, "sums.total"), ["(0)"]);
  assert.equal(await page.locator('details[data-path="sums.running"] svg').count(), 1);

  await field(page, "entry").selectOption("count_down");
  await field(page, "override:WIDTH").fill("2");
  await field(page, "values:large").fill("0");
  await field(page, "workgroups:x").fill("2");
  await run(page);
  await page.getByLabel("From element").fill("99995");
  await page.keyboard.press("Enter");
  // The last element is a 0 that was stored over a 0.
  assert.deepEqual(await shownValues(page, "large"), ["(0)", "-3", "-2", "-1", "0"]);
  await shows(page, "#values li", "[99999]");

  await field(page, "values:large").fill("1.5");
  assert.match(await tryRun(page), /^large: 1.5 does not fit the type i32/);
  assert.equal(await field(page, "values:large").getAttribute("aria-invalid"), "true");
});

test("it runs textures and samplers", async (t) => {
  const source = `
    @group(0) @binding(0) var picture: texture_2d<f32>;
    @group(0) @binding(1) var nearest: sampler;
    @group(0) @binding(2) var doubled: texture_storage_2d<r32float, write>;
    @compute @workgroup_size(2) fn main(@builtin(local_invocation_id) id: vec3u) {
        let texel = textureSampleLevel(picture, nearest, (vec2f(id.xy) + 0.5) / 2, 0);
        textureStore(doubled, id.xy, 2 * texel.gggg);
    }`;
  const page = await openPlayground(t, { source, "length:picture": "2", "length:doubled": "2" });
  await run(page);
  assert.deepEqual(await shownValues(page, "doubled"), ["2", "10", "(0)", "(0)"]);

  const otherKinds = `
    @group(0) @binding(0) var volume: texture_3d<u32>;
    @group(0) @binding(1) var sky: texture_cube<f32>;
    @group(0) @binding(2) var depth: texture_depth_2d;
    @group(0) @binding(3) var line: texture_storage_1d<rgba8unorm, write>;
    override IS_LIT = false;
    @compute @workgroup_size(1) fn main() {
        let blue = f32(textureLoad(volume, vec3(1, 0, 1), 0).r + textureDimensions(sky).x) / 100;
        textureStore(line, 0, vec4(f32(IS_LIT), textureLoad(depth, vec2(0), 0), blue, 0));
    }`;
  await follow(page, { source: otherKinds, "override:IS_LIT": "true", "values:depth": "0.4" });
  await run(page);
  assert.deepEqual((await shownValues(page, "line")).slice(0, 5), ["1", "0.4", "0.2", "0", "(0)"]);
});

test("pasted in, Welford's example has arrays that are long enough, and shorter ones get a warning", async (t) => {
  const { source } = readExamples().find(({ path }) => path.endsWith("welford.wgsl"));
  const page = await openPlayground(t, { source });
  await run(page);
  assertClose(await firstNumbers(page, "means_and_variances", 2), [3.5, 5.25]);
  await field(page, "length:samples").fill("256");
  await run(page);
  await shows(page, "#run-warning", "past the end");

  await follow(page, { "workgroups:x": "2", "length:means_and_variances": "1", source });
  await run(page);
  await shows(page, "#run-warning", "past the end");
});

const COPY = `@group(0) @binding(0) var<storage> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;
@compute @workgroup_size(2) fn main(@builtin(local_invocation_index) i: u32) { output[i] = input[i]; }`;

test("it takes a byte order mark, CRLF, and spaces in a range", async (t) => {
  const source = `\uFEFF${COPY.replaceAll("\n", "\r\n")}`;
  const page = await openPlayground(t, { source, "values:input": "5 .. 7" });
  await run(page);
  assert.deepEqual((await shownValues(page, "output")).slice(0, 2), ["5", "6"]);
});

test("what cannot run is explained in the visitor's terms", async (t) => {
  const using = (variable) => `@group(0) @binding(0) ${variable}; @compute @workgroup_size(1) fn main() { _ = x; }`;
  const refusals = [
    [{ source: `override ON: bool; ${COPY}`, "override:ON": "" }, /^ON: Give a value/],
    [{ source: COPY, "length:input": "99999999999" }, /^Length of input: .* the playground allows/],
    [{ source: using("var x: texture_1d<f32>"), "length:x": "100000" }, /^Side of x: This device allows at most/],
    [{ source: using("var<uniform> x: array<vec4f, 5000>") }, /needs 80,000 bytes in a uniform buffer/],
    [{ source: `\n\n${COPY.replaceAll("array<u32>", "array<bool>")}` }, /\n3 \| .*var<storage> input/],
    [{ source: COPY.replace("binding(1)", "binding(0)") }, /^(?!.*input\.wgsl).*(binding|resources)/s],
  ];
  const page = await openPlayground(t);
  for (const [draft, explanation] of refusals) {
    await follow(page, draft);
    assert.match(await tryRun(page), explanation);
  }
  await follow(page, { source: "" });
  await shows(page, "#error", "The editor is empty");
});
