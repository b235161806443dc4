//! What the linker must know of a WGSL source, as a skeleton in SPIR-V.
//!
//! The skeleton has the source's calls, branches, variables and integer arithmetic, so the finder,
//! the divergence analysis and the planner can read it as they read any module. For every other
//! operation it only records which operands the result depends on. It is never validated or run.

mod builtins;
mod calls;
mod collectives;
mod constructors;
mod entry_points;
mod expressions;
mod globals;
mod inference;
mod known;
mod live_calls;
mod look_backs;
mod lowering;
mod names;
mod operators;
mod passing;
mod signatures;
mod skeleton;
mod statements;
mod stubs;
mod type_names;
mod types;
mod unknown_names;
mod uses;
mod value;

pub use globals::{model, override_types};
pub use live_calls::{argument_slots, overload, with_live_flag, without_live_flag};
pub use lowering::View;
pub use names::{
    BUILTINS, COMMUTATIVE, emulated_builtin, hidden_classes, internal_functions, is_collective,
    look_back_names,
};
pub use signatures::signature;
pub use types::{Space, Ty};
pub use unknown_names::is_predeclared;
pub use uses::{Adapter, Argument, Instance, LookBack, LookBackForm, Meaning, Model, Use};
