// The test page's judges catch wrong results, and blame the right case.

import assert from "node:assert/strict";
import test from "node:test";
import { judgeModule } from "../../src/test/cases/judge.js";
import { judgeSortedPairs } from "../../src/test/cases/words.js";

const POISON = 99;
const ONE_AS_FLOAT = 0x3f800000;

/** The right output of four invocations. Each writes where it is, the subgroup's width, and a float near 1. */
function outputFor(lanes) {
  const records = [0, 1, 2, 3].flatMap((index) => [
    index - (index % lanes),
    index % lanes,
    lanes,
    0,
    lanes,
    ONE_AS_FLOAT,
  ]);
  return Uint32Array.of(POISON, ...records, POISON);
}

function expectationFor(lanes) {
  const exact = [POISON, ...Array(4).fill([null, null, null, null, lanes, null]).flat(), POISON];
  const loose = [6, 12, 18, 24].map((word) => ({ word, expected: { within: { value: 1, error: 1e-6 } } }));
  return { lanes, exact, loose };
}

const MODULE = {
  invocations: 4,
  poison: POISON,
  guard_words: 1,
  record_words: 6,
  call_starts: [4, 5],
  expectations: [2, 4].map(expectationFor),
};

function statuses(output) {
  return judgeModule(MODULE, output).map(({ status }) => status);
}

test("the expected values are those of the layout that the device formed", () => {
  assert.deepEqual(statuses(outputFor(2)), ["passed", "passed"]);
  assert.deepEqual(statuses(outputFor(4)), ["passed", "passed"]);
  assert.deepEqual(statuses(outputFor(3)), ["skipped", "skipped"]);
  assert.deepEqual(statuses(outputFor(2).with(7, 2)), ["skipped", "skipped"]);
});

test("a wrong word fails only its own call", () => {
  assert.deepEqual(statuses(outputFor(2).with(17, 4)), ["failed", "passed"]);
  assert.match(judgeModule(MODULE, outputFor(2).with(17, 4))[0].reason, /^invocation 2, .*expected 0x2, got 0x4/);
  assert.deepEqual(statuses(outputFor(2).with(24, ONE_AS_FLOAT + 1)), ["passed", "passed"]);
  assert.deepEqual(statuses(outputFor(2).with(24, ONE_AS_FLOAT + 100)), ["passed", "failed"]);
});

test("an overwritten guard, or no output at all, fails every call", () => {
  assert.deepEqual(statuses(outputFor(2).with(25, 0)), ["failed", "failed"]);
  assert.deepEqual(statuses(outputFor(2).fill(POISON)), ["failed", "failed"]);
});

test("a sort's values are checked as well as its keys", () => {
  const unsorted = [7, 3, 7];
  assert.equal(judgeSortedPairs(unsorted, [3, 7, 7], [1, 0, 2]), null);
  assert.match(judgeSortedPairs(unsorted, [3, 7, 7], [0, 1, 2]), /did not come with its key/);
  assert.match(judgeSortedPairs(unsorted, [3, 7, 7], [1, 2, 0]), /out of order/);
  assert.match(judgeSortedPairs(unsorted, [3, 7, 7], [1, 0, 0]), /out of order/);
  assert.match(judgeSortedPairs(unsorted, [7, 3, 7], [0, 1, 2]), /out of order/);
});
