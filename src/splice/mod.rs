//! Adds bodies to a module, and takes out what only its sites needed.

mod bodies;
mod capabilities;
mod cleanup;
mod entry_points;
mod float_modes;
mod stand_ins;

pub use bodies::splice;
#[cfg(feature = "naga")]
pub use stand_ins::with_stubs;
pub use stand_ins::without_collectives;
