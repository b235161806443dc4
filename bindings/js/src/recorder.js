// Follows a plan on WebGPU. It knows no algorithm.

import { checkArguments, requireUsage } from "./arguments.js";
import { BindGroups } from "./bind-groups.js";
import { resized } from "./formulas.js";
import { compile, compileAsync, watch } from "./pipelines.js";
import { checkRequirements } from "./requirements.js";
import { layOut } from "./slots.js";
import { Copier, needsStaging } from "./staging.js";

/** @import { Argument, EncodeOptions, Plan, Program } from "../recorder.d.ts" */
/** @import { Range } from "./arguments.js" */
/** @import { Layout, Slot, Step } from "./slots.js" */
/** @import { Dispatch } from "./staging.js" */

/** The key of the constructor's option that holds pipelines which are compiled already. */
export const PIPELINES = Symbol();
/** The key of the method that replaces a recorder's program. */
export const LOAD = Symbol();
/** How many plain counts keep their buffers, and so their bind groups. */
const REMEMBERED_COUNTS = 64;
const DEFAULT_LABEL = "spirv-group";

export class Recorder {
  #device;
  #label;
  #plan = /** @type {Plan} */ ({});
  #layout = /** @type {Layout} */ ({});
  /** One for each step. @type {{ pipeline: GPUComputePipeline, groups: BindGroups }[]} */
  #pipelines = [];
  /** Scratch and staging copies. Each is made when first needed. @type {Map<Slot, GPUBuffer>} */
  #buffers = new Map();
  /** The buffers of plain counts, with the least recently used first. @type {Map<number, GPUBuffer>} */
  #counts = new Map();
  /** @type {Copier | undefined} */
  #copier;
  /** Why it can encode no more. @type {Error | undefined} */
  #failure;

  /**
   * @param {GPUDevice} device
   * @param {Program} program
   * @param {{ label?: string, [PIPELINES]?: GPUComputePipeline[] }} options
   */
  constructor(device, program, options = {}) {
    this.#device = device;
    this.#label = options.label ?? DEFAULT_LABEL;
    this[LOAD](program, options[PIPELINES]);
  }

  /**
   * @param {GPUDevice} device
   * @param {Program} program
   * @param {{ label?: string }} options
   */
  static async create(device, program, { label = DEFAULT_LABEL } = {}) {
    checkRequirements(device, program?.plan);
    return new Recorder(device, program, { label, [PIPELINES]: await compileAsync(device, program, label) });
  }

  /**
   * @param {Program} program
   * @param {GPUComputePipeline[]} [pipelines]
   */
  [LOAD](program, pipelines) {
    this.#adopt(program?.plan);
    pipelines ??= this.#make(() => compile(this.#device, program, this.#label));
    this.#pipelines = pipelines.map((pipeline) => ({ pipeline, groups: new BindGroups(this.#device, pipeline) }));
  }

  get plan() {
    return this.#plan;
  }

  get scratchBytes() {
    return this.#layout.scratchBytes;
  }

