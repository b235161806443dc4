"""One ported kernel: its files, the modules that are made from them, and its expected results."""

import json
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from cache import cached, stamp
from rdna_isa import Lanes, Shape
from table import without_zeroing

BINDINGS = 8
# A binding that a case does not give holds this many zeros.
UNUSED_BINDING_WORDS = 64
# The relative and the absolute error that `close` allows.
TOLERANCE = 0.002
FLOAT_EXPONENT = 0x7F800000


class Failure(Exception):
    """A tool refused a kernel, or the kernel gave wrong results."""


def output_of(command: Sequence[str | Path], given: bytes | None = None) -> bytes:
    done = subprocess.run(command, input=given, capture_output=True, check=False)
    if done.returncode:
        raise Failure(f"{' '.join(map(str, command))}\n{done.stderr.decode()}")
    return done.stdout


class Case:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.settings = json.loads((folder / "case.json").read_text())
        self.constants: dict[str, int] = self.settings.get("specialize", {})
        self.is_wgsl = (folder / "port.wgsl").exists()
        extents = np.atleast_1d(self.settings["size"]).tolist() + [1, 1]
        self.shape: Shape = (extents[0], extents[1], extents[2])
        self.words = dict(np.load(folder / "buffers.npz"))

    def inputs(self) -> list[Lanes]:
        unused = np.zeros(UNUSED_BINDING_WORDS, "u4")
        return [self.words.get(f"in{binding}", unused) for binding in range(BINDINGS)]

    def check(self, buffers: list[Lanes]) -> None:
        outputs = [name for name in self.words if name.startswith("out")]
        if not outputs:
            raise Failure("buffers.npz has no outputs to compare")
        for name in outputs:
            binding = int(name.removeprefix("out"))
            wrong = np.flatnonzero(~self.matches(buffers[binding], self.words[name]))
            if wrong.size:
                raise Failure(f"binding {binding} has {wrong.size} wrong words, from {wrong[0]}")

    def matches(self, got: Lanes, wanted: Lanes) -> Lanes:
        match self.settings["compare"]:
            case "close":
                # Integers would all be close to 0 as floats, so such small words must be equal.
                is_float = wanted & FLOAT_EXPONENT != 0
                is_close = np.isclose(got.view("f4"), wanted.view("f4"), TOLERANCE, TOLERANCE)
                return np.asarray((got == wanted) | is_float & is_close)
            case "as a set":
                return np.asarray(np.sort(got) == np.sort(wanted))
            case "exact":
                return np.asarray(got == wanted)
            case other:
                raise Failure(f"`compare` is `exact`, `close` or `as a set`, not `{other}`")


class Builder:
    """Makes the modules of one case."""

    def __init__(self, command: Path, include: Path, case: Case) -> None:
        self.command = command
        self.include = include
        self.case = case

    def compile_glsl(self, name: str) -> bytes:
        defines = self.case.settings.get("defines" if name == "port" else "original_defines", [])
        folders = sorted(path for path in self.case.folder.parent.iterdir() if path.is_dir())
        command = ["glslc", "-O", "--target-env=vulkan1.2", str(self.case.folder / f"{name}.comp")]
        command += [f"-I{folder}" for folder in (self.include, *folders)]
        command += [f"-D{define}" for define in defines]
        text = re.sub(rb"(?m)^#line.*", b"", output_of([*command, "-E"]))
        compiler = output_of(["glslc", "--version"])
        return cached((compiler, text), lambda: output_of([*command, "-o", "-"]))

    def link(self, source: bytes, *flags: str) -> bytes:
        return cached(
            (stamp(self.command), source, flags),
            lambda: output_of([self.command, "link", "-", "-o", "-", *flags], source),
        )

    def specialise_flags(self) -> list[str]:
        flag = "--override" if self.case.is_wgsl else "--specialize"
        return [f"{flag}={key}={value}" for key, value in self.case.constants.items()]

    def specialise_as_driver(self, module: bytes) -> bytes:
        """A driver treats a constant's default just as it treats a value that the host gives it."""
        if not self.case.constants:
            return module
        values = " ".join(f"{key}:{value}" for key, value in self.case.constants.items())
        command = ["spirv-opt", "--set-spec-const-default-value", values, "--skip-validation"]
        return cached((values, module), lambda: output_of([*command, "-", "-o", "-"], module))

    def translate_as_browser(self, wgsl: bytes) -> bytes:
        assembly = self.link(wgsl, "--wgsl", "--emit", "spvasm", *self.specialise_flags())
        return self.link(without_zeroing(assembly.decode()).encode())

    def as_driver_sees(self, shipped: bytes) -> bytes:
        if self.case.is_wgsl:
            return self.translate_as_browser(shipped)
        return self.specialise_as_driver(shipped)

    def original(self) -> bytes:
        """What the original's authors ship: WGSL, or SPIR-V whose constants are still open."""
        if self.case.is_wgsl:
            return (self.case.folder / "original.wgsl").read_bytes()
        return self.compile_glsl("original")

    def port(self, flags: list[str], is_specialised: bool) -> bytes:
        """The linked port, in the same form as the original."""
        flags = [*self.case.settings.get("flags", []), *flags]
        if self.case.is_wgsl:
            source = (self.case.folder / "port.wgsl").read_bytes()
            constants = self.specialise_flags() if is_specialised else []
            return self.link(source, "--wgsl", "--emit", "wgsl", *flags, *constants)
        module = self.compile_glsl("port")
        if is_specialised:
            # Some builds of the linker refuse an id that the optimiser has removed.
            ids = re.findall(r"SpecId (\d+)", output_of(["spirv-dis", "-"], module).decode())
            constants = self.specialise_flags()
            flags += [flag for flag, key in zip(constants, self.case.constants) if key in ids]
        return self.link(module, *flags)
