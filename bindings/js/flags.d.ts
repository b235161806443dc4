// Generated from the linker's table of options.

export interface Flags {
  /** The name of the profile to use, if the device profile's file contains several. */
  profileName?: string;
  /** Reads operations, features and limits from a Vulkan profile, such as `vulkaninfo --json` writes. */
  deviceProfile?: string;
  /** The device's subgroup operations: none, or any of basic,vote,arithmetic,ballot,shuffle,shuffle-relative,clustered,quad,rotate. */
  subgroupOps?: string | string[];
  /** The application enables `shaderSubgroupExtendedTypes`. */
  extendedTypes?: boolean;
  /** Does not validate the output. */
  skipValidation?: boolean;
  /** The output language. By default the command chooses it from OUT's extension. */
  emit?: "spv" | "spvasm" | "msl" | "wgsl" | "hlsl";
  /** Makes workgroup sums and products of floats bit-identical on every driver. */
  deterministic?: boolean;
  /** Makes a Vulkan driver keep infinities, NaNs and the sign of zero. */
  preserveFloatSpecials?: boolean;
  /** Embeds the WGSL source and its path in the SPIR-V output. */
  debugInfo?: boolean;
  /** Keeps only the entry point with this name. */
  entryPoint?: string;
  /** Sets the value of a specialisation constant, by its id. */
  specialize?: Record<string, number | boolean>;
  /** Sets the value of a WGSL override, by its name. */
  override?: Record<string, number | boolean>;
  /** Leaves the `OpGroup*` instructions of these scopes to the driver: workgroup, subgroup, or both. */
  keepNative?: string | string[];
  /** Replaces the module's subgroup operations that the target lacks with equivalent code. */
  polyfill?: boolean;
  /** Emulates all subgroup operations in shared memory, with subgroups of this many invocations. */
  emulateWidth?: number;
  /** Uses the workgroup array with this name as scratch. Its contents are then undefined after any collective. */
  scratchIn?: string;
  /** Treats warnings as errors. */
  denyWarnings?: boolean;
  /** Promises that the whole group reaches each call and agrees on its uniform operands, where the linker cannot prove it. */
  assumeUniform?: boolean;
  /** The target environment, as spirv-val names it, or webgpu. The linker may raise the SPIR-V version as far as it allows, for speed. */
  targetEnv?: string;
  /** The device lacks `shaderSubgroupExtendedTypes`, even if the input uses it. */
  noExtendedTypes?: boolean;
  /** The most shared memory that scratch and the module's variables may use together. */
  maxSharedMemory?: number;
  /** The vendor whose devices to optimise for. The result is still correct on all others. */
  tune?: "balanced" | "amd" | "nvidia" | "apple" | "adreno" | "cpu";
  /** Promises that a full subgroup has exactly this many lanes, and that every subgroup is full if this number divides the workgroup's X extent. */
  subgroupSize?: number;
  /** Makes the same promise as the subgroup size, for the number in the specialisation constant with this id. */
  subgroupSizeId?: number;
  /** Promises that subgroups are consecutive runs of invocations, in order, and that only the last may be partial. */
  assumeLinearLayout?: boolean;
  /** Promises that this much shared memory is free for scratch, however the module is specialised. */
  maxScratch?: number;
  /** Promises that no workgroup has more invocations than this. */
  maxWorkgroupSize?: number;
}
