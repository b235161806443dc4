"""Generated from the linker's table of options."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Literal, TypedDict


class Options(TypedDict, total=False):
    profile_name: str | None
    """Which profile to take, if the file has several."""
    device_profile: str | PathLike[str] | None
    """Takes operations, features and limits from a Vulkan profile, as `vulkaninfo --json` writes."""
    subgroup_ops: str | Sequence[str] | None
    """none, or any of basic,vote,arithmetic,ballot,shuffle,shuffle-relative,clustered,quad,rotate."""
    extended_types: bool | None
    """The application enables `shaderSubgroupExtendedTypes`."""
    spirv_val: str | PathLike[str] | None
    """Validates with this program, in place of the embedded validator."""
    skip_validation: bool | None
    """Does not validate."""
    emit: Literal["spv", "spvasm", "msl", "wgsl", "hlsl"] | None
    """The output's language. The command's default follows OUT's extension."""
    deterministic: bool | None
    """Gives workgroup float sums and products the same bits on every driver."""
    preserve_float_specials: bool | None
    """Makes a Vulkan driver keep infinities, NaNs and the sign of zero."""
    debug_info: bool | None
    """Embeds WGSL source and its path in SPIR-V."""
    entry_point: str | None
    """Keeps only the entry point of this name."""
    specialize: Mapping[int, bool | int | float] | None
    """Fixes specialisation constants, by their ids."""
    override: Mapping[str, bool | int | float] | None
    """Fixes WGSL overrides, by their names."""
    keep_native: str | Sequence[str] | None
    """Leaves bare instructions to the driver: workgroup, subgroup, or both."""
    polyfill: bool | None
    """Rebuilds the module's own subgroup operations where the target lacks them."""
    emulate_width: int | None
    """Rebuilds all of them, for subgroups of this many invocations that meet in shared memory."""
    scratch_in: str | None
    """Keeps scratch in the workgroup array of this name. Its contents are then undefined after any collective."""
    deny_warnings: bool | None
    """Makes a warning an error."""
    assume_uniform: bool | None
    """The whole group reaches each call with the same operands, though the linker cannot prove it."""
    target_env: str | None
    """The environment, as spirv-val names it, or webgpu. It lets the SPIR-V version rise for speed."""
    no_extended_types: bool | None
    """The device lacks `shaderSubgroupExtendedTypes`, even if the input uses it."""
    max_shared_memory: int | None
    """The limit on scratch and the module's own shared memory together."""
    tune: Literal["balanced", "amd", "nvidia", "apple", "adreno", "cpu"] | None
    """The devices to be fastest on. The result is right on the others too."""
    subgroup_size: int | None
    """A full subgroup has exactly this many lanes, and all are full if that divides the workgroup's X extent."""
    subgroup_size_id: int | None
    """The same, where the specialisation constant with this id holds the number."""
    assume_linear_layout: bool | None
    """Subgroups are consecutive runs of invocations, in order, and only the last is short."""
    max_scratch: int | None
    """The module's own shared memory leaves this much for scratch, however it is specialised."""
    max_workgroup_size: int | None
    """No workgroup has more invocations than this."""
