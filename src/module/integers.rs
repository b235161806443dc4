//! SPIR-V's arithmetic on integers and booleans, for values that are known while linking.

use spirv_group_builtins::spirv::Op;

/// The low `bits` of a value, read as a signed number.
pub fn sign_extend(value: u64, bits: u32) -> i64 {
    let spare_bits = u64::BITS - bits;
    (value << spare_bits) as i64 >> spare_bits
}

/// The result of an instruction on operands of `bits` bits. One that has a single operand ignores
/// `right`. The caller keeps only as many bits of the result as its type has.
///
/// `None` for any other instruction, and where SPIR-V leaves the result undefined.
pub fn evaluate(op: Op, left: u64, right: u64, bits: u32) -> Option<u64> {
    let mask = u64::MAX >> (u64::BITS - bits);
    let [a, b] = [left, right].map(|operand| operand & mask);
    let [signed_a, signed_b] = [left, right].map(|operand| sign_extend(operand, bits));
    let distance = || u32::try_from(right).ok().filter(|distance| *distance < bits);
    Some(match op {
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b)?,
        Op::UMod => a.checked_rem(b)?,
        Op::SDiv => signed_a.checked_div(signed_b)? as u64,
        Op::SRem => signed_a.checked_rem(signed_b)? as u64,
        // Its result has the sign of the divisor.
        Op::SMod => {
            signed_a.checked_rem(signed_b)?.wrapping_add(signed_b).checked_rem(signed_b)? as u64
        }
        Op::SNegate => a.wrapping_neg(),
        Op::Not => !a,
        Op::LogicalNot => (a == 0).into(),
        Op::UConvert => a,
        Op::SConvert => signed_a as u64,
        Op::ShiftLeftLogical => a << distance()?,
        Op::ShiftRightLogical => a >> distance()?,
        Op::ShiftRightArithmetic => (signed_a >> distance()?) as u64,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseXor => a ^ b,
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (signed_a < signed_b).into(),
        Op::SLessThanEqual => (signed_a <= signed_b).into(),
        Op::SGreaterThan => (signed_a > signed_b).into(),
        Op::SGreaterThanEqual => (signed_a >= signed_b).into(),
        _ => return None,
    })
}

/// Whether `evaluate` knows an instruction.
pub fn is_arithmetic(op: Op) -> bool {
    evaluate(op, 1, 1, u32::BITS).is_some()
}
