//! Fixes specialisation constants.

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

fn constant(old: Instruction, scalar: Scalar, bits: u64) -> Vec<u32> {
    let (head, words) = ([old.word(1), old.word(2)], [bits as u32, (bits >> 32) as u32]);
    match scalar {
        Scalar::Bool => encode(if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, head),
        _ => encode(
            Op::Constant,
            head.into_iter().chain(words).take(2 + scalar.bits().div_ceil(32) as usize),
        ),
    }
}

fn bits(value: Constant, scalar: Scalar, is_signed: bool) -> Option<u64> {
    match (scalar, value) {
        (Scalar::Bool, _) => value.as_bool().map(u64::from),
        (Scalar::F16, _) => value
            .as_float()
            .map(half::f16::from_f64)
            .filter(|x| x.is_finite())
            .map(|x| x.to_bits().into()),
        (Scalar::F32, _) => {
            value.as_float().map(|x| x as f32).filter(|x| x.is_finite()).map(|x| x.to_bits().into())
        }
        (Scalar::F64, _) => value.as_float().map(f64::to_bits),
        (_, Constant::Integer(number)) => {
            let lowest = if is_signed { -i128::from(scalar.sign_bit()) } else { 0 };
            (lowest..=lowest + i128::from(scalar.ones())).contains(&number).then_some(number as u64)
        }
        _ => None,
    }
}

pub fn fix(module: &Module, values: &BTreeMap<u32, Constant>) -> Result<Vec<u32>> {
    let (mut edits, mut ids) = (Edits::new(module), BTreeSet::new());
    for global in module.globals() {
        let Some(decoration) =
            global.result().and_then(|id| module.decoration(id, Decoration::SpecId))
        else {
            continue;
        };
        let id = decoration.word(3);
        ids.insert(id);
        let Some((value, scalar)) = values.get(&id).zip(module.scalar(global.id(1))) else {
            continue;
        };
        let is_signed = module.definition(global.id(1)).is_some_and(|ty| ty.word(3) == 1);
        let bits = bits(*value, scalar, is_signed).ok_or_else(|| {
            let sign =
                if scalar.class() == Class::Integer && !is_signed { "unsigned " } else { "" };
            Error::target(format!(
                "the value for specialisation constant {id} does not fit its type, {sign}{scalar}"
            ))
        })?;
        edits.replace(global, constant(global, scalar, bits));
        edits.remove(decoration);
    }
    match values.keys().find(|id| !ids.contains(id)) {
        None => Ok(edits.finish()),
        Some(id) => Err(Error::target(format!(
            "the input has no specialisation constant {id}; it has {ids:?}"
        ))),
    }
}

/// Makes plain constants of the expressions and composites that nothing can change any more.
pub fn fold(module: &Module) -> Vec<u32> {
    let (mut edits, mut plain) = (Edits::new(module), HashSet::new());
    for global in module.globals() {
        let scalar = module
            .scalar(global.id(1))
            .filter(|scalar| matches!(scalar, Scalar::I32 | Scalar::Bool));
        match (global.op(), scalar.zip(module.constant(global.id(2)))) {
            (Some(Op::SpecConstantOp), Some((scalar, value))) => {
                edits.replace(global, constant(global, scalar, value.into()))
            }
            (Some(Op::SpecConstantComposite), _)
                if global.from(3).iter().all(|id| plain.contains(&Id(*id))) =>
            {
                edits
                    .replace(global, encode(Op::ConstantComposite, global.from(1).iter().copied()));
            }
            (
                Some(
                    Op::Constant
                    | Op::ConstantTrue
                    | Op::ConstantFalse
                    | Op::ConstantNull
                    | Op::ConstantComposite,
                ),
                _,
            ) => {}
            _ => continue,
        }
        plain.insert(global.id(2));
    }
    edits.finish()
}
