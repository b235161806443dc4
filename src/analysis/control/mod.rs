//! Where invocations that took different sides of a branch run together again.

mod flow;
mod graph;
pub mod structured;
pub mod unstructured;

pub use flow::Flow;
pub use graph::{Control, branch, runs};
