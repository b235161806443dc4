// Our plans and the rival libraries, each behind one interface:
//
//   { name, device, reset(), submit(), read(bufferName) }
//
// `reset` uploads the job's inputs, `submit` queues one run, and `read` gives a buffer's words under
// the name that our plans have for it.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

// Unlike `import`, `require` also looks on NODE_PATH.
const require = createRequire(import.meta.url);
const dawn = require("webgpu");
Object.assign(globalThis, dawn.globals);
const gpu = dawn.create([]);
// The libraries look for WebGPU where a browser has it.
Object.defineProperty(globalThis, "navigator", { value: { gpu, userAgent: "node" } });

const STORAGE = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;

export async function requestAdapter() {
  const adapter = await gpu.requestAdapter();
  if (!adapter) throw new Error("Dawn has no adapter");
  return adapter;
}

async function readWords(device, buffer) {
  const usage = GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST;
  const copy = device.createBuffer({ size: buffer.size, usage });
  const encoder = device.createCommandEncoder();
  encoder.copyBufferToBuffer(buffer, 0, copy, 0, buffer.size);
  device.queue.submit([encoder.finish()]);
  await copy.mapAsync(GPUMapMode.READ);
  return new Uint32Array(copy.getMappedRange());
}

/** `buffers` has the `GPUBuffer` of each input, and `results` gives that of any output. */
function contender(name, device, job, buffers, submit, results = (name) => buffers[name]) {
  const reset = () => {
    for (const [name, words] of Object.entries(job.inputs)) {
      if (buffers[name]) device.queue.writeBuffer(buffers[name], 0, words);
    }
  };
  return { name, device, reset, submit, read: (name) => readWords(device, results(name)) };
}

/** Runs `spirv-group plan`, and gives the plan with each step's WGSL. */
function makePlan(command, flags) {
  const folder = mkdtempSync(join(tmpdir(), "plan-"));
  try {
    execFileSync(command, ["plan", ...flags, "--emit", "wgsl", "--target-env", "webgpu", "-o", folder]);
    const plan = JSON.parse(readFileSync(join(folder, "plan.json"), "utf8"));
    for (const step of plan.steps) step.code = readFileSync(join(folder, step.module), "utf8");
    return plan;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Follows a plan as an engine would. The device has every feature and limit, as the rivals' have. */
export async function ours(job, command, flags) {
  const plan = makePlan(command, [...job.request.split(" "), "--max-count", `${job.count}`, ...flags]);
  const adapter = await requestAdapter();
  const { maxComputeWorkgroupStorageSize } = adapter.limits;
  const device = await adapter.requestDevice({
    requiredFeatures: ["subgroups"].filter((feature) => adapter.features.has(feature)),
    requiredLimits: { maxComputeWorkgroupStorageSize },
  });
  const buffers = {};
  for (const { name, bytes, initial } of plan.buffers) {
    buffers[name] = device.createBuffer({ size: bytes, usage: STORAGE | GPUBufferUsage.INDIRECT });
    if (initial) device.queue.writeBuffer(buffers[name], 0, new Uint32Array(initial));
  }
  device.queue.writeBuffer(buffers.count, 0, new Uint32Array([job.count]));
  const pipelines = {};
  for (const step of plan.steps) {
    pipelines[step.module] ??= device.createComputePipeline({
      layout: "auto",
      compute: { module: device.createShaderModule({ code: step.code }), entryPoint: step.entry_point },
    });
    step.group = device.createBindGroup({
      layout: pipelines[step.module].getBindGroupLayout(0),
      entries: step.bindings.map(({ binding, buffer, offset }) => ({
        binding,
        resource: { buffer: buffers[buffer], offset },
      })),
    });
  }
  const submit = () => {
    const encoder = device.createCommandEncoder();
    const pass = encoder.beginComputePass();
    for (const { module, group, indirect, workgroups } of plan.steps) {
      pass.setPipeline(pipelines[module]);
      pass.setBindGroup(0, group);
      if (indirect) pass.dispatchWorkgroupsIndirect(buffers[indirect.buffer], indirect.offset);
      else pass.dispatchWorkgroups(...workgroups);
    }
    pass.end();
    device.queue.submit([encoder.finish()]);
  };
  return contender("ours", device, job, buffers, submit);
}

/** PlayCanvas's sort of pairs, of whichever kind it chooses for the device. */
export async function playCanvasSort(job) {
  // What `require` finds is a script for browsers. The module lies beside it.
  const module = new URL("playcanvas.mjs", pathToFileURL(require.resolve("playcanvas")));
  const { ComputeRadixSort, StorageBuffer, WebgpuGraphicsDevice } = await import(module);
  const size = { width: 1, height: 1 };
  const canvas = { ...size, getContext: () => null, getBoundingClientRect: () => size };
  const graphics = new WebgpuGraphicsDevice(canvas, { antialias: false });
  await graphics.initWebGpu();
  const keys = new StorageBuffer(graphics, 4 * job.count, STORAGE);
  const values = new StorageBuffer(graphics, 4 * job.count, STORAGE);
  const sorter = new ComputeRadixSort(graphics);
  const submit = () => {
    sorter.sort(keys, job.count, 32, values);
    graphics.submit();
  };
  const buffers = { keys: keys.impl.buffer, values: values.impl.buffer };
  const results = (name) => (name === "keys" ? sorter.sortedKeys : sorter.sortedIndices).impl.buffer;
  return contender("playcanvas", graphics.wgpu, job, buffers, submit, results);
}

/**
 * One of luma.gl's operations. `make` gets its classes, and a function that gives a new view of
 * `u32`s by name and length. A result's view is named `result`, a dot, and our name for it.
 */
export async function luma(job, make) {
  const core = require("@luma.gl/gpgpu/gpu-core");
  const { webgpuAdapter } = require("@luma.gl/webgpu");
  const device = await webgpuAdapter.create({ featureLevel: "max" });
  const graph = new core.GPUCommandGraph(device);
  const buffers = {};
  const view = (name, length = job.count) => {
    const descriptor = { id: name, byteLength: 4 * length, usage: STORAGE };
    const buffer = device.createBuffer(descriptor);
    buffers[name] = buffer.handle;
    return graph.createDataView(graph.importBuffer(descriptor, buffer), { format: "uint32", length });
  };
  make(core, view).addToGraph(graph);
  const compiled = graph.compile();
  const submit = () => {
    const encoder = device.createCommandEncoder();
    compiled.encode(encoder, { parameters: undefined });
    device.submit(encoder.finish());
  };
  return contender("luma.gl", device.handle, job, buffers, submit, (name) => buffers[`result.${name}`]);
}
