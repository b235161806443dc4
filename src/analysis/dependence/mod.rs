//! Builds the dependence graph, one instance of a function at a time.

mod builder;
mod calls;
mod fields;
mod memory;
mod reaching_stores;
mod values;
mod walk;

pub use walk::build;
