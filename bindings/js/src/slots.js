// A plan's buffers and resources in one list, so that the recorder treats them alike.

import { camelCase } from "./errors.js";

/** @import { Access, Plan } from "../recorder.d.ts" */

/** The alignment of a binding's offset that suits every device. */
export const ALIGNMENT = 256;

/**
 * One buffer that some steps bind.
 * @typedef {object} Slot
 * @property {string} name Its name in the plan.
 * @property {string} option Its name among the caller's buffers.
 * @property {number} bytes Its least size.
 * @property {"argument" | "scratch" | "uniform" | "storage"} role The last two are a source's resources.
 * @property {number[]} [initial]
 * @property {boolean} [isWritten] Some step may write it.
 * @property {{ option: string, value: number }} [capacity] For a count, what bounds it.
 * @property {number} [sharedOffset] Its offset in a caller's scratch, if it can lie there.
 */

/**
 * Where a step finds a slot. A plan that an earlier release stored does not give the access.
 * @typedef {{ group: number, binding: number, slot: Slot, offset: number, access?: Access }} Binding
 */

/** @typedef {{ bindings: Binding[], workgroups?: [number, number, number], indirect?: { slot: Slot, offset: number } }} Step */
/** @typedef {{ slots: Slot[], steps: Step[], scratchBytes: number }} Layout */

/**
 * @param {Plan} plan
 * @returns {Layout}
 */
export function layOut(plan) {
  /** @type {Slot[]} */
  const buffers = plan.buffers.map(({ name, bytes, scratch, initial, capacity }) => ({
    name,
    option: camelCase(name),
    bytes,
    role: scratch ? "scratch" : "argument",
    initial,
    capacity: capacityOf(plan, name, capacity),
  }));
  const resources = (plan.resources ?? []).map(({ name, bytes, kind, binding, access }) => ({
    slot: /** @type {Slot} */ ({ name, option: name, bytes, role: kind }),
    group: 1,
    binding,
    offset: 0,
    access,
  }));

  /** @type {(name: string) => Slot} */
  const slotNamed = (name) => buffers.find((slot) => slot.name === name) ?? unlisted(name);
  /** @type {Step[]} */
  const steps = plan.steps.map((step) => ({
    bindings: [
      ...step.bindings.map(({ binding, buffer, offset = 0, access }) => ({ group: 0, binding, slot: slotNamed(buffer), offset, access })),
      ...(step.resources ?? []).map((name) => resources.find(({ slot }) => slot.name === name) ?? unlisted(name)),
    ],
    workgroups: step.workgroups,
    indirect: step.indirect && { slot: slotNamed(step.indirect.buffer), offset: step.indirect.offset },
  }));
  for (const { slot, access } of steps.flatMap((step) => step.bindings)) {
    slot.isWritten ||= access !== "read" && !slot.capacity;
  }

  let scratchBytes = 0;
  for (const slot of buffers.filter((slot) => canShare(slot, steps))) {
    slot.sharedOffset = scratchBytes;
    scratchBytes += Math.ceil(slot.bytes / ALIGNMENT) * ALIGNMENT;
  }
  return { slots: [...buffers, ...resources.map(({ slot }) => slot)], steps, scratchBytes };
}

/**
 * @param {string} name
 * @returns {never}
 */
function unlisted(name) {
  throw new TypeError(`a step uses \`${name}\`, which the plan does not list`);
}

/**
 * Plans from earlier releases name no capacities, and their only count is `count`.
 * @param {Plan} plan
 * @param {string} buffer
 * @param {string | undefined} capacity
 */
function capacityOf(plan, buffer, capacity) {
  if (capacity && plan.capacities) return { option: camelCase(capacity), value: plan.capacities[capacity].value };
  return buffer === "count" ? { option: "maxCount", value: plan.max_count } : undefined;
}

/**
 * Scratch can lie in one shared buffer if it has no initial words, and is only ever bound as
 * writable. WebGPU forbids any other use of that buffer in the same dispatch.
 * @param {Slot} slot
 * @param {Step[]} steps
 */
function canShare(slot, steps) {
  /** @type {(step: Step) => boolean} */
  const onlyWrites = ({ bindings, indirect }) =>
    indirect?.slot !== slot && bindings.every((binding) => binding.slot !== slot || binding.access === "read_write");
  return slot.role === "scratch" && !slot.initial && steps.every(onlyWrites);
}
