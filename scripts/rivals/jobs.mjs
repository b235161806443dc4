// The jobs that we and a rival can both do. Each is a function of the number of elements, and gives:
//
//   request   the arguments of `spirv-group plan`
//   inputs    the words of each buffer that it reads
//   expected  how each result must start
//   rivals    functions that each make a contender for the job

import { randomFillSync } from "node:crypto";
import { luma, playCanvasSort } from "./contenders.mjs";

/** The longest segment that luma.gl sorts. */
const ROW_LENGTH = 256;
const BINS = 256;

const randomWords = (count) => randomFillSync(new Uint32Array(count));
const indices = (count) => Uint32Array.from({ length: count }, (_, index) => index);
const lumaRival = (make) => (job) => luma(job, make);

/** Random pairs, and how they are sorted within each row. */
function pairs(count, rowLength) {
  const keys = randomWords(count);
  const row = (index) => Math.floor(index / rowLength);
  const order = indices(count).sort((a, b) => row(a) - row(b) || keys[a] - keys[b] || a - b);
  return {
    inputs: { keys, values: indices(count) },
    expected: { keys: order.map((index) => keys[index]), values: order },
  };
}

function pairViews(view) {
  return {
    keys: view("keys"),
    values: view("values"),
    outputKeys: view("result.keys"),
    outputValues: view("result.values"),
  };
}

/** Inclusive sums, which start again wherever `heads` is not zero. */
function prefixSums(input, heads = []) {
  let sum = 0;
  return input.map((word, index) => (sum = ((heads[index] ? 0 : sum) + word) >>> 0));
}

export const JOBS = {
  "sort-pairs": (count) => ({
    request: "sort --type u32 --values u32",
    ...pairs(count, count),
    rivals: [playCanvasSort, lumaRival(({ GPUSort }, view) => new GPUSort(pairViews(view)))],
  }),

  "sort-rows": (count) => {
    const segments = Array.from({ length: count / ROW_LENGTH }, (_, row) => {
      const start = row * ROW_LENGTH;
      const inputs = { keysOffset: start, valuesOffset: start };
      return { ...inputs, outputKeysOffset: start, outputValuesOffset: start, length: ROW_LENGTH };
    });
    const make = ({ GPUSegmentedSort }, view) => new GPUSegmentedSort({ ...pairViews(view), segments });
    return {
      request: `sort --type u32 --values u32 --row-length ${ROW_LENGTH}`,
      ...pairs(count, ROW_LENGTH),
      rivals: [lumaRival(make)],
    };
  },

  scan: (count) => {
    const input = randomWords(count);
    const make = ({ GPUScan }, view) =>
      new GPUScan({ input: view("input"), output: view("result.output"), mode: "inclusive" });
    return {
      request: "scan --type u32",
      inputs: { input },
      expected: { output: prefixSums(input) },
      rivals: [lumaRival(make)],
    };
  },

  // Segments have 100 elements on average. We take their offsets, and luma.gl a flag on each head.
  "scan-segments": (count) => {
    const input = randomWords(count);
    const heads = randomWords(count).map((word, index) => Number(index === 0 || word % 100 === 0));
    const offsets = Uint32Array.from([...indices(count).filter((index) => heads[index]), count]);
    const make = ({ GPUScan }, view) =>
      new GPUScan({
        input: view("input"),
        segmentFlags: view("heads"),
        output: view("result.output"),
        mode: "inclusive",
      });
    return {
      request: `scan --type u32 --max-segments ${offsets.length - 1}`,
      inputs: { input, heads, offsets, segment_count: Uint32Array.of(offsets.length - 1) },
      expected: { output: prefixSums(input, heads) },
      rivals: [lumaRival(make)],
    };
  },

  reduce: (count) => {
    const input = randomWords(count);
    const make = ({ GPUReduction }, view) =>
      new GPUReduction({ input: view("input"), output: view("result.output", 1), operation: "sum" });
    return {
      request: "reduce --type u32",
      inputs: { input },
      expected: { output: prefixSums(input).slice(-1) },
      rivals: [lumaRival(make)],
    };
  },

  compact: (count) => {
    const input = randomWords(count);
    const flags = randomWords(count).map((word) => word % 2);
    const output = input.filter((_, index) => flags[index]);
    const make = ({ GPUCompaction }, view) =>
      new GPUCompaction({
        input: view("input"),
        flags: view("flags"),
        output: view("result.output"),
        count: view("result.kept", 1),
      });
    return {
      request: "compact --type u32",
      inputs: { input, flags },
      expected: { output, kept: [output.length] },
      rivals: [lumaRival(make)],
    };
  },

  histogram: (count) => {
    const upper = 1 << 16;
    const input = randomWords(count).map((word) => word % upper);
    const output = new Uint32Array(BINS);
    for (const word of input) output[Math.floor((word * BINS) / upper)]++;
    const make = ({ GPUHistogram }, view) =>
      new GPUHistogram({ input: view("input"), output: view("result.output", BINS), domain: [0, upper] });
    return {
      request: `histogram --type u32 --bins ${BINS} --lower 0 --upper ${upper}`,
      inputs: { input },
      expected: { output },
      rivals: [lumaRival(make)],
    };
  },
};
