//! Writes a program as SPIR-V assembly.
//!
//! The text is written directly, without the builder that the linker uses, so that a test module shares
//! no code with the bodies that it tests. Ids are strings such as `%v12`, and a method that writes an
//! instruction returns the id of its result.

mod calls;
mod extensions;
mod module;
mod polyfills;
mod user_functions;
mod values;
mod writer;
