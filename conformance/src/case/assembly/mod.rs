//! Writes a program as SPIR-V assembly, so that test modules share no code with the bodies.

mod calls;
mod extensions;
mod module;
mod polyfills;
mod values;
mod writer;
