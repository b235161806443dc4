//! Reads SPIR-V from a file's bytes.

use crate::{
    error::{Error, Result},
    module::{MAX_MODULE_BYTES, corrupt},
    options::Target,
};
use spirv_group_builtins::spirv::MAGIC_NUMBER;

/// Whether text looks like SPIR-V assembly. Slang source can name instructions too, in `spirv_asm` blocks.
pub fn is_assembly(text: &str) -> bool {
    let has_preamble = text.contains("OpMemoryModel") || text.contains("OpCapability");
    has_preamble && !text.contains("spirv_asm")
}

/// The words of a file that holds SPIR-V assembly, or binary SPIR-V in either byte order.
///
/// Assembly needs the `spirv-tools` feature. Its version comes from a `; Version: 1.x` comment, or
/// else from [`Target::env`], or else it is the first from 1.3 up in which the module is valid.
///
/// # Errors
///
/// If the bytes are neither binary SPIR-V nor valid assembly.
pub fn read(bytes: &[u8], target: &Target) -> Result<Vec<u32>> {
    if bytes.len() > MAX_MODULE_BYTES {
        let limit = MAX_MODULE_BYTES >> 20;
        return Err(Error::input(format!("the input is over the limit of {limit} MiB")));
    }
    if is_binary(bytes) {
        let (words, []) = bytes.as_chunks() else {
            return Err(corrupt(format!(
                "it is truncated: {} bytes are not whole words",
                bytes.len()
            )));
        };
        return Ok(words.iter().copied().map(u32::from_le_bytes).collect());
    }
    let Some(text) = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0')) else {
        return Err(corrupt("it has no SPIR-V magic number, and is not UTF-8 text"));
    };
    if !is_assembly(text) {
        let help = "compile GLSL, Slang or OpenCL C source to SPIR-V first; name a WGSL file *.wgsl, \
                    or pass --wgsl";
        return Err(corrupt("it is text, but not SPIR-V assembly").with_help(help));
    }
    let without_byte_order_mark = text.trim_start_matches('\u{feff}');
    assemble(without_byte_order_mark, target)
}

/// Whether the bytes start with the magic number, or are cut off within it.
fn is_binary(bytes: &[u8]) -> bool {
    let magics = [MAGIC_NUMBER.to_le_bytes(), MAGIC_NUMBER.to_be_bytes()];
    magics.iter().any(|magic| bytes.starts_with(magic) || magic.starts_with(bytes))
}

#[cfg(feature = "spirv-tools")]
fn assemble(text: &str, target: &Target) -> Result<Vec<u32>> {
    super::assembly::assemble(text, target.environment())
}

#[cfg(not(feature = "spirv-tools"))]
fn assemble(_: &str, _: &Target) -> Result<Vec<u32>> {
    Err(crate::error::missing("spirv-tools"))
}
