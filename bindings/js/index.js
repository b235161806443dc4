// Calls the C interface, compiled to WebAssembly.

import { Recorder } from "./recorder.js";

export { Recorder };

/** @import { Device, Findings, Linked, Options, Place, Program, Request, Settings } from "./index.d.ts" */
/** @typedef {Record<string, (...numbers: number[]) => number> & { memory: WebAssembly.Memory }} Exports */

const url = new URL("spirv_group.wasm", import.meta.url);
const compiled = await WebAssembly.compile(
  url.protocol === "file:"
    ? await (await import("node:fs/promises")).readFile(url)
    : await (await fetch(url)).arrayBuffer(),
);
/** @returns {Exports} */
const instantiate = () => /** @type {Exports} */ (new WebAssembly.Instance(compiled).exports);
let wasm = instantiate();

/** By WebGPU's name for the vendor. @type {Map<string, Options["tune"]>} */
const TUNINGS = new Map(Object.entries({ amd: "amd", nvidia: "nvidia", apple: "apple", qualcomm: "adreno" }));

export class LinkError extends Error {
  /**
   * @param {string} message
   * @param {string} kind
   * @param {string | null} remedy
   * @param {Place} place
   */
  constructor(message, kind, remedy, place = { function: null, file: null, line: null }) {
    super(message);
    Object.assign(this, { name: "LinkError", kind, help: remedy, remedy, place });
  }
}

/**
 * @param {number} address
 * @returns {string | null}
 */
function read(address) {
  const bytes = new Uint8Array(wasm.memory.buffer, address >>> 0);
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  return address ? decoder.decode(bytes.subarray(0, bytes.indexOf(0))) : null;
}

/**
 * Lends the module a string that ends in a zero.
 * @template T
 * @param {string} text
 * @param {(address: number, size: number) => T} use
 * @returns {T}
 */
function lend(text, use) {
  const bytes = new TextEncoder().encode(text);
  const address = wasm.spirv_group_allocate(bytes.length + 1) >>> 0;
  new Uint8Array(wasm.memory.buffer, address).set(bytes);
  const result = use(address, bytes.length);
  wasm.spirv_group_release(address, bytes.length + 1);
  return result;
}

/** @param {number} error */
function raise(error) {
  if (!error) return;
  /** @type {(name: string) => string | null} */
  const field = (name) => read(wasm[`spirv_group_error_${name}`](error));
  const line = wasm.spirv_group_error_line(error) || null;
  const place = { function: field("function"), file: field("file"), line };
  throw new LinkError(field("message") ?? "", field("kind") ?? "", field("help"), place);
}

/**
 * @param {Device} device
 * @returns {Options}
 */
function targetOf({ features, limits, adapterInfo }) {
  const tune = adapterInfo?.isFallbackAdapter ? "cpu" : TUNINGS.get(adapterInfo?.vendor ?? "");
  const classes = "vote,arithmetic,ballot,shuffle,shuffle-relative,quad";
  return {
    subgroupOps: features.has("subgroups") ? classes : "none",
    maxSharedMemory: limits.maxComputeWorkgroupStorageSize,
    tune,
  };
}

/**
 * There is no spirv-val here. naga validates the bodies.
 * @param {Omit<Options, "name">} options
 * @returns {string[][]}
 */
function flagsOf({ device, emit = "wgsl", profileName, deviceProfile, ...rest }) {
  /** @type {(options: object) => [string, unknown][]} */
  const given = (options) => Object.entries(options).filter(([, value]) => value != null);
  const standard = emit === "wgsl" && { targetEnv: "webgpu" };
  // A later flag overrides an earlier one.
  const defaults = { profileName, deviceProfile, emit, skipValidation: true, ...standard };
  return [defaults, device ? targetOf(device) : {}, rest].flatMap(given).flatMap(([name, value]) => {
    const flag = name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    const isTable = typeof value === "object" && !Array.isArray(value);
    const texts = isTable ? Object.entries(value ?? {}).map((pair) => pair.join("=")) : [String(value)];
    return texts.map((text) => [flag, text]);
  });
}

/**
 * Makes an object by one call, and gives what `take` reads from it.
 * @template T
 * @param {Omit<Options, "name">} given
 * @param {(options: number, slot: number) => number} make
 * @param {(object: number) => T} take
 * @returns {T}
 */
function call(given, make, take) {
  const flags = flagsOf(given);
  try {
    const options = wasm.spirv_group_options_new();
    for (const [flag, value] of flags) {
      raise(lend(flag, (key) => lend(value, (text) => wasm.spirv_group_options_set(options, key, text))));
    }
    const slot = wasm.spirv_group_allocate(4) >>> 0;
    raise(make(options, slot));
    const result = take(new Uint32Array(wasm.memory.buffer, slot, 1)[0]);
    wasm.spirv_group_release(slot, 4);
    wasm.spirv_group_options_free(options);
    return result;
  } catch (error) {
    // A trap leaves the module's memory unsound. A new instance also frees what the call held.
    wasm = instantiate();
    throw error instanceof LinkError ? error : new LinkError(`the linker stopped: ${error}`, "linker", null);
  }
}

/**
 * @param {string} verb
 * @param {string} source
 * @param {Options} options
 * @returns {Linked}
 */
function onSource(verb, source, { name = "input.wgsl", ...given } = {}) {
  /** @type {(options: number, slot: number) => number} */
  const make = (options, slot) =>
    lend(source, (data, size) => lend(name, (file) => wasm[`spirv_group_${verb}`](data, size, file, options, slot)));
  return call(given, make, (output) => {
    const words = wasm.spirv_group_output_words(output) >>> 0;
    const linked = {
      text: read(wasm.spirv_group_output_text(output)) ?? "",
      spirv: new Uint32Array(wasm.memory.buffer.slice(words, words + wasm.spirv_group_output_size(output))),
      report: JSON.parse(read(wasm.spirv_group_output_report(output)) ?? ""),
    };
    wasm.spirv_group_output_free(output);
    return linked;
  });
}

/** @type {(source: string, options?: Options) => Linked} */
export const link = (source, options) => onSource("link", source, options);

/** @type {(source: string, options?: Options) => Findings} */
export const check = (source, options) => /** @type {Findings} */ (onSource("check", source, options).report);

/** @type {(request: Request, options?: Options) => Program} */
export function plan(request, given = {}) {
  const fields = Object.entries(request).map(([name, value]) => [name.replace(/[A-Z]/g, "_$&").toLowerCase(), value]);
  /** @type {(options: number, slot: number) => number} */
  const make = (options, slot) => lend(JSON.stringify(Object.fromEntries(fields)), (text) => wasm.spirv_group_plan(text, options, slot));
  return call(given, make, (made) => {
    const program = JSON.parse(read(wasm.spirv_group_plan_json(made)) ?? "");
    wasm.spirv_group_plan_free(made);
    return program;
  });
}

/** @param {Request["algorithm"]} algorithm */
const recorderOf = (algorithm) =>
  class extends Recorder {
    /**
     * @param {GPUDevice} device
     * @param {Settings & { keys?: Request["type"] }} settings
     */
    constructor(device, { keys, ...settings }) {
      const maxBufferBytes = device.limits.maxStorageBufferBindingSize;
      super(device, plan({ maxBufferBytes, ...settings, type: keys ?? settings.type, algorithm }, { device }));
    }
  };

export const Sort = recorderOf("sort");
export const Scan = recorderOf("scan");
export const Reduce = recorderOf("reduce");
export const Compact = recorderOf("compact");
