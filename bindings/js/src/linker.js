// The functions and classes that need the linker.

import { defineAlgorithm } from "./algorithm.js";
import { targetOf } from "./device.js";
import { Session } from "./wasm.js";

export { LinkError } from "./errors.js";
export { Recorder } from "./recorder.js";

/** @import { Findings, Linked, Options, Program, Request } from "../index.d.ts" */

/** A plan's workgroups are no larger than this on any device, so a higher limit changes nothing. */
const PLAN_INVOCATIONS = 256;

/**
 * The options as the command's flags, each with one value. A later flag overrides an earlier one.
 * @param {Omit<Options, "name">} options
 * @returns {[string, string][]}
 */
function flagsOf({ device, emit = "wgsl", profileName, deviceProfile, ...given }) {
  // There is no spirv-val here. naga validates the bodies.
  const defaults = { profileName, deviceProfile, emit, skipValidation: true, targetEnv: emit === "wgsl" ? "webgpu" : null };
  /** @type {[string, string][]} */
  const flags = [];
  for (const [name, value] of [defaults, device ? targetOf(device) : {}, given].flatMap(Object.entries)) {
    if (value == null) continue;
    const flag = name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    const isTable = typeof value === "object" && !Array.isArray(value);
    const texts = isTable ? Object.entries(value).map((pair) => pair.join("=")) : [String(value)];
    for (const text of texts) flags.push([flag, text]);
  }
  return flags;
}

/**
 * @param {Session} session
 * @param {[string, string][]} flags
 */
function makeOptions(session, flags) {
  const options = session.adopt("options", session.wasm.spirv_group_options_new());
  for (const [flag, value] of flags) {
    session.check(session.wasm.spirv_group_options_set(options, session.write(flag).address, session.write(value).address));
  }
  return options;
}

/**
 * @param {"spirv_group_link" | "spirv_group_check"} verb
 * @param {string} source
 * @param {Options} options
 * @returns {Linked}
 */
function runOnSource(verb, source, { name = "input.wgsl", ...given } = {}) {
  const flags = flagsOf(given);
  return Session.run((session) => {
    const { wasm } = session;
    const data = session.write(source);
    const output = session.make("output", verb, data.address, data.size, session.write(name).address, makeOptions(session, flags));
    const start = wasm.spirv_group_output_words(output) >>> 0;
    const end = start + wasm.spirv_group_output_size(output);
    return {
      text: session.read(wasm.spirv_group_output_text(output)) ?? "",
      spirv: new Uint32Array(wasm.memory.buffer.slice(start, end)),
      report: JSON.parse(session.read(wasm.spirv_group_output_report(output)) ?? ""),
    };
  });
}

/** @type {(source: string, options?: Options) => Linked} */
export const link = (source, options) => runOnSource("spirv_group_link", source, options);

/** @type {(source: string, options?: Options) => Findings} */
export const check = (source, options) => /** @type {Findings} */ (runOnSource("spirv_group_check", source, options).report);

/** @type {(request: Request, options?: Options) => Program} */
export function plan(request, options = {}) {
  const limits = options.device?.limits;
  const invocations = limits?.maxComputeInvocationsPerWorkgroup ?? PLAN_INVOCATIONS;
  const flags = flagsOf({ maxWorkgroupSize: invocations < PLAN_INVOCATIONS ? invocations : undefined, ...options });
  const fields = {
    maxBufferBytes: limits?.maxStorageBufferBindingSize,
    maxStorageBuffers: limits?.maxStorageBuffersPerShaderStage,
    ...request,
  };
  // JSON would write NaN and the infinities as null, which means that an option is not given.
  const json = JSON.stringify(fields, (_, value) =>
    typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value)) ? String(value) : value,
  );
  return Session.run((session) => {
    const program = session.make("plan", "spirv_group_plan", session.write(json).address, makeOptions(session, flags));
    return JSON.parse(session.read(session.wasm.spirv_group_plan_json(program)) ?? "");
  });
}

/** @param {Request["algorithm"]} algorithm */
const linkedAlgorithm = (algorithm) =>
  defineAlgorithm(algorithm, (request, device) => plan(/** @type {Request} */ (request), { device }));

export const Sort = linkedAlgorithm("sort");
export const Scan = linkedAlgorithm("scan");
export const Reduce = linkedAlgorithm("reduce");
export const Compact = linkedAlgorithm("compact");
export const TopK = linkedAlgorithm("top-k");
export const Runs = linkedAlgorithm("runs");
export const Histogram = linkedAlgorithm("histogram");
export const Expand = linkedAlgorithm("expand");
export const Search = linkedAlgorithm("search");
export const Merge = linkedAlgorithm("merge");
