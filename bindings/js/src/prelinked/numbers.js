// The planner's rules for the numbers that a small entry sets itself. A test holds them to the linker's.

import { isWholeNumber, LinkError, quote } from "../errors.js";

/** @import { Variant } from "./variants.js" */

/** The greatest `u32`. */
const MAX_WORD = 2 ** 32 - 1;

/**
 * @param {Variant} request
 * @param {string} option
 * @param {number} least
 */
function checkWord(request, option, least) {
  const value = request[option];
  if (value !== undefined && !(isWholeNumber(value) && least <= value && value <= MAX_WORD)) {
    throw new LinkError(`\`${option}\` cannot be ${quote(value)}: it must be a whole number from ${least} to ${MAX_WORD}`, "input");
  }
}

/** @param {Variant} request */
export function completeRows(request) {
  checkWord(request, "rowLength", 1);
  return request;
}

/** @param {Variant} request */
export function completeSort(request) {
  checkWord(request, "firstBit", 0);
  checkWord(request, "bits", 0);
  // An unknown type is refused later, by name.
  const keyBits = Number(/^[uif](16|32|64)$/.exec(request.type)?.[1] ?? 64);
  const { firstBit = 0, bits = keyBits - firstBit } = request;
  if (bits < 1 || firstBit + bits > keyBits) {
    throw new LinkError(`the range of \`firstBit\` and \`bits\` must lie within the keys' ${keyBits}, and not be empty`, "input");
  }
  // The shaders hold an f16 key in the top half of a word.
  return { ...request, firstBit: request.type === "f16" ? 16 + firstBit : firstBit, bits };
}

/** @param {Variant} request */
export function completeTopK(request) {
  checkWord(request, "k", 1);
  return completeRows(request);
}

/** A float bound times the number of bins must neither overflow nor be flushed to zero. */
const MAX_FLOAT_BOUND = 1e30;

/** @param {Variant} request */
export function completeHistogram(request) {
  checkWord(request, "bins", 1);
  const { type, lower, upper } = request;
  if (!Number.isFinite(lower) || !Number.isFinite(upper)) throw new LinkError("`lower` and `upper` must be numbers", "input");

  if (type === "u32" || type === "i32") {
    const least = type === "u32" ? 0 : -(2 ** 31);
    const end = least + 2 ** 32;
    if (Number.isInteger(lower) && Number.isInteger(upper) && least <= lower && lower < upper && upper <= end) return request;
    throw new LinkError(`\`lower\` must be below \`upper\`, and both must be whole numbers from ${least} to ${end}`, "input");
  }
  const width = Math.fround(Math.fround(upper) - Math.fround(lower));
  if (Math.max(Math.abs(lower), Math.abs(upper)) > MAX_FLOAT_BOUND || !(width >= 1 / MAX_FLOAT_BOUND)) {
    throw new LinkError("as f32, `lower` must be below `upper` by 1e-30 or more, and both must be within 1e30 of 0", "input");
  }
  // WGSL would read a whole number as an integer, which has only 64 bits.
  return { ...request, lower: lower.toExponential(), upper: upper.toExponential() };
}
