//! Adds the bodies to a SPIR-V module, and removes what only the unlinked collectives needed.
//!
//! `bodies` drives the step. The module is copied word for word, apart from the edits made here.

mod bodies;
mod capabilities;
mod cleanup;
mod entry_points;
mod float_modes;
mod fresh_ids;
mod interface;
mod stand_ins;
mod unswitching;

pub use bodies::splice;
pub use cleanup::NON_SEMANTIC_EXTENSION;
pub use fresh_ids::FreshIds;
pub use interface::{FULL_INTERFACE_MINOR, with_interface};
#[cfg(feature = "naga")]
pub use stand_ins::with_stubs;
pub use stand_ins::without_collectives;
