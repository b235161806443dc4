// Times the main whole-buffer algorithms beside a copy of the same elements, and checks their results.

import { Compact, Reduce, Scan, Sort } from "spirv-group";
import { isCpu } from "../../shared/device.js";
import { bindInOrder, compilePipeline, download, recordDispatch, submit, upload } from "../../shared/gpu.js";
import { randomWord } from "../../shared/random.js";
import { firstWrongWord, judgeSortedPairs } from "../cases/words.js";
import { sampleInTurns } from "./sampling.js";
import COPY from "./shaders/copy.wgsl?raw";

/**
 * @import { Contender } from "./sampling.js"
 *
 * @typedef {object} Bench
 * @property {GPUDevice} device
 * @property {Uint32Array<ArrayBuffer>} words The random input.
 * @property {(words: Uint32Array<ArrayBuffer>) => GPUBuffer} buffer Makes a buffer that lasts until the timing ends.
 *
 * @typedef {Contender & { judge(): Promise<string | null>, recorder: { destroy(): void } }} Job
 *
 * @typedef {object} TimedAlgorithm
 * @property {string} algorithm
 * @property {string} workload The name that `spirv-group-conform report` gives the same job.
 * @property {string} label
 * @property {number} leastWords The words that any method must read and write, for each element.
 * @property {(bench: Bench) => Promise<Job>} prepare
 *
 * @typedef {object} AlgorithmTiming
 * @property {TimedAlgorithm} timed
 * @property {number} count
 * @property {number[]} seconds
 * @property {number[]} copySeconds
 */

/** The elements that one workgroup of `copy.wgsl` moves. */
const COPY_TILE = 1024;

/** @param {GPUDevice} device */
export function timedCounts(device) {
  return isCpu(device) ? [2 ** 14] : [2 ** 16, 2 ** 20, 2 ** 24];
}

/** @type {(bench: Bench) => Promise<Job>} */
async function prepareReduce({ device, words, buffer }) {
  const recorder = await Reduce.create(device, { type: "u32", maxCount: words.length });
  const buffers = {
    input: buffer(words),
    output: buffer(new Uint32Array(1)),
    count: buffer(Uint32Array.of(words.length)),
  };
  const expected = Uint32Array.of(words.reduce((sum, word) => (sum + word) >>> 0));
  return {
    recorder,
    run: (encoder) => recorder.encode(encoder, buffers),
    judge: async () => firstWrongWord("output", expected, await download(device, buffers.output)),
  };
}

/** @type {(bench: Bench) => Promise<Job>} */
async function prepareScan({ device, words, buffer }) {
  const recorder = await Scan.create(device, { type: "u32", maxCount: words.length });
  const buffers = {
    input: buffer(words),
    output: buffer(new Uint32Array(words.length)),
    count: buffer(Uint32Array.of(words.length)),
  };
  let sum = 0;
  const expected = words.map((word) => (sum = (sum + word) >>> 0));
  return {
    recorder,
    run: (encoder) => recorder.encode(encoder, buffers),
    judge: async () => firstWrongWord("output", expected, await download(device, buffers.output)),
  };
}

/** @type {(bench: Bench) => Promise<Job>} */
async function prepareCompact({ device, words, buffer }) {
  const recorder = await Compact.create(device, { type: "u32", maxCount: words.length });
  const buffers = {
    input: buffer(words),
    flags: buffer(words.map((word) => word & 1)),
    output: buffer(new Uint32Array(words.length)),
    kept: buffer(new Uint32Array(1)),
    count: buffer(Uint32Array.of(words.length)),
  };
  const expected = words.filter((word) => word & 1);
  return {
    recorder,
    run: (encoder) => recorder.encode(encoder, buffers),
    judge: async () =>
      firstWrongWord("kept", Uint32Array.of(expected.length), await download(device, buffers.kept)) ??
      firstWrongWord("output", expected, await download(device, buffers.output)),
  };
}

/** @type {(bench: Bench) => Promise<Job>} */
async function prepareSort({ device, words, buffer }) {
  const recorder = await Sort.create(device, { keys: "u32", values: "u32", maxCount: words.length });
  const unsorted = buffer(words);
  const positions = words.map((_, position) => position);
  const buffers = { keys: buffer(words), values: buffer(positions), count: buffer(Uint32Array.of(words.length)) };
  return {
    recorder,
    // Keys that are already in order would be moved with fewer scattered writes.
    restore: (encoder) => encoder.copyBufferToBuffer(unsorted, 0, buffers.keys, 0, unsorted.size),
    run: (encoder) => recorder.encode(encoder, buffers),
    judge: async () =>
      judgeSortedPairs(words, await download(device, buffers.keys), await download(device, buffers.values)),
  };
}

/** @type {TimedAlgorithm[]} */
export const TIMED_ALGORITHMS = [
  { algorithm: "reduce", workload: "reduce", label: "Reduce", leastWords: 1, prepare: prepareReduce },
  { algorithm: "scan", workload: "scan", label: "Scan", leastWords: 2, prepare: prepareScan },
  {
    algorithm: "compact",
    workload: "compact-flags",
    label: "Compact, keeping half",
    leastWords: 2.5,
    prepare: prepareCompact,
  },
  { algorithm: "sort", workload: "sort-pairs", label: "Sort pairs", leastWords: 17, prepare: prepareSort },
];

/**
 * @param {Bench} bench
 * @returns {Promise<Contender>}
 */
async function prepareCopy({ device, words, buffer }) {
  const pipeline = await compilePipeline(device, COPY);
  const bindGroup = bindInOrder(device, pipeline.getBindGroupLayout(0), [
    buffer(words),
    buffer(new Uint32Array(words.length)),
  ]);
  return { run: (encoder) => recordDispatch(encoder, pipeline, [bindGroup], [words.length / COPY_TILE]) };
}

/**
 * Throws an error if the algorithm's result is wrong.
 * @param {GPUDevice} device
 * @param {TimedAlgorithm} timed
 * @param {number} count
 * @returns {Promise<AlgorithmTiming>}
 */
export async function timeAlgorithm(device, timed, count) {
  /** @type {{ destroy(): void }[]} */
  const allocations = [];
  /** @type {Bench} */
  const bench = {
    device,
    words: new Uint32Array(count).map((_, position) => randomWord(position)),
    buffer(words) {
      const made = upload(device, words);
      allocations.push(made);
      return made;
    },
  };
  try {
    const job = await timed.prepare(bench);
    allocations.push(job.recorder);
    await submit(device, job.run);
    const wrong = await job.judge();
    if (wrong) throw new Error(wrong);
    const [seconds, copySeconds] = await sampleInTurns(device, [job, await prepareCopy(bench)]);
    return { timed, count, seconds, copySeconds };
  } finally {
    for (const allocation of allocations) allocation.destroy();
  }
}
