//! The conformance runner and benchmark behind the `spirv-group-conform` command.
//!
//! The command is the interface. This library exists for the project's own tests, and changes
//! without notice.
#![doc(hidden)]
#![deny(unsafe_code)]

pub mod algorithms;
pub mod backend;
pub mod bench;
pub mod case;
pub mod export;
pub mod interrupt;
pub mod probe;
pub mod report;
pub mod runner;
