// Judges each call of an exported module by its own words of the output.
//
// The output is some guard words, a record for each invocation of each input pattern, and more guard
// words. A record starts with where the invocation found itself, and then has each call's results.

import { showWord } from "./words.js";

/**
 * @typedef {"anything" | "nan" | "zero" | { "nan-or": number } | { within: { value: number, error: number } }} Latitude
 *
 * @typedef {object} Expectation
 * @property {number | null} lanes The width of the subgroups that it assumes, or null if it holds for any.
 * @property {(number | null)[]} exact Each word's value, where only one is right.
 * @property {{ word: number, expected: Latitude }[]} loose The floats that have several right values.
 *
 * @typedef {object} Module
 * @property {string} code
 * @property {number} workgroups
 * @property {number} invocations
 * @property {boolean} uses_subgroups
 * @property {number[]} input
 * @property {number} poison
 * @property {number} guard_words
 * @property {number} record_words
 * @property {number[]} call_starts Where each call's results start in a record.
 * @property {Expectation[]} expectations
 *
 * @typedef {{ status: "passed" | "failed" | "skipped" | "not-run", reason?: string }} Verdict
 */

/**
 * @param {Latitude} latitude
 * @param {number} bits
 */
function admits(latitude, bits) {
  const [value] = new Float32Array(Uint32Array.of(bits).buffer);
  if (latitude === "anything") return true;
  if (latitude === "nan") return Number.isNaN(value);
  if (latitude === "zero") return value === 0;
  if ("within" in latitude) return Math.abs(value - latitude.within.value) <= latitude.within.error;
  return Number.isNaN(value) || bits === latitude["nan-or"];
}

/**
 * Whether the records say that subgroups were consecutive runs of this many invocations, in order.
 * @param {Module} module
 * @param {Uint32Array} output
 * @param {number} lanes
 */
function hasLinearLayout({ guard_words, record_words, invocations }, output, lanes) {
  const records = (output.length - 2 * guard_words) / record_words;
  for (let record = 0; record < records; record++) {
    const start = guard_words + record * record_words;
    const [subgroup, lane, width] = output.subarray(start);
    const index = record % invocations;
    if (lane !== index % lanes || width !== lanes) return false;
    if (subgroup !== output[start - lane * record_words]) return false;
  }
  return true;
}

/**
 * @param {Expectation} expectation
 * @param {Uint32Array} output
 */
function* wrongWords({ exact, loose }, output) {
  for (const [word, bits] of exact.entries()) {
    if (bits !== null && bits !== output[word]) yield { word, expected: showWord(bits) };
  }
  for (const { word, expected } of loose) {
    if (!admits(expected, output[word])) yield { word, expected: JSON.stringify(expected) };
  }
}

/**
 * @param {Module} module
 * @param {Uint32Array} output
 * @returns {Verdict[]} One for each call.
 */
export function judgeModule(module, output) {
  const { guard_words, record_words, call_starts, invocations, poison } = module;
  /** @type {(verdict: Verdict) => Verdict[]} */
  const forAll = (verdict) => call_starts.map(() => verdict);
  if (output.every((word) => word === poison)) return forAll({ status: "failed", reason: "the module wrote nothing" });
  const expectation = module.expectations.find(({ lanes }) => lanes === null || hasLinearLayout(module, output, lanes));
  if (!expectation) {
    const reason =
      "the page has expected values only for subgroups of consecutive invocations, and this device formed others";
    return forAll({ status: "skipped", reason });
  }

  const verdicts = forAll({ status: "passed" });
  for (const { word, expected } of wrongWords(expectation, output)) {
    if (word < guard_words || word >= output.length - guard_words) {
      return forAll({ status: "failed", reason: "a guard word around the output was overwritten" });
    }
    const call = call_starts.findLastIndex((start) => start <= (word - guard_words) % record_words);
    if (verdicts[call].status === "failed") continue;
    const record = Math.floor((word - guard_words) / record_words);
    const place = `invocation ${record % invocations}, input pattern ${Math.floor(record / invocations)}`;
    const found = output[word] === poison ? "but nothing was written" : `got ${showWord(output[word])}`;
    verdicts[call] = { status: "failed", reason: `${place}: expected ${expected}, ${found}` };
  }
  return verdicts;
}
