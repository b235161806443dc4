// The visitor's device, and plain dispatches on it.

/** Throws an error that says why there is none. */
export async function openDevice() {
  if (!navigator.gpu) throw new Error("Running needs WebGPU, which this browser lacks, or offers only over HTTPS.");
  const adapter = await navigator.gpu.requestAdapter();
  if (!adapter) throw new Error("Running needs a WebGPU device, and this browser found none.");
  const wanted = /** @type {GPUFeatureName[]} */ (["subgroups", "shader-f16"]);
  return adapter.requestDevice({ requiredFeatures: wanted.filter((name) => adapter.features.has(name)) });
}

/** @type {(device: GPUDevice, data: Uint32Array<ArrayBuffer>) => GPUBuffer} */
export function upload(device, data) {
  const { STORAGE, COPY_SRC, COPY_DST } = GPUBufferUsage;
  const buffer = device.createBuffer({ size: data.byteLength, usage: STORAGE | COPY_SRC | COPY_DST });
  device.queue.writeBuffer(buffer, 0, data);
  return buffer;
}

/**
 * Gives the milliseconds that the commands took.
 * @type {(device: GPUDevice, record: (encoder: GPUCommandEncoder) => void) => Promise<number>}
 */
export async function submit(device, record) {
  device.pushErrorScope("validation");
  const encoder = device.createCommandEncoder();
  record(encoder);
  const start = performance.now();
  device.queue.submit([encoder.finish()]);
  await device.queue.onSubmittedWorkDone();
  const [time, error] = [performance.now() - start, await device.popErrorScope()];
  if (error) throw new Error(error.message);
  return time;
}

/** @type {(device: GPUDevice, buffer: GPUBuffer) => Promise<Uint32Array>} */
export async function download(device, buffer) {
  const copy = device.createBuffer({ size: buffer.size, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
  await submit(device, (encoder) => encoder.copyBufferToBuffer(buffer, 0, copy, 0, copy.size));
  await copy.mapAsync(GPUMapMode.READ);
  const words = new Uint32Array(copy.getMappedRange().slice(0));
  copy.destroy();
  return words;
}

/**
 * Runs a shader on buffers of group 0, and gives what they then hold.
 * @param {GPUDevice} device
 * @param {{ code: string, entryPoint?: string, groups?: number }} shader
 * @param {{ binding: number, type: GPUBufferBindingType, data: Uint32Array<ArrayBuffer> }[]} bindings
 */
export async function dispatch(device, { code, entryPoint, groups = 1 }, bindings) {
  const module = device.createShaderModule({ code });
  const fault = (await module.getCompilationInfo()).messages.find((own) => own.type === "error");
  if (fault) throw new Error(`line ${fault.lineNum}: ${fault.message}`);
  const visibility = GPUShaderStage.COMPUTE;
  const group = device.createBindGroupLayout({ entries: bindings.map(({ binding, type }) => ({ binding, visibility, buffer: { type } })) });
  const layout = device.createPipelineLayout({ bindGroupLayouts: [group] });
  const pipeline = await device.createComputePipelineAsync({ layout, compute: { module, entryPoint } });
  const buffers = bindings.map(({ data }) => upload(device, data));
  await submit(device, (encoder) => {
    const entries = bindings.map(({ binding }, at) => ({ binding, resource: { buffer: buffers[at] } }));
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, device.createBindGroup({ layout: group, entries }));
    pass.dispatchWorkgroups(groups);
    pass.end();
  });
  const results = [];
  for (const buffer of buffers) {
    results.push(await download(device, buffer));
    buffer.destroy();
  }
  return results;
}
