//! The report of a link: what was linked, how, and what the output needs from a device.

mod format;
mod needs;
mod shortages;
mod sites;

pub use format::{EntryPoint, Rename, Report, Site};
pub use needs::describe_needs;
pub use sites::{deny, describe, unlinked};
