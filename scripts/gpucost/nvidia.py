"""Runs one workgroup of the text that NVK's compiler prints, and counts what each warp issues.

A warp always advances the lanes with the lowest address, and holds lanes at bsync and bar.sync.
It knows the instructions that 32-bit compute shaders need. Any other is a named error.
"""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from rdna_isa import COMPARE, Lanes, U, popcount

LANE = np.arange(32, dtype=U)
ENDED = 1 << 30
# Each lane has this much local memory, for its arrays and the registers that it spills.
LOCAL_WORDS = 4096
FREE = ("nop", "bclear")
# Where binding 1 starts in memory, in words.
OUTPUT = 1 << 16


class Instruction(NamedTuple):
    guard: str | None
    results: list[str]
    op: list[str]
    operands: list[str]


def parse(text: str) -> tuple[list[Instruction], dict[str, int]]:
    code: list[Instruction] = []
    labels: dict[str, int] = {}
    for line in text.splitlines():
        if block := re.match(r"block\S* \d+ (L\d+)", line):
            labels[block[1]] = len(code)
        elif line[:1] not in ("}", ""):
            parts = re.match(
                r"(?:@(\S+))?\s*(?:([^=]*?)\s+= )?(\S+)\s*(.*?)\s*$", line.split("//")[0]
            )
            assert parts, line
            guard, results, op, operands = parts.groups()
            if op == "nop" and operands:
                labels.setdefault(operands, len(code))
            code.append(
                Instruction(
                    guard, (results or "").split(), op.split("."), operands.replace(",", "").split()
                )
            )
    return code, labels


def look_up(table: str, *inputs: Lanes) -> Lanes:
    """A function of three inputs, given as `LUT[0x..]`."""
    out = np.zeros_like(inputs[0])
    for row in (row for row in range(8) if int(table[4:-1], 0) >> row & 1):
        a, b, c = (value if row & bit else ~value for value, bit in zip(inputs, (4, 2, 1)))
        out |= a & b & c
    return out


def after(registers: str, k: int) -> str:
    return re.sub(r"\d+", lambda number: str(int(number[0]) + k), registers.split("..")[0])


def each(function: Callable[[int], int], lanes: Lanes) -> Lanes:
    return np.array([function(lane) for lane in lanes.tolist()]).astype(U)


