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
//! `lost_barriers` is a separate check, of the user's own shared memory.

mod blocks;
mod calls;
mod certainty;
mod control;
mod dependence;
mod divergence;
mod flags;
mod graph;
mod instances;
mod integers;
mod losses;
mod lost_barriers;
mod pointers;
mod private_variables;
mod program;
mod races;
mod sources;
mod summaries;
mod taint;

pub use calls::Graph;
pub use divergence::{Cause, Divergence};
pub use lost_barriers::LostBarrier;
pub use program::{Outline, Program};
pub use sources::Among;
#[cfg(feature = "naga")]
pub use sources::UNKNOWN_SET;
