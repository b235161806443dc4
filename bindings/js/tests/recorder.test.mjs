// The recorder on a real device. Node runs this file on Dawn, and Deno runs it on wgpu.
import "./dawn.mjs";
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import process from "node:process";
import test from "node:test";
import * as linker from "spirv-group";
import { Compact } from "spirv-group/compact";
import { Histogram } from "spirv-group/histogram";
import { Recorder } from "spirv-group/recorder";
import { Scan } from "spirv-group/scan";
import { Search } from "spirv-group/search";
import { Sort } from "spirv-group/sort";
import { TopK } from "spirv-group/top-k";

const { STORAGE, UNIFORM, COPY_SRC, COPY_DST, MAP_READ, QUERY_RESOLVE } = GPUBufferUsage;
const ascending = (length, first = 1) => Uint32Array.from({ length }, (_, i) => first + i);
const descending = (length) => ascending(length).reverse();

/** A test with a device of its own, in which any error of WebGPU's is a failure. */
function gpuTest(name, body, options = {}) {
  test(name, options, async () => {
    const adapter = await navigator.gpu.requestAdapter();
    const device = await adapter.requestDevice({ requiredFeatures: ["timestamp-query"] });
    device.pushErrorScope("validation");
    try {
      await body(new Gpu(device), device);
      assert.equal((await device.popErrorScope())?.message, undefined);
    } finally {
      device.destroy();
    }
  });
}

class Gpu {
  constructor(device) {
    this.device = device;
  }

  upload(data, usage = STORAGE) {
    const buffer = this.device.createBuffer({ size: data.byteLength, usage: usage | COPY_SRC | COPY_DST });
    this.device.queue.writeBuffer(buffer, 0, data);
    return buffer;
  }

  submit(record) {
    const encoder = this.device.createCommandEncoder();
    record(encoder);
    this.device.queue.submit([encoder.finish()]);
  }

  async read(buffer) {
    const copy = this.device.createBuffer({ size: buffer.size, usage: MAP_READ | COPY_DST });
    this.submit((encoder) => encoder.copyBufferToBuffer(buffer, 0, copy, 0, buffer.size));
    await copy.mapAsync(GPUMapMode.READ);
    return new Uint32Array(copy.getMappedRange().slice(0));
  }

  /** The names of the device's `create` methods that some work calls. */
  creations(work) {
    const called = [];
    const methods = ["createBuffer", "createBindGroup", "createShaderModule", "createComputePipeline"];
    for (const method of methods) {
      const original = this.device[method].bind(this.device);
      const spy = (descriptor) => {
        called.push(method);
        return original(descriptor);
      };
      Object.defineProperty(this.device, method, { value: spy, configurable: true });
    }
    work();
    for (const method of methods) delete this.device[method];
    return called;
  }
}

gpuTest("each plain count is seen by its own encode, in an open pass and across growth", async (gpu, device) => {
  const sort = await Sort.create(device, { keys: "u32", maxCount: 5000 });
  const [first, second, third] = [5000, 5000, 20_000].map((length) => gpu.upload(descending(length)));
  gpu.submit((encoder) => {
    const pass = encoder.beginComputePass();
    sort.encode(pass, { keys: first, count: 5000 });
    sort.encode(pass, { keys: second, count: 3 }, { label: "three" });
    assert.deepEqual(gpu.creations(() => sort.encode(pass, { keys: first, count: 5000 })), []);

    const whileGrowing = gpu.creations(() => {
      sort.resize({ maxCount: 20_000 });
      sort.encode(pass, { keys: third, count: 20_000 });
    });
    assert.deepEqual(new Set(whileGrowing), new Set(["createBuffer", "createBindGroup"]));
    pass.end();
  });
  assert.deepEqual(await gpu.read(first), ascending(5000));
  assert.deepEqual(await gpu.read(second), Uint32Array.of(4998, 4999, 5000, ...descending(4997)));
  assert.deepEqual(await gpu.read(third), ascending(20_000));
});

gpuTest("a small plan grows into the general one, with timestamps", async (gpu, device) => {
  const scan = new Scan(device, { type: "u32", maxCount: 10, exclusive: true });
  assert.equal(scan.plan.steps.length, 1);
  scan.resize({ maxCount: 30_000 });
  const input = gpu.upload(new Uint32Array(30_000).fill(1));
  const output = gpu.upload(new Uint32Array(30_000));
  const querySet = device.createQuerySet({ type: "timestamp", count: 2 });
  const times = gpu.upload(new Uint32Array(4), QUERY_RESOLVE);
  gpu.submit((encoder) => {
    const timestampWrites = { querySet, beginningOfPassWriteIndex: 0, endOfPassWriteIndex: 1 };
    scan.encode(encoder, { input, output, count: gpu.upload(Uint32Array.of(30_000)) }, { timestampWrites });
    encoder.resolveQuerySet(querySet, 0, 2, times, 0);
  });
  assert.deepEqual(await gpu.read(output), ascending(30_000, 0));
  const [start, end] = new BigUint64Array((await gpu.read(times)).buffer);
  assert.ok(0n < start && start <= end);
});

