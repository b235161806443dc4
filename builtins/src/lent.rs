//! An array that the host lends for scratch.

use crate::{
    call::Id,
    catalogue::{Class, Sign},
};

/// Nested arrays of 32-bit scalars.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Lent {
    pub variable: Id,
    pub name: String,
    /// From the outermost.
    pub lengths: Vec<u32>,
    pub scalar_type: Id,
    pub class: Class,
    pub sign: Sign,
    /// In WGSL, whether its scalars are atomics. SPIR-V's unsigned ones always take them.
    pub takes_atomics: bool,
}

impl Lent {
    pub fn words(&self) -> u32 {
        self.lengths.iter().fold(1, |all, own| all.saturating_mul(*own))
    }

    /// For each level, what to divide a word's number by, and the length that it then wraps at.
    pub(crate) fn levels(&self) -> impl Iterator<Item = (Option<u32>, Option<u32>)> {
        let stride =
            |at: usize| Some(self.lengths[at + 1..].iter().product()).filter(|stride| *stride > 1);
        self.lengths.iter().enumerate().map(move |(at, len)| (stride(at), (at > 0).then_some(*len)))
    }
}
