// Runs a frame's steps, and times each.

import { download, submit } from "../shared/gpu.js";

/** @import { Step } from "./renderer.js" */

const TIMESTAMP_BYTES = 8;

/** @param {GPUDevice} device */
export function hasGpuClock(device) {
  return device.features.has("timestamp-query");
}

/**
 * @param {GPUDevice} device
 * @param {Step[]} steps
 */
async function timeOnGpu(device, steps) {
  const count = 2 * steps.length;
  const querySet = device.createQuerySet({ type: "timestamp", count });
  const resolved = device.createBuffer({
    size: TIMESTAMP_BYTES * count,
    usage: GPUBufferUsage.QUERY_RESOLVE | GPUBufferUsage.COPY_SRC,
  });
  await submit(device, (encoder) => {
    steps.forEach(({ record }, number) =>
      record(encoder, { querySet, beginningOfPassWriteIndex: 2 * number, endOfPassWriteIndex: 2 * number + 1 }),
    );
    encoder.resolveQuerySet(querySet, 0, count, resolved, 0);
  });
  const nanoseconds = new BigInt64Array((await download(device, resolved)).buffer);
  querySet.destroy();
  resolved.destroy();
  // WebGPU allows a clock that now and then runs backwards.
  return steps.map((_, number) => Math.max(0, Number(nanoseconds[2 * number + 1] - nanoseconds[2 * number]) / 1e6));
}

/**
 * With no clock on the GPU each step is submitted alone, and its time includes the submission.
 * @param {GPUDevice} device
 * @param {Step[]} steps
 * @returns {Promise<number[]>} Each step's milliseconds.
 */
export async function runAndTime(device, steps) {
  if (hasGpuClock(device)) return timeOnGpu(device, steps);
  const milliseconds = [];
  for (const { record } of steps) milliseconds.push(await submit(device, record));
  return milliseconds;
}
