// Reads the text that fills an input: numbers, ranges such as `0..7`, and `random(low, high)`.
// The pattern repeats until the input is full.

import { randomFraction } from "../../shared/random.js";

/**
 * @import { Scalar } from "../shader/scalars.js"
 * @typedef {{ count: number, valueAt(place: number, position: number): number }} Term
 *   `place` counts within the term, and `position` within the whole input.
 */

const TERM = /random\s*\([^)]*\)|[^\s,;]+/g;
const RANDOM = /^random\s*\(([^,]*),([^,]*)\)$/;
const RANGE = /^(.+)\.\.(.+)$/;
/** A decimal or hexadecimal number, perhaps with the suffix that WGSL allows. */
const NUMBER = /^([+-]?)(0x[\da-f]+|(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)[uifh]?$/i;

/**
 * @param {string} text
 * @param {Scalar} scalar
 */
function readNumber(text, scalar) {
  const match = NUMBER.exec(text.trim());
  if (!match) throw new Error(`\`${text.trim()}\` is not a number, a range such as 0..7, or random(low, high).`);
  const [, sign, digits] = match;
  const value = sign === "-" ? -Number(digits) : Number(digits);
  const fits = value >= scalar.least && value <= scalar.most && (Number.isInteger(value) || !scalar.isInteger);
  if (!fits) throw new Error(`${text.trim()} does not fit the type ${scalar.name}.`);
  return value;
}

/**
 * @param {string} text
 * @param {Scalar} scalar
 * @param {number} seed
 * @returns {Term}
 */
function readTerm(text, scalar, seed) {
  const bounds = RANDOM.exec(text) ?? RANGE.exec(text);
  if (!bounds) {
    const value = readNumber(text, scalar);
    return { count: 1, valueAt: () => value };
  }
  const first = readNumber(bounds[1], scalar);
  const last = readNumber(bounds[2], scalar);
  if (!RANDOM.test(text)) {
    const step = Math.sign(last - first);
    return { count: Math.floor(Math.abs(last - first)) + 1, valueAt: (place) => first + step * place };
  }
  if (first > last) throw new Error(`In \`${text}\` the lower bound must come first.`);
  /** @type {(fraction: number) => number} */
  const scale = scalar.isInteger
    ? (fraction) => first + Math.floor(fraction * (last - first + 1))
    : (fraction) => first + fraction * (last - first);
  return { count: 1, valueAt: (_, position) => scale(randomFraction(seed + position)) };
}

/**
 * Gives the values that a pattern stands for, without end. It throws an error that names a bad term.
 * @param {string} text
 * @param {Scalar} scalar
 * @param {number} seed Makes the random values of two inputs differ.
 * @returns {() => number} Gives the next value.
 */
export function readPattern(text, scalar, seed) {
  const plain = text.replace(/[[\]]/g, " ").replace(/\s*\.\.\s*/g, "..");
  const terms = (plain.match(TERM) ?? []).map((term) => readTerm(term, scalar, seed));
  if (terms.length === 0) throw new Error("Give at least one value.");
  let term = 0;
  let place = 0;
  let position = 0;
  return () => {
    if (place === terms[term].count) {
      term = (term + 1) % terms.length;
      place = 0;
    }
    return terms[term].valueAt(place++, position++);
  };
}