gpuTest("resizing changes only the capacities that it is given", async (gpu, device) => {
  const sort = await Sort.create(device, { keys: "u32", maxCount: 8 });
  assert.throws(() => sort.resize({ maxCount: 5000, descending: true }), /no capacity `descending`/);
  assert.throws(() => sort.resize(null), /takes an object/);
  assert.equal(sort.plan.max_count, 8);

  const search = await Search.create(device, { type: "u32", maxCount: 8, maxQueries: 8 });
  search.resize({ maxCount: undefined, maxQueries: 9 });
  assert.throws(() => search.resize({ maxQueries: 2 ** 31 }), /`maxQueries` is 2147483648/);
});

gpuTest("every buffer and the scratch may be ranges of one buffer", async (gpu, device) => {
  const length = 5000;
  const compact = await Compact.create(device, { type: "u32", maxCount: length });
  const sort = await Sort.create(device, { keys: "u32", maxCount: length });
  // The first word of each part. Only `input` and `scratch` are aligned.
  const at = { count: 1, kept: 2, input: 64, flags: 6001, output: 12_003, scratch: 64 * 300 };
  const words = new Uint32Array(at.scratch + Math.max(compact.scratchBytes, sort.scratchBytes) / 4).fill(7);
  words[at.count] = length - 2;
  words.set(descending(length), at.input);
  words.set(descending(length).map((key) => key % 2), at.flags);
  const buffer = gpu.upload(words);
  const ranges = Object.fromEntries(Object.entries(at).map(([name, word]) => [name, { buffer, offset: 4 * word }]));

  gpu.submit((encoder) => {
    compact.encode(encoder, ranges);
    const made = gpu.creations(() => sort.encode(encoder, { keys: ranges.output, count: ranges.kept, scratch: ranges.scratch }));
    // These are the staging copies of the keys and the count, and the sort's sizes and launches.
    assert.ok(made.filter((method) => method === "createBuffer").length <= 4);
  });
  words[at.kept] = length / 2 - 1;
  words.set(ascending(length / 2 - 1).map((number) => 2 * number + 1), at.output);
  assert.deepEqual((await gpu.read(buffer)).subarray(0, at.scratch), words.subarray(0, at.scratch));
});

// No plan of the linker's has these numbers with these modules, so prelinked.test.mjs cannot cover them.
gpuTest("a small entry serves numbers that it was not linked with", async (gpu, device) => {
  const data = descending(6000);
  const count = data.length;
  const sort = await Sort.create(device, { keys: "u32", maxCount: count, firstBit: 2, bits: 5, descending: true });
  const topK = await TopK.create(device, { type: "u32", maxCount: count, k: 2, rowLength: 3, ascending: true });
  const histogram = await Histogram.create(device, { type: "f32", maxCount: count, bins: 2, lower: -1e20, upper: 1e20 });
  const keys = gpu.upload(data);
  const topKeys = gpu.upload(new Uint32Array(4000));
  const topIndices = gpu.upload(new Uint32Array(4000));
  const output = gpu.upload(new Uint32Array(2));
  gpu.submit((encoder) => {
    topK.encode(encoder, { keys, count, topKeys, topIndices });
    sort.encode(encoder, { keys, count });
    histogram.encode(encoder, { input: gpu.upload(Float32Array.from(data, (key) => (key - 1000.5) * 1e15)), count, output });
  });
  const digit = (key) => (key >> 2) & 31;
  assert.deepEqual(await gpu.read(keys), Uint32Array.from([...data].sort((first, second) => digit(second) - digit(first))));
  assert.deepEqual((await gpu.read(topKeys)).subarray(-4), Uint32Array.of(4, 5, 1, 2));
  assert.deepEqual(await gpu.read(output), Uint32Array.of(1000, 5000));
});

gpuTest("a source gets its resources", async (gpu, device) => {
  const source = `
    @group(1) @binding(0) var<uniform> least: u32;
    @group(1) @binding(5) var<storage> allowed_ends: array<u32>;
    fn keep(x: u32) -> bool { return x >= least && x % 10 == allowed_ends[arrayLength(&allowed_ends) - 1]; }`;
  const compact = await linker.Compact.create(device, { type: "u32", maxCount: 5000, source });
  const buffers = {
    input: gpu.upload(ascending(5000)),
    output: gpu.upload(new Uint32Array(5000)),
    kept: gpu.upload(Uint32Array.of(0)),
    count: 5000,
    least: gpu.upload(Uint32Array.of(4970), UNIFORM),
    allowed_ends: { buffer: gpu.upload(Uint32Array.of(1, 2, 3, 4)), offset: 4, size: 8 },
  };
  gpu.submit((encoder) => {
    assert.throws(() => compact.encode(encoder, { ...buffers, least: undefined }), /`least` is missing/);
    compact.encode(encoder, buffers);
  });
  assert.deepEqual((await gpu.read(buffers.output)).subarray(0, 4), Uint32Array.of(4973, 4983, 4993, 0));
});

