//! Scalar arithmetic on bit patterns.

use half::f16;
use rspirv::spirv::Op;

/// Takes two operands, the operands' width and the result's. The caller masks the result.
pub type Function = fn(u64, u64, u32, u32) -> u64;

pub fn ones(bits: u32) -> u64 {
    u64::MAX >> (64 - bits.clamp(1, 64))
}

fn signed(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}

pub fn float(value: u64, bits: u32) -> f64 {
    match bits {
        16 => f16::from_bits(value as u16).to_f64(),
        32 => f32::from_bits(value as u32).into(),
        _ => f64::from_bits(value),
    }
}

/// A double has over twice the digits of the narrower types, so rounding twice is harmless.
pub fn round(value: f64, bits: u32) -> u64 {
    match bits {
        16 => f16::from_f64(value).to_bits().into(),
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

pub fn function(op: Op) -> Option<Function> {
    Some(match op {
        Op::IAdd => |a, b, _, _| a.wrapping_add(b),
        Op::ISub => |a, b, _, _| a.wrapping_sub(b),
        Op::IMul => |a, b, _, _| a.wrapping_mul(b),
        Op::UDiv => |a, b, _, _| a.checked_div(b).unwrap_or(0),
        Op::UMod => |a, b, _, _| a.checked_rem(b).unwrap_or(0),
        Op::BitwiseAnd | Op::LogicalAnd => |a, b, _, _| a & b,
        Op::BitwiseOr | Op::LogicalOr => |a, b, _, _| a | b,
        Op::BitwiseXor | Op::LogicalNotEqual => |a, b, _, _| a ^ b,
        Op::ShiftLeftLogical => |a, b, _, _| a.wrapping_shl(b as u32),
        Op::ShiftRightLogical => |a, b, _, _| a.wrapping_shr(b as u32),
        Op::BitCount => |a, _, _, _| a.count_ones().into(),
        Op::UConvert => |a, _, _, _| a,
        Op::IEqual => |a, b, _, _| (a == b).into(),
        Op::INotEqual => |a, b, _, _| (a != b).into(),
        Op::ULessThan => |a, b, _, _| (a < b).into(),
        Op::UGreaterThan => |a, b, _, _| (a > b).into(),
        Op::UGreaterThanEqual => |a, b, _, _| (a >= b).into(),
        Op::SLessThan => |a, b, n, _| (signed(a, n) < signed(b, n)).into(),
        Op::SGreaterThan => |a, b, n, _| (signed(a, n) > signed(b, n)).into(),
        Op::FAdd => |a, b, n, _| round(float(a, n) + float(b, n), n),
        Op::FSub => |a, b, n, _| round(float(a, n) - float(b, n), n),
        Op::FMul => |a, b, n, _| round(float(a, n) * float(b, n), n),
        Op::FConvert => |a, _, from, to| round(float(a, from), to),
        Op::FOrdLessThan => |a, b, n, _| (float(a, n) < float(b, n)).into(),
        Op::FOrdGreaterThan => |a, b, n, _| (float(a, n) > float(b, n)).into(),
        Op::Not | Op::LogicalNot => |a, _, _, _| !a,
        Op::SNegate => |a, _, _, _| a.wrapping_neg(),
        Op::LogicalEqual => |a, b, _, _| (a == b).into(),
        Op::ULessThanEqual => |a, b, _, _| (a <= b).into(),
        Op::SLessThanEqual => |a, b, n, _| (signed(a, n) <= signed(b, n)).into(),
        Op::SGreaterThanEqual => |a, b, n, _| (signed(a, n) >= signed(b, n)).into(),
        Op::SConvert => |a, _, n, _| signed(a, n) as u64,
        Op::ShiftRightArithmetic => |a, b, n, _| signed(a, n).wrapping_shr(b as u32) as u64,
        Op::ConvertUToF => |a, _, _, to| round(a as f64, to),
        Op::ConvertFToU => |a, _, n, _| float(a, n) as u64,
        Op::FOrdEqual => |a, b, n, _| (float(a, n) == float(b, n)).into(),
        Op::FNegate => |a, _, n, _| a ^ 1 << (n - 1),
        Op::IsNan => |a, _, n, _| float(a, n).is_nan().into(),
        _ => return None,
    })
}

/// One of GLSL.std.450's instructions, by its number.
pub fn extended(number: u32) -> Option<Function> {
    const UNSIGNED_MIN: u32 = 38;
    const UNSIGNED_MAX: u32 = 41;
    match number {
        UNSIGNED_MIN => Some(|a, b, _, _| a.min(b)),
        UNSIGNED_MAX => Some(|a, b, _, _| a.max(b)),
        _ => None,
    }
}

/// A subgroup fold's combination, and its identity at a width.
pub fn fold(op: Op, bits: u32) -> Option<(Function, u64)> {
    let all = ones(bits);
    let (op, identity) = match op {
        Op::GroupNonUniformIAdd => (Op::IAdd, 0),
        Op::GroupNonUniformIMul => (Op::IMul, 1),
        Op::GroupNonUniformFAdd => (Op::FAdd, 0),
        Op::GroupNonUniformFMul => (Op::FMul, round(1.0, bits)),
        Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd | Op::GroupNonUniformAll => {
            (Op::BitwiseAnd, all)
        }
        Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr | Op::GroupNonUniformAny => {
            (Op::BitwiseOr, 0)
        }
        Op::GroupNonUniformBitwiseXor | Op::GroupNonUniformLogicalXor => (Op::BitwiseXor, 0),
        Op::GroupNonUniformUMin => return Some((|a, b, _, _| a.min(b), all)),
        Op::GroupNonUniformUMax => return Some((|a, b, _, _| a.max(b), 0)),
        Op::GroupNonUniformSMin => {
            return Some((|a, b, n, _| signed(a, n).min(signed(b, n)) as u64, all >> 1));
        }
        Op::GroupNonUniformSMax => {
            return Some((|a, b, n, _| signed(a, n).max(signed(b, n)) as u64, all ^ all >> 1));
        }
        Op::GroupNonUniformFMin => {
            return Some((
                |a, b, n, _| round(float(a, n).min(float(b, n)), n),
                round(f64::INFINITY, bits),
            ));
        }
        Op::GroupNonUniformFMax => {
            return Some((
                |a, b, n, _| round(float(a, n).max(float(b, n)), n),
                round(f64::NEG_INFINITY, bits),
            ));
        }
        _ => return None,
    };
    Some((function(op)?, identity))
}
