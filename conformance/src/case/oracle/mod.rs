//! The expected results, from the documented semantics. It takes the catalogue's names, and none
//! of its arithmetic or identities.

mod expected;
mod folds;
mod group;
mod judge;
mod keyed;
mod lanes;
mod moves;
mod prefixes;
mod rules;

pub use expected::{Check, Expected};
pub use judge::Judge;
