//! The user's SPIR-V module: its words, and an index of what the linker needs to know about them.
//!
//! The module is never parsed into a tree and rebuilt. It is copied with edits, so instructions
//! that our grammar does not know pass through unchanged.

mod constants;
mod edits;
mod entry_point;
mod index;
mod instruction;
pub mod integers;
mod read;
mod shapes;
mod shared_memory;
mod values;

pub use edits::Edits;
pub use entry_point::EntryPoint;
pub use index::{Function, HEADER_WORDS, Module, Section};
pub use instruction::{Instruction, encode, encode_string};
#[cfg(feature = "spirv-tools")]
pub use read::NEWEST_MINOR;
pub use read::{MAX_ID_BOUND, MAX_MODULE_BYTES, SUBGROUP_MINOR, corrupt};
pub use shared_memory::{SharedMemory, SharedUse};
