"""Runs the vector instructions of RDNA 2, whose names start with `v_`."""

import functools
import re
from typing import Any

import numpy as np
from rdna_isa import (
    COMPARE,
    TYPE,
    VECTOR,
    F,
    Lanes,
    Table,
    U,
    float_class,
    popcount,
    saturated,
    toward_zero,
    wide,
)
from rdna_registers import Registers
from rdna_text import Modifiers

HALF = np.dtype("f2")
WORDS = ("WORD_0", "WORD_1")


@functools.cache
def split_name(op: str) -> tuple[str, list[str]]:
    """An instruction's name and its types, such as `cvt` with `f32` and `u32`."""
    return re.sub(r"(_[iubf]\d\d?)+$", "", op[2:]), re.findall(r"_([iubf]\d\d?)(?=_|$)", op)


def dtype(name: str) -> np.dtype[Any]:
    """24-bit operands are held in 32 bits."""
    return np.dtype(f"{np.dtype(TYPE[name[0]]).kind}{int(name[1:].replace('24', '32')) // 8}")


def flags(mods: Modifiers, name: str, default: bool = False) -> list[bool]:
    """A modifier such as `op_sel:[0,1]`, which has a flag for each operand."""
    given = [flag == "1" for flag in re.findall(r"\d", mods.get(name, ""))]
    return given + [default] * (4 - len(given))


