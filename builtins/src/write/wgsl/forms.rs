//! Takes the host's values apart into scalars, and puts them together again.

use super::spelling::{own_type, type_name};
use crate::{
    call::{Form, Id},
    catalogue::{Class, Scalar, Sign},
};
use std::collections::HashMap;

/// A structure, an array, a matrix or a pointer of the host's.
#[derive(Clone, Debug)]
pub struct WgslType {
    pub spelling: String,
    /// A structure's members. Other types have indices.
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
            Form::Plain { ty, sign, .. } => (0..ty.components)
                .map(
                    |at| if ty.components == 1 { path.to_owned() } else { format!("{path}[{at}]") },
                )
                .map(|part| match is_signed(ty.scalar, *sign) {
                    true => format!("bitcast<{}>({part})", own_type(ty.scalar)),
                    false => part,
                })
                .collect(),
            Form::Composite { id, members } => {
                let name = |at: usize| self.types.get(id).and_then(|ty| ty.members.get(at));
                let inner =
                    |at| name(at).map_or(format!("{path}[{at}]"), |name| format!("{path}.{name}"));
                members
                    .iter()
                    .enumerate()
                    .flat_map(|(at, member)| self.take(member, &inner(at)))
                    .collect()
            }
            Form::Pointer { to, .. } => self.take(to, &format!("(*{path})")),
            Form::Elements { .. } | Form::Open(_) => Vec::new(),
        }
    }

    /// An expression of a form, or of what it points to, from the next of these scalars.
    pub(super) fn build(&self, form: &Form, scalars: &mut dyn Iterator<Item = String>) -> String {
        let parts: Vec<String> = match form {
            Form::Plain { ty, sign, .. } => {
                let retype = |part| match is_signed(ty.scalar, *sign) {
                    true => format!("bitcast<{}>({part})", ty.scalar),
                    false => part,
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
