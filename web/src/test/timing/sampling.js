// Times some contenders against each other, with the page's own clock.

import { submit } from "../../shared/gpu.js";

/**
 * @typedef {(encoder: GPUCommandEncoder) => void} Recording
 *
 * @typedef {object} Contender
 * @property {Recording} run
 * @property {Recording} [restore] Puts the input back before each run. Its time is taken off.
 *
 * @typedef {{ median: number, low: number, high: number }} Spread A median, and the quartiles around it.
 */

export const ROUNDS = 7;
/** A sample repeats its work until it lasts this long, since a page's clock is coarse and a submission takes time. */
const SHORTEST_SAMPLE_MS = 40;
const MOST_REPEATS = 4096;

/**
 * @param {number[]} samples
 * @returns {Spread}
 */
export function spreadOf(samples) {
  const sorted = samples.toSorted((a, b) => a - b);
  const last = sorted.length - 1;
  const quarter = Math.floor(last / 4);
  return { median: sorted[Math.floor(last / 2)], low: sorted[quarter], high: sorted[last - quarter] };
}

/**
 * Divides round by round, so that a slow round falls on both alike.
 * @param {number[]} seconds
 * @param {number[]} rivalSeconds
 */
export function relativeSpeed(seconds, rivalSeconds) {
  return spreadOf(seconds.map((time, round) => rivalSeconds[round] / time));
}

/**
 * @param {GPUDevice} device
 * @param {(Recording | undefined)[]} recordings
 * @param {number} repeats
 */
function timeRepeated(device, recordings, repeats) {
  return submit(device, (encoder) => {
    for (let repeat = 0; repeat < repeats; repeat++) {
      for (const record of recordings) record?.(encoder);
    }
  });
}

/**
 * @param {GPUDevice} device
 * @param {Contender} contender
 */
async function chooseRepeats(device, { run, restore }) {
  let repeats = 1;
  while (repeats < MOST_REPEATS && (await timeRepeated(device, [restore, run], repeats)) < SHORTEST_SAMPLE_MS)
    repeats *= 2;
  return repeats;
}

/**
 * Each round runs every contender once, starting from the next one, so that drift falls on all alike.
 * @param {GPUDevice} device
 * @param {Contender[]} contenders
 * @returns {Promise<number[][]>} For each contender, the seconds that one run took in each round.
 */
export async function sampleInTurns(device, contenders) {
  const repeats = [];
  for (const contender of contenders) repeats.push(await chooseRepeats(device, contender));
  /** @type {number[][]} */
  const seconds = contenders.map(() => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (let turn = 0; turn < contenders.length; turn++) {
      const number = (round + turn) % contenders.length;
      const { run, restore } = contenders[number];
      const whole = await timeRepeated(device, [restore, run], repeats[number]);
      const overhead = restore ? await timeRepeated(device, [restore], repeats[number]) : 0;
      // If noise makes the part look longer than the whole, the whole is the honest figure.
      const milliseconds = overhead < whole ? whole - overhead : whole;
      seconds[number].push(milliseconds / 1000 / repeats[number]);
    }
  }
  return seconds;
}
