// Links a shader for the browser's device and runs it, and then sorts a buffer.
// Install the package in this folder, and serve the folder from localhost.
import { link, Sort } from "spirv-group";

const SOURCE = `
@group(0) @binding(0) var<storage, read_write> data: array<u32>;
@compute @workgroup_size(256)
fn main(@builtin(local_invocation_index) i: u32) { data[i] = workgroupExclusiveAdd(data[i]); }`;

/**
 * Puts `data` in a buffer, runs some commands on it, and gives what the buffer then holds.
 * @param {GPUDevice} device
 * @param {Uint32Array<ArrayBuffer>} data
 * @param {(encoder: GPUCommandEncoder, buffer: GPUBuffer) => void} record
 * @returns {Promise<Uint32Array>}
 */
async function runOn(device, data, record) {
  const { STORAGE, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
  const buffer = device.createBuffer({ size: data.byteLength, usage: STORAGE | COPY_SRC | COPY_DST });
  const readback = device.createBuffer({ size: data.byteLength, usage: MAP_READ | COPY_DST });
  device.queue.writeBuffer(buffer, 0, data);

  const encoder = device.createCommandEncoder();
  record(encoder, buffer);
  encoder.copyBufferToBuffer(buffer, 0, readback, 0, readback.size);
  device.queue.submit([encoder.finish()]);
  await readback.mapAsync(GPUMapMode.READ);
  return new Uint32Array(readback.getMappedRange());
}

/** @param {GPUDevice} device */
async function scanSizes(device) {
  const { text, report } = link(SOURCE, { device });
  const module = device.createShaderModule({ code: text });
  const pipeline = await device.createComputePipelineAsync({ layout: "auto", compute: { module } });

  const sizes = Uint32Array.from({ length: 256 }, (_, i) => (i * 7) % 23);
  const offsets = await runOn(device, sizes, (encoder, buffer) => {
    const entries = [{ binding: 0, resource: { buffer } }];
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
    pass.dispatchWorkgroups(1);
    pass.end();
  });

  /** @param {number} index */
  const sumBefore = (index) => sizes.slice(0, index).reduce((sum, size) => sum + size, 0);
  const right = offsets.filter((offset, i) => offset === sumBefore(i)).length;
  return `${right} of 256 offsets are right, by the strategy ${report.sites[0].strategy}.`;
}

/** @param {GPUDevice} device */
async function sortKeys(device) {
  const data = Uint32Array.from({ length: 10_000 }, (_, i) => Math.imul(i, 2654435761));
  const sort = await Sort.create(device, { keys: "u32", maxCount: data.length });
  const sorted = await runOn(device, data, (encoder, keys) => sort.encode(encoder, { keys, count: data.length }));

  const inOrder = data.sort().filter((key, i) => key === sorted[i]).length;
  return `${inOrder} keys are in order.`;
}

async function main() {
  const adapter = await navigator.gpu?.requestAdapter();
  if (!adapter) return "This browser has no WebGPU device.";
  const usesSubgroups = adapter.features.has("subgroups") && location.search !== "?plain";
  const device = await adapter.requestDevice({ requiredFeatures: usesSubgroups ? ["subgroups"] : [] });
  return `${await scanSizes(device)} ${await sortKeys(device)}`;
}

main()
  .catch(String)
  .then((message) => (document.getElementsByTagName("output")[0].textContent = message));
