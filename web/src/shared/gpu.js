// Compiles shaders, moves buffers and submits commands, with WebGPU's errors thrown as exceptions.

/**
 * WebGPU reports most errors later, and then carries on. This throws them instead.
 * @template T
 * @param {GPUDevice} device
 * @param {() => T} work
 * @returns {Promise<T>}
 */
export async function checked(device, work) {
  device.pushErrorScope("out-of-memory");
  device.pushErrorScope("validation");
  let result;
  let errors;
  try {
    result = work();
  } finally {
    errors = await Promise.all([device.popErrorScope(), device.popErrorScope()]);
  }
  const error = errors.find((found) => found !== null);
  // The later lines only list the calls that were under way.
  if (error) throw new Error(error.message.split("\n")[0]);
  return result;
}

/**
 * @param {GPUDevice} device
 * @param {string} code
 */
export async function compileModule(device, code) {
  // The scope keeps the error from also reaching the console.
  device.pushErrorScope("validation");
  const module = device.createShaderModule({ code });
  await device.popErrorScope();
  const { messages } = await module.getCompilationInfo();
  const fault = messages.find(({ type }) => type === "error");
  if (!fault) return module;
  const line = code.split("\n")[fault.lineNum - 1]?.trim() ?? "";
  throw new Error(`The browser's compiler refuses the shader: ${fault.message}\n${fault.lineNum} | ${line}`);
}

/**
 * @param {GPUDevice} device
 * @param {string} code
 * @param {{ entryPoint?: string, layout?: GPUPipelineLayout }} [options]
 */
export async function compilePipeline(device, code, { entryPoint, layout } = {}) {
  const module = await compileModule(device, code);
  return device.createComputePipelineAsync({ layout: layout ?? "auto", compute: { module, entryPoint } });
}

/**
 * Makes a storage buffer that holds some data.
 * @param {GPUDevice} device
 * @param {ArrayBufferView<ArrayBuffer>} data
 * @param {number} [otherUsage]
 */
export function upload(device, data, otherUsage = 0) {
  const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST | otherUsage;
  const buffer = device.createBuffer({ size: data.byteLength, usage });
  device.queue.writeBuffer(buffer, 0, data);
  return buffer;
}

/**
 * Binds buffers to group 0, at bindings that count from 0.
 * @param {GPUDevice} device
 * @param {GPUBindGroupLayout} layout
 * @param {GPUBuffer[]} buffers
 */
export function bindInOrder(device, layout, buffers) {
  const entries = buffers.map((buffer, binding) => ({ binding, resource: { buffer } }));
  return device.createBindGroup({ layout, entries });
}

/**
 * @param {GPUCommandEncoder} encoder
 * @param {GPUComputePipeline} pipeline
 * @param {GPUBindGroup[]} bindGroups
 * @param {number[]} workgroups Along x, and perhaps y and z.
 * @param {GPUComputePassTimestampWrites} [timestampWrites]
 */
export function recordDispatch(encoder, pipeline, bindGroups, [x, y, z], timestampWrites) {
  const pass = encoder.beginComputePass({ timestampWrites });
  pass.setPipeline(pipeline);
  bindGroups.forEach((bindGroup, number) => pass.setBindGroup(number, bindGroup));
  pass.dispatchWorkgroups(x, y, z);
  pass.end();
}

/**
 * Runs commands, and gives the milliseconds from their submission to their end.
 * @param {GPUDevice} device
 * @param {(encoder: GPUCommandEncoder) => void} record
 */
export async function submit(device, record) {
  let start = 0;
  const submitted = checked(device, () => {
    const encoder = device.createCommandEncoder();
    record(encoder);
    const commands = encoder.finish();
    start = performance.now();
    device.queue.submit([commands]);
  });
  await Promise.all([submitted, device.queue.onSubmittedWorkDone()]);
  return performance.now() - start;
}

/**
 * Gives the bytes that some commands copy into a readable buffer.
 * @param {GPUDevice} device
 * @param {number} size
 * @param {(encoder: GPUCommandEncoder, destination: GPUBuffer) => void} copy
 */
export async function readBack(device, size, copy) {
  const readable = device.createBuffer({ size, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
  try {
    await submit(device, (encoder) => copy(encoder, readable));
    await readable.mapAsync(GPUMapMode.READ);
    return readable.getMappedRange().slice(0);
  } finally {
    readable.destroy();
  }
}

/**
 * @param {GPUDevice} device
 * @param {GPUBuffer} buffer
 */
export async function download(device, buffer) {
  const bytes = await readBack(device, buffer.size, (encoder, destination) =>
    encoder.copyBufferToBuffer(buffer, 0, destination, 0, buffer.size),
  );
  return new Uint32Array(bytes);
}
