"""The kernels that are counted, and their results on the host.

Floats hold small whole numbers, so any order of summing is exact.
"""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
from gpucost import INPUT
from rdna_isa import Lanes

Macros = dict[str, int]


@dataclass(frozen=True)
class Kernel:
    """Design 0 of its source is ours, and `rivals` are the hand-written ones."""

    name: str
    source: str
    rivals: tuple[int, ...]
    expected: Callable[[Macros], Lanes]
    macros: Macros = field(default_factory=dict)
    # A figure is the geometric mean over each choice of these.
    varieties: dict[str, tuple[int, ...]] = field(default_factory=dict)
    # With no size, the workgroup is one subgroup.
    size: int | None = 256
    # A specialisation constant gives the size.
    is_open: bool = False
    # More flags for the linker.
    flags: tuple[str, ...] = ()
    is_unordered: bool = False

    def cases(self, widths: tuple[int, ...]) -> Iterator[Macros]:
        for width, *values in itertools.product(widths, *self.varieties.values()):
            yield self.macros | dict(zip(self.varieties, values), WIDTH=width, N=self.size or width)


def repeated(call: Callable[[Lanes, Macros], Lanes]) -> Callable[[Macros], Lanes]:
    """Dependent calls, each on four nibbles of every invocation's state."""

    def expected(macros: Macros) -> Lanes:
        state, total = INPUT[: macros["N"]].copy(), np.zeros(macros["N"], "u4")
        for _ in range(macros["CALLS"]):
            nibbles = (state[:, None] >> np.arange(0, 16, 4, dtype="u4")) & 15
            result = call(nibbles, macros).astype("u4")
            total += result
            state = (state * np.uint32(1664525) + result) >> 3
        return total.astype("f4").view("u4") if macros.get("FLOAT") else total

    return expected


def rows(fold: np.ufunc, x: Lanes, length: int) -> Lanes:
    return fold.reduce(x.reshape(-1, length), axis=1).repeat(length)


def fold(name: str, is_scan: bool, size: int = 256, is_open: bool = False) -> Kernel:
    expected = repeated(lambda x, _: x[:, 0].cumsum() if is_scan else x[:, 0].sum())
    varieties: dict[str, tuple[int, ...]] = {"FLOAT": (0, 1), "CALLS": (1, 16)}
    return Kernel(
        name, "folds.comp", (3, 4, 5), expected, {"SCAN": is_scan * 1}, varieties, size, is_open
    )


def extra(
    name: str, number: int, call: Callable[[Lanes, Macros], Lanes], lengths: tuple[int, ...] = (16,)
) -> Kernel:
    varieties = {"LENGTH": lengths, "CALLS": (1, 16)}
    return Kernel(name, "extras.comp", (4, 5), repeated(call), {"KERNEL": number}, varieties)


def rows_of_8(macros: Macros) -> Lanes:
    x = INPUT[: macros["N"]] & 15
    return rows(np.add, x * rows(np.maximum, x, 8), 8).astype("f4").view("u4")


def eight_sums(macros: Macros) -> Lanes:
    sums = (INPUT[: macros["N"], None] >> np.arange(0, 32, 4, dtype="u4") & 15).sum(axis=0)
    return np.tile(sums, macros["N"]).astype("f4").view("u4")


def struct_scan(_: Macros) -> Lanes:
    return INPUT[: 5 * 256].reshape(256, 5).cumsum(axis=0, dtype="u4").ravel()


def ranks(macros: Macros) -> Lanes:
    digits = INPUT[: 256 * macros["K"]] & (1 << macros["BITS"]) - 1
    return digits.argsort(kind="stable").argsort().astype("u4")


def rank(name: str, items: int, bits: int, is_open: bool = False) -> Kernel:
    return Kernel(name, "rank.comp", (1,), ranks, {"K": items, "BITS": bits}, is_open=is_open)


def sort(name: str, is_open: bool = False) -> Kernel:
    macros = {"ITEMS": 4, "DIGIT": 8, "BITS": 32}
    return Kernel(
        name, "multisplit.comp", (1,), lambda _: np.sort(INPUT[:1024]), macros, is_open=is_open
    )


def top_8(_: Macros) -> Lanes:
    return np.sort(INPUT[:1024].argsort()[-8:]).astype("u4")


SUBGROUPS = ("--subgroup-ops", "vote,arithmetic,ballot,shuffle,shuffle-relative")

FOLDS = [
    fold("reduce", False),
    fold("scan", True),
    extra("argmax", 0, lambda x, _: x[:, 0].argmax() + x[:, 0].max()),
    extra("three floats", 1, lambda x, _: x[:, 0].sum() + x[:, 1].max() + x[:, 2].sum()),
    extra("row sum", 2, lambda x, macros: rows(np.add, x[:, 0], macros["LENGTH"]), (16, 128)),
    extra("four items", 3, lambda x, _: (x.cumsum().reshape(-1, 4) - x).sum(axis=1) + x.sum()),
]
SHAPES = [
    *(
        fold(f"{name} of {size}", name == "scan", size)
        for name in ("reduce", "scan")
        for size in (64, 1024)
    ),
    *(
        fold(f"{name}, specialised size", name == "scan", is_open=True)
        for name in ("reduce", "scan")
    ),
    Kernel("struct scan in WGSL", "doubling.wgsl", (1,), struct_scan),
    Kernel(
        "struct scan in WGSL with subgroups", "doubling.wgsl", (1,), struct_scan, flags=SUBGROUPS
    ),
    Kernel(
        "rows of 8 in one subgroup", "one-subgroup.comp", (1,), rows_of_8, {"KERNEL": 0}, size=None
    ),
    Kernel(
        "eight sums in one subgroup",
        "one-subgroup.comp",
        (1,),
        eight_sums,
        {"KERNEL": 1},
        size=None,
    ),
]
KEYED = [
    rank("rank, 4 keys, 8 bits", 4, 8),
    rank("rank, 12 keys, 8 bits", 12, 8),
    rank("rank, 4 keys, 1 bit", 4, 1),
    rank("rank, 4 keys, 8 bits, specialised size", 4, 8, is_open=True),
    sort("sort, 4 keys, 32 bits"),
    sort("sort, specialised size", is_open=True),
    Kernel("top 8 of 1,024", "topk.comp", (1,), top_8, {"K": 4}, is_unordered=True),
]
