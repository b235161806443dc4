/// <reference types="@webgpu/types" />
import type { Flags } from "./flags.js";
import type { Capacities, Program, Recorder } from "./recorder.js";

export * from "./recorder.js";

/** The parts of a `GPUDevice` that decide the target. */
export interface Device {
  readonly features: { has(name: string): boolean };
  readonly adapterInfo?: { readonly vendor: string; readonly isFallbackAdapter?: boolean };
  readonly limits: {
    readonly maxComputeWorkgroupStorageSize: number;
    readonly maxComputeInvocationsPerWorkgroup?: number;
    readonly maxStorageBufferBindingSize?: number;
    readonly maxStorageBuffersPerShaderStage?: number;
  };
}

/**
 * The flags of `spirv-group link` override `device`. `emit` is `wgsl` unless you say, and then
 * `targetEnv` is `webgpu`.
 */
export interface Options extends Flags {
  /** The file's name, for messages. */
  name?: string;
  /** Use the subgroups and the limits that this device was made with. */
  device?: Device;
}

/** A place in the input. Each part is null where it is not known. */
export interface Place {
  function: string | null;
  file: string | null;
  line: number | null;
}

/** The main fields of what `--report` writes. */
export interface Report {
  sites: { function: string; location: string | null; strategy: string; plan: string; barriers: number }[];
  entry_points: { name: string; scratch_bytes: number; shared_bytes: number }[];
  device_features: string[];
  subgroup_operations: string[];
  notes: string[];
  notices?: string[];
  workarounds?: string[];
  warnings?: { message: string; help: string; place: Place; branch: Place; value: string }[];
  renames?: { from: string; to: string }[];
}

export interface Linked {
  /** The module in the language of `emit`. It is empty for `spv`. */
  text: string;
  /** It is empty unless `emit` is `spv`. */
  spirv: Uint32Array;
  report: Report;
}

export interface Findings {
  /** What linking would replace. */
  sites: Report["sites"];
  /** The calls that linking would refuse. */
  warnings: NonNullable<Report["warnings"]>;
}

export class LinkError extends Error {
  /** Whose fault it is: `input`, `target`, `tool` or `linker`. */
  kind: string;
  help: string | null;
  /** The same as `help`. */
  remedy: string | null;
  place: Place;
}

/** Links WGSL, and throws a `LinkError` if it cannot. */
export function link(source: string, options?: Options): Linked;

/** Takes what `link` does, and links nothing. */
export function check(source: string, options?: Options): Findings;

/** `struct` is the type that `source` names `Element`, or for `values` names `Value`. */
export type Element = `${"u" | "i" | "f"}${32 | 64}` | "f16" | `vec${2 | 4}${"u" | "i" | "f"}` | "struct";

/** The flags that are `spirv-group plan`'s own. The manual says which algorithm takes which. */
export interface Request extends Capacities {
  algorithm: "sort" | "scan" | "reduce" | "compact" | "top-k" | "runs" | "histogram" | "expand" | "search" | "merge";
  type: Element;
  maxCount: number;
  values?: Element | "index";
  operator?: "add" | "mul" | "min" | "max" | "and" | "or" | "xor" | "argmin" | "argmax";
  /** WGSL, and not a file's name. */
  source?: string;
  descending?: boolean;
  firstBit?: number;
  bits?: number;
  keepInput?: boolean;
  exclusive?: boolean;
  total?: boolean;
  reverse?: boolean;
  inPlace?: boolean;
  indices?: boolean;
  partition?: boolean;
  ascending?: boolean;
  lower?: number;
  upper?: number;
  side?: "left" | "right";
  maxBufferBytes?: number;
  maxStorageBuffers?: number;
}

/** Plans an algorithm on whole buffers, and throws a `LinkError` if it cannot. */
export function plan(request: Request, options?: Options): Program;

/** A request for one algorithm's class. `keys` is another name for `type`. */
export type Settings = Omit<Request, "algorithm" | "type"> & ({ type: Element } | { keys: Element }) & { label?: string };

/** The class of an algorithm whose buffers have these names, beside `count`. */
export interface AlgorithmClass<Names extends string> {
  new (device: GPUDevice, settings: Settings): Recorder<Names | "count">;
  /** Compiles without stalling, and rejects if the device cannot run the plan. */
  create(device: GPUDevice, settings: Settings): Promise<Recorder<Names | "count">>;
}

type Segments = "offsets" | "segmentCount";

export const Sort: AlgorithmClass<"keys" | "values" | "sortedKeys" | "sortedValues" | Segments>;
export type Sort = InstanceType<typeof Sort>;

export const Scan: AlgorithmClass<"input" | "output" | "total" | Segments>;
export type Scan = InstanceType<typeof Scan>;

export const Reduce: AlgorithmClass<"input" | "output" | "index" | Segments>;
export type Reduce = InstanceType<typeof Reduce>;

export const Compact: AlgorithmClass<"input" | "flags" | "output" | "kept" | "dropped">;
export type Compact = InstanceType<typeof Compact>;

export const TopK: AlgorithmClass<"keys" | "topKeys" | "topIndices">;
export type TopK = InstanceType<typeof TopK>;

export const Runs: AlgorithmClass<"keys" | "unique" | "values" | "output" | Segments>;
export type Runs = InstanceType<typeof Runs>;

export const Histogram: AlgorithmClass<"input" | "output">;
export type Histogram = InstanceType<typeof Histogram>;

export const Expand: AlgorithmClass<"input" | "output" | "ranks" | "total">;
export type Expand = InstanceType<typeof Expand>;

export const Search: AlgorithmClass<"keys" | "queries" | "queryCount" | "output">;
export type Search = InstanceType<typeof Search>;

export const Merge: AlgorithmClass<"keys" | "second" | "secondCount" | "output" | "values" | "secondValues" | "outputValues">;
export type Merge = InstanceType<typeof Merge>;
