// Generated from the linker's table of options.

export interface Flags {
  /** Which profile to take, if the file has several. */
  profileName?: string;
  /** Takes operations, features and limits from a Vulkan profile, as `vulkaninfo --json` writes. */
  deviceProfile?: string;
  /** none, or any of basic,vote,arithmetic,ballot,shuffle,shuffle-relative,clustered,quad,rotate. */
  subgroupOps?: string | string[];
  /** The application enables `shaderSubgroupExtendedTypes`. */
  extendedTypes?: boolean;
  /** Does not validate. */
  skipValidation?: boolean;
  /** The output's language. The command's default follows OUT's extension. */
  emit?: "spv" | "spvasm" | "msl" | "wgsl" | "hlsl";
  /** Gives workgroup float sums and products the same bits on every driver. */
  deterministic?: boolean;
  /** Makes a Vulkan driver keep infinities, NaNs and the sign of zero. */
  preserveFloatSpecials?: boolean;
  /** Embeds WGSL source and its path in SPIR-V. */
  debugInfo?: boolean;
  /** Keeps only the entry point of this name. */
  entryPoint?: string;
  /** Fixes specialisation constants, by their ids. */
  specialize?: Record<string, number | boolean>;
  /** Fixes WGSL overrides, by their names. */
  override?: Record<string, number | boolean>;
  /** Leaves bare instructions to the driver: workgroup, subgroup, or both. */
  keepNative?: string | string[];
  /** Rebuilds the module's own subgroup operations where the target lacks them. */
  polyfill?: boolean;
  /** Rebuilds all of them, for subgroups of this many invocations that meet in shared memory. */
  emulateWidth?: number;
  /** Keeps scratch in the workgroup array of this name. Its contents are then undefined after any collective. */
  scratchIn?: string;
  /** Makes a warning an error. */
  denyWarnings?: boolean;
  /** The whole group reaches each call with the same operands, though the linker cannot prove it. */
  assumeUniform?: boolean;
  /** The environment, as spirv-val names it, or webgpu. It lets the SPIR-V version rise for speed. */
  targetEnv?: string;
  /** The device lacks `shaderSubgroupExtendedTypes`, even if the input uses it. */
  noExtendedTypes?: boolean;
  /** The limit on scratch and the module's own shared memory together. */
  maxSharedMemory?: number;
  /** The devices to be fastest on. The result is right on the others too. */
  tune?: "balanced" | "amd" | "nvidia" | "apple" | "adreno" | "cpu";
  /** A full subgroup has exactly this many lanes, and all are full if that divides the workgroup's X extent. */
  subgroupSize?: number;
  /** The same, where the specialisation constant with this id holds the number. */
  subgroupSizeId?: number;
  /** Subgroups are consecutive runs of invocations, in order, and only the last is short. */
  assumeLinearLayout?: boolean;
  /** The module's own shared memory leaves this much for scratch, however it is specialised. */
  maxScratch?: number;
  /** No workgroup has more invocations than this. */
  maxWorkgroupSize?: number;
}
