//! The linker, through its library and its command. No test here needs a driver.

mod chains;
mod command;
mod divergence;
mod documents;
mod errors;
mod linking;
mod look_backs;
mod needs;
mod options;
mod plans;
mod profiles;
mod properties;
mod remedies;
mod rows_and_windows;
mod snapshots;
mod splicing;
mod structure;
mod support;
mod symbols;
mod targets;
mod translation;
mod wgsl_errors;
mod wgsl_returns;
