// The menu of targets to link for.

/** @import { Options } from "spirv-group" */

export const THIS_DEVICE = "This device";

const subgroupOps = "vote,arithmetic,ballot,shuffle,shuffle-relative";

/** Shared links hold these names, so they must not change. @type {Map<string, Options>} */
export const TARGETS = new Map([
  ["Any device", {}],
  ["With subgroups", { subgroupOps }],
  ["32 lanes, in order", { subgroupOps, subgroupSize: 32, assumeLinearLayout: true }],
  ["A CPU driver", { tune: "cpu" }],
  [THIS_DEVICE, {}],
]);

/**
 * @param {string} name
 * @param {GPUDevice | null} device
 * @returns {Options}
 */
export function targetOptions(name, device) {
  if (name !== THIS_DEVICE) return TARGETS.get(name) ?? {};
  if (!device) throw new Error(`The target "${THIS_DEVICE}" needs a WebGPU device. Choose another target.`);
  return { device };
}
