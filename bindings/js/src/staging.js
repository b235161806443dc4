// Ranges that WebGPU cannot bind as they are.
//
// A binding's offset must be aligned, and one dispatch cannot bind a buffer as both read-only and
// writable, even in separate ranges. Such a range is staged: the steps use a copy of it, which is
// made before them and, if they write it, copied back after. A shader does the copying, since an
// open compute pass takes no copy commands.

import { BindGroups } from "./bind-groups.js";
import { describePipeline } from "./pipelines.js";
import { ALIGNMENT } from "./slots.js";

/** @import { Range } from "./arguments.js" */
/** @import { Slot, Step } from "./slots.js" */

/**
 * A dispatch that is ready to be recorded.
 * @typedef {object} Dispatch
 * @property {GPUComputePipeline} pipeline
 * @property {GPUBindGroup[]} groups
 * @property {[number, number, number]} [workgroups]
 * @property {{ buffer: GPUBuffer, offset: number }} [indirect]
 */

// Copies the last words of one binding to the last words of another, as many as the shorter has.
const COPY = `
@group(0) @binding(0) var<storage> source: array<u32>;
@group(0) @binding(1) var<storage, read_write> destination: array<u32>;
@compute @workgroup_size(64)
fn copy(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
  let words = min(arrayLength(&source), arrayLength(&destination));
  for (var word = id.x; word < words; word += 64u * workgroups.x) {
    destination[arrayLength(&destination) - words + word] = source[arrayLength(&source) - words + word];
  }
}`;
/** The bytes that one workgroup moves in each turn of its loop. */
const BYTES_PER_WORKGROUP = 64 * 4;
/** Enough workgroups to fill any GPU. Each loops over a longer range. */
const MAX_WORKGROUPS = 4096;

/**
 * Whether a slot's range must be staged, given where every slot is now.
 * @param {Slot} slot
 * @param {(slot: Slot) => Range} rangeOf
 * @param {Step[]} steps
 * @param {GPUSupportedLimits} limits
 */
export function needsStaging(slot, rangeOf, steps, limits) {
  const { buffer, offset } = rangeOf(slot);
  const alignment = slot.role === "uniform" ? limits.minUniformBufferOffsetAlignment : limits.minStorageBufferOffsetAlignment;
  /** @type {(step: Step) => boolean} */
  const readsAWrittenBuffer = ({ bindings }) =>
    bindings.some((binding) => binding.slot === slot && binding.access !== "read_write") &&
    bindings.some((other) => other.slot !== slot && other.access !== "read" && rangeOf(other.slot).buffer === buffer);
  return offset % (alignment ?? ALIGNMENT) !== 0 || steps.some(readsAWrittenBuffer);
}

export class Copier {
  #pipeline;
  #groups;

  /** @param {GPUDevice} device */
  constructor(device) {
    this.#pipeline = device.createComputePipeline(describePipeline(device, "copy", COPY, "copy"));
    this.#groups = new BindGroups(device, this.#pipeline);
  }

  /**
   * A dispatch that copies between two ranges of the same size.
   * @param {Range} source
   * @param {Range} destination
   * @returns {Dispatch}
   */
  copy(source, destination) {
    // Each binding starts at the aligned offset below its range, and ends where the range does.
    const entries = [source, destination].map(({ buffer, offset, size }, binding) => {
      const lead = offset % ALIGNMENT;
      return { binding, resource: { buffer, offset: offset - lead, size: size + lead } };
    });
    const workgroups = Math.min(Math.ceil(source.size / BYTES_PER_WORKGROUP), MAX_WORKGROUPS);
    return { pipeline: this.#pipeline, groups: [this.#groups.get(0, entries)], workgroups: [workgroups, 1, 1] };
  }
}
