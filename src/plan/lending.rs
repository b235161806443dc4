//! Finds and checks the workgroup array that `--scratch-in` lends to the linker.

use crate::{
    error::{Error, Result},
    module::{Instruction, Module},
    options::{Options, Route},
};
use spirv_group_builtins::{
    Class, Form, Lent, Sign,
    spirv::{Op, StorageClass},
};

/// The most dimensions that a lent array may have.
const MAX_DIMENSIONS: usize = 8;

pub fn lent(module: &Module, options: &Options, route: &Route) -> Result<Option<Lent>> {
    let Some(name) = &options.scratch_in else { return Ok(None) };
    let refusal = |cause: &str, help: &str| {
        Error::target(format!("--scratch-in names `{name}`, {cause}")).with_help(help)
    };
    let is_named_variable = |global: &Instruction| {
        global.is(Op::Variable)
            && global.word(3) == StorageClass::Workgroup as u32
            && module.name(global.id(2)).as_ref() == Some(name)
    };
    let Some(variable) = module.globals().find(is_named_variable) else {
        return Err(refusal(
            "which is no workgroup variable that the input uses",
            "check the name, and compile with debug names kept",
        ));
    };

    let mut element = module.pointee(variable.id(1));
    let mut lengths = Vec::new();
    while let Some(array) = element.and_then(|ty| module.definition(ty))
        && array.is(Op::TypeArray)
        && lengths.len() < MAX_DIMENSIONS
    {
        let Some(length) = module.constant(array.id(3)) else {
            return Err(refusal(
                "whose length is open to specialisation",
                "fix it with --specialize ID=VALUE or --override NAME=VALUE",
            ));
        };
        lengths.push(length);
        element = Some(array.id(2));
    }

    let (scalar_type, class, sign) = match element.and_then(|ty| module.form(ty)) {
        Some(Form::Plain { id, ty, sign })
            if ty.components == 1 && ty.scalar.bits() == 32 && !lengths.is_empty() =>
        {
            (id, ty.scalar.class(), sign)
        }
        _ => {
            return Err(refusal(
                "which is no array of 32-bit scalars",
                "lend an array of those, or an array of such arrays",
            ));
        }
    };
    if class == Class::Float && route.is_wgsl {
        return Err(refusal(
            "whose floats need not keep their bits in WGSL",
            "lend an array of u32, i32 or atomic<u32>",
        ));
    }
    let is_unsigned = class == Class::Integer && sign == Sign::Unsigned;
    Ok(Some(Lent {
        variable: variable.id(2),
        name: name.clone(),
        lengths,
        scalar_type,
        class,
        sign,
        takes_atomics: if route.is_wgsl { route.lends_atomics } else { is_unsigned },
    }))
}
