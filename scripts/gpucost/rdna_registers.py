"""The registers of one RDNA 2 wave, read and written by the names that operands have."""

import re
from typing import Any

import numpy as np
from rdna_isa import M32, NAMED, SELECT, F, Lanes, U, wide
from rdna_text import register

LANE_BITS = np.uint64(1) << np.arange(64, dtype=np.uint64)
NULL = NAMED["null"]


class Registers:
    def __init__(self, width: int, shared_by_halves: set[int]) -> None:
        self.width = width
        self.lane = np.arange(width)
        self.scc = 0
        self.s = [0] * 128
        self.v = np.full((256, width), 0xDEADBEEF, U)
        # The vector registers that the two halves of a wave of 64 have in common.
        self.shared_by_halves = shared_by_halves

    def scalar(self, name: str, bits: int = 32) -> int:
        if name in NAMED or re.match(r"s[\d[]", name):
            r = NAMED[name] if name in NAMED else register(name)[0]
            return 0 if r == NULL else self.s[r] | (self.s[r + 1] << 32 if bits == 64 else 0)
        if name == "src_scc":
            return self.scc
        return int(F(name).view(U)) if "." in name else int(name, 0) & (1 << bits) - 1

    def put_scalar(self, name: str, x: int, bits: int = 32) -> None:
        r = NAMED[name] if name in NAMED else register(name)[0]
        for k in range(bits // 32 * (r != NULL)):
            self.s[r + k] = x >> 32 * k & M32

    def mask(self, name: str) -> Lanes:
        bits = LANE_BITS[: self.width] & np.uint64(self.scalar(name, self.width))
        return bits.astype(bool)

    def put_mask(self, name: str, lanes: Lanes) -> None:
        self.put_scalar(name, int(LANE_BITS[: self.width][lanes].sum()), self.width)

    def vector(self, name: str, word: int = 0) -> Lanes:
        if re.match(r"v[\d[]", name):
            return np.array(self.v[register(name)[0] + word])
        return np.full(self.width, self.scalar(name, 32 << word) >> 32 * word, U)

    def pair(self, name: str) -> Lanes:
        """A 64-bit operand."""
        return wide(self.vector(name)) | wide(self.vector(name, 1)) << np.uint64(32)

    def source(self, text: str, kind: np.dtype[Any], part: str = "DWORD") -> Lanes:
        """Part of an operand, as this type, after any `-`, `|..|`, `neg(..)` or `sext(..)`."""
        is_negated = text.startswith(("-v", "-s", "-|", "neg("))
        name = re.sub(r"^-(?=[vs|])|(neg|sext|lit)\(|[|)]", "", text)
        if kind.itemsize == 8:
            return self.pair(name).view(kind)
        if kind == np.float16 and "." in name:
            # An inline constant has the operand's own type, and fills only the lower half.
            words = np.full(self.width, np.float16(name).view("u2"), U)
        else:
            words = self.vector(name)
        shift, size = SELECT[part]
        if size < 32:
            words = words.view("i4" if "sext" in text else U) << 32 - shift - size >> 32 - size
        lanes = words.astype(f"u{kind.itemsize}", copy=False).view(kind)
        sign = kind.type(0).view(f"u{kind.itemsize}") | 1 << 8 * kind.itemsize - 1
        if "|" in text:
            lanes = (lanes.view(sign.dtype) & ~sign).view(kind)
        return (lanes.view(sign.dtype) ^ sign).view(kind) if is_negated else lanes

    def put_vector(self, name: str, x: Lanes, lanes: Lanes, word: int = 0) -> None:
        r = register(name)[0] + word
        self.v[r, lanes] = x.view(U)[lanes]
        if r in self.shared_by_halves:
            self.v[r, self.lane[lanes] ^ 32] = x.view(U)[lanes]

    def put_pair(self, name: str, x: Lanes, lanes: Lanes) -> None:
        for word in (0, 1):
            self.put_vector(name, (x >> 32 * word).astype(U), lanes, word)

    def put_part(self, name: str, x: Lanes, lanes: Lanes, part: str) -> None:
        """Writes the low bits of `x` to one part of a register, and keeps the rest."""
        shift, size = SELECT[part]
        mask = U((1 << size) - 1 << shift)
        bits = x.view(f"u{x.itemsize}").astype(U) << shift
        self.put_vector(name, bits & mask | self.vector(name) & ~mask, lanes)
