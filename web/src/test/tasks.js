// Lists the work of a run as tasks. A task takes a few seconds, and settles some cases.

import { showCount } from "../shared/text.js";
import { runAlgorithm } from "./cases/algorithms.js";
import { runModule } from "./cases/collectives.js";
import { TIMED_ALGORITHMS, timeAlgorithm, timedCounts } from "./timing/algorithms.js";
import { KERNELS, timeCollective } from "./timing/collectives.js";

/**
 * @import { CaseName, Index, Listing } from "./cases/files.js"
 * @import { Verdict } from "./cases/judge.js"
 * @import { AlgorithmTiming } from "./timing/algorithms.js"
 * @import { CollectiveTiming, Kernel } from "./timing/collectives.js"
 *
 * @typedef {keyof typeof PHASES} Phase
 * @typedef {{ verdicts: Verdict[], collectiveTiming?: CollectiveTiming, algorithmTiming?: AlgorithmTiming }} TaskResult
 * @typedef {{ phase: Phase, cases: CaseName[], run(): Promise<TaskResult> }} Task
 */

/** What the page says during each phase. The keys are also the ids of the page's checkboxes. */
export const PHASES = {
  "check-collectives": "Checking the collectives",
  "check-algorithms": "Checking the whole-buffer algorithms",
  "time-collectives": "Timing the collectives",
  "time-algorithms": "Timing the whole-buffer algorithms",
};

/**
 * @param {GPUDevice} device
 * @param {Phase} phase
 * @param {Listing[]} listings
 * @param {(device: GPUDevice, listing: Listing) => Promise<Verdict[]>} check
 * @returns {Task[]}
 */
function checkingTasks(device, phase, listings, check) {
  return listings.map((listing) => ({
    phase,
    cases: listing.cases,
    run: async () => ({ verdicts: await check(device, listing) }),
  }));
}

/**
 * A timing is also a case, since it checks its results. A wrong rival is only left out of the chart.
 * @param {GPUDevice} device
 * @param {Kernel} kernel
 * @returns {Task}
 */
function collectiveTimingTask(device, kernel) {
  const { operation, type, invocations, calls } = kernel;
  return {
    phase: "time-collectives",
    cases: [{ id: `timed/${operation}/${type}/${invocations}/${calls}`, instruction: operation, type }],
    async run() {
      const collectiveTiming = await timeCollective(device, kernel);
      const reason = collectiveTiming.entrants.find(({ isOurs, error }) => isOurs && error)?.error;
      return { verdicts: [reason ? { status: "failed", reason } : { status: "passed" }], collectiveTiming };
    },
  };
}

/**
 * @param {GPUDevice} device
 * @param {number} count
 * @returns {Task[]}
 */
function algorithmTimingTasks(device, count) {
  return TIMED_ALGORITHMS.map((timed) => ({
    phase: "time-algorithms",
    cases: [{ id: `timed/buffer/${timed.algorithm}/u32/${count}`, instruction: timed.algorithm, type: "u32" }],
    async run() {
      if (4 * count > device.limits.maxStorageBufferBindingSize) {
        return { verdicts: [{ status: "skipped", reason: `this device cannot bind ${showCount(count)} elements` }] };
      }
      return { verdicts: [{ status: "passed" }], algorithmTiming: await timeAlgorithm(device, timed, count) };
    },
  }));
}

/**
 * @param {GPUDevice} device
 * @param {Pick<Index, "collectives" | "algorithms">} index
 * @returns {Task[]}
 */
export function listTasks(device, index) {
  return [
    ...checkingTasks(device, "check-collectives", index.collectives, runModule),
    ...checkingTasks(device, "check-algorithms", index.algorithms, runAlgorithm),
    ...KERNELS.map((kernel) => collectiveTimingTask(device, kernel)),
    ...timedCounts(device).flatMap((count) => algorithmTimingTasks(device, count)),
  ];
}
