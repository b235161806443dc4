// Checks what a caller gives for a plan's buffers. Every error names the buffer.

import { isWholeNumber, quote } from "./errors.js";
import { ALIGNMENT } from "./slots.js";

/** @import { Argument } from "../recorder.d.ts" */
/** @import { Layout, Slot } from "./slots.js" */
/** @typedef {{ buffer: GPUBuffer, offset: number, size: number }} Range */

/**
 * @param {string} name
 * @param {string} cause
 * @returns {never}
 */
function refuse(name, cause) {
  throw new RangeError(`the buffer \`${name}\` ${cause}`);
}

/**
 * @param {string} name
 * @param {Range} range
 * @param {"STORAGE" | "UNIFORM"} usage
 */
export function requireUsage(name, { buffer }, usage) {
  if (!(buffer.usage & GPUBufferUsage[usage])) refuse(name, `lacks the usage ${usage}`);
}

/**
 * Matches the arguments with the slots. Each range is cut to the bytes that steps bind.
 * @param {Layout} layout
 * @param {Record<string, Argument | undefined>} given
 * @returns {{ bySlot: Map<Slot, Range | number>, scratch?: Range }}
 */
export function checkArguments({ slots, scratchBytes }, given) {
  const callers = slots.filter((slot) => slot.role !== "scratch");
  /** @type {(name: string) => boolean} */
  const isSlot = (name) => callers.some((slot) => slot.option === name || slot.name === name);
  for (const [name, argument] of Object.entries(given)) {
    if (argument != null && name !== "scratch" && !isSlot(name)) refuse(name, "is not in the plan");
  }

  const bySlot = new Map();
  /** @type {Use[]} */
  const uses = [];
  for (const slot of callers) {
    const argument = given[slot.option] ?? given[slot.name] ?? refuse(slot.option, "is missing");
    if (typeof argument !== "object" && slot.capacity) {
      bySlot.set(slot, checkCount(slot.option, argument, slot.capacity));
      continue;
    }
    const range = checkRange(slot.option, argument, slot.bytes, 4);
    requireUsage(slot.option, range, slot.role === "uniform" ? "UNIFORM" : "STORAGE");
    // A source's storage buffer may end in an array of any length, so all of it is bound.
    range.size = slot.role === "storage" ? range.size - (range.size % 4) : slot.bytes;
    bySlot.set(slot, range);
    uses.push({ name: slot.option, range, isWritten: slot.isWritten });
  }

  let scratch;
  // A user's source may have taken the name for a resource.
  if (given.scratch != null && !isSlot("scratch")) {
    scratch = { ...checkRange("scratch", given.scratch, scratchBytes, ALIGNMENT), size: scratchBytes };
    requireUsage("scratch", scratch, "STORAGE");
    uses.push({ name: "scratch", range: scratch, isWritten: true });
  }
  checkOverlaps(uses);
  return { bySlot, scratch };
}

/**
 * @param {string} name
 * @param {number} count
 * @param {{ option: string, value: number }} capacity
 */
function checkCount(name, count, { option, value }) {
  if (!isWholeNumber(count)) throw new RangeError(`\`${name}\` must be a whole number, not ${quote(count)}`);
  if (count > value) throw new RangeError(`\`${name}\` is ${count}, and \`${option}\` is ${value}`);
  return count;
}

/**
 * @param {string} name
 * @param {Argument} argument
 * @param {number} bytes
 * @param {number} alignment
 * @returns {Range}
 */
function checkRange(name, argument, bytes, alignment) {
  /** @type {GPUBufferBinding} */
  const binding = Object(argument).buffer ? Object(argument) : { buffer: argument };
  const { buffer, offset = 0 } = binding;
  // A typed array also has a `buffer`, but that has no usage.
  if (typeof buffer.usage !== "number") refuse(name, "must be a GPUBuffer or { buffer, offset, size }");
  if (!isWholeNumber(offset) || offset % alignment !== 0) {
    refuse(name, `has the offset ${quote(offset)}, which is no multiple of ${alignment}`);
  }
  const size = binding.size ?? Math.max(buffer.size - offset, 0);
  if (!isWholeNumber(size)) refuse(name, `has the size ${quote(size)}, which is no whole number`);
  if (offset + size > buffer.size) refuse(name, `has a range that runs past its ${buffer.size} bytes`);
  if (size < bytes) refuse(name, `has ${size} bytes, and needs ${bytes}`);
  return { buffer, offset, size };
}

/** @typedef {{ name: string, range: Range, isWritten?: boolean }} Use */

/**
 * Two ranges may share bytes only if no step writes either.
 * @param {Use[]} uses
 */
function checkOverlaps(uses) {
  for (const [position, first] of uses.entries()) {
    for (const second of uses.slice(position + 1)) {
      const start = Math.max(first.range.offset, second.range.offset);
      const end = Math.min(first.range.offset + first.range.size, second.range.offset + second.range.size);
      if (first.range.buffer === second.range.buffer && start < end && (first.isWritten || second.isWritten)) {
        refuse(first.name, `is also given as \`${second.name}\`, and their ranges overlap`);
      }
    }
  }
}
