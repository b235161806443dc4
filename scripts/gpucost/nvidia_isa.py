"""The text that NVK's compiler prints, and what its arithmetic instructions compute.

Each function takes the parts of the instruction's name, and then its operands' lanes.
"""

import functools
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from rdna_isa import COMPARE, LOGIC, Lanes, Table, U, popcount, saturated, toward_zero

LANE = np.arange(32, dtype=U)
Name = list[str]
INSTRUCTION_BYTES = 16
# The low twelve bits of `exit`, and the bytes of a memory access that hold its signed offset.
EXIT_OPCODE = 0x94D
OFFSET_BYTES = slice(5, 8)
# These instructions are printed alike whether or not this bit makes them signed.
UNMARKED_SIGNS = ("imad64", "flo", "sgxt")
SIGNED_BIT = 73


class Instruction(NamedTuple):
    guard: str | None
    results: list[str]
    op: Name
    operands: list[str]
    # Its line in the text, from 0.
    line: int


def parse(text: str) -> tuple[list[Instruction], dict[str, int]]:
    """The instructions, and where each label is among them."""
    code: list[Instruction] = []
    labels: dict[str, int] = {}
    for number, line in enumerate(text.splitlines()):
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
            sources = operands.replace(",", "").split()
            code.append(Instruction(guard, (results or "").split(), op.split("."), sources, number))
    return code, labels


def encodings(code: list[Instruction], pipeline_cache: bytes) -> list[bytes]:
    """Each instruction in binary.

    The driver's pipeline cache has the code's size, then one more word, and then the code.
    """
    size = INSTRUCTION_BYTES * len(code)
    for found in re.finditer(re.escape(size.to_bytes(4, "little")), pipeline_cache):
        first = found.end() + 4
        starts = range(first, first + size, INSTRUCTION_BYTES)
        binary = [pipeline_cache[start : start + INSTRUCTION_BYTES] for start in starts]
        exits = [int.from_bytes(word[:2], "little") & 0xFFF == EXIT_OPCODE for word in binary]
        if exits == [instruction.op[0] == "exit" for instruction in code]:
            return binary
    raise RuntimeError("the pipeline cache does not have the code that the driver printed")


def repaired(text: str, pipeline_cache: bytes) -> str:
    """Adds what the compiler does not print: negative offsets, and some instructions' signs."""
    code, _ = parse(text)
    lines = text.splitlines(keepends=True)
    for instruction, binary in zip(code, encodings(code, pipeline_cache)):
        offset = int.from_bytes(binary[OFFSET_BYTES], "little", signed=True)
        is_access = instruction.op[0] in ("ld", "st", "atom")
        if is_access and offset < 0 and "-" not in instruction.operands[0]:
            lines[instruction.line] = lines[instruction.line].replace("]", f"{offset:#x}]", 1)
        if (name := instruction.op[0]) in UNMARKED_SIGNS:
            kind = "i32" if int.from_bytes(binary, "little") >> SIGNED_BIT & 1 else "u32"
            lines[instruction.line] = lines[instruction.line].replace(name, f"{name}.{kind}", 1)
    return "".join(lines)


@functools.cache
def after(registers: str, k: int) -> str:
    """The register that is `k` after the first of these."""
    return re.sub(r"\d+", lambda number: str(int(number[0]) + k), registers.split("..")[0])


def look_up(table: str, *inputs: Lanes) -> Lanes:
    """A function of three inputs, given as `LUT[0x..]`."""
    rows = int(table[4:-1], 0)
    out = np.zeros_like(inputs[0])
    for row in (row for row in range(8) if rows >> row & 1):
        a, b, c = (value if row & bit else ~value for value, bit in zip(inputs, (4, 2, 1)))
        out |= a & b & c
    return out


def each(function: Callable[[int], int], lanes: Lanes) -> Lanes:
    return np.array([function(lane) for lane in lanes.tolist()]).astype(U)


FLOAT_TESTS: Table = dict(
    {test: COMPARE[test] for test in ("eq", "lt", "le", "gt", "ge")},
    ne=COMPARE["lg"],
    num=COMPARE["o"],
    nan=COMPARE["u"],
    # These also hold where an operand is NaN.
    equ=COMPARE["nlg"],
    neu=COMPARE["neq"],
    ltu=COMPARE["nge"],
    leu=COMPARE["ngt"],
    gtu=COMPARE["nle"],
    geu=COMPARE["nlt"],
)
SPECIAL_FUNCTIONS: Table = dict(
    rcp=lambda x: 1 / x,
    rsq=lambda x: 1 / np.sqrt(x),
    sqrt=np.sqrt,
    exp2=np.exp2,
    log2=np.log2,
    tanh=np.tanh,
    # The angle is in turns.
    sin=lambda x: np.sin(x * np.float32(2 * np.pi)),
    cos=lambda x: np.cos(x * np.float32(2 * np.pi)),
)
ROUNDINGS: Table = dict(re=np.rint, rz=np.trunc, rm=np.floor, rp=np.ceil)
FOLDS: dict[str, Any] = {
    "add": np.add,
    "sum": np.add,
    "min": np.minimum,
    "max": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}


