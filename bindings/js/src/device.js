// What a GPUDevice tells the linker and the planner.

/** @import { Device, Options } from "../index.d.ts" */

/** By WebGPU's name for the vendor. @type {Map<string, Options["tune"]>} */
const TUNINGS = new Map(Object.entries({ amd: "amd", nvidia: "nvidia", apple: "apple", qualcomm: "adreno" }));
/** The classes of operation in WebGPU's feature "subgroups". */
export const SUBGROUP_OPS = "vote,arithmetic,ballot,shuffle,shuffle-relative,quad";

/**
 * @param {Device} device
 * @returns {Options}
 */
export function targetOf({ features, limits, adapterInfo }) {
  return {
    subgroupOps: features.has("subgroups") ? SUBGROUP_OPS : "none",
    maxSharedMemory: limits.maxComputeWorkgroupStorageSize,
    tune: adapterInfo?.isFallbackAdapter ? "cpu" : TUNINGS.get(adapterInfo?.vendor ?? ""),
  };
}
