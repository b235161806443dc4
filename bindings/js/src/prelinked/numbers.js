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
  return { ...completeRows(request), firstBit, bits };
}
