//! WGSL, in and out. The user's text is never rebuilt: bodies are spliced into it.
//!
//! 1. `syntax` parses it, and `adjust` applies the options that edit it.
//! 2. `model` types its calls and makes a skeleton, which is searched and planned like any module.
//! 3. `splice` adds the bodies to the text, and `harness` validates them apart from it.
//!
//! Only the other outputs need naga to take the user's own code: `to_spirv` and `native`.

mod adjust;
mod after_naga;
mod before_naga;
mod clashes;
mod compile;
mod from_spirv;
mod harness;
mod host;
mod model;
mod names;
mod native;
mod obstacles;
mod proof;
mod rewrite;
mod round_trip;
mod route;
mod splice;
pub mod syntax;
mod to_spirv;
mod vulkan_layout;

pub use compile::{guarded, validator, with_causes};
pub use from_spirv::link_spirv;
pub use model::signature;
pub use round_trip::link_module;
pub use route::{inspect, link_source};
