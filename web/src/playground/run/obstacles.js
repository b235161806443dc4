// Says why a device cannot run the linked text that the page shows.

import { bindInOrder, compilePipeline, download, recordDispatch, submit, upload } from "../../shared/gpu.js";
import { showCount } from "../../shared/text.js";
import { enabledExtensions, outline } from "../shader/outline.js";

/**
 * @import { Options } from "spirv-group"
 * @import { Interface } from "../shader/reflect.js"
 */

/** The feature that each of WGSL's extensions needs. */
const FEATURES = new Map([
  ["f16", "shader-f16"],
  ["subgroups", "subgroups"],
]);

/**
 * Finds out by running a shader of the same shape, since WebGPU promises nothing about the layout.
 * @param {GPUDevice} device
 * @param {number[]} workgroupSize
 * @param {number} lanes
 */
async function hasLanesInOrder(device, workgroupSize, lanes) {
  const pipeline = await compilePipeline(
    device,
    `enable subgroups;
    @group(0) @binding(0) var<storage, read_write> misplaced: atomic<u32>;
    @compute @workgroup_size(${workgroupSize.join(", ")})
    fn main(@builtin(local_invocation_index) index: u32, @builtin(subgroup_invocation_id) lane: u32) {
        let first = subgroupMin(index);
        if lane != index % ${lanes} || first != index - lane { atomicAdd(&misplaced, 1); }
    }`,
  );
  const misplaced = upload(device, Uint32Array.of(0));
  const bindGroup = bindInOrder(device, pipeline.getBindGroupLayout(0), [misplaced]);
  await submit(device, (encoder) => recordDispatch(encoder, pipeline, [bindGroup], [1]));
  const [count] = await download(device, misplaced);
  misplaced.destroy();
  return count === 0;
}

/**
 * @param {GPUDevice} device
 * @param {string} code
 */
function missingFeature(device, code) {
  const needed = enabledExtensions(outline(code)).flatMap((extension) => FEATURES.get(extension) ?? []);
  const missing = needed.find((feature) => !device.features.has(feature));
  return missing ? `The linked shader needs the feature "${missing}", which this device lacks.` : null;
}

/**
 * @param {GPUSupportedLimits} limits
 * @param {Interface} shader
 */
function exceededLimit(limits, { workgroupSize: [x, y, z], resources }) {
  const storageBuffers = resources.filter(({ entry }) => entry.buffer && entry.buffer.type !== "uniform");
  const uniformSizes = resources.map((resource) =>
    resource.kind === "buffer" && resource.entry.buffer?.type === "uniform" ? (resource.fixedBytes ?? 0) : 0,
  );
  /** @type {[string, number, number][]} */
  const needs = [
    ["invocations in a workgroup", x * y * z, limits.maxComputeInvocationsPerWorkgroup],
    ["invocations along x", x, limits.maxComputeWorkgroupSizeX],
    ["invocations along y", y, limits.maxComputeWorkgroupSizeY],
    ["invocations along z", z, limits.maxComputeWorkgroupSizeZ],
    ["bind groups", Math.max(0, ...resources.map(({ group }) => group + 1)), limits.maxBindGroups],
    ["storage buffers", storageBuffers.length, limits.maxStorageBuffersPerShaderStage],
    ["bytes in a uniform buffer", Math.max(0, ...uniformSizes), limits.maxUniformBufferBindingSize],
  ];
  const [what, needed = 0, allowed = 0] = needs.find(([, need, limit]) => need > limit) ?? [];
  return what ? `The shader needs ${showCount(needed)} ${what}, and this device allows ${showCount(allowed)}.` : null;
}

/**
 * A shader that was linked on a false promise would run, and give wrong values.
 * @param {GPUDevice} device
 * @param {Options} target
 * @param {Interface} shader
 */
async function falsePromise(device, { subgroupSize }, { workgroupSize }) {
  if (subgroupSize === undefined) return null;
  const promise = `The target promises subgroups of ${subgroupSize} lanes in order`;
  const remedy = "Choose another target to run the shader here.";
  if (!device.features.has("subgroups")) return `${promise}, and this device has none. ${remedy}`;
  const { subgroupMinSize, subgroupMaxSize } = device.adapterInfo;
  if (subgroupMinSize !== subgroupSize || subgroupMaxSize !== subgroupSize) {
    const sizes = subgroupMinSize === subgroupMaxSize ? subgroupMinSize : `${subgroupMinSize} to ${subgroupMaxSize}`;
    return `${promise}, and this device's have ${sizes}. ${remedy}`;
  }
  const isInOrder = await hasLanesInOrder(device, workgroupSize, subgroupSize);
  return isInOrder ? null : `${promise}, and this device orders them differently. ${remedy}`;
}

/**
 * Gives null if nothing is in the way.
 * @param {GPUDevice} device
 * @param {string} code
 * @param {Options} target
 * @param {Interface} shader
 */
export async function findObstacle(device, code, target, shader) {
  return missingFeature(device, code) ?? exceededLimit(device.limits, shader) ?? falsePromise(device, target, shader);
}
