"""Links subgroup and workgroup collectives into SPIR-V and WGSL."""

from __future__ import annotations

import json
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from . import _native
from ._errors import ArgumentError, LinkError, Place
from ._options import Options
from ._values import flag_values, request_json

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = [
    "ArgumentError",
    "Findings",
    "LinkError",
    "Linked",
    "Options",
    "Place",
    "Program",
    "check",
    "header",
    "link",
    "plan",
]

_Input = bytes | bytearray | memoryview | str


@dataclass(frozen=True)
class Linked:
    spirv: bytes
    text: str | None
    """The module in the language of `emit`, unless that is binary SPIR-V."""
    report: dict[str, Any]
    """What `--report` writes."""


@dataclass(frozen=True)
class Findings:
    sites: list[dict[str, Any]]
    """What linking would replace."""
    warnings: list[dict[str, Any]]
    """The calls that linking would refuse."""


@dataclass(frozen=True)
class Program:
    plan: dict[str, Any]
    """What plan.json holds."""
    modules: dict[str, str | bytes]
    """Text, or binary SPIR-V."""

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> Program:
        """Reads the folder that `spirv-group plan` wrote."""
        plan = json.loads(Path(folder, "plan.json").read_text(encoding="utf-8-sig"))
        modules: dict[str, str | bytes] = {}
        for name in {step["module"] for step in plan["steps"]}:
            contents = Path(folder, name).read_bytes()
            modules[name] = contents if name.endswith(".spv") else contents.decode("utf-8-sig")
        return cls(plan, modules)


def _settings(options: Mapping[str, Any]) -> list[tuple[str, str]]:
    """The keyword arguments as the command's flags, each with one value."""
    for key in options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {key!r}")
    if (path := options.get("device_profile")) is not None:
        options = {**options, "device_profile": Path(path).read_text(encoding="utf-8")}
    return [(key, text) for key, value in options.items() for text in flag_values(value)]


def _bytes(data: _Input) -> bytes:
    return data.encode() if isinstance(data, str) else bytes(data)


def link(data: _Input, *, name: str = "input", **options: Unpack[Options]) -> Linked:
    """Links binary SPIR-V, SPIR-V assembly or WGSL, and raises LinkError if it cannot.

    `name` is the file's name, for messages. The other keywords are the flags of `spirv-group link`.
    """
    spirv, text, report = _native.link(_bytes(data), name, _settings(options))
    return Linked(spirv, text, json.loads(report))


def check(data: _Input, *, name: str = "input", **options: Unpack[Options]) -> Findings:
    """Takes what `link` does, and links nothing."""
    return Findings(**json.loads(_native.check(_bytes(data), name, _settings(options))))


def plan(request: Mapping[str, object], **options: Unpack[Options]) -> Program:
    """Plans an algorithm on whole buffers, and raises LinkError if it cannot.

    `request` has the flags that are `spirv-group plan`'s own: `algorithm`, `type`, `max_count`...
    A type may be a numpy dtype.
    """
    planned = json.loads(_native.plan(request_json(request), _settings(options)))
    modules: dict[str, str | bytes] = {}
    for name, module in planned["modules"].items():
        is_text = isinstance(module, str)
        modules[name] = module if is_text else struct.pack(f"<{len(module)}I", *module)
    return Program(planned["plan"], modules)


def header(language: Literal["glsl", "slang", "hlsl", "opencl", "wgsl", "wgsl-f16"]) -> str:
    """The header that declares `workgroupAdd` and the rest in a language."""
    return _native.header(language)
