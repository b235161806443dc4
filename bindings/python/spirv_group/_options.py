"""Generated from the linker's table of options."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Literal, TypedDict


class Options(TypedDict, total=False):
    profile_name: str | None
    """The name of the profile to use, if the device profile's file contains several."""
    device_profile: str | PathLike[str] | None
    """Reads operations, features and limits from a Vulkan profile, such as `vulkaninfo --json` writes."""
    subgroup_ops: str | Sequence[str] | None
    """The device's subgroup operations: none, or any of basic,vote,arithmetic,ballot,shuffle,shuffle-relative,clustered,quad,rotate."""
    extended_types: bool | None
    """The application enables `shaderSubgroupExtendedTypes`."""
    spirv_val: str | PathLike[str] | None
    """Validates with this program instead of the embedded validator."""
    skip_validation: bool | None
    """Does not validate the output."""
    emit: Literal["spv", "spvasm", "msl", "wgsl", "hlsl"] | None
    """The output language. By default the command chooses it from OUT's extension."""
    deterministic: bool | None
    """Makes workgroup sums and products of floats bit-identical on every driver."""
    preserve_float_specials: bool | None
    """Makes a Vulkan driver keep infinities, NaNs and the sign of zero."""
    debug_info: bool | None
    """Embeds the WGSL source and its path in the SPIR-V output."""
    entry_point: str | None
    """Keeps only the entry point with this name."""
    specialize: Mapping[int, bool | int | float] | None
    """Sets the value of a specialisation constant, by its id."""
    override: Mapping[str, bool | int | float] | None
    """Sets the value of a WGSL override, by its name."""
    keep_native: str | Sequence[str] | None
    """Leaves the `OpGroup*` instructions of these scopes to the driver: workgroup, subgroup, or both."""
    polyfill: bool | None
    """Replaces the module's subgroup operations that the target lacks with equivalent code."""
    emulate_width: int | None
    """Emulates all subgroup operations in shared memory, with subgroups of this many invocations."""
    scratch_in: str | None
    """Uses the workgroup array with this name as scratch. Its contents are then undefined after any collective."""
    deny_warnings: bool | None
    """Treats warnings as errors."""
    assume_uniform: bool | None
    """Promises that the whole group reaches each call and agrees on its uniform operands, where the linker cannot prove it."""
    target_env: str | None
    """The target environment, as spirv-val names it, or webgpu. The linker may raise the SPIR-V version as far as it allows, for speed."""
    no_extended_types: bool | None
    """The device lacks `shaderSubgroupExtendedTypes`, even if the input uses it."""
    max_shared_memory: int | None
    """The most shared memory that scratch and the module's variables may use together."""
    tune: Literal["balanced", "amd", "nvidia", "apple", "adreno", "cpu"] | None
    """The vendor whose devices to optimise for. The result is still correct on all others."""
    subgroup_size: int | None
    """Promises that a full subgroup has exactly this many lanes, and that every subgroup is full if this number divides the workgroup's X extent."""
    subgroup_size_id: int | None
    """Makes the same promise as the subgroup size, for the number in the specialisation constant with this id."""
    assume_linear_layout: bool | None
    """Promises that subgroups are consecutive runs of invocations, in order, and that only the last may be partial."""
    max_scratch: int | None
    """Promises that this much shared memory is free for scratch, however the module is specialised."""
    max_workgroup_size: int | None
    """Promises that no workgroup has more invocations than this."""
