//! WGSL, in and out. The user's text is never rebuilt: bodies are spliced into it.
//!
//! 1. `outline` finds its declarations and calls, and `adjust` applies the options that edit it.
//! 2. `uses` says which calls are collectives, and `typing` gives each a stub of its own.
//! 3. naga compiles that to SPIR-V, which is searched and planned like any module.
//! 4. `splice` adds the bodies to the text. For SPIR-V output, the module is linked instead.

mod adjust;
mod after_naga;
mod before_naga;
mod compile;
mod from_spirv;
mod lexer;
mod names;
mod native;
mod obstacles;
mod outline;
mod route;
mod splice;
mod typing;
mod uses;
mod vulkan_layout;

pub use from_spirv::link_spirv;
pub use route::{inspect, link_module, link_source};
