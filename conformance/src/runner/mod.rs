//! Runs the matrix on a device.

mod attempt;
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
pub use deviceless::{for_browsers, quick_shaders};
pub use schedule::run;
