//! Writes bodies in a language that the linker can splice.

pub(crate) mod spirv;
pub(crate) mod wgsl;
