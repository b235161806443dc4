//! The array that `--scratch-in` names.

use crate::{
    error::{Error, Result},
    module::Module,
    options::{Options, Route},
};
use spirv_group_builtins::{
    Class, Form, Lent, Sign,
    spirv::{Op, StorageClass},
};

pub fn lent(module: &Module, options: &Options, route: &Route) -> Result<Option<Lent>> {
    let Some(name) = &options.scratch_in else { return Ok(None) };
    let refuse = |cause: &str, help: &str| {
        Error::target(format!("--scratch-in names `{name}`, {cause}")).with_help(help)
    };
    let mut shared = module
        .globals()
        .filter(|own| own.is(Op::Variable) && own.word(3) == StorageClass::Workgroup as u32);
    let variable =
        shared.find(|own| module.name(own.id(2)).as_ref() == Some(name)).ok_or_else(|| {
            refuse(
                "which is no workgroup variable that the input uses",
                "check the name, and compile with debug names kept",
            )
        })?;
    let (mut ty, mut lengths) = (module.pointee(variable.id(1)), Vec::new());
    while let Some(array) = ty
        .and_then(|ty| module.definition(ty))
        .filter(|own| own.is(Op::TypeArray) && lengths.len() < 8)
    {
        lengths.push(module.constant(array.id(3)).ok_or_else(|| {
            refuse(
                "whose length is open to specialisation",
                "fix it with --specialize ID=VALUE or --override NAME=VALUE",
            )
        })?);
        ty = Some(array.id(2));
    }
    match ty.and_then(|ty| module.form(ty)) {
        Some(Form::Plain { id, ty, sign })
            if ty.components == 1 && ty.scalar.bits() == 32 && !lengths.is_empty() =>
        {
            let class = ty.scalar.class();
            if class == Class::Float && route.is_wgsl {
                return Err(refuse(
                    "whose floats need not keep their bits in WGSL",
                    "lend an array of u32, i32 or atomic<u32>",
                ));
            }
            let takes_atomics = if route.is_wgsl {
                route.lends_atomics
            } else {
                (class, sign) == (Class::Integer, Sign::Unsigned)
            };
            Ok(Some(Lent {
                variable: variable.id(2),
                name: name.clone(),
                lengths,
                scalar_type: id,
                class,
                sign,
                takes_atomics,
            }))
        }
        _ => Err(refuse(
            "which is no array of 32-bit scalars",
            "lend an array of those, or an array of such arrays",
        )),
    }
}
