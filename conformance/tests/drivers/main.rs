//! Tests that need a real driver or compiler. `scripts/test` installs them.

mod clang_names;
mod conformance;
mod recipes;
mod support;
mod webgpu;
