// The menu of examples: a first scan, and then the repository's own shaders.

import { examples as files } from "virtual:project";

/**
 * @import { Settings } from "./run/inputs.js"
 * @typedef {{ name: string, source: string, settings: Settings }} Example
 */

const FIRST_SCAN = `// Each invocation learns the sum of the sizes before its own.
@group(0) @binding(0) var<storage> sizes: array<u32>;
@group(0) @binding(1) var<storage, read_write> offsets: array<u32>;

@compute @workgroup_size(256)
fn main(@builtin(local_invocation_index) i: u32) {
    offsets[i] = workgroupExclusiveAdd(sizes[i]);
}
`;

/** Inputs that show an example well. One that has no row here gets the defaults. @type {Record<string, Settings>} */
const SETTINGS = {
  "compact.wgsl": { "workgroups:x": "2", "values:values": "random(-9, 9)" },
  "gallery/online_softmax.wgsl": { "values:logits": "random(90, 96)" },
  "gallery/segmented_scan.wgsl": { "values:items[].starts_segment": "1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0" },
  "gallery/top_k.wgsl": { "workgroups:x": "2", "values:scores": "random(0, 100)" },
  "gallery/welford.wgsl": {
    "workgroups:x": "4",
    "values:samples": "random(1000, 1016)",
    "length:means_and_variances": "4",
  },
};

/** @type {Example[]} */
export const EXAMPLES = [
  { name: "A first scan", source: FIRST_SCAN, settings: {} },
  ...files.map(({ path, source }) => ({ name: path, source, settings: SETTINGS[path] ?? {} })),
];
