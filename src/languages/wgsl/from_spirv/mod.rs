//! WGSL from SPIR-V.
//!
//! Each site becomes a call of a stub, so naga translates only the user's own code. The result is
//! then linked like any WGSL source. `link` drives that, and `translate` runs naga. The other files
//! each deal with one thing that naga refuses or gets wrong.

mod link;
mod non_finite;
mod older_forms;
mod sink_pointers;
mod statements;
mod switch_exits;
mod translate;
mod uniform_builtins;
mod unsupported;

pub use link::link_spirv;
