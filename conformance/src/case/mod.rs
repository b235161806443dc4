//! Cases: a program of collectives, its inputs, and the results that they must give.

mod assembly;
pub mod inputs;
mod job;
mod number;
pub mod oracle;
mod program;
mod trial;

pub use program::{Flavour, GUARD_WORDS, LENT, POISON, Program, Size, WIDTH_ID};
pub use trial::{Pattern, Trial};
