//! What an expression gives.

use super::{
    known::Known,
    types::{Number, Space, Ty},
};
use spirv_group_builtins::Id;

/// Where a value is, and so when it is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Held {
    /// It is a constant expression, which gets an id only when something needs one.
    Constant,
    /// It depends on overrides, and nothing else.
    Open(Id),
    /// It is computed at run time.
    Computed(Id),
    /// It is in memory, behind this pointer.
    Reference(Id, Space),
}

#[derive(Clone, Debug)]
pub struct Value {
    pub ty: Ty,
    /// Its value with any overrides at their defaults, if that can be worked out.
    pub known: Option<Known>,
    pub held: Held,
}

impl Value {
    pub fn constant(ty: Ty, known: Option<Known>) -> Self {
        Self { ty, known, held: Held::Constant }
    }

    /// Nothing that is computed at run time has an abstract type.
    pub fn computed(ty: &Ty, id: Id) -> Self {
        Self { ty: ty.concrete(), known: None, held: Held::Computed(id) }
    }

    pub fn reference(ty: Ty, pointer: Id, space: Space) -> Self {
        Self { ty, known: None, held: Held::Reference(pointer, space) }
    }

    pub fn word(word: u32) -> Self {
        Self::constant(Ty::U32, Some(Known::Int(word.into())))
    }

    /// The value of a constant integer that no override can change.
    pub fn fixed(&self) -> Option<u32> {
        self.default_word().filter(|_| self.held == Held::Constant)
    }

    /// The same, with any overrides at their defaults.
    pub fn default_word(&self) -> Option<u32> {
        self.known.as_ref()?.int()?.try_into().ok()
    }

    /// Converts an abstract value's numbers. A concrete value stays as it is.
    pub fn with_number(self, number: Number) -> Self {
        match self.ty {
            _ if !self.ty.is_abstract() => self,
            // An array's elements convert when they are taken out, since it may be long.
            Ty::Array(..) => Self { ty: self.ty.with(number), ..self },
            _ => Self {
                ty: self.ty.with(number),
                known: self.known.map(|known| known.convert(number)),
                ..self
            },
        }
    }

    pub fn with_type(self, ty: &Ty) -> Self {
        let value = ty.number().into_iter().fold(self, Self::with_number);
        if *ty == Ty::Unknown { value } else { Self { ty: ty.clone(), ..value } }
    }
}
