//! Divides the sites into domains, and has each planned.
//!
//! A domain is the sites of one scope that entry points tie together by sharing functions. They
//! share bodies and scratch, sized for those entry points alone.

mod bounds;
mod clusters;
mod config;
mod domains;
mod early_returns;
mod lane_rows;
mod lending;
mod messages;
mod operators;
mod reach;
mod refusal;
mod room;
mod survey;
mod uniformity;

pub use domains::{Domains, EntryUse};
pub use early_returns::EarlyReturns;
pub use reach::running;
pub use room::Budget;
pub use survey::Survey;