class Warp:
    def __init__(self, group: "Workgroup", number: int) -> None:
        self.group, self.number = group, number
        self.pc, self.on = np.zeros(32, int), np.ones(32, bool)
        self.registers: dict[str, Lanes] = {}
        self.meetings: dict[str, Lanes] = {}
        self.local_memory = np.zeros(32 * LOCAL_WORDS, U)
        self.counts: Counter[str] = Counter()

    def get(self, name: str) -> Lanes:
        if name[0] in "!-":
            return ~self.get(name[1:]) if name[0] == "!" else U(0) - self.get(name[1:])
        name = name.strip("[]") if name[0] == "[" else name
        if name in ("pT", "pF", "upT", "upF"):
            return np.full(32, name[-1] == "T")
        if name in ("rZ", "urZ") or name[0].isdigit():
            return np.full(32, 0 if name[-1] == "Z" else int(name, 0), U)
        if name.startswith("c["):
            return np.full(32, 4 * OUTPUT if name.replace("+", "") == "c[0x1][0x10]" else 0, U)
        name = name.split("..")[0]
        return self.registers.setdefault(name, np.zeros(32, bool if "p" in name else U))

    def real(self, name: str) -> Lanes:
        if name[0] == "-":
            return -self.real(name[1:])
        return abs(self.real(name[1:-1])) if name[0] == "|" else self.get(name).view("f4")

    def put(self, name: str, value: Lanes | int) -> None:
        if name != "null":
            lanes = np.broadcast_to(value, 32)
            lanes = lanes.view(U) if lanes.dtype in ("f4", "i4") else lanes
            old = self.get(name)
            old[:] = lanes[self.on][0] if name[0] == "u" else np.where(self.on, lanes, old)

    def address(self, operand: str) -> Lanes:
        total = np.zeros(32, U)
        for term in filter(None, operand[1:-1].split("+")):
            name, _, scale = term.partition(".x")
            total += self.get(name) * U(scale or 1)
        return np.where(self.on, total // 4, 0)

    def is_ready(self, at: int) -> bool:
        _, _, op, operands = self.group.code[at]
        awaited = self.meetings[operands[0]] if op[0] == "bsync" else op[0] == "bar"
        return not (awaited & (self.pc != at) & (self.pc < ENDED)).any()

    def run(self) -> bool:
        """Runs to the next barrier, and says whether there was one."""
        while self.pc.min() < ENDED:
            at = next(pc for pc in np.unique(self.pc) if self.is_ready(pc))
            guard, results, op, operands = instruction = self.group.code[at]
            here = self.pc == at
            self.pc[here] += 1
            self.on = here & self.get(guard) if guard else here
            self.counts[op[0]] += op[0] not in FREE
            if op[0] == "bssy":
                self.meetings[results[0]] = self.on
            elif not self.on.any() or op[0] in (*FREE, "bsync", "membar", "warpsync"):
                continue
            elif op[0] == "bra":
                self.pc[self.on & self.get(operands[0])] = self.group.labels[operands[1]]
            elif op[0] == "exit":
                self.pc[self.on] = ENDED
            elif op[0] == "bar":
                return True
            elif op[0] in ("ld", "st", "atom"):
                self.access(instruction)
            else:
                try:
                    values = self.compute(op, operands, results)
                except KeyError as error:
                    raise NotImplementedError(instruction) from error
                for name, value in zip(results, values):
                    self.put(name, value)
        return False

    def access(self, instruction: Instruction) -> None:
        _, results, op, operands = instruction
        memory = self.group.shared if "shared" in op else self.group.memory
        where = self.address(operands[0])
        if "local" in op:
            memory = self.local_memory
            where = where + LANE * U(LOCAL_WORDS)

        if op[0] == "atom":
            fold = {"add": np.add, "or": np.bitwise_or, "max": np.maximum}[op[1]]
            old, given = np.zeros(32, U), self.get(operands[1])
            for lane in np.flatnonzero(self.on):
                old[lane] = memory[where[lane]]
                memory[where[lane]] = fold(old[lane], given[lane])
            return self.put(results[0], old)
        for k in range(int(op[-1][1:]) // 32):
            if op[0] == "ld":
                self.put(after(results[0], k), memory[where + k])
            else:
                memory[where[self.on] + k] = self.get(after(operands[1], k))[self.on]

    def compute(self, op: list[str], operands: list[str], results: list[str]) -> list[Any]:
        name = op[0]
        if name == "s2r":
            index = LANE + U(32 * self.number)
            special = {"0x0": LANE, "0x21": index, "0x25": U(0), "0x39": (U(1) << LANE) - U(1)}
            return [special[operands[0][3:-1]]]
        if name == "plop3":
            inputs = [self.get(name) for name in operands[:3]]
            return [look_up(table, *inputs) for table in operands[3:]]
        is_real = name[0] == "f" and name != "flo"
        x = [
            self.real(name) if is_real and "p" not in name else self.get(name) for name in operands
        ]
        x = [value.view("i4") if "i32" in op and value.dtype == U else value for value in x]
        if name in ("isetp", "fsetp"):
            holds = ~(x[0] < x[1]) if op[1] == "geu" else COMPARE[op[1]](x[0], x[1])
            return [holds if len(x) == 2 else holds | x[2] if "or" in op else holds & x[2]]
        if name == "vote":
            votes = x[0] & self.on
            verdict = votes.any() if op[1] == "any" else votes[self.on].all()
            return [
                verdict if "p" in name else (votes.astype(U) << LANE).sum(dtype=U)
                for name in results
            ]
        if name == "shfl":
            by = x[1] & 31
            exists = {"up": LANE >= by, "down": LANE + by < 32}.get(op[1], LANE < 32)
            source = dict(idx=by, bfly=LANE ^ by, up=LANE - by, down=LANE + by)[op[1]]
            return [x[0][np.where(exists, source, LANE)], exists]
        if name == "shf":
            kind = "i8" if "i32" in op else "u8"
            pair, by = x[1].astype(kind) << 32 | x[0].view(U).astype(kind), (x[2] & 31).astype(kind)
            return [((pair << by if op[1] == "l" else pair >> by) >> 32 * ("hi" in op)).astype(U)]
        if name == "imad64":
            self.put(after(results[0], 1), (x[0].astype("u8") * x[1] >> 32).astype(U))
            return [x[0] * x[1] + {"rZ": 0, "urZ": 0}[operands[2]]]
        if name == "prmt":
            pool = x[2].astype("u8") << 32 | x[0]
            return [
                sum((pool >> (x[1] >> 4 * k & 7) * 8 & 255).astype(U) << 8 * k for k in range(4))
            ]
        plain = dict(
            ldc=lambda: x[0],
            mov=lambda: x[0],
            r2ur=lambda: x[0],
            iadd3=lambda: sum(x),
            imad=lambda: x[0] * x[1] + x[2],
            lea=lambda: (x[0] << x[1]) + x[2],
            sel=lambda: np.where(*x),
            lop3=lambda: look_up(op[1], *x),
            imnmx=lambda: np.where(x[2], np.minimum(x[0], x[1]), np.maximum(x[0], x[1])),
            fmnmx=lambda: np.where(x[2], np.fmin(x[0], x[1]), np.fmax(x[0], x[1])),
            fadd=lambda: x[0] + x[1],
            fmul=lambda: x[0] * x[1],
            ffma=lambda: x[0] * x[1] + x[2],
            i2f=lambda: x[0].astype("f4"),
            f2i=lambda: x[0].astype(U),
            sgxt=lambda: x[0].view("i4") << 32 - x[1].view("i4") >> 32 - x[1].view("i4"),
            popc=lambda: popcount(x[0]),
            bmsk=lambda: (
                (1 << (x[1] & (31 if "wrap" in op else 63)).astype("u8")) - 1 << x[0]
            ).astype(U),
            brev=lambda: each(lambda word: int(f"{word:032b}"[::-1], 2), x[0]),
            flo=lambda: each(
                lambda word: (
                    32 - word.bit_length() if word and "samt" in op else word.bit_length() - 1
                ),
                x[0],
            ),
            redux=lambda: dict(sum=np.add, min=np.minimum, max=np.maximum, **{"or": np.bitwise_or})[
                op[1]
            ].reduce(x[0][self.on], dtype=x[0].dtype),
        )
        return [plain[name]()]


class Workgroup:
    """Workgroup 0 of a shader of one row of whole warps."""

    def __init__(self, text: str, size: int, words: Lanes) -> None:
        self.code, self.labels = parse(text)
        self.shared = np.full(1 << 14, 0xDEAD, U)
        self.memory = np.concatenate([words, np.zeros_like(words)])
        self.waves = [Warp(self, number) for number in range(size // 32)]
