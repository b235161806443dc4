// The page that tests the visitor's GPU.

import { rates } from "./benchmark.js";
import { runModule } from "./conformance.js";
import { openDevice } from "./gpu.js";
import { byId, element, reason, row } from "./page.js";

const progress = /** @type {HTMLProgressElement} */ (byId("progress"));
/** @type {(name: string | number) => Promise<any>} */
const load = async (name) => (await fetch(`cases/${name}.json`)).json();

/** Copies are far faster than the rest, so each job has a scale of its own. @param {Awaited<ReturnType<typeof rates>>} all */
function chart(all) {
  const sorted = [...all].sort((a, b) => b.name.localeCompare(a.name));
  const bars = sorted.map(({ name, count, keys_per_second }) => {
    const [bar, most] = [element("div"), Math.max(...all.filter((own) => own.name === name).map((own) => own.keys_per_second))];
    bar.style.width = `${(100 * keys_per_second) / most}%`;
    return row(`${name} of ${count.toLocaleString("en")}`, (keys_per_second / 1e6).toFixed(1), bar);
  });
  byId("bars").replaceChildren(...bars);
  byId("chart").hidden = false;
}

/** @param {GPUDevice} device */
async function test(device) {
  const { vendor, architecture, description, isFallbackAdapter } = device.adapterInfo;
  const [modules, sizes] = [await load("count"), isFallbackAdapter ? [2 ** 16, 2 ** 18] : [2 ** 16, 2 ** 20, 2 ** 24]];
  const results = {
    version: 1,
    device: { vendor, architecture, description, is_cpu: isFallbackAdapter, features: [...device.features], browser: navigator.userAgent },
    passed: 0,
    failed: 0,
    skipped: 0,
    modules: /** @type {object[]} */ ([]),
    rates: /** @type {Awaited<ReturnType<typeof rates>>} */ ([]),
  };
  /** @type {(cases: string[], outcome: Awaited<ReturnType<typeof runModule>>) => void} */
  const note = (cases, outcome) => {
    results[outcome.status] += cases.length;
    results.modules.push({ cases, ...outcome });
    if (outcome.status === "failed") byId("failures").append(element("li", `${cases.join(", ")}: ${outcome.reason}`));
  };
  /** @type {(error: unknown) => { status: "failed", reason: string }} */
  const failure = (error) => ({ status: "failed", reason: reason(error) });
  const tally = () => `${results.passed} passed, ${results.failed} failed, ${results.skipped} skipped.`;
  Object.assign(progress, { max: modules + sizes.length, value: 0 });
  byId("failures").replaceChildren();
  for (let number = 0; number < modules; number++, progress.value++) {
    const module = await load(number);
    note(module.cases, await runModule(device, module).catch(failure));
    byId("status").textContent = tally();
  }
  for (const size of sizes) {
    await rates(device, size).then((own) => results.rates.push(...own), (error) => note([`buffers/${size}`], failure(error)));
    chart(results.rates);
    progress.value++;
  }
  byId("status").textContent = `Done: ${tally()}`;
  const file = new Blob([JSON.stringify(results, null, 1)], { type: "application/json" });
  Object.assign(byId("save"), { href: URL.createObjectURL(file), hidden: false });
}

/** @param {unknown} error */
const stop = (error) => void (byId("status").textContent = reason(error));
openDevice().then((device) => {
  const start = /** @type {HTMLButtonElement} */ (byId("start"));
  start.disabled = false;
  start.addEventListener("click", async () => {
    start.disabled = true;
    await test(device).catch(stop);
    start.disabled = false;
  });
}, stop);
