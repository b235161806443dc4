// The variants of an algorithm that are linked when the package is built, and the devices that they suit.

/**
 * A set of variants: every combination of one value for each option. Null stands for an option that
 * is not given. `device` names a class of device.
 * @typedef {Record<string, (string | number | boolean | null)[]>} Group
 */

/** @typedef {Record<string, any>} Variant */

/**
 * @param {Group[]} groups
 * @returns {Variant[]} The earlier options of a group change the slowest. One that two groups have comes once.
 */
export function expand(groups) {
  const all = groups.flatMap((group) => {
    let variants = [{}];
    for (const [option, values] of Object.entries(group)) {
      variants = variants.flatMap((variant) => values.map((value) => ({ ...variant, [option]: value })));
    }
    return variants;
  });
  /** @type {(variant: Variant) => string} */
  const keyOf = (variant) => String(Object.entries(variant).filter(([, value]) => value !== null).sort());
  return [...new Map(all.map((variant) => [keyOf(variant), variant])).values()];
}

/** WebGPU's default limit. Its compatibility mode allows half as many. */
const CORE_INVOCATIONS = 256;

/**
 * The classes whose variants a device can run, with the fastest first.
 * @param {GPUDevice} device
 */
export function classesOf({ features, limits, adapterInfo }) {
  const invocations = Math.min(limits.maxComputeInvocationsPerWorkgroup, limits.maxComputeWorkgroupSizeX);
  if (invocations < CORE_INVOCATIONS) return ["compatible"];
  const classes = ["plain", "compatible"];
  if (features.has("subgroups")) classes.unshift("subgroups");
  if (adapterInfo?.isFallbackAdapter) classes.unshift("cpu");
  return classes;
}
