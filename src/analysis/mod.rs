//! What a module's code does: who calls whom, and what may differ between invocations.
//!
//! A value or a branch is *uniform* if it is the same in every invocation of a group, and
//! *divergent* otherwise. The analysis calls something uniform only when a rule proves it.
//!
//! 1. `program` gathers the facts that hold for a whole module: its `blocks`, the uses of its
//!    `private_variables`, its `races` on buffers, and the `instances` of its functions.
//! 2. `dependence` builds a `graph` whose edges say "if this diverges, so may that". `control`
//!    supplies the edges between branches and blocks, and `sources` says where divergence starts.
//! 3. `integers` follows the local id through arithmetic, and `losses` finds where it does not cancel.
//! 4. `summaries` joins each call's arguments to its results, and `taint` spreads divergence.
//! 5. `divergence` reads off the answer for each site, and `certainty` says whether it is certain.
//!
//! `exits` finds the early returns, and `lost_barriers` checks the user's own shared memory.

mod blocks;
mod calls;
mod certainty;
mod control;
mod dependence;
mod divergence;
pub mod exits;
mod flags;
mod graph;
mod instances;
mod integers;
mod losses;
mod lost_barriers;
mod nesting;
pub mod pointers;
mod private_variables;
mod program;
mod races;
mod sources;
mod summaries;
mod taint;

pub use blocks::{Blocks, label_words};
pub use calls::Graph;
pub use control::Flow;
pub use divergence::{Cause, Divergence};
pub use exits::TailCalls;
pub use lost_barriers::LostBarrier;
pub use nesting::enclosing_headers;
pub use private_variables::{is_annotation, result_pointer};
pub use program::{Outline, Program};
#[cfg(feature = "naga")]
pub use sources::UNKNOWN_SET;
pub use sources::{Among, is_pure};
