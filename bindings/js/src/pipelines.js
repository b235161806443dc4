// Compiles a program's modules, and catches the errors that WebGPU would only report later.

/** @import { Program } from "../recorder.d.ts" */

/** @type {GPUErrorFilter[]} */
const FILTERS = ["validation", "out-of-memory", "internal"];

/**
 * Makes objects on a device. WebGPU throws nothing when that fails, so this also gives a promise
 * of the device's verdict, which rejects with its message.
 * @template T
 * @param {GPUDevice} device
 * @param {() => T} make
 * @returns {{ made: T, verdict: Promise<void> }}
 */
export function watch(device, make) {
  for (const filter of FILTERS) device.pushErrorScope(filter);
  let made;
  let scopes;
  try {
    made = make();
  } finally {
    scopes = FILTERS.map(() => device.popErrorScope());
  }
  const verdict = Promise.all(scopes).then((errors) => {
    const error = errors.find(Boolean);
    if (error) throw cannotRun(error);
  });
  return { made, verdict };
}

/** @param {{ message: string }} cause */
const cannotRun = (cause) => new Error(`the device cannot run the plan: ${cause.message}`, { cause });

const UNIFORM_LOAD = /let (\w+) ?= ?workgroupUniformLoad\(&(\w+)(\[\w+\])\);/g;

/**
 * The naga in Deno 2.8 refuses `workgroupUniformLoad` of an atomic, which a sort needs to fit 16 KiB.
 * It needs no proof of uniformity either, so there the load is spelled out with its two barriers.
 * @param {string} code
 */
function forDeno(code) {
  return code.replace(UNIFORM_LOAD, (load, result, array, index) => {
    if (!new RegExp(`var<workgroup> ?${array}: ?array<atomic`).test(code)) return load;
    return `workgroupBarrier(); let ${result} = atomicLoad(&${array}${index}); workgroupBarrier();`;
  });
}

/**
 * @param {GPUDevice} device
 * @param {string} label
 * @param {string} code
 * @param {string} entryPoint
 * @returns {GPUComputePipelineDescriptor}
 */
export function describePipeline(device, label, code, entryPoint) {
  const module = device.createShaderModule({ label, code: "Deno" in globalThis ? forDeno(code) : code });
  return { label, layout: "auto", compute: { module, entryPoint } };
}

/**
 * Gives each step's pipeline. Steps with the same module and entry point share one.
 * @template T
 * @param {GPUDevice} device
 * @param {Program} program
 * @param {string} label
 * @param {(descriptor: GPUComputePipelineDescriptor) => T} create
 * @returns {T[]}
 */
function compileWith(device, { plan, modules }, label, create) {
  /** @type {Map<string, T>} */
  const compiled = new Map();
  return plan.steps.map(({ module, entry_point }) => {
    const code = modules?.[module];
    if (!module.endsWith(".wgsl") || typeof code !== "string") throw new TypeError(`\`${module}\` is no WGSL module`);
    const key = `${module} ${entry_point}`;
    const pipeline = compiled.get(key) ?? create(describePipeline(device, `${label}: ${module}`, code, entry_point));
    compiled.set(key, pipeline);
    return pipeline;
  });
}

/** @type {(device: GPUDevice, program: Program, label: string) => GPUComputePipeline[]} */
export const compile = (device, program, label) =>
  compileWith(device, program, label, (descriptor) => device.createComputePipeline(descriptor));

/**
 * As `compile`, without stalling the page or the queue. It rejects if the device refuses a module.
 * @type {(device: GPUDevice, program: Program, label: string) => Promise<GPUComputePipeline[]>}
 */
export async function compileAsync(device, program, label) {
  const { made, verdict } = watch(device, () =>
    compileWith(device, program, label, (descriptor) => device.createComputePipelineAsync(descriptor)),
  );
  const [outcome] = await Promise.allSettled([Promise.all(made), verdict]);
  // The error scopes hold the compiler's own message, so they are heard first.
  await verdict;
  if (outcome.status === "rejected") throw cannotRun(outcome.reason);
  return outcome.value;
}
