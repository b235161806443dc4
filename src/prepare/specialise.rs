//! Turns the specialisation constants that `--specialize` names into plain constants.

use crate::{
    error::{Error, Result},
    module::{Edits, Instruction, Module, encode},
    options::Constant,
};
use spirv_group_builtins::{
    Class, Id, Scalar,
    spirv::{Decoration, Op},
};
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// Gives these values, by `SpecId`, to the module's specialisation constants.
pub fn fix(module: &Module, values: &BTreeMap<u32, Constant>) -> Result<Vec<u32>> {
    let mut edits = Edits::new(module);
    let mut declared = BTreeSet::new();
    for global in module.globals() {
        let decoration = global.result().and_then(|id| module.decoration(id, Decoration::SpecId));
        let Some(decoration) = decoration else { continue };
        let spec_id = decoration.word(3);
        declared.insert(spec_id);

        let Some(value) = values.get(&spec_id) else { continue };
        let Some(scalar) = module.scalar(global.id(1)) else { continue };
        let is_signed = module.definition(global.id(1)).is_some_and(|ty| ty.word(3) == 1);
        let Some(bits) = bit_pattern(*value, scalar, is_signed) else {
            let is_unsigned = scalar.class() == Class::Integer && !is_signed;
            let sign = if is_unsigned { "unsigned " } else { "" };
            return Err(Error::target(format!(
                "the value for specialisation constant {spec_id} does not fit its type, {sign}{scalar}"
            )));
        };
        edits.replace(global, plain_constant(global, scalar, bits));
        edits.remove(decoration);
    }
    if let Some(missing) = values.keys().find(|spec_id| !declared.contains(spec_id)) {
        let cause =
            format!("the input has no specialisation constant {missing}; it has {declared:?}");
        return Err(Error::target(cause));
    }
    Ok(edits.finish())
}

/// Makes plain constants of the expressions and composites whose operands are now all plain.
pub fn fold(module: &Module) -> Vec<u32> {
    let mut edits = Edits::new(module);
    let mut plain = HashSet::new();
    for global in module.globals() {
        match global.op() {
            Some(Op::SpecConstantOp) => {
                let Some(scalar @ (Scalar::I32 | Scalar::Bool)) = module.scalar(global.id(1))
                else {
                    continue;
                };
                let Some(value) = module.constant(global.id(2)) else { continue };
                edits.replace(global, plain_constant(global, scalar, value.into()));
            }
            Some(Op::SpecConstantComposite) => {
                if !global.from(3).iter().all(|part| plain.contains(&Id(*part))) {
                    continue;
                }
                edits.replace(global, encode(Op::ConstantComposite, global.from(1).to_vec()));
            }
            Some(
                Op::Constant
                | Op::ConstantTrue
                | Op::ConstantFalse
                | Op::ConstantNull
                | Op::ConstantComposite,
            ) => {}
            _ => continue,
        }
        plain.insert(global.id(2));
    }
    edits.finish()
}

/// A constant with the type and the id of `old`, and these bits as its value.
fn plain_constant(old: Instruction, scalar: Scalar, bits: u64) -> Vec<u32> {
    let mut operands = vec![old.word(1), old.word(2)];
    if scalar == Scalar::Bool {
        return encode(if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, operands);
    }
    operands.push(bits as u32);
    if scalar.bits() > 32 {
        operands.push((bits >> 32) as u32);
    }
    encode(Op::Constant, operands)
}

/// The bits of a value in this type. `None` if it does not fit.
fn bit_pattern(value: Constant, scalar: Scalar, is_signed: bool) -> Option<u64> {
    match (scalar, value) {
        (Scalar::Bool, _) => value.as_bool().map(u64::from),
        (Scalar::F16, _) => {
            let float = half::f16::from_f64(value.as_float()?);
            float.is_finite().then_some(float.to_bits().into())
        }
        (Scalar::F32, _) => {
            let float = value.as_float()? as f32;
            float.is_finite().then_some(float.to_bits().into())
        }
        (Scalar::F64, _) => value.as_float().map(f64::to_bits),
        (_, Constant::Integer(number)) => {
            let lowest = if is_signed { -i128::from(scalar.sign_bit()) } else { 0 };
            let highest = lowest + i128::from(scalar.ones());
            (lowest..=highest).contains(&number).then_some(number as u64)
        }
        _ => None,
    }
}
