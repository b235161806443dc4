//! An entry point's interface, which is the list of global variables that ends its `OpEntryPoint`.

use crate::module::{EntryPoint, encode};
use spirv_group_builtins::spirv::Op;

/// From SPIR-V 1.4 an interface lists every global variable that the entry point uses. Before
/// that it lists only inputs and outputs.
pub const FULL_INTERFACE_MINOR: u8 = 4;

/// The entry point's instruction, with another interface.
pub fn with_interface(entry: &EntryPoint, interface: impl IntoIterator<Item = u32>) -> Vec<u32> {
    let words = entry.instruction.words;
    let stage_function_and_name = &words[1..words.len() - entry.interface.len()];
    encode(Op::EntryPoint, stage_function_and_name.iter().copied().chain(interface))
}
