//! Runs the conformance matrix on a device.
//!
//! A case is one call of a collective, built and linked in one way, at one workgroup shape and one
//! subgroup width. The matrix is the set of all cases.
//!
//! - `calls` lists the calls, and `variant` the ways to build and link them.
//! - `matrix` combines them into batches. Each `batch` of calls shares one module.
//! - `schedule` shares the batches among threads, and `attempt` runs each one.
//! - `outcome` reports the results, and `saved` stores a failing case on disk.

mod attempt;
mod batch;
pub mod calls;
mod chosen;
mod deviceless;
pub mod matrix;
pub mod outcome;
pub mod saved;
mod schedule;
pub mod variant;

pub use attempt::{Settings, execute};
pub use chosen::Chosen;
pub use deviceless::quick_shaders;
pub use schedule::run;
