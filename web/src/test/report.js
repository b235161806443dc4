// Writes a run's results in the JSON of `spirv-group-conform report`.

import { version } from "virtual:project";
import { adapterName, isCpu } from "../shared/device.js";
import { omissions, tally } from "./results.js";
import { bestRival } from "./timing/collectives.js";
import { relativeSpeed, spreadOf } from "./timing/sampling.js";

/**
 * @import { Case, Results } from "./results.js"
 * @import { AlgorithmTiming } from "./timing/algorithms.js"
 * @import { CollectiveTiming } from "./timing/collectives.js"
 */

/** A copy reads one word and writes one, for each element. */
const COPY_WORDS = 2;
/** WebGPU's feature "subgroups" brings these classes of operations. */
const SUBGROUP_OPERATIONS = ["basic", "vote", "arithmetic", "ballot", "shuffle", "shuffle-relative", "quad"];
/** Its feature "shader-f16" brings what Vulkan calls these. */
const HALF_FEATURES = ["shaderFloat16", "storageBuffer16BitAccess", "shaderSubgroupExtendedTypes"];

/** @param {GPUDevice} device */
function describeDevice(device) {
  const { features, limits, adapterInfo } = device;
  const { subgroupMinSize = 0, subgroupMaxSize = 0 } = adapterInfo;
  const hasSubgroups = features.has("subgroups");
  const widths = [4, 8, 16, 32, 64, 128].filter(
    (width) => hasSubgroups && width >= subgroupMinSize && width <= subgroupMaxSize,
  );
  return {
    backend: "webgpu",
    name: adapterName(device),
    driver: navigator.userAgent,
    is_cpu: isCpu(device),
    // A browser takes no SPIR-V, so it puts no limit on the version that the cases are written in.
    spirv_minor: 6,
    subgroup_sizes: widths,
    chooses_width: true,
    subgroup_operations: hasSubgroups ? SUBGROUP_OPERATIONS : [],
    features: features.has("shader-f16") ? HALF_FEATURES : [],
    max_invocations: limits.maxComputeInvocationsPerWorkgroup,
    max_shape: [limits.maxComputeWorkgroupSizeX, limits.maxComputeWorkgroupSizeY, limits.maxComputeWorkgroupSizeZ],
    shared_memory_bytes: limits.maxComputeWorkgroupStorageSize,
  };
}

/**
 * @param {Case[]} cases
 * @param {string} device
 */
function summarise(cases, device) {
  const failed = cases.filter(({ status }) => status === "failed");
  const failures = failed.map(({ id, status, instruction, type, reason }) => ({
    id,
    device,
    status,
    instruction,
    type,
    reason,
  }));
  return { ...tally(cases), failures };
}

/** @param {CollectiveTiming} timing */
function measurement(timing) {
  const best = bestRival(timing);
  const contenders = timing.entrants.map(({ name, error, seconds, isOurs, strategy }) => ({
    name,
    error,
    nanoseconds: error ? null : spreadOf(seconds.map((time) => (1e9 * time) / timing.callsPerRun)),
    ratio: isOurs && best && !error ? relativeSpeed(seconds, best.seconds) : null,
    strategy: strategy ?? null,
  }));
  return { ...timing.kernel, skipped: null, contenders };
}

/**
 * For each operation and each set of our flags, the geometric mean of the ratios that were measured.
 * @param {ReturnType<typeof measurement>[]} measurements
 */
function headlines(measurements) {
  const ratios = measurements.flatMap(({ operation, contenders }) =>
    contenders.flatMap(({ name, ratio }) => (ratio ? [{ operation, flags: name, ratio: ratio.median }] : [])),
  );
  const groups = Map.groupBy(ratios, ({ operation, flags }) => `${operation} ${flags}`);
  return [...groups.values()].map((alike) => {
    const product = alike.reduce((total, { ratio }) => total * ratio, 1);
    return { ...alike[0], ratio: product ** (1 / alike.length) };
  });
}

/** @param {AlgorithmTiming} timing */
function rate({ timed, count, seconds, copySeconds }) {
  const { median } = spreadOf(seconds);
  const copies = 1 / relativeSpeed(seconds, copySeconds).median;
  return {
    workload: timed.workload,
    algorithm: timed.algorithm,
    count,
    milliseconds: 1000 * median,
    keys_per_second: count / median,
    copies,
    fraction: timed.leastWords / COPY_WORDS / copies,
    rivals: [],
  };
}

/**
 * @param {GPUDevice} gpu
 * @param {number} seed
 * @param {Results} results
 */
export function reportOf(gpu, seed, { cases, started, collectiveTimings, algorithmTimings, problems }) {
  const device = describeDevice(gpu);
  /** @param {string} subject */
  const summaryOf = (subject) =>
    summarise(
      cases.filter(({ phase }) => phase.endsWith(subject)),
      device.name,
    );
  const measurements = collectiveTimings.map(measurement);
  const collectiveTimes = { device, subgroup_size: null, headlines: headlines(measurements), measurements };
  return {
    version: 1,
    kind: "report",
    tool: `spirv-group test page ${version}`,
    date: started.toISOString(),
    seed,
    seconds: (Date.now() - started.getTime()) / 1000,
    partial: problems.length > 0 || tally(cases).not_run > 0,
    devices: [
      {
        device,
        probes: [],
        collectives: summaryOf("collectives"),
        algorithms: summaryOf("algorithms"),
        collective_times: collectiveTimings.length > 0 ? collectiveTimes : undefined,
        rates: algorithmTimings.map(rate),
        errors: [...problems, ...omissions(cases)],
      },
    ],
  };
}
