// Links a shader for the browser's device, runs it and checks the result.
// Install the package in this folder, and serve the folder from localhost.
import { link } from "spirv-group";

const SOURCE = `
@group(0) @binding(0) var<storage, read_write> data: array<u32>;
@compute @workgroup_size(100)
fn main(@builtin(local_invocation_index) i: u32) { data[i] = workgroupExclusiveAdd(data[i]); }`;

/**
 * @param {GPUDevice} device
 * @param {string} code
 * @param {Uint32Array<ArrayBuffer>} data
 * @returns {Promise<Uint32Array>}
 */
async function dispatch(device, code, data) {
  const compute = { module: device.createShaderModule({ code }) };
  const pipeline = await device.createComputePipelineAsync({ layout: "auto", compute });
  const { STORAGE, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
  const buffer = device.createBuffer({ size: data.byteLength, usage: STORAGE | COPY_SRC | COPY_DST });
  const copy = device.createBuffer({ size: data.byteLength, usage: MAP_READ | COPY_DST });
  device.queue.writeBuffer(buffer, 0, data);
  const encoder = device.createCommandEncoder();
  const pass = encoder.beginComputePass();
  const entries = [{ binding: 0, resource: { buffer } }];
  pass.setPipeline(pipeline);
  pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
  pass.dispatchWorkgroups(1);
  pass.end();
  encoder.copyBufferToBuffer(buffer, 0, copy, 0, copy.size);
  device.queue.submit([encoder.finish()]);
  await copy.mapAsync(GPUMapMode.READ);
  return new Uint32Array(copy.getMappedRange());
}

/** @returns {Promise<string>} */
async function main() {
  const adapter = await navigator.gpu?.requestAdapter();
  if (!adapter) return "This browser has no WebGPU device.";
  const useSubgroups = adapter.features.has("subgroups") && location.search !== "?plain";
  const device = await adapter.requestDevice({ requiredFeatures: useSubgroups ? ["subgroups"] : [] });

  const { text, report } = link(SOURCE, { device });

  const sizes = Uint32Array.from({ length: 100 }, (_, i) => (i * 7) % 23);
  const offsets = await dispatch(device, text, sizes);
  const right = offsets.filter((offset, i) => offset === sizes.slice(0, i).reduce((a, b) => a + b, 0));
  return `${right.length} of 100 offsets are right, by the strategy ${report.sites[0].strategy}.`;
}

document.getElementsByTagName("output")[0].textContent = await main().catch(String);
