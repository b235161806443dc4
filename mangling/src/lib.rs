//! The names of the catalogue's collectives in OpenCL C, libclc and SYCL.
//!
//! This crate is internal to `spirv-group`, and its API is not stable. Depend on `spirv-group` instead.
#![forbid(unsafe_code)]

mod ctype;
mod itanium;
mod lookup;
mod names;
mod plain;
mod symbol;

pub use ctype::{CType, Primitive, Signature};
pub use itanium::MAX_NESTING;
pub use lookup::{MAX_SYMBOL_BYTES, Unknown, lookup, recognise};
pub use symbol::{Symbol, table};
