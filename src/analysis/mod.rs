//! What a module's code does: who calls whom, and where control flow may diverge.

mod blocks;
mod calls;
mod dependence;
mod divergence;
mod sources;

pub use calls::Graph;
pub use divergence::{Divergence, divergence};
