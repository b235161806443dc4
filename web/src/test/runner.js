// Runs tasks in turn, until they are done, the visitor stops them, or the device is lost.

import { lossOf } from "../shared/device.js";
import { messageOf } from "../shared/text.js";
import { DownloadError } from "./cases/files.js";

/**
 * @import { Results } from "./results.js"
 * @import { Task, TaskResult } from "./tasks.js"
 */

/**
 * @param {Task} task
 * @returns {Promise<TaskResult>}
 */
async function attempt(task) {
  try {
    return await task.run();
  } catch (error) {
    const status = error instanceof DownloadError ? "not-run" : "failed";
    return { verdicts: task.cases.map(() => ({ status, reason: messageOf(error) })) };
  }
}

/**
 * Gives null if the device was lost. Every call on a lost device fails, which says nothing about the cases.
 * @param {GPUDevice} device
 * @param {Task} task
 */
async function attemptUnlessLost(device, task) {
  const result = await attempt(task);
  return (await lossOf(device)) ? null : result;
}

/**
 * @param {object} run
 * @param {GPUDevice} run.device
 * @param {Task[]} run.tasks
 * @param {Results} run.results
 * @param {Promise<void>} run.stopped Resolves when the visitor presses Stop.
 * @param {(task: Task) => void} run.beforeEach
 * @returns {Promise<"done" | "stopped" | "lost">}
 */
export async function runTasks({ device, tasks, results, stopped, beforeEach }) {
  const interrupted = Promise.race([stopped, device.lost]).then(() => null);
  for (const task of tasks) {
    beforeEach(task);
    const start = performance.now();
    const result = await Promise.race([interrupted, attemptUnlessLost(device, task)]);
    if (result) {
      results.record(task, result, (performance.now() - start) / 1000);
      continue;
    }
    const wasLost = await Promise.race([device.lost.then(() => true), stopped.then(() => false)]);
    const loss = wasLost && (await device.lost).message;
    results.abandon(wasLost ? `the device was lost during ${task.cases[0].id} (${loss})` : "the run was stopped");
    return wasLost ? "lost" : "stopped";
  }
  return "done";
}
