//! The C interface. `include/spirv_group.h` is generated from it, and states each contract.
//! `include/spirv_group_vulkan.h` declares the module `vulkan`.
//!
//! Every `unsafe` block here rests on the one rule at the top of those headers: a pointer is null or
//! valid, and a string ends in a zero.
//!
//! Without the feature `linker` this is the small library that only runs stored plans.

mod error;
/// cbindgen:ignore
#[cfg(feature = "native")]
mod layer;
#[cfg(feature = "linker")]
mod linked;
#[cfg(feature = "linker")]
mod options;
mod plan;
#[cfg(feature = "linker")]
mod planner;
#[cfg(feature = "vulkan")]
mod stored;
#[cfg(feature = "native")]
mod target;
/// cbindgen:ignore
#[cfg(feature = "vulkan")]
mod vulkan;
/// cbindgen:ignore
#[cfg(target_family = "wasm")]
mod wasm;
