//! The `spirv-group` command. It is part of the library so that the Python package can include it.

mod arguments;
mod explain;
mod failure;
mod files;
mod flags;
mod run;

pub use run::command;
