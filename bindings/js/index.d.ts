/** The parts of a `GPUDevice` that decide the target. */
export interface Device {
  readonly features: { has(name: string): boolean };
  readonly limits: { readonly maxComputeWorkgroupStorageSize: number };
}

/** Beside `name` and `device`, these are the flags of `spirv-group link`. They override `device`. */
export interface Options {
  /** The file's name, for messages. */
  name?: string;
  /** Use the subgroups and the limits that this device was made with. */
  device?: Device;
  /** The default is `wgsl`. */
  emit?: "wgsl" | "msl" | "hlsl" | "spv";
  /** The default for WGSL is `webgpu`. */
  targetEnv?: string;
  subgroupOps?: string | string[];
  extendedTypes?: boolean;
  noExtendedTypes?: boolean;
  maxSharedMemory?: number;
  subgroupSize?: number;
  assumeLinearLayout?: boolean;
  assumeUniform?: boolean;
  maxScratch?: number;
  maxWorkgroupSize?: number;
  entryPoint?: string;
  override?: Record<string, number | boolean>;
  polyfill?: boolean;
  emulateWidth?: number;
  deterministic?: boolean;
  preserveFloatSpecials?: boolean;
  debugInfo?: boolean;
  denyWarnings?: boolean;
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
  warnings?: { message: string; help: string; place: Place; branch: Place; value: string }[];
  renames?: { from: string; to: string }[];
}

export interface Linked {
  /** The module in the language of `emit`. It is empty for `spv`. */
  text: string;
  spirv: Uint32Array;
  report: Report;
}

export class LinkError extends Error {
  /** Whose fault it is: `input`, `target`, `tool` or `linker`. */
  kind: string;
  remedy: string | null;
  place: Place;
}

/** Links WGSL, and throws a `LinkError` if it cannot. */
export function link(source: string, options?: Options): Linked;
