// A conformance worker that runs WGSL in Dawn, through the npm package `webgpu`:
//   spirv-group-conform run --backend webgpu --worker 'node conformance/workers/dawn.mjs'
// The package must be on NODE_PATH. docs/conformance.md has the protocol.

import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { Recorder } from "../../bindings/js/recorder.js";

/**
 * @typedef {object} Job
 * @property {string} text
 * @property {string} entry_point
 * @property {boolean} uses_subgroups
 * @property {string[]} features
 * @property {Record<string, number>} overrides
 * @property {number} groups
 * @property {number[]} input
 * @property {number[]} output
 */

/** @type {{ create(flags: string[]): GPU, globals: object }} */
const dawn = createRequire(import.meta.url)("webgpu");
Object.assign(globalThis, dawn.globals);
const gpu = dawn.create([]);

/** @returns {Promise<GPUAdapter>} */
async function newAdapter() {
  const adapter = await gpu.requestAdapter();
  if (!adapter) throw new Error("Dawn has no adapter");
  return adapter;
}

/** Describes Dawn's one adapter, in the form of the runner's `DeviceInfo`. */
async function listDevices() {
  const { info, limits, features } = await newAdapter();
  const subgroupClasses = ["basic", "vote", "arithmetic", "ballot", "shuffle", "shuffle-relative", "quad"];
  const f16Features = ["shaderFloat16", "storageBuffer16BitAccess", "shaderSubgroupExtendedTypes"];
  const device = {
    backend: "webgpu",
    name: info.device,
    driver: `Dawn on ${info.description}`,
    is_cpu: info.isFallbackAdapter,
    spirv_minor: 6,
    subgroup_sizes: [],
    subgroup_operations: features.has("subgroups") ? subgroupClasses : [],
    features: features.has("shader-f16") ? f16Features : [],
    max_invocations: limits.maxComputeInvocationsPerWorkgroup,
    max_shape: [limits.maxComputeWorkgroupSizeX, limits.maxComputeWorkgroupSizeY, limits.maxComputeWorkgroupSizeZ],
    shared_memory_bytes: limits.maxComputeWorkgroupStorageSize,
  };
  return [device];
}

/**
 * Opens a device with only the features that the job needs, and with the adapter's largest limits.
 * @param {Pick<Job, "uses_subgroups" | "features">} job
 */
async function open(job) {
  const adapter = await newAdapter();
  /** @type {GPUFeatureName[]} */
  const requiredFeatures = [];
  if (job.uses_subgroups) requiredFeatures.push("subgroups");
  if (job.features.includes("shaderFloat16")) requiredFeatures.push("shader-f16");
  const limitNames = /** @type {const} */ ([
    "maxComputeInvocationsPerWorkgroup",
    "maxComputeWorkgroupSizeX",
    "maxComputeWorkgroupSizeY",
    "maxComputeWorkgroupSizeZ",
    "maxComputeWorkgroupStorageSize",
  ]);
  const requiredLimits = Object.fromEntries(limitNames.map((name) => [name, adapter.limits[name]]));
  return adapter.requestDevice({ requiredFeatures, requiredLimits });
}

/**
 * Runs one dispatch, and returns the words of its output buffer.
 * @param {GPUDevice} device
 * @param {Job} job
 */
