/// <reference types="@webgpu/types" />
import type { Flags } from "./flags.js";

/** The parts of a `GPUDevice` that decide the target. */
export interface Device {
  readonly features: { has(name: string): boolean };
  readonly adapterInfo?: { readonly vendor: string; readonly isFallbackAdapter?: boolean };
  readonly limits: { readonly maxComputeWorkgroupStorageSize: number };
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

export type Element = `${"u" | "i" | "f"}${32 | 64}` | `vec${2 | 4}${"u" | "i" | "f"}`;

/** The flags that are `spirv-group plan`'s own. `source` is WGSL, and not a file's name. */
export interface Request {
  algorithm: "sort" | "scan" | "reduce" | "compact";
  type: Element;
  maxCount: number;
  values?: Element;
  descending?: boolean;
  firstBit?: number;
  bits?: number;
  exclusive?: boolean;
  operator?: "add" | "mul" | "min" | "max" | "and" | "or" | "xor";
  source?: string;
  maxBufferBytes?: number;
}

export interface Program {
  /** What plan.json holds. */
  plan: {
    version: number;
    max_count: number;
    tile: number;
    device_features: string[];
    subgroup_operations: string[];
    buffers: { name: string; bytes: number; scratch: boolean; initial?: number[] }[];
    steps: {
      module: string;
      entry_point: string;
      bindings: { binding: number; buffer: string; offset?: number }[];
      workgroups?: [number, number, number];
      indirect?: { buffer: string; offset: number };
    }[];
  };
  /** Text, or the words of binary SPIR-V. */
  modules: Record<string, string | number[]>;
}

/** Plans a sort, scan, reduction or compaction of a whole buffer. */
export function plan(request: Request, options?: Options): Program;

/** Follows a plan. It makes bind groups the first time that it meets some buffers, and nothing after. */
export class Recorder<Names extends string = string> {
  constructor(device: GPUDevice, program: Program);
  readonly scratch: Record<string, GPUBuffer>;
  /** Throws a `RangeError` that names any buffer which is missing, too small, or not for storage. */
  encode(encoder: GPUCommandEncoder, buffers: Partial<Record<Names, GPUBuffer>>): void;
  destroy(): void;
}

export type Settings = Omit<Request, "algorithm">;

export class Sort extends Recorder<"keys" | "values" | "count"> {
  constructor(device: GPUDevice, settings: Omit<Settings, "type"> & { keys: Element });
}

export class Scan extends Recorder<"input" | "output" | "count"> {
  constructor(device: GPUDevice, settings: Settings);
}

export class Reduce extends Recorder<"input" | "output" | "count"> {
  constructor(device: GPUDevice, settings: Settings);
}

export class Compact extends Recorder<"input" | "flags" | "output" | "kept" | "count"> {
  constructor(device: GPUDevice, settings: Settings);
}
