// Makes the class of an algorithm, such as `Sort`, from a function that plans it.

import { LinkError } from "./errors.js";
import { checkChanges } from "./formulas.js";
import { compileAsync } from "./pipelines.js";
import { LOAD, PIPELINES, Recorder } from "./recorder.js";
import { checkRequirements } from "./requirements.js";

/** @import { Program } from "../recorder.d.ts" */
/** @typedef {Record<string, any>} Settings */
/** @typedef {(request: Settings, device: GPUDevice) => Program} Planner */

/**
 * @param {string} algorithm
 * @param {Planner} planner
 */
export function defineAlgorithm(algorithm, planner) {
  /** @type {(device: GPUDevice, settings: Settings) => Program} */
  function planFor(device, { label, keys, ...request } = {}) {
    if (!device?.limits) throw new TypeError("the first argument must be a GPUDevice");
    if (keys != null && request.type != null && keys !== request.type) {
      throw new LinkError("`keys` is another name for `type`, so give only one of them", "input");
    }
    const saysKeys = keys !== undefined || (algorithm === "sort" && request.type === undefined);
    try {
      return planner({ ...request, type: keys ?? request.type, algorithm }, device);
    } catch (error) {
      if (saysKeys && error instanceof LinkError) error.message = error.message.replaceAll("`type`", "`keys`");
      throw error;
    }
  }

  return class extends Recorder {
    #device;
    #settings;

    /**
     * @param {GPUDevice} device
     * @param {Settings} settings
     * @param {{ program: Program, pipelines: GPUComputePipeline[] }} [compiled] Only `create` gives it.
     */
    constructor(device, settings, compiled) {
      const program = compiled?.program ?? planFor(device, settings);
      super(device, program, { label: settings.label ?? algorithm, [PIPELINES]: compiled?.pipelines });
      this.#device = device;
      this.#settings = { ...settings };
    }

    /**
     * @param {GPUDevice} device
     * @param {Settings} settings
     */
    static async create(device, settings) {
      const program = planFor(device, settings);
      checkRequirements(device, program.plan);
      const pipelines = await compileAsync(device, program, settings.label ?? algorithm);
      return new this(device, settings, { program, pipelines });
    }

    /**
     * Growing past what the modules serve, as out of a plan for one tile, plans and compiles again.
     * @param {Record<string, number | undefined>} changes
     */
    resize(changes) {
      const settings = { ...this.#settings };
      let outgrowsPlan = false;
      for (const { option, value, capacity } of checkChanges(this.plan, changes)) {
        settings[option] = value;
        outgrowsPlan ||= value > capacity.most;
      }
      if (outgrowsPlan) {
        this[LOAD](planFor(this.#device, settings));
      } else {
        super.resize(changes);
      }
      this.#settings = settings;
    }
  };
}
