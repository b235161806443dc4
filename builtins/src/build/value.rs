//! Typed values. Constants stay symbolic until used, so that they fold and leave nothing behind.

use super::Id;
use crate::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub ty: Type,
    pub(super) source: Source,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    Result(Id),
    /// The same bits in every component.
    Constant(u64),
}

impl Value {
    pub fn new(ty: Type, id: Id) -> Self {
        Self { ty, source: Source::Result(id) }
    }

    pub fn constant(ty: Type, bits: u64) -> Self {
        Self { ty, source: Source::Constant(bits) }
    }

    /// The value of a word or a boolean, where it is known at link time.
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
        Self::constant(Type::WORD, word.into())
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::constant(Type::BOOL, truth.into())
    }
}
