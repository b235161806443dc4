// Runs one module that `spirv-group-conform export` wrote.

import { dispatch } from "./gpu.js";

/**
 * @typedef {"anything" | "nan" | "zero" | { "nan-or": number } | { within: { value: number, error: number } }} Expected
 * @typedef {object} Exported
 * @property {string[]} cases
 * @property {{ text: string, entry_point: string, groups: number, uses_subgroups: boolean, input: number[], output: number[] }} job
 * @property {(number | null)[]} exact
 * @property {{ word: number, expected: Expected }[]} loose
 */

/** @type {(expected: Expected, bits: number, float: number) => boolean} */
function admits(expected, bits, float) {
  if (typeof expected === "string") return { anything: true, nan: Number.isNaN(float), zero: float === 0 }[expected];
  if ("within" in expected) return Math.abs(float - expected.within.value) <= expected.within.error;
  return Number.isNaN(float) || bits === expected["nan-or"];
}

/** @type {(device: GPUDevice, module: Exported) => Promise<{ status: "passed" | "failed" | "skipped", reason?: string }>} */
export async function runModule(device, { job, exact, loose }) {
  if (job.uses_subgroups && !device.features.has("subgroups")) return { status: "skipped", reason: "the device has no subgroups" };
  const [, words] = await dispatch(device, { code: job.text, entryPoint: job.entry_point, groups: job.groups }, [
    { binding: 0, type: "read-only-storage", data: Uint32Array.from(job.input) },
    { binding: 1, type: "storage", data: Uint32Array.from(job.output) },
  ]);
  const floats = new Float32Array(words.buffer);
  const inexact = loose.find(({ word, expected }) => !admits(expected, words[word], floats[word]));
  const word = inexact?.word ?? exact.findIndex((wanted, at) => wanted !== null && wanted !== words[at]);
  if (word < 0) return { status: "passed" };
  return { status: "failed", reason: `word ${word}: expected ${JSON.stringify(inexact?.expected ?? exact[word])}, got ${words[word]}` };
}
