//! What a module's code does: who calls whom, and what may differ between invocations.
//!
//! `dependence` builds a `graph` of the module. `offsets` finds where an invocation's own id stops
//! cancelling out, by the algebra of `affine`, and `divergence` spreads that to the sites.

mod affine;
mod blocks;
mod calls;
mod dependence;
mod divergence;
mod extents;
mod graph;
mod offsets;
mod sources;

pub use calls::Graph;
pub use divergence::{Cause, Divergence};
pub use sources::Among;
#[cfg(feature = "naga")]
pub use sources::UNKNOWN_SET;
