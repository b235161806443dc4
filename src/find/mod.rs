//! Finds the sites where a module uses collectives. A site is one of these:
//!
//! - a bare instruction, such as `OpGroupIAdd`;
//! - a call of an imported function or of a stub (`callee.rs`);
//! - a call that one of our headers has marked (`marked.rs`);
//! - a subgroup instruction or built-in that a polyfill replaces (`lanes.rs`).

mod callee;
mod constants;
mod lacking;
mod lanes;
mod marked;
mod native_subgroups;
mod search;
mod site;

#[cfg(feature = "naga")]
pub use lacking::{Lacking, Usage};
pub use lanes::{has_scope, lane_op};
pub use marked::{
    BORROWED_NUMBER, BORROWED_SET, CALL, CLOSE, IMPORT, INSTRUCTION_SET, OPEN, TRIPWIRE,
};
pub use native_subgroups::is_bound_to_lanes;
pub use search::{Found, find};
pub use site::{Position, Site};
