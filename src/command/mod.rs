//! The `spirv-group` command. It is in the library so that the Python package can hold it too.

mod arguments;
mod explain;
mod failure;
mod files;
mod flags;
mod run;

pub use run::command;
