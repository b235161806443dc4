// Times a linked workgroup sum or scan beside the ways in which shaders write one by hand.
// The kernel and the designs are those of `spirv-group-conform bench`.

import { link } from "spirv-group";
import { isCpu } from "../../shared/device.js";
import { bindInOrder, compilePipeline, download, recordDispatch, submit, upload } from "../../shared/gpu.js";
import { randomWord } from "../../shared/random.js";
import { messageOf } from "../../shared/text.js";
import { firstWrongWord } from "../cases/words.js";
import { sampleInTurns, spreadOf } from "./sampling.js";
import FIXED_WIDTH from "./shaders/fixed-width.wgsl?raw";
import KERNEL from "./shaders/kernel.wgsl?raw";
import PARTIALS from "./shaders/partials.wgsl?raw";
import SHARED_MEMORY from "./shaders/shared-memory.wgsl?raw";

/**
 * @typedef {{ operation: "reduce" | "scan", type: "u32" | "f32", invocations: number, calls: number }} Kernel
 * @typedef {{ name: string, label: string, isOurs: boolean, code: string, strategy?: string }} Entrant
 *   The name is the one that `spirv-group-conform` gives it, and the label is for the page.
 * @typedef {Omit<Entrant, "code"> & { seconds: number[], error: string | null }} TimedEntrant
 * @typedef {{ kernel: Kernel, callsPerRun: number, entrants: TimedEntrant[] }} CollectiveTiming
 */

/** @type {Kernel[]} */
export const KERNELS = [
  { operation: "reduce", type: "u32", invocations: 256, calls: 16 },
  { operation: "reduce", type: "f32", invocations: 256, calls: 16 },
  { operation: "scan", type: "u32", invocations: 256, calls: 16 },
  { operation: "scan", type: "f32", invocations: 256, calls: 16 },
];

/** Keeps the addends so small that their sums are exact in f32. */
const MASK = 15;
const WORKGROUPS_ON_GPU = 4096;
const WORKGROUPS_ON_CPU = 8;
/** A contender with no subgroups needs no lane, but WGSL has no empty struct. */
const NO_LANES = "struct Place { @builtin(workgroup_id) unused: vec3u }";
const LANES = `enable subgroups;
struct Place { @builtin(subgroup_invocation_id) lane: u32, @builtin(subgroup_size) width: u32 }`;

/**
 * @param {Kernel} kernel
 * @param {string} place
 * @param {string} sum
 */
function compose({ operation, type, invocations, calls }, place, sum) {
  return `${place}
alias T = ${type};
const IS_SCAN = ${operation === "scan"};
const INVOCATIONS = ${invocations}u;
const CALLS = ${calls}u;
const MASK = ${MASK}u;
${sum}
${KERNEL}`;
}

/**
 * @param {GPUDevice} device
 * @param {Kernel} kernel
 * @returns {Entrant[]}
 */
function listEntrants(device, kernel) {
  const collective = kernel.operation === "scan" ? "workgroupInclusiveAdd" : "workgroupAdd";
  const unlinked = compose(
    kernel,
    NO_LANES,
    `fn sum(value: T, index: u32, place: Place) -> T { return ${collective}(value); }`,
  );
  /** @type {(name: string, label: string, options: import("spirv-group").Options) => Entrant} */
  const ours = (name, label, options) => {
    const { text, report } = link(unlinked, options);
    return { name, label, isOurs: true, code: text, strategy: report.sites[0].strategy };
  };
  /** @type {(design: number, label: string, place: string, sum: string) => Entrant} */
  const rival = (design, label, place, sum) => ({
    name: `design ${design}`,
    label,
    isOurs: false,
    code: compose(kernel, place, sum),
  });

  const entrants = [
    ours("tuned", "Ours, for this device", { device }),
    ours("no flags", "Ours, for any device", {}),
    rival(1, "By hand, in shared memory", NO_LANES, SHARED_MEMORY),
  ];
  if (device.features.has("subgroups")) {
    const { subgroupMinSize = 4, subgroupMaxSize = 128 } = device.adapterInfo;
    // Where the driver chooses among several widths, it is most often a warp's.
    const width = Math.min(Math.max(32, subgroupMinSize), subgroupMaxSize);
    entrants.push(rival(4, "By hand, with subgroups", LANES, PARTIALS));
    entrants.push(rival(5, `By hand, for ${width} lanes`, LANES, `const WIDTH = ${width}u;\n${FIXED_WIDTH}`));
  }
  return entrants;
}

/**
 * The host's version of the kernel.
 * @param {Kernel} kernel
 * @param {Uint32Array} input
 */
function expectedTotals({ operation, invocations, calls }, input) {
  const totals = new Uint32Array(input.length);
  for (let start = 0; start < input.length; start += invocations) {
    const values = input.slice(start, start + invocations);
    for (let call = 0; call < calls; call++) {
      let sum = 0;
      const prefixes = values.map((value) => (sum += value & MASK));
      for (let index = 0; index < invocations; index++) {
        const result = operation === "scan" ? prefixes[index] : sum;
        totals[start + index] += result;
        values[index] = (Math.imul(values[index], 1664525) + result) >>> 3;
      }
    }
  }
  return totals;
}

/**
 * An entrant that does not compile, or gives a wrong result, is not timed.
 * @param {GPUDevice} device
 * @param {Kernel} kernel
 * @returns {Promise<CollectiveTiming>}
 */
export async function timeCollective(device, kernel) {
  const workgroups = isCpu(device) ? WORKGROUPS_ON_CPU : WORKGROUPS_ON_GPU;
  const words = Uint32Array.from({ length: workgroups * kernel.invocations }, (_, position) => randomWord(position));
  const expected = expectedTotals(kernel, words);
  const input = upload(device, words);
  const output = upload(device, new Uint32Array(words.length));

  /** @param {string} code */
  async function prepare(code) {
    const pipeline = await compilePipeline(device, code);
    const bindGroup = bindInOrder(device, pipeline.getBindGroupLayout(0), [input, output]);
    /** @param {GPUCommandEncoder} encoder */
    const run = (encoder) => recordDispatch(encoder, pipeline, [bindGroup], [workgroups]);
    await submit(device, (encoder) => {
      encoder.clearBuffer(output);
      run(encoder);
    });
    const wrong = firstWrongWord("output", expected, await download(device, output));
    if (wrong) throw new Error(`wrong results: ${wrong}`);
    return run;
  }

  const entrants = [];
  const contenders = [];
  for (const { code, ...description } of listEntrants(device, kernel)) {
    /** @type {TimedEntrant} */
    const entrant = { ...description, seconds: [], error: null };
    entrants.push(entrant);
    try {
      contenders.push({ entrant, run: await prepare(code) });
    } catch (error) {
      entrant.error = messageOf(error);
    }
  }
  const samples = await sampleInTurns(device, contenders);
  contenders.forEach(({ entrant }, number) => (entrant.seconds = samples[number]));
  input.destroy();
  output.destroy();
  return { kernel, callsPerRun: words.length * kernel.calls, entrants };
}

/**
 * The fastest hand-written entrant that gave right results, if any did.
 * @param {CollectiveTiming} timing
 * @returns {TimedEntrant | undefined}
 */
export function bestRival({ entrants }) {
  const rivals = entrants.filter(({ isOurs, error }) => !isOurs && !error);
  return rivals.toSorted((a, b) => spreadOf(a.seconds).median - spreadOf(b.seconds).median)[0];
}
