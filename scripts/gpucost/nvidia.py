"""Runs one workgroup of the text that NVK's compiler prints, and counts what each warp issues.

A warp always advances the lanes with the lowest address, and holds lanes at bsync and bar.sync.
It knows the instructions that ordinary compute shaders need. Any other is a named error.
"""

from collections import Counter
from typing import Any

import numpy as np
from nvidia_isa import FLOAT, FOLDS, INTEGER, LANE, Instruction, Name, after, dtype, look_up, parse
from rdna_isa import MOST_STEPS, Lanes, Shape, U

ENDED = 1 << 30
# Each lane has this much local memory, for its arrays and the registers that it spills.
LOCAL_WORDS = 4096
FREE = ("nop", "bclear")
WITHOUT_EFFECT = (*FREE, "bsync", "membar", "warpsync", "cctl")
# Binding N starts at N times this many words.
BINDING_WORDS = 1 << 20
# The constant bank that has the descriptors, and the bytes in each.
DESCRIPTOR_BANK = 1
DESCRIPTOR_BYTES = 16
LANE_BIT = U(1) << LANE


class Warp:
    def __init__(self, group: "Workgroup", number: int) -> None:
        self.group = group
        self.index = LANE + U(32 * number)
        self.on = self.index < np.prod(group.shape)
        self.pc = np.where(self.on, 0, ENDED)
        self.registers: dict[str, Lanes] = {}
        self.meetings: dict[str, Lanes] = {}
        self.local_memory = np.zeros(32 * LOCAL_WORDS, U)
        # How often it has issued each line of the text.
        self.issued: Counter[int] = Counter()
        self.barriers = 0

    def get(self, name: str) -> Lanes:
        if name in self.registers:
            return self.registers[name]
        if name[0] in "!-":
            return ~self.get(name[1:]) if name[0] == "!" else U(0) - self.get(name[1:])
        if name[0] == "[":
            return self.get(name.strip("[]"))
        if name.startswith("c["):
            return self.constant(name)
        if ".." in name:
            return self.get(name.split("..")[0])
        if name in ("pT", "pF", "upT", "upF"):
            lanes = np.full(32, name[-1] == "T")
        elif name in ("rZ", "urZ") or name[0].isdigit():
            lanes = np.full(32, 0 if name[-1] == "Z" else int(name, 0), U)
        elif name.lstrip("urpb").isdigit():
            lanes = np.zeros(32, bool if "p" in name else U)
        else:
            raise KeyError(name)
        return self.registers.setdefault(name, lanes)

    def constant(self, name: str, word: int = 0) -> Lanes:
        """An operand such as `c[0x1][0x10]`. Only the buffers' addresses and sizes are not 0."""
        bank, offset = name[2:-1].split("][")
        binding, byte = divmod(int(offset, 0) + 4 * word, DESCRIPTOR_BYTES)
        if int(bank, 0) != DESCRIPTOR_BANK or binding >= len(self.group.buffers):
            return np.zeros(32, U)
        descriptor = (4 * BINDING_WORDS * binding, 0, self.group.buffers[binding].nbytes, 0)
        return np.full(32, descriptor[byte // 4], U)

    def pair(self, name: str) -> Lanes:
        """A 64-bit operand."""
        if name.startswith("c["):
            return self.constant(name, 1).astype("u8") << 32 | self.get(name)
        high = self.get(after(name, 1) if ".." in name else "rZ")
        return high.astype("u8") << 32 | self.get(name)

    def real(self, name: str, kind: str = "f32") -> Lanes:
        if name[0] == "-":
            return -self.real(name[1:], kind)
        if name[0] == "|":
            return abs(self.real(name.replace("|", ""), kind))
        if kind == "f32":
            return self.get(name).view("f4")
        # A register has two halves, and `.xx` or `.yy` takes one of them twice.
        name, _, swizzle = name.partition(".")
        halves = self.get(name).view("f2").reshape(32, 2)
        halves = halves[:, {"": [0, 1], "xx": [0, 0], "yy": [1, 1]}[swizzle]]
        return {"f16": halves[:, 0], "f16x2": halves}[kind]

    def put(self, name: str, value: Lanes | int) -> None:
        if name == "null":
            return
        lanes = np.asarray(value)
        if lanes.ndim == 2:
            lanes = np.ascontiguousarray(lanes).view(U).ravel()
        elif lanes.dtype.kind == "f":
            lanes = lanes.view(f"u{lanes.itemsize}")
        old = self.get(name)
        if name[0] == "u":
            old[:] = (lanes[self.on.argmax()] if lanes.ndim else lanes).astype(old.dtype)
        else:
            np.copyto(old, lanes, "unsafe", self.on)

    def address(self, operand: str) -> Lanes:
        total = np.zeros(32, U)
        for term in filter(None, operand[1:-1].replace("-", "+-").split("+")):
            name, _, scale = term.partition(".x")
            total += self.get(name) * U(scale or 1)
        return np.where(self.on, total, 0)

    def is_ready(self, at: int) -> bool:
        instruction = self.group.code[at]
        name = instruction.op[0]
        if name not in ("bsync", "bar"):
            return True
        awaited = self.meetings[instruction.operands[0]] if name == "bsync" else True
        return not (awaited & (self.pc != at) & (self.pc < ENDED)).any()

    def run(self) -> bool:
        """Runs to the next barrier, and says whether there was one."""
        for _ in range(MOST_STEPS):
            at = int(self.pc.min())
            if at == ENDED:
                return False
            if not self.is_ready(at):
                at = next(pc for pc in np.unique(self.pc) if self.is_ready(pc))
            guard, _results, op, _operands, line = instruction = self.group.code[at]
            here = self.pc == at
            self.pc += here
            self.on = here & self.get(guard) if guard else here
            self.issued[line] += op[0] not in FREE
            if op[0] == "bar" and self.on.any():
                self.barriers += 1
                return True
            try:
                self.execute(instruction)
            except (KeyError, TypeError, ValueError) as error:
                text = " ".join(self.group.lines[line].split("//")[0].split())
                raise NotImplementedError(f"the emulator does not know `{text}`") from error
        raise RuntimeError("the shader does not end")

    def execute(self, instruction: Instruction) -> None:
        _, results, op, operands, _ = instruction
        if op[0] == "bssy":
            self.meetings[results[0]] = self.on
        elif op[0] == "bmov":
            # A meeting's lanes can be kept in a register, as a mask.
            if operands[0][0] == "b":
                self.put(results[0], int(LANE_BIT[self.meetings.get(operands[0], [])].sum()))
            else:
                self.meetings[results[0]] = self.get(operands[0])[self.on.argmax()] & LANE_BIT != 0
        elif op[0] in WITHOUT_EFFECT or not self.on.any():
            pass
        elif op[0] == "bra":
            self.pc[self.on & self.get(operands[0])] = self.group.labels[operands[1]]
        elif op[0] == "exit":
            self.pc[self.on] = ENDED
        elif op[0] == "ldc":
            for word in range(int(op[-1][1:]) // 32):
                self.put(after(results[0], word), self.constant(operands[0], word))
        elif op[0] in ("ld", "st", "atom"):
            self.access(instruction)
        else:
            # A result may be an operand's own lanes, which the first `put` would change.
            values = [np.array(value) for value in self.compute(op, operands, results)]
            for name, value in zip(results, values):
                self.put(name, value)

    def access(self, instruction: Instruction) -> None:
        _, results, op, operands, _ = instruction
        memory = self.group.shared if "shared" in op else self.group.memory
        if op[0] == "ld" and len(operands) > 1:
            # A load gives 0 where its own predicate is false.
            loading = self.on & self.get(operands[1])
        else:
            loading = self.on
        byte = np.where(loading, self.address(operands[0]), 0)
        if "local" in op:
            memory = self.local_memory
            byte = byte + LANE * U(4 * LOCAL_WORDS)
        if op[0] == "atom":
            return self.update(instruction, memory.view(dtype(op[2])), byte // 4)
        bits = int(op[-1][1:])
        if bits < 32:
            memory = memory.view(dtype(op[-1]))
        where = byte // memory.itemsize
        for k in range(max(bits // 32, 1)):
            if op[0] == "ld":
                self.put(after(results[0], k), np.where(loading, memory[where + k], 0))
            else:
                memory[where[self.on] + k] = self.get(after(operands[1], k))[self.on]

    def update(self, instruction: Instruction, memory: Lanes, where: Lanes) -> None:
        """Runs an atomic instruction, one lane at a time."""
        _, results, op, operands, _ = instruction
        if memory.itemsize != 4:
            raise KeyError(op)
        given = [self.get(name).view(memory.dtype) for name in operands[1:]]
        change = dict(
            FOLDS,
            exch=lambda _, new: new,
            cmpexch=lambda old, expected, new: new if old == expected else old,
        )[op[1]]
        old = np.zeros(32, memory.dtype)
        for lane in np.flatnonzero(self.on):
            old[lane] = memory[where[lane]]
            memory[where[lane]] = change(old[lane], *(lanes[lane] for lanes in given))
        self.put(results[0] if results else "null", old)

    def special_register(self, number: int) -> Lanes:
        width, height, _ = self.group.shape
        below = LANE_BIT - U(1)
        return {
            0x00: LANE,
            0x21: self.index % width,
            0x22: self.index // width % height,
            0x23: self.index // (width * height),
            # The workgroup's id.
            **dict.fromkeys((0x25, 0x26, 0x27), np.zeros(32, U)),
            0x38: LANE_BIT,
            0x39: below,
            0x3A: below | LANE_BIT,
            0x3B: ~(below | LANE_BIT),
            0x3C: ~below,
        }[number]

    def add(self, op: Name, operands: list[str]) -> list[Lanes]:
        """The sum of `iadd3` or `lea`, and its carries. With `.x`, earlier carries are added."""

        def term(name: str) -> Lanes:
            # The negation of 0 carries, as the sum of its complement and 1 does.
            if name[0] == "-":
                return (~self.get(name[1:])).astype("u8") + 1
            return self.get(name).astype("u8")

        if op[0] == "iadd3":
            total = np.asarray(sum(map(term, operands)))
        else:
            value, by, addend, *rest = operands
            high = term(rest.pop(0)) if "hi" in op else np.uint64(0)
            shifted = (high << 32 | self.get(value)) << int(by) >> 32 * ("hi" in op)
            total = shifted.astype(U) + term(addend) + sum(map(term, rest))
        return [total.astype(U), total >> 32 > 0, total >> 32 > 1]

    def across_lanes(self, op: Name, x: list[Lanes], results: list[str]) -> list[Any]:
        if op[0] == "vote":
            votes = x[0][self.on]
            verdict = dict(any=votes.any(), all=votes.all(), eq=votes.all() or not votes.any())
            ballot = LANE_BIT[x[0] & self.on].sum(dtype=U)
            return [verdict[op[1]] if "p" in name else ballot for name in results]
        if op[0] == "redux":
            return [FOLDS[op[1]].reduce(x[0][self.on], dtype=x[0].dtype)]
        # A shuffle's last operand has a mask that splits the warp, and the furthest lane in a part.
        by = (x[1] & 31).astype(int)
        parts = x[2] >> 8 & 31
        first = LANE & parts
        limit = first | x[2] & 31 & ~parts
        source = dict(idx=first | by & ~parts, bfly=LANE ^ by, up=LANE - by, down=LANE + by)[op[1]]
        exists = source >= limit if op[1] == "up" else source <= limit
        return [x[0][np.where(exists, source, LANE)], exists]

    def compute_floats(self, op: Name, operands: list[str]) -> Lanes:
        name = op[0]
        kind = op[2] if name in ("f2f", "f2i", "frnd") else "f16" if "f16" in op else "f32"
        if name[0] == "h":
            # `hadd2` is `fadd` on two halves, and so on.
            name = f"f{name[1:-1]}"
            kind = "f16x2"
        x = [self.get(text) if "p" in text else self.real(text, kind) for text in operands]
        if kind == "f16x2":
            x = [lanes.reshape(32, -1) for lanes in x]
        result: Lanes = FLOAT[name](op, *x)
        if kind == "f16x2" and "f32" in op:
            result = result[:, 0].astype("f4")
        return np.fmin(np.fmax(result, 0), 1) if "sat" in op else result

    def compute(self, op: Name, operands: list[str], results: list[str]) -> list[Any]:
        name = op[0]
        if name in ("s2r", "cs2r"):
            return [self.special_register(int(operands[0][3:-1], 0))]
        if name == "plop3":
            inputs = [self.get(operand) for operand in operands[:3]]
            return [look_up(table, *inputs) for table in operands[3:]]
        if name in ("iadd3", "lea"):
            return self.add(op, operands)
        if name == "imad64":
            a, b = (self.get(text).view("i4" if "i32" in op else U) for text in operands[:2])
            product = a.astype("u8") * b.astype("u8") + self.pair(operands[2])
            self.put(after(results[0], 1), (product >> 32).astype(U))
            return [product.astype(U)]
        if name == "f2fp":
            halves = [FLOAT["f2f"](["", "f16", *op], self.real(text)) for text in operands[::-1]]
            return [np.stack(halves, axis=1)]
        if name == "hsetp2":
            return list(self.compute_floats(op, operands).T)
        if name in FLOAT or name in ("hadd2", "hmul2", "hfma2", "hmnmx2"):
            return [self.compute_floats(op, operands)]
        x = [self.get(operand) for operand in operands]
        if "i32" in op:
            x = [lanes.view("i4") if lanes.dtype == U else lanes for lanes in x]
        if name in ("vote", "shfl", "redux"):
            return self.across_lanes(op, x, results)
        return [INTEGER[name](op, *x)]


class Workgroup:
    """Workgroup 0 of a shader. `buffers` has what each binding holds now."""

    def __init__(self, text: str, shape: Shape, buffers: list[Lanes]) -> None:
        self.shape = shape
        self.lines = text.splitlines()
        self.code, self.labels = parse(text)
        self.shared = np.full(1 << 14, 0xDEAD, U)
        self.memory = np.zeros(BINDING_WORDS * len(buffers), U)
        self.buffers = []
        for binding, words in enumerate(buffers):
            self.buffers.append(self.memory[BINDING_WORDS * binding :][: len(words)])
            self.buffers[binding][:] = words
        self.waves = [Warp(self, number) for number in range(-(-int(np.prod(shape)) // 32))]
