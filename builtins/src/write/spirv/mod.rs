//! Bodies as SPIR-V words.

mod dispatch;
mod forms;
mod function;
mod globals;
mod host;
mod injector;
mod module;
mod open_arrays;
mod statements;

pub use host::{Entry, EntryCode, EntryShape, Host, HostValue, Injected};
pub use injector::Injector;
