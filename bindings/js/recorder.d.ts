/// <reference types="@webgpu/types" />

/** A number, a capacity's name, or one operation on two formulas, such as `{ mul: [4, "max_count"] }`. */
export type Formula = number | string | { [operation: string]: [Formula, Formula] };

export type Access = "read" | "read_write";

/** What plan.json holds. A plan that an earlier release stored lacks the optional fields. */
export interface Plan {
  version: number;
  algorithm?: string;
  max_count: number;
  tile: number;
  device_features: string[];
  subgroup_operations: string[];
  capacities?: Record<string, { value: number; most: number }>;
  limits?: { invocations: number; shared_bytes: number; storage_buffers: number; uniform_buffers: number };
  resources?: { name: string; binding: number; kind: "uniform" | "storage"; access: Access; bytes: number }[];
  buffers: {
    name: string;
    bytes: number;
    scratch: boolean;
    initial?: number[];
    capacity?: string;
    bytes_formula?: Formula;
    initial_formulas?: Formula[];
  }[];
  steps: {
    module: string;
    entry_point: string;
    bindings: { binding: number; buffer: string; offset?: number; access?: Access }[];
    resources?: string[];
    workgroups?: [number, number, number];
    workgroups_formula?: Formula;
    workgroup_size?: [number, number, number];
    indirect?: { buffer: string; offset: number };
  }[];
}

export interface Program {
  plan: Plan;
  /** Text, or the words of binary SPIR-V, by the names that the steps give them. */
  modules: Record<string, string | number[]>;
}

/** A buffer, or a range of one that starts at a multiple of 4 bytes. A count may also be a plain number. */
export type Argument = GPUBuffer | GPUBufferBinding | number;

/**
 * The plan's buffers by name, the resources of a `source` by their names there, and perhaps a
 * `scratch` of `scratchBytes`.
 */
export type Buffers<Names extends string> = Partial<Record<Names | "scratch", Argument>> & Record<string, Argument | undefined>;

export interface EncodeOptions {
  /** Names the pass, or in an open pass a debug group. */
  label?: string;
  /** For the pass that `encode` begins. An open pass has its own. */
  timestampWrites?: GPUComputePassTimestampWrites;
}

/** The most elements that a plan takes, and the other numbers that some plans can change. */
export interface Capacities {
  maxCount?: number;
  maxSegments?: number;
  maxOutput?: number;
  maxQueries?: number;
  maxSecond?: number;
  k?: number;
  bins?: number;
  /** Only top-k can change it. */
  rowLength?: number;
}

/** Follows a plan. */
export class Recorder<Names extends string = string> {
  constructor(device: GPUDevice, program: Program, options?: { label?: string });
  /** Compiles without stalling, and rejects if the device cannot run the plan. */
  static create(device: GPUDevice, program: Program, options?: { label?: string }): Promise<Recorder>;
  /** The plan, with the sizes of the present capacities. */
  readonly plan: Plan;
  /** The size of a `scratch` buffer, which any number of recorders can share. It may be 0. */
  readonly scratchBytes: number;
  /** The recorder's own scratch buffers, which it makes when they are first needed. */
  readonly scratch: Record<string, GPUBuffer>;
  /**
   * Records the plan in a pass of its own, or into an open pass, whose pipeline and bind groups 0
   * and 1 it changes. It throws a `RangeError` that names any buffer which is missing, is too small,
   * overlaps another or lacks a usage, and any count which is past its capacity.
   */
  encode(target: GPUCommandEncoder | GPUComputePassEncoder, buffers: Buffers<Names>, options?: EncodeOptions): void;
  /** Changes capacities, and keeps the pipelines. What was encoded before is not affected. */
  resize(capacities: Capacities): void;
  destroy(): void;
}
