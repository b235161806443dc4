//! The user's module: its words, and an index of what the linker must know.
//!
//! It is never rebuilt, so instructions that no grammar here knows come through as they are.

mod constants;
mod edits;
mod entry_point;
mod index;
mod instruction;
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
