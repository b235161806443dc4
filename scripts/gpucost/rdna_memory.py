"""Runs the instructions of RDNA 2 that use shared memory, buffers or an invocation's own memory."""

import re

import numpy as np
from rdna_isa import ATOMIC, TYPE, Lanes, Table, U
from rdna_registers import Registers
from rdna_text import Modifiers, register

# The types of the accesses that are narrower than a word, by the names that instructions give them.
NARROW = dict(b8="u1", u8="u1", i8="i1", b16="u2", u16="u2", i16="i2")
NARROW |= dict(byte="u1", ubyte="u1", sbyte="i1", short="u2", ushort="u2", sshort="i2")
SHARED_ADDRESS_MASK = 0xFFFF


def offset(mods: Modifiers, name: str = "offset") -> int:
    return int(mods.get(name, "0"), 0)


def transfer(wave: Registers, op: str, name: str, memory: Lanes, address: Lanes, word: int) -> None:
    """Loads or stores one word of a register, or part of it. `address` is in bytes."""
    active = wave.mask("exec")
    parts = op.split("_")
    memory = memory.view(NARROW.get(parts[2], "u4"))
    where = np.where(active, address // memory.itemsize, 0)
    half = "WORD_1" if "hi" in parts else "WORD_0"
    if not parts[1].startswith(("load", "read")):
        memory[where[active]] = (wave.vector(name, word) >> 16 * ("hi" in parts))[active]
    elif "d16" in parts:
        wave.put_part(name, memory[where].astype(U), active, half)
    else:
        wave.put_vector(name, memory[where].astype(U), active, word)


def update(wave: Registers, name: str, memory: Lanes, address: Lanes, data: list[Lanes]) -> Lanes:
    """Runs an atomic instruction one lane at a time, and gives what each lane found."""
    old = np.zeros(wave.width, memory.dtype)
    for lane in np.flatnonzero(wave.mask("exec")):
        at = address[lane] // 4
        old[lane] = memory[at]
        memory[at] = ATOMIC[name](old[lane], *(words.view(memory.dtype)[lane] for words in data))
    return old


def swizzled(lane: Lanes, pattern: str) -> Lanes:
    """Each lane's source, for a pattern such as `swizzle(SWAP,16)`."""
    kind, *p = pattern[8:-1].replace('"', "").split(",")

    def bits(letters: str) -> int:
        return sum(1 << k for k, c in enumerate(p[0][::-1]) if c in letters)

    swizzles: Table = dict(
        QUAD_PERM=lambda: lane & ~3 | np.array(p, int)[lane & 3],
        ROTATE=lambda: lane & 32 | lane + int(p[1]) * (1 - 2 * int(p[0])) & 31,
        SWAP=lambda: lane ^ int(p[0]),
        REVERSE=lambda: lane ^ int(p[0]) - 1,
        BROADCAST=lambda: lane & -int(p[0]) | int(p[1]),
        BITMASK_PERM=lambda: (lane & (32 | bits("pi")) | bits("1")) ^ bits("i"),
    )
    return np.asarray(swizzles[kind]())


def run_shared(wave: Registers, memory: Lanes, op: str, args: list[str], mods: Modifiers) -> None:
    active = wave.mask("exec")
    name = op.split("_")[1]

    def shuffle(data: str, source: Lanes) -> None:
        wave.put_vector(args[0], np.where(active[source], wave.vector(data)[source], U(0)), active)

    if name == "swizzle":
        return shuffle(args[1], swizzled(wave.lane, mods["offset"]))
    if name == "append":
        slot = (offset(mods) + wave.scalar("m0") & SHARED_ADDRESS_MASK) // 4
        wave.put_vector(args[0], np.full(wave.width, memory[slot], U), active)
        memory[slot] += active.sum()
        return
    returns = name.startswith(("read", "bpermute")) or "_rtn" in op
    address = wave.vector(args[returns]).astype(np.int64) + offset(mods) & SHARED_ADDRESS_MASK
    data = args[returns + 1 :]
    if name == "bpermute":
        return shuffle(data[0], wave.lane & 32 | address >> 2 & 31)
    if not name.startswith(("read", "write")):
        memory = memory.view({"32": TYPE[op[-3]]}[op[-2:]])
        old = update(wave, name, memory, address, [wave.vector(text) for text in data])
        return wave.put_vector(args[0], old, active & returns)
    words = max(int(op.split("_")[2][1:]) // 32, 1)
    # `read2` and `write2` have two offsets, which count in elements or in 64 of them.
    stride = 4 * words * (64 if "st64" in name else 1)
    for element in range(1 + ("2" in name)):
        for word in range(words):
            at = address + offset(mods, f"offset{element}") * stride + 4 * word
            if returns:
                transfer(wave, op, args[0], memory, at, element * words + word)
            else:
                transfer(wave, op, data[element], memory, at & SHARED_ADDRESS_MASK, word)


def run_buffer(
    wave: Registers, buffers: list[Lanes], op: str, args: list[str], mods: Modifiers
) -> None:
    buffer = buffers[wave.scalar(args[2])]
    address = wave.vector(args[1] if "offen" in mods else "0") + U(
        wave.scalar(args[3]) + offset(mods)
    )
    if atomic := re.fullmatch(r"buffer_atomic_([usf](?=m))?([a-z]+)", op):
        kind = dict(s="i4", f="f4").get(atomic[1], "u4")
        data = [wave.vector(args[0], word) for word in range(register(args[0])[1])]
        old = update(wave, atomic[2], buffer.view(kind), address, data)
        return wave.put_vector(args[0], old, wave.mask("exec") & ("glc" in mods))
    if not re.fullmatch(r"buffer_(load|store)_(dword|[us]?byte|[us]?short).*", op):
        raise KeyError(op)
    for word in range(register(args[0])[1]):
        transfer(wave, op, args[0], buffer, address + 4 * word, word)


def run_local(wave: Registers, memory: Lanes, op: str, args: list[str], mods: Modifiers) -> None:
    """`memory` has a row for each lane, with its arrays and the registers that it spills."""
    data, by_lane, by_wave = args if "load" in op else (args[1], args[0], args[2])
    address = wave.lane * memory[0].nbytes + offset(mods)
    for name in (by_lane, by_wave):
        address = address + (0 if name == "off" else wave.vector(name).view("i4"))
    for word in range(register(data)[1]):
        transfer(wave, op, data, memory.ravel(), address + 4 * word, word)
