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
  sites: { function: string; location: string | null; strategy: string; barriers: number }[];
  entry_points: { name: string; scratch_bytes: number; shared_bytes: number }[];
  device_features: string[];
  subgroup_operations: string[];
  notes: string[];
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
