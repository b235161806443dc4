// The page that tests and times the visitor's GPU.

import { adapterName, currentDevice, discardDevice, isCpu } from "../shared/device.js";
import { byId, say } from "../shared/dom.js";
import { messageOf } from "../shared/text.js";
import { downloadJson } from "./cases/files.js";
import { reportOf } from "./report.js";
import { Results } from "./results.js";
import { runTasks } from "./runner.js";
import { listTasks, PHASES } from "./tasks.js";
import { showChart } from "./view/chart.js";
import { describeTally, showSummary } from "./view/summary.js";

/**
 * @import { Index } from "./cases/files.js"
 * @import { Task } from "./tasks.js"
 */

const ENDINGS = {
  done: "Done:",
  stopped: "Stopped:",
  lost: "The device was lost. Press Start to try again on a new one.",
};
const CPU_WARNING =
  "This adapter is a program on the CPU, and not a GPU. Its checks still count, but its timings say nothing about a GPU.";

const startButton = byId("start", HTMLButtonElement);
const stopButton = byId("stop", HTMLButtonElement);
const saveLink = byId("save", HTMLAnchorElement);
const progress = byId("progress", HTMLProgressElement);

/** @param {GPUDevice} device */
function showDevice(device) {
  const { subgroupMinSize, subgroupMaxSize } = device.adapterInfo;
  const widths = subgroupMinSize === subgroupMaxSize ? subgroupMinSize : `${subgroupMinSize} to ${subgroupMaxSize}`;
  const subgroups = device.features.has("subgroups") ? `subgroups of ${widths} lanes` : "no subgroups";
  say("adapter", `Adapter: ${adapterName(device)}, with ${subgroups}.`);
  say("cpu-warning", isCpu(device) ? CPU_WARNING : "");
}

/** @param {number | null} seconds */
function describeTimeLeft(seconds) {
  if (seconds === null) return "";
  if (seconds > 90) return ` About ${Math.round(seconds / 60)} minutes left.`;
  return ` About ${Math.max(5, 5 * Math.round(seconds / 5))} seconds left.`;
}

/** @param {Results} results */
function showResults(results) {
  progress.value = results.progress();
  say("problems", results.problems.join("\n"));
  showSummary(results.cases);
  showChart(results);
}

/** @param {object | null} report */
function offerFile(report) {
  URL.revokeObjectURL(saveLink.href);
  saveLink.removeAttribute("href");
  saveLink.hidden = report === null;
  if (report)
    saveLink.href = URL.createObjectURL(new Blob([JSON.stringify(report, null, 1)], { type: "application/json" }));
}

/**
 * Without the list of cases the timings can still run.
 * @param {Promise<void>} stopped
 * @returns {Promise<{ index: Index, problems: string[] }>}
 */
async function downloadIndex(stopped) {
  try {
    const abandoned = stopped.then(() => Promise.reject(new Error("the run was stopped")));
    return { index: await Promise.race([downloadJson("index.json"), abandoned]), problems: [] };
  } catch (error) {
    const problem = `Nothing was checked, because ${messageOf(error)}. Press Start to try again.`;
    return { index: { seed: 0, collectives: [], algorithms: [] }, problems: [problem] };
  }
}

/**
 * @param {GPUDevice} device
 * @param {Promise<void>} stopped
 */
async function testDevice(device, stopped) {
  const { index, problems } = await downloadIndex(stopped);
  const tasks = listTasks(device, index).filter(({ phase }) => byId(phase, HTMLInputElement).checked);
  const results = new Results(tasks);
  results.problems.push(...problems);

  /** @param {Task} task */
  function beforeEach(task) {
    const alike = tasks.filter(({ phase }) => phase === task.phase);
    const place = `${alike.indexOf(task) + 1} of ${alike.length}`;
    say("status", `${PHASES[task.phase]}: ${place}.${describeTimeLeft(results.secondsLeft())}`);
    showResults(results);
  }
  const ending = await runTasks({ device, tasks, results, stopped, beforeEach });
  showResults(results);
  offerFile(reportOf(device, index.seed, results));
  return `${ENDINGS[ending]} ${describeTally(results.cases)}`;
}

/** @param {boolean} isRunning */
function showRunning(isRunning) {
  startButton.disabled = isRunning;
  stopButton.disabled = !isRunning;
  byId("phases", HTMLFieldSetElement).disabled = isRunning;
  progress.hidden = !isRunning;
}

async function run() {
  /** @type {Promise<void>} */
  const stopped = new Promise((resolve) => (stopButton.onclick = () => resolve()));
  showRunning(true);
  showResults(new Results([]));
  offerFile(null);
  say("status", "Starting…");
  try {
    const device = await currentDevice();
    showDevice(device);
    const outcome = await testDevice(device, stopped);
    // This ends any work that Stop left behind, and gives the next run a fresh device.
    discardDevice(device);
    say("status", outcome);
  } catch (error) {
    say("status", messageOf(error));
  }
  showRunning(false);
}

export async function start() {
  startButton.addEventListener("click", run);
  try {
    showDevice(await currentDevice());
    startButton.disabled = false;
  } catch (error) {
    say("status", messageOf(error));
  }
}
