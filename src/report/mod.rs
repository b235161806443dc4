//! What a link did, for people and for programs.

mod format;
mod needs;
mod sites;

pub use format::{EntryPoint, Rename, Report, Site};
pub use needs::describe_needs;
pub use sites::{deny, describe, unlinked};
