//! Builds the dependence graph, a function at a time.

mod builder;
mod calls;
mod fields;
mod memory;
mod values;
mod walk;

pub use builder::Context;
pub use walk::build;
