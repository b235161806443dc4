//! Runs the matrix on a device.

mod attempt;
pub mod calls;
mod chosen;
mod compile_only;
pub mod matrix;
pub mod outcome;
pub mod saved;
mod schedule;
pub mod variant;

pub use attempt::{Settings, execute};
pub use chosen::Chosen;
pub use compile_only::quick_shaders;
pub use schedule::run;
