"""What the arithmetic instructions of AMD RDNA 2 compute.

It has those that ordinary compute shaders need. Any other is a named error: add a row to its table.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Lanes = NDArray[Any]
Shape = tuple[int, int, int]
Table = dict[str, Callable[..., Any]]

U, INT, F, M32 = np.uint32, np.int32, np.float32, 0xFFFFFFFF
NAMED = dict(vcc_lo=106, vcc_hi=107, vcc=106, m0=124, null=125, exec_lo=126, exec_hi=127, exec=126)
FREE = (
    "s_waitcnt",
    "s_nop",
    "s_clause",
    "s_inst_prefetch",
    "buffer_gl",
    "s_sendmsg",
    "s_setprio",
    "s_code_end",
)
KNOWN_MODIFIERS = (
    r"row_\w+|bank_mask|quad_perm|dpp8|fi|bound_ctrl|op_sel(_hi)?|neg_(lo|hi)|mul|div|src[01]_sel|dst_sel|dst_unused"
    r"|clamp|offset[01]?|offen|[gsd]lc"
)
# A wave that takes more steps than this between two barriers is taken to loop for ever.
MOST_STEPS = 2_000_000
np.seterr(all="ignore")


def signed(x: int, bits: int = 32) -> int:
    return x - (x >> bits - 1 << bits)


def wide(x: Lanes) -> Lanes:
    return x.astype(np.uint64)


def popcount(x: Lanes) -> Lanes:
    return np.asarray(np.bitwise_count(x.view(U)), U)


def saturated(x: Lanes, integer: DTypeLike) -> Lanes:
    """Converts floats to integers as GPUs do: NaN gives 0, and the rest the nearest in range."""
    limits = np.iinfo(np.dtype(integer).name)
    return np.asarray(np.clip(np.nan_to_num(x.astype(float)), limits.min, limits.max), integer)


def toward_zero(x: Lanes, narrow: DTypeLike) -> Lanes:
    """Converts floats to a narrower type, without rounding any away from 0."""
    nearest = x.astype(narrow)
    return np.where(abs(nearest) > abs(x), np.nextafter(nearest, 0), nearest)


def leading_signs(word: int) -> int:
    """How many bits come before the first that differs from the sign, or -1 if none does."""
    length = (~word if word < 0 else word).bit_length()
    return 32 - length if length else -1


def lowest(x: int) -> int:
    return (x & -x).bit_length() - 1


def float_class(x: Lanes, bits: int) -> Lanes:
    """The bit of v_cmp_class's mask that each float has."""
    fraction_bits = {16: 10, 32: 23}[bits]
    top = (1 << bits - 1 - fraction_bits) - 1
    exponent, fraction = x >> fraction_bits & top, x & (1 << fraction_bits) - 1
    size = np.where(exponent == top, 3, np.where(exponent > 0, 2, fraction > 0))
    number = np.where(x >> bits - 1, 5 - size, 6 + size)
    return np.where(
        (exponent == top) & (fraction > 0), fraction >> fraction_bits - 1, number
    ).astype(U)


def permute(a: Lanes, b: Lanes, selector: Lanes) -> Lanes:
    pool = wide(a) << np.uint64(32) | wide(b)
    picks = [selector >> 8 * k & 255 for k in range(4)]
    return np.asarray(
        sum(
            np.where(
                p < 8,
                pool >> wide(p & 7) * np.uint64(8) & np.uint64(255),
                (p > 12) * np.uint64(255),
            ).astype(U)
            << 8 * k
            for k, p in enumerate(picks)
        )
    )


