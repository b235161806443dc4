// Checks a plan against a device, so that a fault is named before anything is recorded.

import { camelCase } from "./errors.js";

/** @import { Plan } from "../recorder.d.ts" */

/** Each of a plan's limits, with a limit of WebGPU that bounds it. */
const LIMITS = /** @type {const} */ ([
  ["invocations", "maxComputeInvocationsPerWorkgroup"],
  ["invocations", "maxComputeWorkgroupSizeX"],
  ["shared_bytes", "maxComputeWorkgroupStorageSize"],
  ["storage_buffers", "maxStorageBuffersPerShaderStage"],
  ["uniform_buffers", "maxUniformBuffersPerShaderStage"],
]);

/**
 * @param {GPUDevice} device
 * @param {Plan} plan
 */
export function checkRequirements({ features, limits }, plan) {
  if (plan?.version !== 1) throw new TypeError("the program needs `modules`, and a `plan` of version 1");

  const needed = {
    subgroups: plan.subgroup_operations.length > 0,
    "shader-f16": plan.device_features.includes("shaderFloat16"),
  };
  for (const [feature, isNeeded] of Object.entries(needed)) {
    if (isNeeded && !features.has(feature)) {
      throw new RangeError(`the plan needs the feature "${feature}", which the device lacks`);
    }
  }

  for (const [need, limit] of LIMITS) {
    const amount = plan.limits?.[need] ?? 0;
    if (amount > limits[limit]) {
      throw new RangeError(`the plan needs ${amount} of \`${limit}\`, and the device has ${limits[limit]}`);
    }
  }
  for (const { name, bytes } of plan.buffers) {
    for (const limit of /** @type {const} */ (["maxStorageBufferBindingSize", "maxBufferSize"])) {
      if (bytes > limits[limit]) {
        throw new RangeError(
          `the buffer \`${camelCase(name)}\` needs ${bytes} bytes, and the device's \`${limit}\` is ${limits[limit]}: ` +
            "lower `maxCount`, or request a higher limit",
        );
      }
    }
  }
}
