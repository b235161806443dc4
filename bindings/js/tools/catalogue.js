// What each small entry holds. A new algorithm needs a row here, and a line in src/linker.js and index.d.ts.
//
// Every variant costs a link when the package is built, and some bytes of the entry. So only the
// common requests get a variant for each class of device and of size. A request
// takes the first variant that serves it, so each list has its smallest bound first.

import { SUBGROUP_OPS } from "../src/device.js";

/** @import { Options } from "../index.d.ts" */
/** @import { Catalogue } from "../src/prelinked/planner.js" */

/** The linker's options for each class of device that `classesOf` names. @type {Record<string, Options>} */
export const DEVICES = {
  subgroups: { subgroupOps: SUBGROUP_OPS },
  plain: { subgroupOps: "none" },
  cpu: { subgroupOps: "none", tune: "cpu" },
  compatible: { subgroupOps: "none", maxWorkgroupSize: 128 },
};

/** A count that gets the plan of one dispatch, and one that gets the general plan. */
const SMALL = 1;
const LARGE = 1_000_000;
const COMMON = { device: Object.keys(DEVICES), maxCount: [SMALL, LARGE] };
const USUAL = { device: ["subgroups", "compatible"], maxCount: [LARGE] };
/** Every device can run the compatible variant. */
const RARE = { device: ["compatible"], maxCount: [LARGE] };

const WORDS = ["u32", "i32", "f32"];
const WIDE = ["u64", "i64", "f64"];
const KEYS = [...WORDS, ...WIDE, "f16"];
const INTEGERS = ["u32", "i32", "u64", "i64", "vec2u", "vec2i", "vec4u", "vec4i"];
const FLOATS = ["f32", "f64", "vec2f", "vec4f"];
const ARITHMETIC = [null, "mul", "min", "max"];
const BITWISE = ["and", "or", "xor"];
const ADD_IS_DEFAULT = { operator: { add: null } };

/** Elements that are only moved have the modules of any other type of their size. */
const MOVED = ["u32", "vec2u", "vec4u"];
const BY_SIZE = { i32: "u32", f32: "u32", u64: "vec2u", i64: "vec2u", f64: "vec2u", vec2i: "vec2u", vec2f: "vec2u", vec4i: "vec4u", vec4f: "vec4u" };

/** The groups that cover every built-in type and operator. */
const FOLDS = [
  { ...COMMON, type: WORDS, operator: [null] },
  { ...USUAL, type: WORDS, operator: ["min", "max"] },
  { ...USUAL, type: ["u64", "vec2f", "vec4f", "vec4u"], operator: [null] },
  { ...RARE, type: INTEGERS, operator: [...ARITHMETIC, ...BITWISE] },
  { ...RARE, type: FLOATS, operator: ARITHMETIC },
];
/** The folds that an entry has in rows or segments. */
const PARTED_FOLDS = [
  { ...USUAL, type: ["u32", "f32"], operator: [null] },
  { ...RARE, type: WORDS, operator: [null, "min", "max"] },
];

/** @type {(shared: object, groups: object[]) => Catalogue["groups"]} */
const each = (shared, groups) => groups.map((group) => ({ ...group, ...shared }));