def dtype(name: str) -> np.dtype[Any]:
    """The type that a name such as `u32` stands for."""
    return np.dtype(f"{name[0].replace('b', 'u')}{int(name[1:]) // 8}")


def rounded(op: Name, x: Lanes) -> Lanes:
    [rounding] = [ROUNDINGS[part] for part in op if part in ROUNDINGS]
    return np.asarray(rounding(x))


def accumulated(op: Name, holds: Lanes, earlier: Lanes | None = None) -> Lanes:
    """Joins a comparison's result to an earlier predicate, if it has one."""
    if earlier is None:
        return holds
    return np.asarray(LOGIC[next((part for part in op if part in LOGIC), "and")](holds, earlier))


def compare_integers(op: Name, a: Lanes, b: Lanes, *predicates: Lanes) -> Lanes:
    holds = COMPARE[op[1]](a, b)
    if "ex" not in op:
        return accumulated(op, holds, *predicates)
    # These are the upper halves of 64 bits, and the last predicate has compared the lower.
    return accumulated(op, np.where(a == b, predicates[-1], holds), *predicates[:-1])


def funnel_shift(op: Name, low: Lanes, high: Lanes, by: Lanes) -> Lanes:
    kind = "i8" if "i32" in op or "i64" in op else "u8"
    bits = 64 if "u64" in op or "i64" in op else 32
    pair = high.astype(kind) << 32 | low.view(U).astype(kind)
    by = (by.view(U) % bits if "w" in op else np.minimum(by.view(U), bits)).astype(kind)
    shifted = pair << by if op[1] == "l" else pair >> by
    return np.asarray(shifted >> 32 * ("hi" in op)).astype(U)


def permute(_: Name, low: Lanes, selector: Lanes, high: Lanes) -> Lanes:
    pool = high.astype("u8") << 32 | low
    result = np.zeros(32, U)
    for k in range(4):
        pick = selector >> 4 * k
        byte = (pool >> (pick & 7) * 8 & 255).astype(U)
        # The fourth bit of a selector asks for the byte's sign.
        result |= np.where(pick & 8, (byte >> 7) * 255, byte) << 8 * k
    return result


def leading_one(op: Name, x: Lanes) -> Lanes:
    def find(word: int) -> int:
        length = (~word if word < 0 else word).bit_length()
        return 32 - length if length and "samt" in op else length - 1

    return each(find, x)


def dot_bytes(op: Name, a: Lanes, b: Lanes, total: Lanes) -> Lanes:
    products = a.view(dtype(op[1])).astype(int) * b.view(dtype(op[2]))
    return np.asarray(products.reshape(32, 4).sum(axis=1).astype(U) + total)


def convert_float(op: Name, x: Lanes) -> Lanes:
    if "int" in op:
        return rounded(op, x).astype(dtype(op[1]))
    if "rm" in op or "rp" in op:
        raise KeyError(op)
    return toward_zero(x, dtype(op[1])) if "rz" in op else x.astype(dtype(op[1]))


def integer_to_float(op: Name, x: Lanes) -> Lanes:
    return x.astype(dtype(op[2])).astype(dtype(op[1]))


def fused(_: Name, a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    return np.asarray(a.astype(float) * b + c).astype(a.dtype)


# Instructions whose operands are floats.
FLOAT: Table = dict(
    fadd=lambda _, a, b: a + b,
    fmul=lambda _, a, b: a * b,
    ffma=fused,
    fmnmx=lambda _, a, b, is_min: np.where(is_min, np.fmin(a, b), np.fmax(a, b)),
    fsetp=lambda op, a, b, *earlier: accumulated(op, FLOAT_TESTS[op[1]](a, b), *earlier),
    fset=lambda op, a, b: FLOAT_TESTS[op[1]](a, b).astype("f4"),
    mufu=lambda op, x: SPECIAL_FUNCTIONS[op[1]](x),
    frnd=lambda op, x: rounded(op, x),
    f2i=lambda op, x: saturated(rounded(op, x), dtype(op[1])),
    f2f=convert_float,
)
INTEGER: Table = dict(
    mov=lambda _, x: x,
    r2ur=lambda _, x: x,
    imad=lambda _, a, b, c: a * b + c,
    iabs=lambda _, x: abs(x.view("i4")),
    sel=lambda _, condition, a, b: np.where(condition, a, b),
    lop3=lambda op, *x: look_up(op[1], *x),
    imnmx=lambda _, a, b, is_min: np.where(is_min, np.minimum(a, b), np.maximum(a, b)),
    isetp=compare_integers,
    i2f=integer_to_float,
    idp4=dot_bytes,
    shf=funnel_shift,
    prmt=permute,
    sgxt=lambda op, x, bits: (
        x.view("u4" if "u32" in op else "i4") << 32 - bits.view("i4") >> 32 - bits.view("i4")
    ).astype(U),
    popc=lambda _, x: popcount(x),
    bmsk=lambda op, first, bits: (
        (1 << (bits & (31 if "wrap" in op else 63)).astype("u8")) - 1 << first
    ).astype(U),
    brev=lambda _, x: each(lambda word: int(f"{word:032b}"[::-1], 2), x),
    flo=leading_one,
)
