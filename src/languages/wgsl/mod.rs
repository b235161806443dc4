//! WGSL, in and out. The user's text is never rebuilt: the bodies are spliced into it.
//!
//! `route` takes a source through these steps:
//!
//! 1. `adjust` applies the options that edit the source, `look_back` replaces the calls that
//!    look back across workgroups, and `syntax` parses the result.
//! 2. `model` works out the types of its calls, and makes a skeleton of it in SPIR-V. The skeleton
//!    is searched and planned like any other module.
//! 3. `pointers`, `proof` and `clashes` may edit the source, which then goes through step 2 again.
//! 4. `splice` adds the bodies to the text, and `harness` validates them apart from it.
//!
//! If step 2 refuses a call that follows an early return, `early_return` rewrites the source, which
//! then goes through the same steps.
//!
//! naga sees the user's own code only when another language goes in or comes out. `to_spirv` writes
//! SPIR-V, `native` writes MSL and HLSL, and `from_spirv` and `round_trip` start from a module.

mod adjust;
mod clashes;
mod compile;
pub mod compose;
mod early_return;
mod entry_names;
mod from_spirv;
mod harness;
mod host;
mod look_back;
mod model;
mod native;
mod pointers;
mod proof;
mod rewrite;
mod round_trip;
mod route;
mod scopes;
mod splice;
pub mod syntax;
mod to_spirv;
mod vulkan_layout;

pub use compile::{guarded, validator, with_causes};
pub use from_spirv::link_spirv;
pub use model::signature;
pub use round_trip::link_module;
pub use route::{inspect, link_source};
