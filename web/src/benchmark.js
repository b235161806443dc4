// Times a sort of pairs, a scan and a copy, and checks the first two.

import { Scan, Sort } from "spirv-group";
import { download, submit, upload } from "./gpu.js";

/** A sample is repeated until it lasts this long, since a page's clock is coarse. */
const SHORTEST_MS = 50;

/** @type {(device: GPUDevice, size: number) => Promise<{ name: string, count: number, keys_per_second: number }[]>} */
export async function rates(device, size) {
  const data = Uint32Array.from({ length: size }, () => Math.random() * 2 ** 32);
  const [input, keys, values, count] = [data, data, data, Uint32Array.of(size)].map((own) => upload(device, own));
  const [sort, scan] = [new Sort(device, { keys: "u32", values: "u32", maxCount: size }), new Scan(device, { type: "u32", maxCount: size })];
  /** @type {(encoder: GPUCommandEncoder) => void} */
  const copy = (encoder) => encoder.copyBufferToBuffer(input, 0, keys, 0, 4 * size);
  let sum = 0;
  /** @type {[string, (encoder: GPUCommandEncoder) => void, Uint32Array][]} */
  const jobs = [
    ["copy", copy, data],
    ["scan", (encoder) => scan.encode(encoder, { input, output: keys, count }), data.map((x) => (sum = (sum + x) >>> 0))],
    // Each sort starts from the random keys again.
    ["sort", (encoder) => (copy(encoder), sort.encode(encoder, { keys, values, count })), data.slice().sort()],
  ];
  const found = [];
  for (const [name, record, expected] of jobs) {
    await submit(device, record);
    if ((await download(device, keys)).some((word, at) => word !== expected[at])) throw new Error(`the ${name} of ${size} keys is wrong`);
    let [times, time] = [0.5, 0];
    while (time < SHORTEST_MS) {
      times *= 2;
      time = await submit(device, (encoder) => Array.from({ length: times }, () => record(encoder)));
    }
    found.push({ name, count: size, keys_per_second: (1000 * size * times) / time });
  }
  for (const own of [sort, scan, input, keys, values, count]) own.destroy();
  return found;
}