  get scratch() {
    const slots = this.#layout.slots.filter((slot) => slot.role === "scratch");
    return Object.fromEntries(slots.map((slot) => [slot.name, this.#privateRange(slot, slot.bytes).buffer]));
  }

  /** @param {Record<string, number | undefined>} capacities */
  resize(capacities) {
    this.#adopt(resized(this.#plan, capacities));
  }

  /**
   * @param {GPUCommandEncoder | GPUComputePassEncoder} target
   * @param {Record<string, Argument | undefined>} buffers
   * @param {EncodeOptions} options
   */
  encode(target, buffers = {}, { label = this.#label, timestampWrites } = {}) {
    if (this.#failure) throw this.#failure;
    const encoder = /** @type {GPUCommandEncoder} */ (target);
    const openPass = /** @type {GPUComputePassEncoder} */ (target);
    const isEncoder = typeof encoder?.beginComputePass === "function";
    if (!isEncoder && typeof openPass?.dispatchWorkgroups !== "function") {
      throw new TypeError("`encode` takes a GPUCommandEncoder or a GPUComputePassEncoder first");
    }
    if (!isEncoder && timestampWrites) {
      throw new TypeError("`timestampWrites` needs an encoder, since an open pass has its own");
    }

    // Everything that can throw comes first, so that a refusal leaves the encoder usable.
    const dispatches = this.#bind(buffers);
    if (isEncoder) {
      const pass = encoder.beginComputePass({ label, timestampWrites });
      record(pass, dispatches);
      pass.end();
    } else {
      openPass.pushDebugGroup(label);
      record(openPass, dispatches);
      openPass.popDebugGroup();
    }
  }

  destroy() {
    this.#failure = new Error("the recorder is destroyed");
    for (const buffer of [...this.#buffers.values(), ...this.#counts.values()]) buffer.destroy();
  }

  /**
   * Commands that are not yet submitted may use the old buffers, so those are left to the garbage collector.
   * @param {Plan} plan
   */
  #adopt(plan) {
    checkRequirements(this.#device, plan);
    this.#layout = layOut(plan);
    this.#plan = plan;
    this.#buffers = new Map();
  }

  /**
   * Makes objects on the device. If the device refuses one, every later `encode` throws, and the
   * rejection is left unhandled so that it cannot go unnoticed.
   * @template T
   * @param {() => T} make
   */
  #make(make) {
    const { made, verdict } = watch(this.#device, make);
    verdict.catch((error) => {
      this.#failure = error;
      throw error;
    });
    return made;
  }

  /**
   * @param {Record<string, Argument | undefined>} buffers
   * @returns {Dispatch[]}
   */
  #bind(buffers) {
    const { slots, steps } = this.#layout;
    const ranges = this.#placeSlots(buffers);
    /** @type {(slot: Slot) => Range} */
    const rangeOf = (slot) => /** @type {Range} */ (ranges.get(slot));

    const copiesIn = [];
    const copiesBack = [];
    for (const slot of slots) {
      if (slot.role === "scratch" || !needsStaging(slot, rangeOf, steps, this.#device.limits)) continue;
      const original = rangeOf(slot);
      requireUsage(slot.option, original, "STORAGE");
      const staged = this.#privateRange(slot, original.size);
      this.#copier ??= this.#make(() => new Copier(this.#device));
      // Even an output is copied in, so that what the steps leave alone stays as it was.
      copiesIn.push(this.#copier.copy(original, staged));
      if (slot.isWritten) copiesBack.push(this.#copier.copy(staged, original));
      ranges.set(slot, staged);
    }
    return [...copiesIn, ...steps.map((step, position) => this.#bindStep(step, position, rangeOf)), ...copiesBack];
  }

  /**
   * Checks the arguments, and gives the range of every slot.
   * @param {Record<string, Argument | undefined>} buffers
   */
  #placeSlots(buffers) {
    const { bySlot, scratch } = checkArguments(this.#layout, buffers);
    /** @type {(slot: Slot) => Range} */
    const place = (slot) => {
      const argument = bySlot.get(slot);
      if (typeof argument === "number") return { buffer: this.#countBuffer(argument), offset: 0, size: 4 };
      if (argument) return argument;
      if (!scratch || slot.sharedOffset === undefined) return this.#privateRange(slot, slot.bytes);
      return { buffer: scratch.buffer, offset: scratch.offset + slot.sharedOffset, size: slot.bytes };
    };
    return new Map(this.#layout.slots.map((slot) => [slot, place(slot)]));
  }

  /**
   * @param {Step} step
   * @param {number} position
   * @param {(slot: Slot) => Range} rangeOf
   * @returns {Dispatch}
   */
  #bindStep({ bindings, workgroups, indirect }, position, rangeOf) {
    /** @type {import("./bind-groups.js").Entry[][]} */
    const entries = [[]];
    for (const { group, binding, slot, offset } of bindings) {
      const range = rangeOf(slot);
      const resource = { buffer: range.buffer, offset: range.offset + offset, size: range.size - offset };
      (entries[group] ??= []).push({ binding, resource });
    }
    const { pipeline, groups } = this.#pipelines[position];
    return {
      pipeline,
      groups: entries.map((ofGroup, group) => groups.get(group, ofGroup)),
      workgroups,
      indirect: indirect && { buffer: rangeOf(indirect.slot).buffer, offset: indirect.offset },
    };
  }

  /**
   * The recorder's own memory for a slot.
   * @param {Slot} slot
   * @param {number} size
   * @returns {Range}
   */
  #privateRange(slot, size) {
    let buffer = this.#buffers.get(slot);
    if (!buffer || buffer.size < size) {
      buffer = this.#makeBuffer(slot.name, size, slot.initial);
      this.#buffers.set(slot, buffer);
    }
    return { buffer, offset: 0, size };
  }

  /**
   * Each number has a buffer that never changes, so two counts in one submission do not meet.
   * @param {number} count
   */
  #countBuffer(count) {
    const buffer = this.#counts.get(count) ?? this.#makeBuffer("count", 4, [count]);
    this.#counts.delete(count);
    this.#counts.set(count, buffer);
    if (this.#counts.size > REMEMBERED_COUNTS) this.#counts.delete([...this.#counts.keys()][0]);
    return buffer;
  }

  /**
   * @param {string} name
   * @param {number} size
   * @param {number[]} [initial]
   */
  #makeBuffer(name, size, initial) {
    const { STORAGE, UNIFORM, INDIRECT, COPY_DST } = GPUBufferUsage;
    const descriptor = { label: `${this.#label}: ${name}`, size, usage: STORAGE | UNIFORM | INDIRECT | COPY_DST };
    return this.#make(() => {
      const buffer = this.#device.createBuffer(descriptor);
      if (initial) this.#device.queue.writeBuffer(buffer, 0, Uint32Array.from(initial));
      return buffer;
    });
  }
}

/**
 * @param {GPUComputePassEncoder} pass
 * @param {Dispatch[]} dispatches
 */
function record(pass, dispatches) {
  for (const { pipeline, groups, workgroups, indirect } of dispatches) {
    pass.setPipeline(pipeline);
    groups.forEach((group, number) => pass.setBindGroup(number, group));
    if (indirect) pass.dispatchWorkgroupsIndirect(indirect.buffer, indirect.offset);
    else if (workgroups) pass.dispatchWorkgroups(...workgroups);
  }
}
