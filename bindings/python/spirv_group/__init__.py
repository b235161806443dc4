"""Links subgroup and workgroup collectives into SPIR-V and WGSL."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from . import _native

__all__ = ["LinkError", "Linked", "Place", "header", "link"]

_Constant = bool | int | float


@dataclass(frozen=True)
class Place:
    """A place in the input. Each part is None where it is not known."""

    function: str | None
    file: str | None
    line: int | None


class LinkError(Exception):
    """Why a link failed. `kind` says whose fault it is: input, target, tool or linker."""

    def __init__(
        self,
        cause: str,
        remedy: str | None,
        kind: str,
        function: str | None,
        file: str | None,
        line: int | None,
    ) -> None:
        super().__init__(cause, remedy, kind, function, file, line)
        self.cause, self.remedy, self.kind = cause, remedy, kind
        self.place = Place(function, file, line)

    def __str__(self) -> str:
        return f"{self.cause}\nhelp: {self.remedy}" if self.remedy else self.cause


@dataclass(frozen=True)
class Linked:
    spirv: bytes
    text: str | None
    """The module in the language of `emit`, unless that is binary SPIR-V."""
    report: dict[str, Any]
    """What `--report` writes."""


def _spelled(value: object) -> Iterator[str]:
    if isinstance(value, Mapping):
        yield from (f"{key}={own}" for key, own in value.items())
    elif isinstance(value, (list, tuple)):
        yield ",".join(value) or "none"
    elif value is not None and value is not False:
        yield "true" if value is True else str(value)


def link(
    data: bytes | bytearray | memoryview | str,
    *,
    name: str = "input",
    emit: Literal["spv", "spvasm", "wgsl", "msl", "hlsl"] | None = None,
    profile_name: str | None = None,
    device_profile: str | os.PathLike[str] | None = None,
    target_env: str | None = None,
    subgroup_ops: str | Sequence[str] | None = None,
    extended_types: bool = False,
    no_extended_types: bool = False,
    max_scratch: int | None = None,
    assume_uniform: bool = False,
    max_shared_memory: int | None = None,
    subgroup_size: int | None = None,
    assume_linear_layout: bool = False,
    max_workgroup_size: int | None = None,
    entry_point: str | None = None,
    specialize: Mapping[int, _Constant] | None = None,
    override: Mapping[str, _Constant] | None = None,
    keep_native: str | Sequence[str] | None = None,
    polyfill: bool = False,
    emulate_width: int | None = None,
    deterministic: bool = False,
    preserve_float_specials: bool = False,
    debug_info: bool = False,
    deny_warnings: bool = False,
    spirv_val: str | os.PathLike[str] | None = None,
    skip_validation: bool = False,
) -> Linked:
    """Links binary SPIR-V, SPIR-V assembly or WGSL, and raises LinkError if it cannot.

    `name` is the file's name, for messages. The other keywords are the flags of `spirv-group link`.
    """
    # In the order above, so that the other flags override the profile.
    flags = {key: value for key, value in locals().items() if key not in ("data", "name")}
    if device_profile is not None:
        flags["device_profile"] = Path(device_profile).read_text(encoding="utf-8")
    settings = [(key, text) for key, value in flags.items() for text in _spelled(value)]
    source = data.encode() if isinstance(data, str) else bytes(data)
    spirv, text, report = _native.link(source, name, settings)
    return Linked(spirv, text, json.loads(report))


def header(language: Literal["glsl", "slang", "hlsl", "opencl", "wgsl", "wgsl-f16"]) -> str:
    """The header that declares `workgroupAdd` and the rest in a language."""
    return _native.header(language)
