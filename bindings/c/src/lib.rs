//! The C interface. `include/spirv_group.h` is generated from it, and states each contract.
//!
//! Every `unsafe` block here rests on the one rule at the top of that header: a pointer is null or
//! valid, and a string ends in a zero.

mod error;
mod linked;
mod options;
mod plan;
#[cfg(feature = "native")]
mod vulkan;
#[cfg(target_family = "wasm")]
mod wasm;
