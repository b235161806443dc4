// Keeps the visible depths, and sorts them. It needs no WebAssembly.
import { Compact } from "spirv-group/compact";
import { Sort } from "spirv-group/sort";

const COUNT = 100_000;

async function main() {
  const adapter = await navigator.gpu.requestAdapter();
  if (!adapter) throw new Error("there is no WebGPU device");
  const device = await adapter.requestDevice();

  // Create.
  const compact = await Compact.create(device, { type: "f32", maxCount: COUNT });
  const sort = await Sort.create(device, { keys: "f32", maxCount: COUNT });

  const { STORAGE, INDIRECT, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
  /** @param {Float32Array<ArrayBuffer> | Uint32Array<ArrayBuffer>} data */
  function upload(data) {
    const usage = STORAGE | INDIRECT | COPY_SRC | COPY_DST;
    const buffer = device.createBuffer({ size: data.byteLength, usage });
    device.queue.writeBuffer(buffer, 0, data);
    return buffer;
  }
  const depths = Float32Array.from({ length: COUNT }, (_, i) => ((i * 7919) % COUNT) - COUNT / 2);
  const input = upload(depths);
  const flags = upload(Uint32Array.from(depths, (depth) => Number(depth >= 0)));
  const visible = upload(new Float32Array(COUNT));
  const draw = upload(Uint32Array.of(6, 0, 0, 0));
  const scratchBytes = Math.max(compact.scratchBytes, sort.scratchBytes);
  const scratch = device.createBuffer({ size: scratchBytes, usage: STORAGE });

  // Record. The compaction writes its count into the draw's arguments, and the sort reads it there.
  const instances = { buffer: draw, offset: 4, size: 4 };
  const encoder = device.createCommandEncoder();
  compact.encode(encoder, { input, flags, count: COUNT, output: visible, kept: instances, scratch });
  sort.encode(encoder, { keys: visible, count: instances, scratch });

  // Synchronise. WebGPU orders the passes and the copies, so only the host has to wait.
  const readback = device.createBuffer({ size: 4 + visible.size, usage: MAP_READ | COPY_DST });
  encoder.copyBufferToBuffer(draw, 4, readback, 0, 4);
  encoder.copyBufferToBuffer(visible, 0, readback, 4, visible.size);
  device.queue.submit([encoder.finish()]);
  await readback.mapAsync(GPUMapMode.READ);

  // Read back.
  const bytes = readback.getMappedRange();
  const [kept] = new Uint32Array(bytes, 0, 1);
  const inOrder = new Float32Array(bytes, 4, kept).filter((depth, i) => depth === i).length;
  console.log(`${kept} depths are visible, and ${inOrder} are in order`);
  device.destroy();
}

main();
