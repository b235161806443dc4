// Runs one exported module of collectives.

import { bindInOrder, compilePipeline, download, recordDispatch, submit, upload } from "../../shared/gpu.js";
import { downloadJson } from "./files.js";
import { judgeModule } from "./judge.js";

/**
 * @import { Listing } from "./files.js"
 * @import { Module, Verdict } from "./judge.js"
 */

/**
 * @param {GPUDevice} device
 * @param {Module} module
 */
function reasonToSkip({ features, limits }, module) {
  if (module.uses_subgroups && !features.has("subgroups")) {
    return "these use subgroups, which this browser does not offer on this device";
  }
  if (module.invocations > limits.maxComputeInvocationsPerWorkgroup) {
    return `these need larger workgroups than this device's ${limits.maxComputeInvocationsPerWorkgroup} invocations`;
  }
  return null;
}

/**
 * @param {GPUDevice} device
 * @param {Listing} listing
 * @returns {Promise<Verdict[]>}
 */
export async function runModule(device, { file, cases }) {
  /** @type {Module} */
  const module = await downloadJson(file);
  const reason = reasonToSkip(device, module);
  if (reason) return cases.map(() => ({ status: "skipped", reason }));

  const pipeline = await compilePipeline(device, module.code, { entryPoint: "main" });
  const input = upload(device, Uint32Array.from(module.input));
  const output = upload(device, new Uint32Array(module.expectations[0].exact.length).fill(module.poison));
  try {
    await submit(device, (encoder) => {
      const bindGroup = bindInOrder(device, pipeline.getBindGroupLayout(0), [input, output]);
      recordDispatch(encoder, pipeline, [bindGroup], [module.workgroups]);
    });
    return judgeModule(module, await download(device, output));
  } finally {
    input.destroy();
    output.destroy();
  }
}
