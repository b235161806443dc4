//! Computes the expected results of collectives on the host, from their documented semantics.
//!
//! The oracle uses the catalogue only to name collectives and their operands. It has its own arithmetic
//! and its own identities, so that a mistake in the catalogue cannot hide itself.
//!
//! `judge` divides a run's invocations into groups, and `rules` picks the function that gives one
//! group's results.

mod expected;
mod folds;
mod group;
mod judge;
mod keyed;
mod lanes;
mod moves;
mod neighbours;
mod prefixes;
mod rules;

pub use expected::{Check, Expected};
pub use judge::Judge;