async function run(device, job) {
  device.pushErrorScope("validation");
  const module = device.createShaderModule({ code: job.text });
  const compute = { module, entryPoint: job.entry_point, constants: job.overrides };
  const pipeline = device.createComputePipeline({ layout: "auto", compute });
  const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
  const buffers = [job.input, job.output].map((words) => {
    const buffer = device.createBuffer({ size: Uint32Array.BYTES_PER_ELEMENT * words.length, usage });
    device.queue.writeBuffer(buffer, 0, Uint32Array.from(words));
    return buffer;
  });
  const entries = buffers.map((buffer, binding) => ({ binding, resource: { buffer } }));
  const output = buffers[1];
  const copy = device.createBuffer({ size: output.size, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
  const encoder = device.createCommandEncoder();
  const pass = encoder.beginComputePass();
  pass.setPipeline(pipeline);
  pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
  pass.dispatchWorkgroups(job.groups);
  pass.end();
  encoder.copyBufferToBuffer(output, 0, copy, 0, copy.size);
  device.queue.submit([encoder.finish()]);
  const error = await device.popErrorScope();
  if (error) throw new Error(error.message);
  await copy.mapAsync(GPUMapMode.READ);
  return Array.from(new Uint32Array(copy.getMappedRange()));
}

/** @typedef {{ program: import("../../bindings/js/index.d.ts").Program, runs: Record<string, string>[] }} PlanJob */

/**
 * Runs a whole-buffer plan once for each entry of `runs`, and returns how many seconds each run took.
 * An entry maps buffers' names to files, which fill the buffers and then receive their results.
 * @param {GPUDevice} device
 * @param {PlanJob} job
 */
async function runPlan(device, { program, runs }) {
  device.pushErrorScope("validation");
  const { STORAGE, UNIFORM, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
  const recorder = await Recorder.create(device, program);
  // The recorder owns the scratch buffers, and its caller supplies the others.
  const { buffers: planned, resources = [] } = program.plan;
  const callerBuffers = [...planned.filter((buffer) => !buffer.scratch), ...resources];
  const usage = STORAGE | UNIFORM | COPY_SRC | COPY_DST;
  const buffers = Object.fromEntries(
    callerBuffers.map(({ name, bytes }) => [name, device.createBuffer({ size: bytes, usage })]),
  );
  /**
   * Records commands, runs them, and returns the seconds from submission to completion.
   * @param {(encoder: GPUCommandEncoder) => void} record
   */
  const submit = async (record) => {
    const encoder = device.createCommandEncoder();
    record(encoder);
    const start = performance.now();
    device.queue.submit([encoder.finish()]);
    await device.queue.onSubmittedWorkDone();
    return (performance.now() - start) / 1000;
  };
  const seconds = [];
  for (const files of runs) {
    for (const [name, path] of Object.entries(files)) {
      device.queue.writeBuffer(buffers[name] ?? recorder.scratch[name], 0, new Uint8Array(readFileSync(path)));
    }
    // An empty submission completes the uploads now, so that they are not timed with the run.
    await submit(() => {});
    seconds.push(await submit((encoder) => recorder.encode(encoder, buffers)));
    for (const { name, bytes } of callerBuffers.filter((buffer) => buffer.name in files)) {
      const copy = device.createBuffer({ size: bytes, usage: MAP_READ | COPY_DST });
      await submit((encoder) => encoder.copyBufferToBuffer(buffers[name], 0, copy, 0, bytes));
      await copy.mapAsync(GPUMapMode.READ);
      writeFileSync(files[name], new Uint8Array(copy.getMappedRange()));
      copy.destroy();
    }
  }
  const error = await device.popErrorScope();
  if (error) throw new Error(error.message);
  return seconds;
}

/** @param {"List" | { Run: [number, Job] } | { RunPlan: [number, PlanJob] }} request */
async function answer(request) {
  if (request === "List") return listDevices();
  if ("RunPlan" in request) {
    const [, planJob] = request.RunPlan;
    const { plan } = planJob.program;
    const device = await open({ uses_subgroups: plan.subgroup_operations.length > 0, features: plan.device_features });
    return runPlan(device, planJob).finally(() => device.destroy());
  }
  const [, job] = request.Run;
  const device = await open(job);
  return run(device, job).finally(() => device.destroy());
}

// Each line on standard input means that a new request is in the message file.
const messageFile = process.argv[2];
for await (const _ of createInterface({ input: process.stdin })) {
  const request = JSON.parse(readFileSync(messageFile, "utf8"));
  const reply = await answer(request).then(
    (result) => ({ Ok: result }),
    (error) => ({ Err: String(error) }),
  );
  writeFileSync(messageFile, JSON.stringify(reply));
  console.log("\nspirv-group-conform: done");
}
process.exit();
