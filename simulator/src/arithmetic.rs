//! The core instructions that work on each component alone. Scalars are held as their bits.

use half::f16;
use rspirv::spirv::Op;

/// The bit widths of an instruction's first operand and of its result.
#[derive(Clone, Copy)]
pub struct Widths {
    pub operand: u32,
    pub result: u32,
}

impl Widths {
    pub fn same(bits: u32) -> Self {
        Self { operand: bits, result: bits }
    }
}

/// Fills a result for every lane from three operands. An instruction ignores those that it lacks.
/// It takes whole rows so that the host's compiler can vectorise each instruction's loop.
pub type Operation = fn(&mut [u64], [&[u64]; 3], Widths);

/// Makes an `Operation` of an expression for one lane, whose value is cut to the result's width.
macro_rules! lanewise {
    (|$a:pat_param, $b:pat_param, $c:pat_param, $widths:pat_param| $value:expr) => {
        |results, [first, second, third], widths| {
            let mask = ones(widths.result);
            let $widths = widths;
            let operands = first.iter().zip(second).zip(third);
            for (result, ((&$a, &$b), &$c)) in results.iter_mut().zip(operands) {
                let value: u64 = $value;
                *result = value & mask;
            }
        }
    };
    (|$a:pat_param, $b:pat_param| $value:expr) => {
        lanewise!(|$a, $b, _, _| $value)
    };
}

/// As `lanewise`, for an expression whose operands are signed integers.
macro_rules! on_signed {
    (|$a:pat_param, $b:pat_param| $value:expr) => {
        lanewise!(|a, b, _, widths| {
            let $a = signed(a, widths.operand);
            let $b = signed(b, widths.operand);
            ($value) as u64
        })
    };
}

/// As `lanewise`, for an expression whose operands and value are floats.
macro_rules! on_floats {
    (|$($operand:ident),+| $value:expr) => {
        |results, operands, widths| {
            each_float(results, operands, widths, |[$($operand),+, ..]| $value)
        }
    };
}

/// As `lanewise`, for a test of floats.
macro_rules! float_test {
    (|$a:pat_param, $b:pat_param| $test:expr) => {
        lanewise!(|a, b, _, widths| {
            let $a = float(a, widths.operand);
            let $b = float(b, widths.operand);
            $test.into()
        })
    };
}
pub(super) use {lanewise, on_floats, on_signed};

pub fn each_float(
    results: &mut [u64],
    operands: [&[u64]; 3],
    widths: Widths,
    function: fn([f64; 3]) -> f64,
) {
    for (lane, result) in results.iter_mut().enumerate() {
        let values = operands.map(|row| float(row[lane], widths.operand));
        *result = round(function(values), widths.result);
    }
}

/// Applies an operation to scalars.
pub fn evaluate(operation: Operation, [a, b, c]: [u64; 3], widths: Widths) -> u64 {
    let mut result = [0];
    operation(&mut result, [&[a], &[b], &[c]], widths);
    result[0]
}

/// The mask of a scalar's bits.
pub fn ones(bits: u32) -> u64 {
    u64::MAX >> (64 - bits.clamp(1, 64))
}

