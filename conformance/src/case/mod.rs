//! Test cases: a program of collectives, its inputs, and the results that it must give.
//!
//! A `Program` describes a test module, and `assembly` writes it as SPIR-V. A `Trial` is a program
//! with a workgroup shape and a list of input patterns, from which `inputs` fills the input buffer.
//! After a device has run the module, `oracle` judges the output buffer.

mod assembly;
pub mod inputs;
mod job;
mod number;
pub mod oracle;
mod program;
mod trial;

pub use program::{Flavour, GUARD_WORDS, Header, LENT, MAX_LANES, POISON, Program, Size, WIDTH_ID};
pub use trial::{Pattern, Trial};
