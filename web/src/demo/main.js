// The demo's page: its controls, its loop of frames and its table of times.

import { adapterName, currentDevice, isCpu, lossOf } from "../shared/device.js";
import { byId, element, say, tableRow } from "../shared/dom.js";
import { download } from "../shared/gpu.js";
import { messageOf, showCount, showRounded } from "../shared/text.js";
import { createRenderer } from "./renderer.js";
import { hasGpuClock, runAndTime } from "./timer.js";

/** @import { Renderer, Step } from "./renderer.js" */

const RADIANS_PER_MILLISECOND = 0.0004;
/** Browsers round their clocks, so the table gives the mean of this many frames. */
const FRAMES_AVERAGED = 30;

const countMenu = byId("count", HTMLSelectElement);
const cutSlider = byId("cut", HTMLInputElement);
const sortBox = byId("sorted", HTMLInputElement);
const turnBox = byId("turning", HTMLInputElement);

/** The times of the latest frames that had the same settings. @type {number[][]} */
let recentTimes = [];
let angle = 0.5;
/** Whether a control has changed since the last frame began. */
let isOutOfDate = true;
/** Ends the wait of a still picture. */
let wake = () => {};

/** @param {Step[]} steps */
function showTimes(steps) {
  const rows = steps.map(({ name, isOurs }, number) => {
    const mean = recentTimes.reduce((sum, times) => sum + times[number], 0) / recentTimes.length;
    const label = isOurs ? element("strong", {}, name) : name;
    return tableRow(label, mean > 0 ? `${showRounded(mean)} ms` : "too short to time");
  });
  byId("times").replaceChildren(...rows);
}

/**
 * Reading every depth back would slow the animation, so only a still picture's order is checked.
 * @param {Renderer} renderer
 * @param {boolean} checksOrder
 */
async function describeFrame({ device, buffers, count }, checksOrder) {
  const [kept] = await download(device, buffers.kept);
  const drawn = `${showCount(kept)} of ${showCount(count)} points are drawn.`;
  if (!checksOrder) return drawn;
  const depths = new Float32Array((await download(device, buffers.depths)).buffer, 0, kept);
  const isInOrder = depths.every((depth, at) => at === 0 || depth <= depths[at - 1]);
  return `${drawn} Read back, their depths are ${isInOrder ? "in order" : "out of order"}.`;
}

/** @param {Renderer} renderer */
async function drawFrame(renderer) {
  if (isOutOfDate) recentTimes = [];
  isOutOfDate = false;
  const steps = renderer.prepareFrame({ angle, nearest: cutSlider.valueAsNumber, isSorted: sortBox.checked });
  recentTimes = [...recentTimes.slice(1 - FRAMES_AVERAGED), await runAndTime(renderer.device, steps)];
  showTimes(steps);
  say("status", await describeFrame(renderer, !turnBox.checked));
}

async function waitForNextFrame() {
  if (!turnBox.checked && !isOutOfDate) await new Promise((resolve) => (wake = () => resolve(null)));
  await new Promise(requestAnimationFrame);
}

/** @param {GPUDevice} device */
async function animate(device) {
  const context = /** @type {GPUCanvasContext} */ (byId("picture", HTMLCanvasElement).getContext("webgpu"));
  /** @type {Renderer | null} */
  let renderer = null;
  for (;;) {
    if (renderer?.count !== Number(countMenu.value)) {
      say("status", "Compiling the shaders…");
      renderer?.destroy();
      renderer = await createRenderer(device, context, Number(countMenu.value));
    }
    const start = performance.now();
    const wasTurning = turnBox.checked;
    await drawFrame(renderer);
    await waitForNextFrame();
    if (wasTurning) angle += RADIANS_PER_MILLISECOND * (performance.now() - start);
  }
}

async function start() {
  byId("controls").addEventListener("input", () => {
    isOutOfDate = true;
    wake();
  });
  let device;
  try {
    device = await currentDevice();
    if (isCpu(device)) countMenu.selectedIndex = 0;
    turnBox.checked = !isCpu(device) && !matchMedia("(prefers-reduced-motion)").matches;
    const clock = hasGpuClock(device) ? "by the device's clock" : "by the page's clock, with each step's submission";
    say("clock", `Timed on ${adapterName(device)}${isCpu(device) ? ", which is a CPU," : ""} ${clock}.`);
    await animate(device);
  } catch (error) {
    const loss = device && (await lossOf(device));
    byId("times").replaceChildren();
    say("status", "");
    say("error", loss ? `The device was lost (${loss}). Reload the page to try again.` : messageOf(error));
  }
}

start();
