// Runs one exported request for a whole-buffer algorithm. It knows no algorithm: the file has the
// request, and what each of the caller's buffers holds before and after the run.

import { LinkError, plan, Recorder } from "spirv-group";
import { download, submit, upload } from "../../shared/gpu.js";
import { downloadJson, downloadWords } from "./files.js";
import { firstWrongWord } from "./words.js";

/**
 * @import { Request } from "spirv-group"
 * @import { Listing } from "./files.js"
 * @import { Verdict } from "./judge.js"
 *
 * @typedef {{ start: number, length: number, poisoned: number }} Contents A stretch of the file of words, and then poison.
 *
 * @typedef {object} Exported
 * @property {Record<string, unknown>} request
 * @property {number} poison
 * @property {Record<string, { before: Contents, after: Contents }>} buffers
 * @property {number} word_count
 */

/**
 * Spells a request's JSON as the package does, without the options that it does not set.
 * @param {Exported["request"]} request
 */
function inCamelCase(request) {
  const given = Object.entries(request).filter(([, value]) => value !== null && value !== false);
  const renamed = given.map(([name, value]) => [name.replace(/_(.)/g, (_, letter) => letter.toUpperCase()), value]);
  return /** @type {Request} */ (Object.fromEntries(renamed));
}

/**
 * @param {GPUDevice} device
 * @param {Recorder} recorder
 * @param {Exported} exported
 * @param {Uint32Array} words
 * @returns {Promise<Verdict>}
 */
async function runAndJudge(device, recorder, exported, words) {
  /** @param {Contents} contents */
  function expand({ start, length, poisoned }) {
    const expanded = new Uint32Array(length + poisoned).fill(exported.poison);
    expanded.set(words.subarray(start, start + length));
    return expanded;
  }
  const entries = Object.entries(exported.buffers);
  // A request's source may declare a uniform buffer.
  const buffers = Object.fromEntries(
    entries.map(([name, { before }]) => [name, upload(device, expand(before), GPUBufferUsage.UNIFORM)]),
  );
  try {
    await submit(device, (encoder) => recorder.encode(encoder, buffers));
    for (const [name, { after }] of entries) {
      const reason = firstWrongWord(name, expand(after), await download(device, buffers[name]));
      if (reason) return { status: "failed", reason };
    }
    return { status: "passed" };
  } finally {
    for (const buffer of Object.values(buffers)) buffer.destroy();
  }
}

/**
 * @param {GPUDevice} device
 * @param {Listing} listing
 * @returns {Promise<Verdict[]>}
 */
export async function runAlgorithm(device, { file }) {
  /** @type {Exported} */
  const exported = await downloadJson(file);
  const words = await downloadWords(file.replace(/json$/, "bin"), exported.word_count);
  let program;
  try {
    // Planning here, and not at export, tests the shaders that an application gets on this device.
    program = plan(inCamelCase(exported.request), { device });
  } catch (error) {
    if (error instanceof LinkError && error.kind === "target") return [{ status: "skipped", reason: error.message }];
    throw error;
  }
  const recorder = await Recorder.create(device, program);
  try {
    return [await runAndJudge(device, recorder, exported, words)];
  } finally {
    recorder.destroy();
  }
}
