"""Links subgroup and workgroup collectives into SPIR-V and WGSL."""

from __future__ import annotations

import json
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from . import _native
from ._options import Options

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Findings", "LinkError", "Linked", "Options", "Place", "Program"]
__all__ += ["check", "header", "link", "plan"]

_Input = bytes | bytearray | memoryview | str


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
        self.kind = kind
        self.message = self.cause = cause
        self.help = self.remedy = remedy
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


def _spelled(value: object) -> Iterator[str]:
    if isinstance(value, Mapping):
        yield from (f"{key}={own}" for key, own in value.items())
    elif isinstance(value, (list, tuple)):
        yield ",".join(value) or "none"
    elif value is not None and value is not False:
        yield "true" if value is True else str(value)


def _settings(options: Mapping[str, Any]) -> list[tuple[str, str]]:
    for key in options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {key!r}")
    if (path := options.get("device_profile")) is not None:
        options = {**options, "device_profile": Path(path).read_text(encoding="utf-8")}
    return [(key, text) for key, value in options.items() for text in _spelled(value)]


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
    """Plans a sort, scan, reduction or compaction of a whole buffer.

    `request` has the flags that are `spirv-group plan`'s own: `algorithm`, `type`, `max_count`...
    """
    found = json.loads(_native.plan(json.dumps(dict(request)), _settings(options)))
    modules = {
        name: own if isinstance(own, str) else struct.pack(f"<{len(own)}I", *own)
        for name, own in found["modules"].items()
    }
    return Program(found["plan"], modules)


def header(language: Literal["glsl", "slang", "hlsl", "opencl", "wgsl", "wgsl-f16"]) -> str:
    """The header that declares `workgroupAdd` and the rest in a language."""
    return _native.header(language)
