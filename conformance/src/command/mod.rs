//! The subcommands.

pub mod algorithms;
pub mod arguments;
pub mod bench;
mod destination;
pub mod devices;
pub mod model;
pub mod report;
pub mod run;
mod selection;
