//! `native`: the driver's own subgroup instruction.
//!
//! Needs the instruction's class of operations. Right for any set of lanes. No scratch.

use crate::{
    Class, Operator, Scalar, Scope, Sign, SubgroupOps, Target, Type,
    build::{Body, Value},
    catalogue::Fold,
};
use rspirv::{dr::Operand, spirv::Op};

/// Starts a subgroup instruction of a class: declares the class, and gives the scope operand.
pub fn scope(b: &Body, class: SubgroupOps) -> Operand {
    let classes = SubgroupOps::CLASSES.into_iter().filter(|(ops, ..)| *ops == class);
    classes.for_each(|(.., capability)| b.module().require(capability));
    b.module().out.uses_subgroups = true;
    b.operand(Scope::Subgroup as u32)
}

pub fn instruction(b: &Body, class: SubgroupOps, op: Op, ty: Type, values: &[Value]) -> Value {
    let values = values.iter().map(|value| b.operand(*value));
    b.instruction(op, ty, [scope(b, class)].into_iter().chain(values).collect())
}

fn vote(target: &Target, fold: Fold, ty: Type) -> Option<Op> {
    let op = match fold.operator {
        Operator::LogicalAnd => Op::GroupNonUniformAll,
        Operator::LogicalOr => Op::GroupNonUniformAny,
        _ => return None,
    };
    (target.has(SubgroupOps::VOTE) && !fold.is_scan() && ty == Type::BOOL).then_some(op)
}

pub fn can_fold(target: &Target, fold: Fold, ty: Type) -> bool {
    let row = fold.operator.row();
    // Metal, WGSL and HLSL scan only sums and products, and Metal has nothing for 64 bits.
    let translates =
        ty.scalar.bits() < 64 && (!fold.is_scan() || ["add", "mul"].contains(&row.stem));
    vote(target, fold, ty).is_some()
        || target.has(SubgroupOps::ARITHMETIC)
            && row.native.is_some()
            && (target.extended_types || ty.scalar.is_plain())
            && (translates || !target.through_naga())
}

pub fn fold(b: &Body, fold: Fold, value: Value) -> Value {
    if let Some(op) = vote(b.target, fold, value.ty) {
        return instruction(b, SubgroupOps::VOTE, op, Type::BOOL, &[value]);
    }
    // naga has no logical folds, and logical xor gave wrong results on Intel's CPU runtime.
    if value.ty.scalar == Scalar::Bool && (b.target.through_naga() || b.target.is_kernel()) {
        let operator = match fold.operator {
            Operator::LogicalAnd => Operator::BitwiseAnd,
            Operator::LogicalOr => Operator::BitwiseOr,
            _ => Operator::BitwiseXor,
        };
        let bits = self::fold(b, Fold { operator, ..fold }, b.convert(value, Scalar::I32));
        return b.convert(bits, Scalar::Bool);
    }
    let value = without_nan(b, fold.operator, value);
    match b.target.is_kernel() {
        // OpenCL's subgroup functions take only scalars.
        true => b.each_component(value, |part| arithmetic(b, fold, part)),
        false => arithmetic(b, fold, value),
    }
}

/// A number must beat a NaN in a min or max. Vulkan drivers see to that for floats and doubles,
/// but not all do for halves, and OpenCL drivers and other languages may not at all.
fn without_nan(b: &Body, operator: Operator, value: Value) -> Value {
    let is_vulkan = !b.target.is_kernel() && !b.target.through_naga();
    let is_trusted = is_vulkan && value.ty.scalar != Scalar::F16;
    if is_trusted || !matches!(operator, Operator::FMin | Operator::FMax) {
        return value;
    }
    b.select(b.is_nan(value), b.identity(operator, value.ty), value)
}

fn arithmetic(b: &Body, fold: Fold, value: Value) -> Value {
    let (row, ty) = (fold.operator.row(), value.ty);
    let is_double = ty.scalar.class() == Class::Float && ty.scalar.bits() == 64;
    b.module().out.uses_extended_types |= !ty.scalar.is_plain() && !is_double;
    // naga takes the sign from the type, not the opcode.
    let signed = row.sign == Some(Sign::Signed) && b.target.through_naga();
    let type_id = b.module().type_with_sign(ty, signed);
    let operands = vec![
        scope(b, SubgroupOps::ARITHMETIC),
        Operand::LiteralBit32(fold.operation as u32),
        b.release(value, type_id).into(),
    ];
    b.adopt(b.raw(row.native.unwrap_or(Op::Nop), type_id, operands), type_id, ty)
}
