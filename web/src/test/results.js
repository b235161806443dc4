// What one run has found so far. The page and the saved file are both made from this alone.

import { showCount } from "../shared/text.js";

/**
 * @import { CaseName } from "./cases/files.js"
 * @import { Verdict } from "./cases/judge.js"
 * @import { Phase, Task, TaskResult } from "./tasks.js"
 * @import { AlgorithmTiming } from "./timing/algorithms.js"
 * @import { CollectiveTiming } from "./timing/collectives.js"
 *
 * @typedef {CaseName & Verdict & { phase: Phase }} Case
 */

export class Results {
  /** @type {Map<Task, Case[]>} */
  #cases;
  /** The seconds that each finished task took. @type {Map<Task, number>} */
  #durations = new Map();
  started = new Date();
  /** @type {CollectiveTiming[]} */
  collectiveTimings = [];
  /** @type {AlgorithmTiming[]} */
  algorithmTimings = [];
  /** What kept the run from being whole, apart from the cases' own reasons. @type {string[]} */
  problems = [];

  /** @param {Task[]} tasks */
  constructor(tasks) {
    this.#cases = new Map(
      tasks.map((task) => [task, task.cases.map((name) => ({ ...name, phase: task.phase, status: "not-run" }))]),
    );
  }

  get cases() {
    return [...this.#cases.values()].flat();
  }

  /**
   * @param {Task} task
   * @param {TaskResult} result
   * @param {number} seconds
   */
  record(task, { verdicts, collectiveTiming, algorithmTiming }, seconds) {
    this.#cases.get(task)?.forEach((settled, number) => Object.assign(settled, verdicts[number]));
    this.#durations.set(task, seconds);
    if (collectiveTiming) this.collectiveTimings.push(collectiveTiming);
    if (algorithmTiming) this.algorithmTimings.push(algorithmTiming);
  }

  /**
   * Says why the tasks that have not finished never will.
   * @param {string} reason
   */
  abandon(reason) {
    for (const [task, cases] of this.#cases) {
      if (this.#durations.has(task)) continue;
      for (const abandoned of cases) abandoned.reason = reason;
    }
  }

  /** The part of the tasks that have finished, from 0 to 1. */
  progress() {
    return this.#durations.size / Math.max(1, this.#cases.size);
  }

  /** Expects each task to take as long as the others of its phase, or of any phase. It is null at first. */
  secondsLeft() {
    const finished = [...this.#durations];
    if (finished.length === 0) return null;
    const waiting = [...this.#cases.keys()].filter((task) => !this.#durations.has(task));
    const estimates = waiting.map(({ phase }) => {
      const alike = finished.filter(([task]) => task.phase === phase);
      const sample = alike.length > 0 ? alike : finished;
      return sample.reduce((sum, [, seconds]) => sum + seconds, 0) / sample.length;
    });
    return estimates.reduce((sum, seconds) => sum + seconds, 0);
  }
}

/** @param {Verdict[]} cases */
export function tally(cases) {
  /** @param {Verdict["status"]} wanted */
  const count = (wanted) => cases.filter(({ status }) => status === wanted).length;
  return { passed: count("passed"), failed: count("failed"), skipped: count("skipped"), not_run: count("not-run") };
}

/**
 * A line for each reason that cases were skipped or not run, with their number.
 * @param {Verdict[]} cases
 */
export function omissions(cases) {
  const omitted = cases.filter(({ status, reason }) => reason && (status === "skipped" || status === "not-run"));
  const byReason = Map.groupBy(omitted, ({ status, reason }) => `${status.replace("-", " ")}: ${reason}.`);
  return [...byReason].map(([reason, alike]) => `${showCount(alike.length)} ${reason}`);
}
