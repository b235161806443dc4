// Links a shader for the browser's device and runs it, and then sorts a buffer.
// Install the package in this folder, and serve the folder from localhost.
import { link, Sort } from "spirv-group";

const SOURCE = `
@group(0) @binding(0) var<storage, read_write> data: array<u32>;
@compute @workgroup_size(100)
fn main(@builtin(local_invocation_index) i: u32) { data[i] = workgroupExclusiveAdd(data[i]); }`;

/**
 * Gives what a buffer of `data` holds after the commands.
 * @param {GPUDevice} device
 * @param {Uint32Array<ArrayBuffer>} data
 * @param {(encoder: GPUCommandEncoder, buffer: GPUBuffer) => void} record
 * @returns {Promise<Uint32Array>}
 */
async function after(device, data, record) {
  const { STORAGE, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
  const buffer = device.createBuffer({ size: data.byteLength, usage: STORAGE | COPY_SRC | COPY_DST });
  const copy = device.createBuffer({ size: data.byteLength, usage: MAP_READ | COPY_DST });
  device.queue.writeBuffer(buffer, 0, data);
  const encoder = device.createCommandEncoder();
  record(encoder, buffer);
  encoder.copyBufferToBuffer(buffer, 0, copy, 0, copy.size);
  device.queue.submit([encoder.finish()]);
  await copy.mapAsync(GPUMapMode.READ);
  return new Uint32Array(copy.getMappedRange());
}

/** @param {GPUDevice} device */
async function sortKeys(device) {
  const data = Uint32Array.from({ length: 10_000 }, (_, i) => Math.imul(i, 2654435761));
  const count = device.createBuffer({ size: 4, usage: GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_DST });
  device.queue.writeBuffer(count, 0, Uint32Array.of(data.length));

  const sort = new Sort(device, { keys: "u32", maxCount: data.length });
  const sorted = await after(device, data, (encoder, keys) => sort.encode(encoder, { keys, count }));

  return `${data.sort().filter((key, i) => key === sorted[i]).length} keys are in order.`;
}

/** @returns {Promise<string>} */
async function main() {
  const adapter = await navigator.gpu?.requestAdapter();
  if (!adapter) return "This browser has no WebGPU device.";
  const useSubgroups = adapter.features.has("subgroups") && location.search !== "?plain";
  const device = await adapter.requestDevice({ requiredFeatures: useSubgroups ? ["subgroups"] : [] });

  const { text, report } = link(SOURCE, { device });

  const sizes = Uint32Array.from({ length: 100 }, (_, i) => (i * 7) % 23);
  const compute = { module: device.createShaderModule({ code: text }) };
  const pipeline = await device.createComputePipelineAsync({ layout: "auto", compute });
  const offsets = await after(device, sizes, (encoder, buffer) => {
    const [pass, entries] = [encoder.beginComputePass(), [{ binding: 0, resource: { buffer } }]];
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
    pass.dispatchWorkgroups(1);
    pass.end();
  });
  const right = offsets.filter((offset, i) => offset === sizes.slice(0, i).reduce((a, b) => a + b, 0));
  return `${right.length} of 100 offsets are right, by the strategy ${report.sites[0].strategy}. ${await sortKeys(device)}`;
}

document.getElementsByTagName("output")[0].textContent = await main().catch(String);