def neighbours(wave: Registers, mods: Modifiers, active: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """Under a data-parallel modifier: each lane's source, its validity, and who writes."""
    if "dpp8" in mods:
        source = wave.lane & ~7 | np.array(mods["dpp8"][1:-1].split(","), int)[wave.lane & 7]
        return source, active[source] | ("fi" in mods), active
    row = wave.lane & ~15
    at = wave.lane & 15
    moves: Table = dict(
        row_shr=lambda n: at - int(n),
        row_shl=lambda n: at + int(n),
        row_ror=lambda n: at - int(n) & 15,
        row_xmask=lambda n: at ^ int(n),
        row_share=lambda n: at * 0 + int(n),
        row_mirror=lambda _: 15 - at,
        row_half_mirror=lambda _: at ^ 7,
        quad_perm=lambda p: at & 12 | np.array(p[1:-1].split(","), int)[at & 3],
    )
    [source] = [move(mods[k]) for k, move in moves.items() if k in mods]
    valid = (source >= 0) & (source < 16) & (active[row | source & 15] | ("fi" in mods))
    enabled = int(mods["row_mask"], 0) >> row // 16 & int(mods["bank_mask"], 0) >> at // 4 & 1
    writes = active & enabled.astype(bool) & (valid | ("bound_ctrl" in mods))
    return row | source & 15, valid, writes


def clamped(result: Lanes, mods: Modifiers) -> Lanes:
    """Applies the modifiers of a float result."""
    if "mul" in mods or "div" in mods:
        result = result * int(mods.get("mul", 1)) / int(mods.get("div", 1))
    return np.fmin(np.fmax(result, 0), 1) if "clamp" in mods else result


def packed(wave: Registers, name: str, kind: str, args: list[str], mods: Modifiers) -> Lanes:
    """An instruction that works on both halves of its registers."""
    texts = args[1:] + args[:1] * (name == "fmac")
    halves = []
    for picks, negated in (
        (flags(mods, "op_sel"), flags(mods, "neg_lo")),
        (flags(mods, "op_sel_hi", default=True), flags(mods, "neg_hi")),
    ):
        x = [wave.source(text, dtype(kind), WORDS[picks[k]]) for k, text in enumerate(texts)]
        halves.append(VECTOR[name](*(-a if negated[k] else a for k, a in enumerate(x))))
    if kind[0] != "f" and "clamp" in mods:
        raise KeyError("clamp")
    return clamped(np.stack(halves, axis=1).astype(dtype(kind)), mods).view(U).ravel()


def mixed(wave: Registers, args: list[str], mods: Modifiers) -> Lanes:
    """A multiply-add in which `op_sel_hi` marks the operands that are halves."""
    x = [
        wave.source(text, HALF, WORDS[is_upper]).astype(F)
        if is_half
        else wave.source(text, dtype("f32"))
        for text, is_upper, is_half in zip(
            args[1:], flags(mods, "op_sel"), flags(mods, "op_sel_hi")
        )
    ]
    return clamped(VECTOR["fma"](*x), mods)


def dot(wave: Registers, name: str, types: list[str], args: list[str], mods: Modifiers) -> Lanes:
    if mods:
        raise KeyError(mods)
    a, b = (wave.vector(text).view(dtype(types[1])).astype(dtype(types[0])) for text in args[1:3])
    total = wave.source(args[0 if name.endswith("c") else 3], a.dtype)
    return np.asarray((a * b).reshape(wave.width, -1).sum(axis=1, dtype=a.dtype) + total)


def run_special(wave: Registers, op: str, args: list[str], mods: Modifiers, active: Lanes) -> bool:
    """Runs an instruction whose operands do not all have one type, and says whether it was one."""
    name, types = split_name(op)
    if name in ("readlane", "readfirstlane"):
        lane = wave.scalar(args[2]) % wave.width if name == "readlane" else active.argmax()
        wave.put_scalar(args[0], int(wave.vector(args[1])[lane]))
    elif name == "writelane":
        is_chosen = wave.lane == wave.scalar(args[2]) % wave.width
        wave.put_vector(args[0], wave.vector(args[1]), is_chosen)
    elif name == "swap":
        for a, other in zip(args, [wave.vector(a) for a in args[::-1]]):
            wave.put_vector(a, other, active)
    elif name in ("lshlrev", "lshrrev", "ashrrev") and types[0][1:] == "64":
        pair = wave.source(args[2], dtype(types[0]))
        by = (wave.vector(args[1]) & 63).astype(pair.dtype)
        wave.put_pair(args[0], pair << by if name == "lshlrev" else pair >> by, active)
    elif op == "v_mad_u64_u32":
        product = wide(wave.vector(args[2])) * wide(wave.vector(args[3]))
        wave.put_pair(args[0], product + wave.pair(args[4]), active)
    elif name == "cmp_class":
        parts = [mods.get(f"src{k}_sel", "DWORD") for k in (0, 1)]
        bits = wave.source(args[1], dtype(f"u{types[0][1:]}"), parts[0]).astype(U)
        wanted = wave.source(args[2], dtype("u32"), parts[1])
        wave.put_mask(args[0], (wanted >> float_class(bits, int(types[0][1:])) & 1 == 1) & active)
    elif name.startswith("pk_"):
        wave.put_vector(args[0], packed(wave, name[3:], types[0], args, mods), active)
    elif name == "fma_mix":
        wave.put_vector(args[0], mixed(wave, args, mods), active)
    elif name in ("fma_mixlo", "fma_mixhi"):
        wave.put_part(args[0], mixed(wave, args, mods).astype(HALF), active, WORDS["hi" in name])
    elif name.startswith("dot"):
        wave.put_vector(args[0], dot(wave, name, types, args, mods), active)
    else:
        return name == "nop"
    return True


def operands(wave: Registers, op: str, texts: list[str], mods: Modifiers) -> list[Lanes]:
    """The operands, in the instruction's last type."""
    name, types = split_name(op)
    last = "u32" if "ubyte" in name else types[-1]
    upper = flags(mods, "op_sel") if last[1:] == "16" else [False] * 4
    x = []
    for k, text in enumerate(texts):
        # In such an instruction as `v_mad_u32_u16`, the addend is as wide as the result.
        kind = dtype(types[0] if k == 2 else last)
        x.append(
            wave.source(text, kind, "WORD_1" if upper[k] else mods.get(f"src{k}_sel", "DWORD"))
        )
    if last[1:] == "24":
        x[:2] = [a << 8 >> 8 for a in x[:2]]
    return [a.astype(dtype(types[0])) for a in x] if name == "mad" else x


def put_result(
    wave: Registers, args: list[str], mods: Modifiers, result: Lanes, lanes: Lanes
) -> None:
    if "dst_sel" in mods:
        if not {"UNUSED_PAD": False, "UNUSED_PRESERVE": True}[mods["dst_unused"]]:
            wave.put_vector(args[0], np.zeros(wave.width, U), lanes)
        wave.put_part(args[0], result, lanes, mods["dst_sel"])
    elif result.itemsize == 2:
        # The flag after the operands' is the result's.
        wave.put_part(args[0], result, lanes, WORDS[flags(mods, "op_sel")[len(args) - 1]])
    else:
        wave.put_vector(args[0], result, lanes)


def run_vector(wave: Registers, op: str, args: list[str], mods: Modifiers) -> None:
    name, types = split_name(op)
    active = wave.mask("exec")
    if run_special(wave, op, args, mods, active):
        return
    sources = args if name.startswith("cmpx") else args[1 + ("_co" in name) :]
    takes_mask = name == "cndmask" or name.endswith("_ci")
    mask = wave.mask(sources[-1]) if takes_mask else np.zeros(wave.width, bool)
    x = operands(wave, op, sources[: len(sources) - takes_mask] + args[:1] * (name == "fmac"), mods)
    if "dpp8" in mods or "row_mask" in mods:
        source, valid, active = neighbours(wave, mods, active)
        x[0] = np.where(valid, x[0][source], 0)
    if name.startswith("cmp"):
        holds = COMPARE[name.split("_")[1]](*x)
        return wave.put_mask("exec" if name[3] == "x" else args[0], holds & active)
    result: Lanes
    if name == "cndmask":
        result = np.where(mask, x[1], x[0])
    elif "_co" in name:
        left, right = (k.astype(np.int64) for k in (x[::-1] if "rev" in name else x))
        result = left + (1 if name[0] == "a" else -1) * (right + mask)
        wave.put_mask(args[1], (result >> 32 != 0) & active)
        result = result.astype(U)
    elif name.startswith("mbcnt"):
        below = np.clip(wave.lane - 32 * name.endswith("hi"), 0, 32)
        result = popcount(x[0] & ((1 << below) - 1).astype(U)) + x[1]
    elif name.startswith("permlane"):
        selector = np.where(wave.lane & 8, x[2], x[1]) >> 4 * (wave.lane & 7) & 15
        source = (wave.lane & ~15 ^ 16 * ("x" in name)) | selector
        fetch_inactive, zero_others = flags(mods, "op_sel")[:2]
        result = np.where(active[source] | fetch_inactive, x[0][source], U(0))
        active = active & (active[source] | fetch_inactive | zero_others)
    elif name.startswith("cvt_f32_ubyte"):
        result = (x[0] >> 8 * int(name[-1]) & 255).astype(F)
    elif name == "cvt":
        target = dtype(types[0])
        result = x[0].astype(target) if target.kind == "f" else saturated(x[0], target)
    elif name in ("cvt_pkrtz", "pack"):
        result = toward_zero(np.stack(x, axis=1), HALF).view(U).ravel()
    else:
        result = VECTOR[name](*x)
    if result.itemsize == 8:
        raise KeyError(op)
    if result.dtype.kind == "f":
        result = clamped(result, mods)
    elif "clamp" in mods:
        overflows = dict(sub_nc=x[0] < x[1], subrev_nc=x[1] < x[0], add_nc=result < x[0])[name]
        limit = {"u": np.iinfo(result.dtype).max * (name == "add_nc")}[result.dtype.kind]
        result = np.where(overflows, limit, result)
    put_result(wave, args, mods, result, active)