pub fn signed(value: u64, bits: u32) -> i64 {
    let unused = 64 - bits.clamp(1, 64);
    (value << unused) as i64 >> unused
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

/// The mask of a bit field of `count` bits, which may be empty.
pub fn field_mask(count: u64) -> u64 {
    if count == 0 { 0 } else { ones(count.min(64) as u32) }
}

pub fn operation(op: Op) -> Option<Operation> {
    integer_operation(op).or_else(|| float_operation(op))
}

fn integer_operation(op: Op) -> Option<Operation> {
    Some(match op {
        Op::IAdd => lanewise!(|a, b| a.wrapping_add(b)),
        Op::ISub => lanewise!(|a, b| a.wrapping_sub(b)),
        Op::IMul => lanewise!(|a, b| a.wrapping_mul(b)),
        Op::SNegate => lanewise!(|a, _| a.wrapping_neg()),
        Op::UDiv => lanewise!(|a, b| a.checked_div(b).unwrap_or(0)),
        Op::UMod => lanewise!(|a, b| a.checked_rem(b).unwrap_or(0)),
        Op::SDiv => on_signed!(|a, b| a.checked_div(b).unwrap_or(0)),
        Op::SRem => on_signed!(|a, b| a.checked_rem(b).unwrap_or(0)),
        Op::BitwiseAnd | Op::LogicalAnd => lanewise!(|a, b| a & b),
        Op::BitwiseOr | Op::LogicalOr => lanewise!(|a, b| a | b),
        Op::BitwiseXor | Op::LogicalNotEqual => lanewise!(|a, b| a ^ b),
        Op::Not | Op::LogicalNot => lanewise!(|a, _| !a),
        Op::ShiftLeftLogical => lanewise!(|a, b| a.wrapping_shl(b as u32)),
        Op::ShiftRightLogical => lanewise!(|a, b| a.wrapping_shr(b as u32)),
        Op::ShiftRightArithmetic => {
            lanewise!(|a, b, _, widths| signed(a, widths.operand).wrapping_shr(b as u32) as u64)
        }
        Op::BitCount => lanewise!(|a, _| a.count_ones().into()),
        Op::BitReverse => {
            lanewise!(|a, _, _, widths| a.reverse_bits().wrapping_shr(64 - widths.operand))
        }
        Op::BitFieldUExtract => {
            lanewise!(|a, offset, count, _| a.wrapping_shr(offset as u32) & field_mask(count))
        }
        Op::BitFieldSExtract => lanewise!(|a, offset, count, _| {
            signed(a.wrapping_shr(offset as u32) & field_mask(count), count as u32) as u64
        }),
        Op::UConvert => lanewise!(|a, _| a),
        Op::SConvert => on_signed!(|a, _| a),
        Op::Select => lanewise!(|condition, yes, no, _| if condition != 0 { yes } else { no }),
        Op::IEqual | Op::LogicalEqual => lanewise!(|a, b| (a == b).into()),
        Op::INotEqual => lanewise!(|a, b| (a != b).into()),
        Op::ULessThan => lanewise!(|a, b| (a < b).into()),
        Op::ULessThanEqual => lanewise!(|a, b| (a <= b).into()),
        Op::UGreaterThan => lanewise!(|a, b| (a > b).into()),
        Op::UGreaterThanEqual => lanewise!(|a, b| (a >= b).into()),
        Op::SLessThan => on_signed!(|a, b| a < b),
        Op::SLessThanEqual => on_signed!(|a, b| a <= b),
        Op::SGreaterThan => on_signed!(|a, b| a > b),
        Op::SGreaterThanEqual => on_signed!(|a, b| a >= b),
        _ => return None,
    })
}

fn float_operation(op: Op) -> Option<Operation> {
    Some(match op {
        Op::FAdd => on_floats!(|a, b| a + b),
        Op::FSub => on_floats!(|a, b| a - b),
        Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => on_floats!(|a, b| a * b),
        Op::FDiv => on_floats!(|a, b| a / b),
        Op::FRem => on_floats!(|a, b| a % b),
        Op::FConvert => on_floats!(|a| a),
        Op::QuantizeToF16 => on_floats!(|a| f16::from_f64(a).to_f64()),
        Op::FNegate => lanewise!(|a, _, _, widths| a ^ !(ones(widths.operand) >> 1)),
        Op::ConvertUToF => lanewise!(|a, _, _, widths| round(a as f64, widths.result)),
        Op::ConvertSToF => {
            lanewise!(|a, _, _, widths| round(signed(a, widths.operand) as f64, widths.result))
        }
        Op::ConvertFToU => lanewise!(|a, _, _, widths| float(a, widths.operand) as u64),
        Op::ConvertFToS => lanewise!(|a, _, _, widths| float(a, widths.operand) as i64 as u64),
        Op::FOrdEqual => float_test!(|a, b| a == b),
        Op::FOrdNotEqual => float_test!(|a, b| a.partial_cmp(&b).is_some_and(|by| by.is_ne())),
        Op::FUnordNotEqual => float_test!(|a, b| a != b),
        Op::FOrdLessThan => float_test!(|a, b| a < b),
        Op::FOrdLessThanEqual => float_test!(|a, b| a <= b),
        Op::FOrdGreaterThan => float_test!(|a, b| a > b),
        Op::FOrdGreaterThanEqual => float_test!(|a, b| a >= b),
        Op::IsNan => float_test!(|a, _| a.is_nan()),
        Op::IsInf => float_test!(|a, _| a.is_infinite()),
        _ => return None,
    })
}

/// How a subgroup's fold combines two values, and its identity at this bit width.
pub fn fold(op: Op, bits: u32) -> Option<(Operation, u64)> {
    let all = ones(bits);
    let greatest_signed = all >> 1;
    let by = |op: Op, identity: u64| Some((operation(op)?, identity));
    match op {
        Op::GroupNonUniformIAdd => by(Op::IAdd, 0),
        Op::GroupNonUniformIMul => by(Op::IMul, 1),
        Op::GroupNonUniformFAdd => by(Op::FAdd, 0),
        Op::GroupNonUniformFMul => by(Op::FMul, round(1.0, bits)),
        Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd | Op::GroupNonUniformAll => {
            by(Op::BitwiseAnd, all)
        }
        Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr | Op::GroupNonUniformAny => {
            by(Op::BitwiseOr, 0)
        }
        Op::GroupNonUniformBitwiseXor | Op::GroupNonUniformLogicalXor => by(Op::BitwiseXor, 0),
        Op::GroupNonUniformUMin => Some((lanewise!(|a, b| a.min(b)), all)),
        Op::GroupNonUniformUMax => Some((lanewise!(|a, b| a.max(b)), 0)),
        Op::GroupNonUniformSMin => Some((on_signed!(|a, b| a.min(b)), greatest_signed)),
        Op::GroupNonUniformSMax => Some((on_signed!(|a, b| a.max(b)), all ^ greatest_signed)),
        Op::GroupNonUniformFMin => Some((on_floats!(|a, b| a.min(b)), round(f64::INFINITY, bits))),
        Op::GroupNonUniformFMax => {
            Some((on_floats!(|a, b| a.max(b)), round(f64::NEG_INFINITY, bits)))
        }
        _ => None,
    }
}
