// The small entries against the linker. An entry fits a variant to a request with rules of its own, so
// this checks that it comes to the plan and the code that the linker gives.
import assert from "node:assert/strict";
import test from "node:test";
import { plan } from "spirv-group";

globalThis.GPUBufferUsage = {};

const DEVICES = {
  subgroups: { features: new Set(["subgroups"]) },
  plain: {},
  cpu: { adapterInfo: { isFallbackAdapter: true } },
  compatible: { limits: { maxComputeInvocationsPerWorkgroup: 128, maxComputeWorkgroupSizeX: 128 } },
};

/** A device that only remembers the code that it is given. */
function pretendDevice({ features = new Set(), limits, adapterInfo }, modules) {
  return {
    features,
    adapterInfo,
    limits: { maxComputeWorkgroupStorageSize: 16384, maxComputeInvocationsPerWorkgroup: 256, maxComputeWorkgroupSizeX: 256, ...limits },
    createShaderModule: ({ label, code }) => (modules[label.split(": ")[1]] = code),
    createComputePipeline: () => ({}),
    pushErrorScope() {},
    popErrorScope: async () => null,
  };
}

/** Each module without its comments and spaces, and with each function's temporaries numbered from 0. */
function normalised(modules) {
  const renumbered = (text) => {
    const names = [...new Set(text.match(/\bsg_\d+\b/g))];
    return text.replace(/\bsg_\d+\b/g, (name) => `sg_${names.indexOf(name)}`);
  };
  const ofModule = (text) => text.replace(/\/\/.*/g, "").split(/^(?=fn )/m).map(renumbered).join("").replace(/\s/g, "");
  return Object.fromEntries(Object.entries(modules).map(([name, text]) => [name, ofModule(text)]));
}

for (const [algorithm, deviceClass, request] of [
  ["sort", "subgroups", { type: "f32", values: "f32", maxCount: 123_456, descending: true }],
  ["sort", "plain", { type: "f32", maxCount: 5000, firstBit: 16 }],
  ["sort", "cpu", { type: "i32", values: "u32", maxCount: 100, firstBit: 3, bits: 16 }],
  ["sort", "compatible", { type: "f64", values: "vec4f", maxCount: 5000 }],
  ["scan", "plain", { type: "u32", operator: "add", maxCount: 7, exclusive: true }],
  ["scan", "compatible", { type: "vec2f", operator: "max", maxCount: 3_000_000 }],
  ["scan", "subgroups", { type: "f32", maxCount: 50_000, rowLength: 3 }],
  ["scan", "compatible", { type: "i32", maxCount: 50_000, maxSegments: 9, exclusive: true }],
  ["scan", "compatible", { type: "u32", maxCount: 50_000, total: true, inPlace: true, reverse: false }],
  ["reduce", "compatible", { type: "f64", operator: "argmax", maxCount: 50_000 }],
  ["compact", "compatible", { type: "f64", maxCount: 50_000, partition: true }],
  ["runs", "subgroups", { type: "u32", values: "f32", maxCount: 50_000 }],
  ["sort", "subgroups", { type: "f32", values: "index", maxCount: 50_000, descending: true }],
  ["sort", "compatible", { type: "f16", maxCount: 50_000 }],
  ["top-k", "subgroups", { type: "f32", k: 40, rowLength: 100_000, maxCount: 800_000 }],
  ["top-k", "compatible", { type: "i32", k: 5000, maxCount: 50_000, ascending: true }],
  ["histogram", "subgroups", { type: "i32", bins: 77, lower: -5, upper: 2 ** 31, maxCount: 50_000 }],
  ["histogram", "compatible", { type: "u32", bins: 5000, lower: 0, upper: 9, maxCount: 7 }],
  ["expand", "plain", { type: "u32", maxOutput: 99, maxCount: 50_000 }],
  ["search", "compatible", { type: "f64", side: "right", maxQueries: 3, maxCount: 50_000 }],
  ["merge", "compatible", { type: "f32", values: "i32", descending: true, maxCount: 50_000 }],
]) {
  test(`${algorithm} of ${JSON.stringify(request)} on a ${deviceClass} device`, async () => {
    const { LinkError, ...classes } = await import(`spirv-group/${algorithm}`);
    const [Class] = Object.values(classes);
    const modules = {};
    const device = pretendDevice(DEVICES[deviceClass], modules);
    const recorder = new Class(device, request);
    const linked = plan({ algorithm, ...request }, { device });
    // Two capacities that share a limit divide it according to the request that was linked.
    const withoutLimits = (key, value) => (key === "most" && (request.maxSegments || request.maxOutput) ? undefined : value);
    assert.equal(JSON.stringify(recorder.plan, withoutLimits, 1), JSON.stringify(linked.plan, withoutLimits, 1));
    assert.deepEqual(normalised(modules), normalised(linked.modules));
  });
}
