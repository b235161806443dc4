//! The builder that bodies are written in. It owns ids, types, blocks and capabilities.

mod arithmetic;
mod body;
mod control;
mod invocation;
mod module;
mod scratch;
mod value;
mod words;

pub(crate) use body::{Body, Usage};
pub(crate) use invocation::Variable;
pub(crate) use module::Module;
pub use module::{Host, HostValue, Id, Injected};
pub(crate) use scratch::{Region, Slots};
pub(crate) use value::Value;
