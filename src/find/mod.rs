//! Finds the call sites of collectives: bare instructions, calls of imports and of stubs, the
//! headers' marked calls, and the subgroup instructions that a polyfill rebuilds.

mod callee;
mod lanes;
mod lengths;
mod marked;
mod search;
mod site;

#[cfg(feature = "naga")]
pub use lanes::Lacking;
pub use lanes::lane_op;
pub use marked::{BORROWED_NUMBER, BORROWED_SET, IMPORT, INSTRUCTION_SET, TRIPWIRE};
pub use search::{Found, find};
pub use site::{Position, Site};