/** `complete` names a function of src/prelinked/numbers.js. @type {Record<string, Catalogue & { complete?: string }>} */
export const ALGORITHMS = {
  sort: {
    groups: each({ descending: [false], firstBit: [0] }, [
      { ...COMMON, bits: [16, 32], values: [null, "u32"], type: WORDS },
      { ...USUAL, bits: [16, 32], values: ["index"], type: ["u32", "f32"] },
      { ...RARE, bits: [32], values: ["index", "vec2u", "vec4u"], type: WORDS },
      { ...RARE, bits: [32], keepInput: [true], values: [null, "u32", "index"], type: WORDS },
      { ...RARE, bits: [16], values: [null, "index", ...MOVED], type: ["f16"] },
      { ...USUAL, bits: [64], values: [null, "u32"], type: WIDE },
      { ...RARE, bits: [64], values: ["index", "vec2u", "vec4u"], type: WIDE },
    ]),
    capacities: ["maxCount"],
    constants: ["descending", "firstBit", "bits"],
    bounds: ["bits"],
    aliases: { values: BY_SIZE },
    complete: "completeSort",
  },
  scan: {
    groups: each({ exclusive: [false] }, [
      ...FOLDS,
      { ...RARE, total: [null, true], reverse: [null, true], inPlace: [null, true], type: WORDS },
      { ...USUAL, total: [true], type: ["u32", "f32"] },
      ...each({ maxSegments: [LARGE] }, PARTED_FOLDS),
      ...each({ rowLength: [100] }, PARTED_FOLDS),
    ]),
    capacities: ["maxCount", "maxSegments"],
    constants: ["exclusive", "rowLength"],
    aliases: ADD_IS_DEFAULT,
    complete: "completeRows",
  },
  reduce: {
    groups: [
      ...FOLDS,
      { ...USUAL, type: ["f32"], operator: ["argmin", "argmax"] },
      { ...RARE, type: [...WORDS, ...WIDE], operator: ["argmin", "argmax"] },
      ...each({ maxSegments: [LARGE] }, PARTED_FOLDS),
    ],
    capacities: ["maxCount", "maxSegments"],
    aliases: ADD_IS_DEFAULT,
  },
  compact: {
    groups: [
      { ...COMMON, type: ["u32"], indices: [null, true] },
      { ...USUAL, type: MOVED, indices: [null, true], partition: [null, true] },
    ],
    capacities: ["maxCount"],
    aliases: { type: BY_SIZE },
  },
  runs: {
    groups: [
      { ...COMMON, type: ["u32"] },
      { ...RARE, type: [...INTEGERS, ...FLOATS] },
      { ...USUAL, type: ["u32"], values: ["u32", "f32"] },
      { ...RARE, type: ["u32", "i32"], values: WORDS, operator: [null, "min", "max"] },
    ],
    capacities: ["maxCount"],
    aliases: ADD_IS_DEFAULT,
  },
  "top-k": {
    // A small `k` gets the tournament, and a large one sorts. Only the tournament can change its rows' length.
    groups: [
      { ...USUAL, k: [64], rowLength: [null, 150_000], ascending: [null, true], type: ["f32"] },
      { ...RARE, k: [64], rowLength: [null, 150_000], ascending: [null, true], type: KEYS },
      { ...RARE, k: [4096], ascending: [null, true], type: WORDS },
    ],
    capacities: ["maxCount", "k", "rowLength"],
    complete: "completeTopK",
  },
  histogram: {
    // A few bins are counted in workgroup memory, and many in the output.
    groups: [{ ...USUAL, bins: [1, 100_000], lower: [0], upper: [1], type: [...WORDS, "f16"] }],
    capacities: ["maxCount", "bins"],
    constants: ["lower", "upper"],
    complete: "completeHistogram",
  },
  expand: {
    groups: [{ ...COMMON, maxOutput: [LARGE], type: ["u32"] }],
    capacities: ["maxCount", "maxOutput"],
  },
  search: {
    groups: [{ ...RARE, maxQueries: [null, LARGE], descending: [null, true], side: [null, "right"], type: KEYS }],
    capacities: ["maxCount", "maxQueries"],
    aliases: { side: { left: null } },
  },
  merge: {
    groups: [
      { ...RARE, maxSecond: [null, LARGE], descending: [null, true], values: [null, "u32"], type: WORDS },
      { ...RARE, maxSecond: [null, LARGE], values: [null, ...MOVED], type: KEYS },
    ],
    capacities: ["maxCount", "maxSecond"],
    aliases: { values: BY_SIZE },
  },
};
