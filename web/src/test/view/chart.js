// Charts the timings. Every bar is a speed divided by its rival's, and all bars share one linear scale.

import { byId, element } from "../../shared/dom.js";
import { showCount, showRounded } from "../../shared/text.js";
import { bestRival } from "../timing/collectives.js";
import { spreadOf } from "../timing/sampling.js";

/**
 * @import { Results } from "../results.js"
 * @import { AlgorithmTiming } from "../timing/algorithms.js"
 * @import { CollectiveTiming } from "../timing/collectives.js"
 * @import { Spread } from "../timing/sampling.js"
 *
 * @typedef {{ label: string, isOurs: boolean, speed: Spread, rate: number }} Bar
 * @typedef {{ title: string, unit: string, bars: Bar[], notes: string[] }} BarGroup
 */

/**
 * Every sample is set against the rival's median, so that a bar always agrees with the rates beside it.
 * @param {number} items What one run works through.
 * @param {number[]} seconds
 * @param {number[]} rivalSeconds
 */
function measure(items, seconds, rivalSeconds) {
  const rival = spreadOf(rivalSeconds).median;
  const time = spreadOf(seconds);
  const speed = { median: rival / time.median, low: rival / time.high, high: rival / time.low };
  return { speed, rate: items / time.median };
}

/**
 * @param {CollectiveTiming} timing
 * @returns {BarGroup}
 */
function collectiveBars(timing) {
  const { kernel, callsPerRun, entrants } = timing;
  const best = bestRival(timing);
  const timed = best ? entrants.filter(({ error }) => !error) : [];
  return {
    title: `Workgroup ${kernel.operation} of ${kernel.type}, beside the best one written by hand`,
    unit: "values",
    bars: timed.map(({ label, isOurs, seconds }) => ({
      label,
      isOurs,
      ...measure(callsPerRun, seconds, best?.seconds ?? []),
    })),
    notes: entrants.filter(({ error }) => error).map(({ label, error }) => `"${label}" is left out: ${error}.`),
  };
}

/**
 * @param {number} count
 * @param {AlgorithmTiming[]} timings
 * @returns {BarGroup}
 */
function algorithmBars(count, timings) {
  const copySeconds = timings.flatMap((timing) => timing.copySeconds);
  const copy = { label: "Copy", isOurs: false, ...measure(count, copySeconds, copySeconds) };
  const bars = timings.map(({ timed, seconds }) => ({
    label: timed.label,
    isOurs: true,
    ...measure(count, seconds, copySeconds),
  }));
  return {
    title: `${showCount(count)} elements of u32, beside a copy`,
    unit: "elements",
    bars: [...bars, copy],
    notes: [],
  };
}

/**
 * @param {Bar} bar
 * @param {string} unit
 * @param {number} fullScale
 */
function createRow({ label, isOurs, speed, rate }, unit, fullScale) {
  const track = element("div", { className: isOurs ? "track ours" : "track" }, element("div", {}), element("span", {}));
  for (const [name, value] of Object.entries({ ...speed, rival: 1 })) {
    track.style.setProperty(`--${name}`, `${(100 * value) / fullScale}%`);
  }
  const ratio = element("strong", {}, `${showRounded(speed.median)}×`);
  return element(
    "li",
    {},
    element("span", {}, label),
    track,
    ratio,
    element("small", {}, `${showRounded(rate)} ${unit}/s`),
  );
}

/** @param {Pick<Results, "collectiveTimings" | "algorithmTimings">} results */
export function showChart({ collectiveTimings, algorithmTimings }) {
  const byCount = Map.groupBy(algorithmTimings, ({ count }) => count);
  const groups = [
    ...collectiveTimings.map(collectiveBars),
    ...[...byCount].map(([count, timings]) => algorithmBars(count, timings)),
  ];
  const fastest = Math.max(1, ...groups.flatMap(({ bars }) => bars.map(({ speed }) => speed.high)));
  const fullScale = Math.ceil(2 * fastest) / 2;
  const parts = groups.flatMap(({ title, unit, bars, notes }) => [
    element("h3", {}, title),
    element("ul", { className: "bars" }, ...bars.map((bar) => createRow(bar, unit, fullScale))),
    ...notes.map((note) => element("p", { className: "hint" }, note)),
  ]);
  byId("bars").replaceChildren(...parts);
  byId("full-scale").textContent = `${fullScale}×`;
  byId("chart").hidden = groups.length === 0;
}