async function runStoredProgram(gpu, device) {
  const program = JSON.parse(readFileSync(`${process.env.CHECKOUT}/tests/stored/reduce-program-v1.json`, "utf8"));
  const reduce = await Recorder.create(device, program);
  const buffer = gpu.upload(ascending(101));
  gpu.submit((encoder) => reduce.encode(encoder, { input: buffer, output: { buffer, offset: 400 }, count: 10 }));
  assert.equal((await gpu.read(buffer))[100], 55);
  assert.throws(() => reduce.resize({ maxCount: 200 }), /no capacity `maxCount`/);
}
gpuTest("a program that an earlier release stored still runs", runStoredProgram, {
  skip: "Deno" in globalThis && "that release wrote WGSL which naga refuses",
});

gpuTest("errors name the option, and leave the encoder usable", async (gpu, device) => {
  for (const Class of [Sort, linker.Sort]) {
    await assert.rejects(Class.create(device, { keys: "u32" }), { message: "`maxCount` is missing" });
    await assert.rejects(Class.create(device, { maxCount: 9 }), { message: "`keys` is missing" });
    await assert.rejects(Class.create(device, { keys: "u32", type: "f32", maxCount: 9 }), /only one of them/);
    await assert.rejects(Class.create(device, { keys: "int", maxCount: 9 }), /`keys` cannot be "int"/);
    await assert.rejects(Class.create(device, { keys: "u32", maxCount: -1 }), /`maxCount` cannot be -1/);
    await assert.rejects(Class.create(device, { keys: "u32", maxCount: 2 ** 26 }), /`maxCount`/);
    await assert.rejects(Class.create(device, { keys: "u32", maxCount: 9, firstBit: 30, bits: 3 }), /within the keys' 32/);
  }
  await assert.rejects(Compact.create(device, { type: "u32", maxCount: 9, source: "" }), /`source`.*"spirv-group"/);

  const sort = await Sort.create(device, { keys: "u32", values: "u32", maxCount: 100 });
  const buffers = { keys: gpu.upload(ascending(100)), values: gpu.upload(ascending(100)), count: 100 };
  gpu.submit((encoder) => {
    for (const [change, message] of [
      [{ count: 101 }, /`count` is 101, and `maxCount` is 100/],
      [{ count: 0.5 }, /`count` must be a whole number/],
      [{ count: "3" }, /`count` must be a whole number, not "3"/],
      [{ count: 3n }, /`count` must be a whole number, not 3n/],
      [{ keys: 100 }, /`keys` must be a GPUBuffer/],
      [{ keys: ascending(100) }, /`keys` must be a GPUBuffer/],
      [{ keys: { buffer: buffers.keys, offset: 4 } }, /`keys` has 396 bytes, and needs 400/],
      [{ keys: { buffer: buffers.keys, offset: 4, size: 400 } }, /`keys` has a range that runs past/],
      [{ count: { buffer: buffers.keys, offset: 2 } }, /`count` has the offset 2/],
      [{ count: gpu.upload(ascending(1), UNIFORM) }, /`count` lacks the usage STORAGE/],
      [{ values: undefined }, /`values` is missing/],
      [{ values: buffers.keys }, /`keys` is also given as `values`/],
      [{ colours: buffers.keys }, /`colours` is not in the plan/],
    ]) {
      assert.throws(() => sort.encode(encoder, { ...buffers, ...change }), { name: "RangeError", message });
    }
  });
});

gpuTest("a plan that the device cannot run is never passed over in silence", async (gpu, device) => {
  const program = linker.plan({ algorithm: "reduce", type: "u32", maxCount: 9 });
  const edited = (plan) => ({ ...program, plan: { ...program.plan, ...plan } });
  await assert.rejects(Recorder.create(device, edited({ subgroup_operations: ["basic"] })), /the feature "subgroups"/);
  await assert.rejects(Recorder.create(device, edited({ limits: { invocations: 4096 } })), /`maxComputeInvocationsPerWorkgroup`/);
  const broken = { ...program, modules: { [program.plan.steps[0].module]: "fn nothing() -> {" } };
  await assert.rejects(Recorder.create(device, broken), /the device cannot run the plan/);
});
