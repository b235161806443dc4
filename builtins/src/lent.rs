//! An array of shared memory that the user lends for scratch, with `--scratch-in`.

use crate::{
    call::Id,
    catalogue::{Class, Sign},
};

/// An array, or nested arrays, of 32-bit scalars. Bodies use it as one flat list of words.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Lent {
    pub variable: Id,
    pub name: String,
    /// The length of each level, from the outermost.
    pub lengths: Vec<u32>,
    pub scalar_type: Id,
    pub class: Class,
    pub sign: Sign,
    /// Whether atomics may access it. In WGSL its scalars must be atomics for that, and in SPIR-V
    /// they must be unsigned integers.
    pub takes_atomics: bool,
}

/// How to get one level's index from the number of a word: `number / divisor % modulus`. A step that
/// would change nothing is left out.
pub(crate) struct Level {
    pub divisor: Option<u32>,
    pub modulus: Option<u32>,
}

impl Lent {
    pub fn words(&self) -> u32 {
        self.lengths.iter().fold(1, |words, length| words.saturating_mul(*length))
    }

    /// The levels, from the outermost.
    pub(crate) fn levels(&self) -> impl Iterator<Item = Level> {
        self.lengths.iter().enumerate().map(move |(depth, length)| {
            let words_per_element: u32 = self.lengths[depth + 1..].iter().product();
            Level {
                divisor: (words_per_element > 1).then_some(words_per_element),
                modulus: (depth > 0).then_some(*length),
            }
        })
    }
}
