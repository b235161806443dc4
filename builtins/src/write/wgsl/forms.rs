//! Takes values of the host's types apart into scalars, and puts them together again.

use super::spelling::{type_name, unsigned_type};
use crate::{
    call::{Form, Id},
    catalogue::{Class, Scalar, Sign},
};
use std::collections::HashMap;

/// One of the host's structures, arrays, matrices or pointers.
#[derive(Clone, Debug)]
pub struct WgslType {
    pub spelling: String,
    /// The names of a structure's members. The other types are indexed by number.
    pub members: Vec<String>,
}

/// The names behind the ids in forms and combiners.
#[derive(Clone, Debug, Default)]
pub struct WgslHost {
    pub types: HashMap<Id, WgslType>,
    pub functions: HashMap<Id, String>,
}

fn is_signed(scalar: Scalar, sign: Sign) -> bool {
    sign == Sign::Signed && scalar.class() == Class::Integer
}

impl WgslHost {
    pub(super) fn spell(&self, form: &Form) -> String {
        match form {
            Form::Plain { ty, sign, .. } => type_name(*ty, *sign),
            _ => self.types.get(&form.id()).map(|ty| ty.spelling.clone()).unwrap_or_default(),
        }
    }

    /// An expression for each scalar of the value that `path` names.
    pub(super) fn take(&self, form: &Form, path: &str) -> Vec<String> {
        match form {
            Form::Plain { ty, sign, .. } => {
                let component = |index| {
                    let part = if ty.components == 1 {
                        path.to_owned()
                    } else {
                        format!("{path}[{index}]")
                    };
                    if is_signed(ty.scalar, *sign) {
                        format!("bitcast<{}>({part})", unsigned_type(ty.scalar))
                    } else {
                        part
                    }
                };
                (0..ty.components).map(component).collect()
            }
            Form::Composite { id, members } => {
                let take_member = |(index, member): (usize, &Form)| {
                    let member_path = match self.types.get(id).and_then(|ty| ty.members.get(index))
                    {
                        Some(name) => format!("{path}.{name}"),
                        None => format!("{path}[{index}]"),
                    };
                    self.take(member, &member_path)
                };
                members.iter().enumerate().flat_map(take_member).collect()
            }
            Form::Pointer { to, .. } => self.take(to, &format!("(*{path})")),
            Form::Elements { .. } | Form::Open(_) => Vec::new(),
        }
    }

    /// Builds an expression of this form from the next of these scalars. For a pointer, it builds the
    /// value that is pointed to.
    pub(super) fn build(&self, form: &Form, scalars: &mut dyn Iterator<Item = String>) -> String {
        let parts: Vec<String> = match form {
            Form::Plain { ty, sign, .. } => {
                let retype = |part| {
                    if is_signed(ty.scalar, *sign) {
                        format!("bitcast<{}>({part})", ty.scalar)
                    } else {
                        part
                    }
                };
                let parts: Vec<String> = scalars.take(ty.components.into()).map(retype).collect();
                if ty.components == 1 {
                    return parts.concat();
                }
                parts
            }
            Form::Composite { members, .. } => {
                members.iter().map(|member| self.build(member, scalars)).collect()
            }
            Form::Pointer { to, .. } => return self.build(to, scalars),
            Form::Elements { .. } | Form::Open(_) => Vec::new(),
        };
        format!("{}({})", self.spell(form), parts.join(", "))
    }
}
