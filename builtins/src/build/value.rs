//! Typed values. Constants stay symbolic until used, so that they fold and leave nothing behind.

use crate::catalogue::{Scalar, Type};

/// The number of a statement's result, within one function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Temp(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    pub ty: Type,
    pub source: Source,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Result(Temp),
    /// The bits of a scalar.
    Constant(u64),
}

impl Value {
    pub fn constant(scalar: Scalar, bits: u64) -> Self {
        Self { ty: scalar.into(), source: Source::Constant(bits) }
    }

    /// The value of a word or a boolean, if it is known at link time.
    pub fn known(self) -> Option<u32> {
        match self.source {
            Source::Constant(bits) if [Type::WORD, Type::BOOL].contains(&self.ty) => {
                Some(bits as u32)
            }
            _ => None,
        }
    }
}

impl From<u32> for Value {
    fn from(word: u32) -> Self {
        Self::constant(Scalar::I32, word.into())
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::constant(Scalar::Bool, truth.into())
    }
}
