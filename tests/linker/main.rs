//! The linker, through its library and its command. No test here needs a driver.

mod command;
mod documents;
mod errors;
mod linking;
mod properties;
mod snapshots;
mod support;
mod symbols;
mod targets;
mod translation;
