//! Reading and writing every language other than binary SPIR-V.
//!
//! `input` and `assembly` read SPIR-V files. `cross` writes MSL and HLSL from linked SPIR-V. `wgsl`
//! has every route that starts or ends in WGSL.

#[cfg(feature = "spirv-tools")]
mod assembly;
#[cfg(feature = "spirv-cross")]
pub mod cross;
mod input;
#[cfg(feature = "spirv-cross")]
mod safeguards;
#[cfg(feature = "naga")]
pub mod wgsl;

#[cfg(feature = "spirv-tools")]
pub use assembly::disassemble;
pub use input::{is_assembly, read};

#[cfg(not(feature = "spirv-tools"))]
pub fn disassemble(_: &[u32]) -> crate::error::Result<String> {
    Err(crate::error::missing("spirv-tools"))
}