COMPARE: Table = dict(
    eq=lambda a, b: a == b,
    lg=lambda a, b: (a < b) | (a > b),
    ne=lambda a, b: a != b,
    neq=lambda a, b: a != b,
    lt=lambda a, b: a < b,
    le=lambda a, b: a <= b,
    gt=lambda a, b: a > b,
    ge=lambda a, b: a >= b,
    o=lambda a, b: (a == a) & (b == b),
    u=lambda a, b: (a != a) | (b != b),
)
COMPARE |= {"n" + k: (lambda a, b, f=COMPARE[k]: ~f(a, b)) for k in ("lt", "le", "gt", "ge", "lg")}
LOGIC: Table = {
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "xor": lambda a, b: a ^ b,
    "andn2": lambda a, b: a & ~b,
    "orn2": lambda a, b: a | ~b,
    "nand": lambda a, b: ~(a & b),
    "nor": lambda a, b: ~(a | b),
    "xnor": lambda a, b: ~(a ^ b),
    "not": lambda a: ~a,
    "andn1": lambda a, b: ~a & b,
}
# Scalar instructions that set SCC to "not zero", and those that leave it alone.
# `n` is the operand size.
SCALAR_NONZERO: Table = dict(
    lshl=lambda n, a, b: a << b % n,
    lshr=lambda n, a, b: a >> b % n,
    ashr=lambda n, a, b: signed(a, n) >> b % n,
    bcnt1=lambda n, a: bin(a).count("1"),
    bfe=lambda n, a, b: a >> b % n & (1 << (b >> 16 & 127)) - 1,
    abs=lambda n, a: abs(signed(a)),
    absdiff=lambda n, a, b: abs(signed(a - b & 0xFFFFFFFF)),
)
SCALAR_PLAIN: Table = dict(
    mov=lambda n, a: a,
    movk=lambda n, a: signed(a & 0xFFFF, 16),
    mul=lambda n, a, b: a * b,
    mul_hi=lambda n, a, b: a * b >> 32,
    bfm=lambda n, a, b: (1 << a % n) - 1 << b % n,
    ff1=lambda n, a: lowest(a),
    flbit=lambda n, a: n - a.bit_length() if a else -1,
    brev=lambda n, a: int(f"{a:0{n}b}"[::-1], 2),
    pack_lh=lambda n, a, b: a & 0xFFFF | b & 0xFFFF0000,
    pack_hh=lambda n, a, b: a >> 16 | b & 0xFFFF0000,
    pack_ll=lambda n, a, b: a & 0xFFFF | b << 16,
)
# Vector instructions by name without the type. Operands arrive in the instruction's last type.
VECTOR: Table = LOGIC | dict(
    mov=lambda a: a,
    add=np.add,
    add_nc=np.add,
    sub=np.subtract,
    sub_nc=np.subtract,
    subrev=lambda a, b: b - a,
    subrev_nc=lambda a, b: b - a,
    mul=np.multiply,
    mul_lo=np.multiply,
    mul_hi=lambda a, b: (a.astype(f"{a.dtype.kind}8") * b >> 32).astype(U),
    mul_legacy=lambda a, b: np.where((a == 0) | (b == 0), F(0), a * b),
    min=np.fmin,
    max=np.fmax,
    min3=lambda a, b, c: np.fmin(np.fmin(a, b), c),
    max3=lambda a, b, c: np.fmax(np.fmax(a, b), c),
    med3=lambda *x: np.sort(x, axis=0)[1],
    lshlrev=lambda a, b: b << (a & 8 * b.itemsize - 1),
    lshrrev=lambda a, b: b >> (a & 8 * b.itemsize - 1),
    ashrrev=lambda a, b: b >> (a & 8 * b.itemsize - 1),
    add3=lambda a, b, c: a + b + c,
    or3=lambda a, b, c: a | b | c,
    xor3=lambda a, b, c: a ^ b ^ c,
    and_or=lambda a, b, c: a & b | c,
    xad=lambda a, b, c: (a ^ b) + c,
    lshl_add=lambda a, b, c: (a << (b & 31)) + c,
    add_lshl=lambda a, b, c: a + b << (c & 31),
    lshl_or=lambda a, b, c: a << (b & 31) | c,
    bfe=lambda a, b, c: np.where(c & 31, (a >> (b & 31)) << (-c & 31) >> (-c & 31), 0).astype(
        a.dtype
    ),
    bfi=lambda a, b, c: a & b | ~a & c,
    bfm=lambda a, b: (U(1) << (a & 31)) - U(1) << (b & 31),
    bcnt=lambda a, b: popcount(a) + b,
    perm=permute,
    alignbit=lambda a, b, c: ((wide(a) << np.uint64(32) | wide(b)) >> wide(c & 31)).astype(U),
    alignbyte=lambda a, b, c: ((wide(a) << 32 | wide(b)) >> wide(c & 3) * 8).astype(U),
    ffbl=lambda a: np.array([lowest(k) & M32 for k in a.tolist()], U),
    ffbh=lambda a: np.array([leading_signs(k) & M32 for k in a.tolist()], U),
    bfrev=lambda a: np.array([int(f"{k:032b}"[::-1], 2) for k in a.tolist()], U),
    mad=lambda a, b, c: a * b + c,
    fma=lambda a, b, c: (a.astype(float) * b + c).astype(a.dtype),
    rcp=lambda a: 1 / a,
    rcp_iflag=lambda a: 1 / a,
    rsq=lambda a: 1 / np.sqrt(a),
    sqrt=np.sqrt,
    exp=np.exp2,
    log=np.log2,
    # Angles are in turns.
    sin=lambda a: np.sin(a * (2 * np.pi)),
    cos=lambda a: np.cos(a * (2 * np.pi)),
    ldexp=lambda a, b: np.ldexp(a, b.view(f"i{b.itemsize}")),
    fract=lambda a: a - np.floor(a),
    trunc=np.trunc,
    floor=np.floor,
    ceil=np.ceil,
    rndne=np.rint,
)
VECTOR |= dict(fmac=VECTOR["fma"], fmaak=VECTOR["fma"], fmamk=VECTOR["fma"])
ATOMIC: Table = dict(
    VECTOR,
    wrxchg=lambda old, new: new,
    swap=lambda old, new: new,
    cmpst=lambda old, expected, new: new if old == expected else old,
    cmpswap=lambda old, new, expected: new if old == expected else old,
)
TYPE: dict[str, Any] = dict(u=U, b=U, i=INT, f=F)
SELECT = dict(
    DWORD=(0, 32), WORD_0=(0, 16), WORD_1=(16, 16), **{f"BYTE_{k}": (8 * k, 8) for k in range(4)}
)
