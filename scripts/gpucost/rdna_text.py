"""Reads the text of AMD RDNA 2 machine code, as Mesa prints it."""

import functools
import re
from typing import NamedTuple

Modifiers = dict[str, str]

MODIFIER = r" (\w+):(\S+)"
FLAGS = ("offen", "glc", "slc", "dlc", "clamp", "row_mirror", "row_half_mirror")

# The top seven bits of a vector comparison.
COMPARISON_ENCODING = 0x3E
# These values of the first source say that a second word names the source and its lanes.
DPP16 = 0xFA
DPP8 = 0xE9
DPP8_FETCH_INACTIVE = 0xEA
FLOAT_TESTS = "f lt eq le gt lg ge o u nge nlg ngt nle neq nlt tru".split()
INTEGER_TESTS = "f lt eq le gt ne ge t".split()
COMPARISONS = {
    first + 0x10 * writes_exec + number: f"v_cmp{'x' * writes_exec}_{test}_{kind}"
    for first, kind, tests in (
        (0x00, "f32", FLOAT_TESTS),
        (0x80, "i32", INTEGER_TESTS),
        (0xC0, "u32", INTEGER_TESTS),
    )
    for writes_exec in (False, True)
    for number, test in enumerate(tests)
}
# A move within rows, by the upper five bits of its control.
ROW_MOVES = {
    0x10: "row_shl",
    0x11: "row_shr",
    0x12: "row_ror",
    0x15: "row_share",
    0x16: "row_xmask",
}
MIRRORS = {0x140: "row_mirror", 0x141: "row_half_mirror"}


class Instruction(NamedTuple):
    op: str
    operands: list[str]
    modifiers: Modifiers
    # Its line in the text, from 0.
    line: int


def lane_list(word: int, lanes: int, bits: int) -> str:
    return f"[{','.join(str(word >> bits * lane & (1 << bits) - 1) for lane in range(lanes))}]"


def source(number: int, negate_and_absolute: int) -> str:
    name = f"|v{number}|" if negate_and_absolute & 2 else f"v{number}"
    return f"-{name}" if negate_and_absolute & 1 else name


def decode_comparison(first: int, second: int, width: int) -> str:
    """The text of a comparison that reads a neighbouring lane."""
    name = COMPARISONS[first >> 17 & 0xFF]
    result = "" if "cmpx" in name else {32: "vcc_lo, ", 64: "vcc, "}[width]
    left = second & 0xFF
    right = first >> 9 & 0xFF
    if first & 0x1FF != DPP16:
        fetch = " fi:1" * (first & 0x1FF == DPP8_FETCH_INACTIVE)
        return f"{name} {result}v{left}, v{right} dpp8:{lane_list(second >> 8, 8, 3)}{fetch}"
    control = second >> 8 & 0x1FF
    if control < 0x100:
        move = f"quad_perm:{lane_list(control, 4, 2)}"
    else:
        move = MIRRORS.get(control) or f"{ROW_MOVES[control >> 4]}:{control & 15}"
    masks = f"row_mask:{second >> 28:#x} bank_mask:{second >> 24 & 15:#x}"
    flags = " bound_ctrl:1" * (second >> 19 & 1) + " fi:1" * (second >> 18 & 1)
    sources = f"{source(left, second >> 20)}, {source(right, second >> 22)}"
    return f"{name} {result}{sources} {move} {masks}{flags}"


def repaired(text: str, width: int) -> str:
    """Decodes the comparisons with DPP, whose two words LLVM prints as invalid or as nonsense."""

    def decode(match: re.Match[str]) -> str:
        first = int(match[1], 16)
        is_comparison = first >> 25 == COMPARISON_ENCODING and first >> 17 & 0xFF in COMPARISONS
        if not is_comparison or first & 0x1FF not in (DPP16, DPP8, DPP8_FETCH_INACTIVE):
            return match[0]
        return f"\t{decode_comparison(first, int(match[2], 16), width)} ; {match[1]} {match[2]}"

    return re.sub(r"(?m)^\(invalid instruction\) *; (\w{8})\n.*; (\w{8})$", decode, text)


def parse(text: str) -> tuple[list[Instruction], dict[str, int]]:
    """The instructions, and where each label is among them."""
    code: list[Instruction] = []
    labels: dict[str, int] = {}
    for number, line in enumerate(text.splitlines()):
        line = line.split(";")[0].strip()
        if line.endswith(":"):
            labels[line[:-1]] = len(code)
        elif repeat := re.match(r"\(then repeated (\d+) times\)", line):
            code += code[-1:] * int(repeat[1])
        elif line:
            op, _, rest = line.partition(" ")
            words = re.sub(MODIFIER, "", " " + rest).replace(",", " ").split()
            modifiers = dict(re.findall(MODIFIER, " " + rest))
            modifiers |= {word: "1" for word in words if word in FLAGS}
            operands = [word for word in words if word not in FLAGS]
            op = re.sub(r"_(e32|e64|dpp|sdwa)$", "", op)
            code.append(Instruction(op, operands, modifiers, number))
    return code, labels


@functools.cache
def register(name: str) -> tuple[int, int]:
    """The first register and how many."""
    first, last = (re.findall(r"\d+", name) * 2)[:2]
    return int(first), int(last) - int(first) + 1
