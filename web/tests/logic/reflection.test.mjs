// Reflection gives the layouts that the WGSL specification does.

import assert from "node:assert/strict";
import test from "node:test";
import { build } from "../../src/playground/build.js";
import { outline } from "../../src/playground/shader/outline.js";
import { offsetOf, showType } from "../../src/playground/shader/series.js";

function inputsOf(source, settings = {}) {
  const { inputs } = build({ source, target: "Any device", language: "wgsl", settings }, null);
  if (inputs instanceof Error) throw inputs;
  return inputs;
}

/** The bytes of a buffer of some type, and each series' path, type and last offset. */
function layoutOf(declarations, type, space = "storage") {
  const source = `${declarations}
    @group(0) @binding(0) var<${space}> b: ${type};
    @compute @workgroup_size(1) fn main() { _ = &b; }`;
  const [{ view, series }] = inputsOf(source, { "length:b": "5" }).contents();
  const last = (one) => one.dimensions.reduce((count, axis) => count * axis.count, one.components) - 1;
  return [view.byteLength, ...series.map((one) => `${one.path}: ${showType(one)} to ${offsetOf(one, last(one))}`)];
}

test("aliases and constants may come in any order, and be any expression", () => {
  assert.deepEqual(layoutOf("alias A = array<F, N / 3 + (1 << 2)>; alias F = f32; const N = 100;", "A"), [
    148,
    "b: 37 × f32 to 144",
  ]);
  assert.deepEqual(layoutOf("", "array<atomic<i32>>"), [20, "b: 5 × i32 to 16"]);
  assert.deepEqual(layoutOf("", "u32"), [4, "b: u32 to 0"]);
});

test("vectors, matrices and structs have their padding", () => {
  assert.deepEqual(layoutOf("", "array<vec3u>"), [80, "b: 5 × vec3<u32> to 72"]);
  assert.deepEqual(layoutOf("", "mat3x3f"), [48, "b: 3 × vec3<f32> to 40"]);
  assert.deepEqual(layoutOf("struct S { m: mat3x2f }", "S", "uniform"), [24, "b.m: 3 × vec2<f32> to 20"]);
  assert.deepEqual(layoutOf("struct S { a: u32, @align(32) @size(100) c: i32 }", "S"), [
    160,
    "b.a: u32 to 0",
    "b.c: i32 to 32",
  ]);
  assert.deepEqual(layoutOf("struct S { n: u32, items: array<I> } struct I { at: vec2f, key: array<i32, 3> }", "S"), [
    128,
    "b.n: u32 to 0",
    "b.items[].at: 5 × vec2<f32> to 108",
    "b.items[].key: 5 × 3 × i32 to 120",
  ]);
});

test("a buffer of halves is whole words", () => {
  const source = `enable f16; @group(0) @binding(0) var<storage> b: array<f16>;
    @compute @workgroup_size(1) fn main() { _ = b[0]; }`;
  const [, buffer] = inputsOf(source, { "length:b": "5" }).fieldGroups();
  assert.equal(buffer.fields[1].detail, "6 × f16");
});

test("an entry point has the resources that it reaches, and its own size", () => {
  const source = `/* a /* nested */ @compute fn hidden() {} */ diagnostic(off, derivative_uniformity);
    @binding(1 + 1) @group(G) var<storage, read_write> größe: array<u32>; // }
    @group(0) @binding(0) var<uniform> unused: u32;
    @group(0) @binding(1) var image: Image;
    alias Image = texture_2d<i32>; const G = 1; override W = 8;
    struct S { unused: u32 };
    fn helper(s: S) { größe[0] = s.unused + textureDimensions(image).x; }
    @fragment fn shade() {}
    @diagnostic(off, derivative_uniformity) @workgroup_size(W, 2,) @compute fn main() { helper(S()); }`;
  const { shader } = inputsOf(source, { "override:W": "5" });
  assert.deepEqual(shader.workgroupSize, [5, 2, 1]);
  assert.deepEqual(
    shader.resources.map(({ name, group, binding }) => [name, group, binding]),
    [
      ["größe", 1, 2],
      ["image", 0, 1],
    ],
  );
  assert.equal(shader.resources[1].texture.format, "rgba32sint");
});

test("what cannot be filled or is too large is refused by name", () => {
  const using = (variable) => `@group(0) @binding(0) ${variable}; @compute @workgroup_size(1) fn main() { _ = x; }`;
  assert.throws(() => inputsOf(using("var x: texture_external")), /cannot fill `x`/);
  assert.throws(
    () => inputsOf(using("var<storage> x: array<u32>"), { "length:x": "4000000000" }).contents(),
    /`x` would take/,
  );
  assert.throws(
    () => inputsOf(using("var<storage> x: array<u32>"), { "length:x": "0" }).contents(),
    /Length of x: Give a whole/,
  );
  assert.throws(() => inputsOf("fn helper() {}"), /no @compute entry point/);
});

test("the outline takes a shader that is cut off anywhere", () => {
  const source = "/* a */ @group(0) var<storage> a: array<u32>; struct S { a: u32 } fn f() { { } } // b";
  const names = (text) => outline(text).map(({ name }) => name);
  for (let end = 0; end < source.length; end++) {
    const found = names(source.slice(0, end));
    assert.deepEqual(found, ["a", "S", "f"].slice(0, found.length));
  }
  assert.deepEqual(names(source), ["a", "S", "f"]);
});
