//! Finds the call sites of collectives: bare instructions, calls of imports and of stubs, the
//! headers' marked calls, and the subgroup instructions that a polyfill rebuilds.

mod callee;
mod constants;
mod lacking;
mod lanes;
mod marked;
mod search;
mod site;
mod unrebuilt;

#[cfg(feature = "naga")]
pub use lacking::{Lacking, Usage};
pub use lanes::{has_scope, lane_op};
pub use marked::{BORROWED_NUMBER, BORROWED_SET, CLOSE, IMPORT, INSTRUCTION_SET, OPEN, TRIPWIRE};
pub use search::{Found, find};
pub use site::{Position, Site};
pub use unrebuilt::is_bound_to_lanes;
