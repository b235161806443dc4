//! Reads SPIR-V from a file's bytes.

use crate::{
    error::{Error, Result},
    module::{MAX_MODULE_BYTES, corrupt},
    options::Target,
};
use spirv_group_builtins::spirv::MAGIC_NUMBER;

pub fn is_assembly(text: &str) -> bool {
    (text.contains("OpMemoryModel") || text.contains("OpCapability")) && !text.contains("spirv_asm")
}

/// The words of a file that holds binary SPIR-V of either byte order, or SPIR-V assembly.
///
/// Assembly takes its version from a `; Version: 1.x` comment, else from [`Target::env`], else
/// the first from 1.3 up in which it is valid. It needs the `spirv-tools` feature.
///
/// # Errors
///
/// If the bytes are neither.
pub fn read(bytes: &[u8], target: &Target) -> Result<Vec<u32>> {
    if bytes.len() > MAX_MODULE_BYTES {
        return Err(Error::input(format!(
            "the input is over the limit of {} MiB",
            MAX_MODULE_BYTES >> 20
        )));
    }
    let magics = [MAGIC_NUMBER.to_le_bytes(), MAGIC_NUMBER.to_be_bytes()];
    if magics.iter().any(|magic| bytes.starts_with(magic) || magic.starts_with(bytes)) {
        return match bytes.as_chunks() {
            (words, []) => Ok(words.iter().copied().map(u32::from_le_bytes).collect()),
            _ => {
                Err(corrupt(format!("it is truncated: {} bytes are not whole words", bytes.len())))
            }
        };
    }
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let text =
        text.ok_or_else(|| corrupt("it has no SPIR-V magic number, and is not UTF-8 text"))?;
    if !is_assembly(text) {
        return Err(corrupt("it is text, but not SPIR-V assembly").with_help(
            "compile GLSL, Slang or OpenCL C source to SPIR-V first; name a WGSL file *.wgsl, or pass --wgsl",
        ));
    }
    #[cfg(feature = "spirv-tools")]
    return super::assembly::assemble(text.trim_start_matches('\u{feff}'), target.environment());
    #[cfg(not(feature = "spirv-tools"))]
    {
        _ = target;
        Err(crate::error::missing("spirv-tools"))
    }
}
