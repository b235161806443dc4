//! Turns the specialisation constants that `--specialize` names into plain constants.

use crate::{
    error::{Error, Result},
    module::{Edits, Instruction, Module, encode},
    options::Constant,
    warning::Warning,
};
use spirv_group_builtins::{
    Class, Id, Scalar,
    spirv::{Decoration, Op},
};
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// Ids that the user gave values for, and that the module does not have.
///
/// Vulkan ignores such ids, and engines rely on that, since an optimiser removes the constants that
/// a shader does not use. So they are no error.
pub struct Absent {
    ids: Vec<u32>,
    /// The module's ids that were given no value. A mistyped id was meant to be one of these.
    left_open: Vec<u32>,
}

impl Absent {
    pub fn among(values: &BTreeMap<u32, Constant>, module: &Module) -> Option<Self> {
        let declared: BTreeSet<u32> = module
            .globals()
            .filter_map(|global| module.decoration(global.result()?, Decoration::SpecId))
            .map(|decoration| decoration.word(3))
            .collect();
        let given: BTreeSet<u32> = values.keys().copied().collect();
        let ids: Vec<u32> = given.difference(&declared).copied().collect();
        let left_open = declared.difference(&given).copied().collect();
        (!ids.is_empty()).then_some(Self { ids, left_open })
    }

    /// Warns if an id may have been mistyped. If every constant has a value, a note is enough.
    pub fn tell(&self, warnings: &mut Vec<Warning>, notes: &mut Vec<String>) {
        let list = |ids: &[u32]| ids.iter().map(u32::to_string).collect::<Vec<_>>().join(", ");
        let cause = format!(
            "--specialize ignored the ids that the input does not have: {}",
            list(&self.ids)
        );
        if self.left_open.is_empty() {
            notes.push(cause);
            return;
        }
        warnings.push(Warning {
            message: format!("{cause}; these still have no value: {}", list(&self.left_open)),
            help: "correct the id if it is mistyped, or leave it out if an optimiser removed its \
                   constant"
                .to_owned(),
            ..Warning::default()
        });
    }
}

/// Gives these values, by `SpecId`, to the module's specialisation constants.
pub fn fix(module: &Module, values: &BTreeMap<u32, Constant>) -> Result<Vec<u32>> {
    let mut edits = Edits::new(module);
    for global in module.globals() {
        let decoration = global.result().and_then(|id| module.decoration(id, Decoration::SpecId));
        let Some(decoration) = decoration else { continue };
        let spec_id = decoration.word(3);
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
