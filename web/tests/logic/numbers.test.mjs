// Patterns of inputs, and the printing of numbers.

import assert from "node:assert/strict";
import test from "node:test";
import { readPattern } from "../../src/playground/run/patterns.js";
import { scalarNamed } from "../../src/playground/shader/scalars.js";
import { randomWord } from "../../src/shared/random.js";
import { showRounded } from "../../src/shared/text.js";

function take(count, text, type) {
  return Array.from({ length: count }, readPattern(text, scalarNamed(type), 0));
}

test("a pattern repeats its numbers and ranges, however they are parted", () => {
  assert.deepEqual(take(8, "1..3, 0xf\n2..1", "u32"), [1, 2, 3, 15, 2, 1, 1, 2]);
  assert.deepEqual(take(4, "[-.5; 1e3 2.5f,]", "f32"), [-0.5, 1000, 2.5, -0.5]);
  assert.deepEqual(take(2, "0..4294967295", "u32"), [0, 1]);
  assert.deepEqual([...new Set(take(200, "random(-1, 1)", "i32"))].sort(), [-1, 0, 1]);
});

test("a bad pattern names its cause", () => {
  assert.throws(() => take(1, "1, two", "u32"), /`two` is not a number/);
  assert.throws(() => take(1, "-1", "u32"), /-1 does not fit the type u32/);
  assert.throws(() => take(1, "1e39", "f32"), /does not fit/);
  assert.throws(() => take(1, "random(2, 1)", "f32"), /lower bound/);
  assert.throws(() => take(1, " ", "f32"), /at least one/);
});

test("a float is shown with the fewest digits that give its bits back", () => {
  const { show } = scalarNamed("f32");
  assert.deepEqual(
    [0.1, 1 / 3, 16777216, -0, NaN].map((value) => show(Math.fround(value))),
    ["0.1", "0.33333334", "16777216", "-0", "NaN"],
  );
  const floats = new Float32Array(Uint32Array.from({ length: 2000 }, (_, at) => randomWord(at)).buffer);
  for (const value of floats) assert.equal(Math.fround(Number(show(value))), value);
});

test("a slow rate never shows as zero", () => {
  assert.deepEqual([0.00012345, 43_210, 1_234_567, 2.5e10].map(showRounded), [
    "0.000123",
    "43,200",
    "1.23 million",
    "25 billion",
  ]);
});
