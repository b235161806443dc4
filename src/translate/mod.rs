//! Reading and writing the languages other than binary SPIR-V.

#[cfg(feature = "spirv-tools")]
mod assembly;
#[cfg(feature = "naga")]
mod from_wgsl;
#[cfg(feature = "naga")]
mod to_source;

#[cfg(feature = "naga")]
pub use from_wgsl::link_wgsl;

use crate::{
    Error, Format, Target,
    error::Result,
    module::{MAX_MODULE_BYTES, corrupt},
};
use spirv_group_builtins::spirv::MAGIC_NUMBER;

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
    if !text.contains("OpMemoryModel") && !text.contains("OpCapability")
        || text.contains("spirv_asm")
    {
        return Err(corrupt("it is text, but not SPIR-V assembly").with_help(
            "compile GLSL, Slang or OpenCL C source to SPIR-V first; name a WGSL file *.wgsl, or pass --wgsl",
        ));
    }
    #[cfg(feature = "spirv-tools")]
    return assembly::assemble(text.trim_start_matches('\u{feff}'), target.env);
    #[cfg(not(feature = "spirv-tools"))]
    {
        _ = target;
        Err(missing("spirv-tools"))
    }
}

#[cfg(not(all(feature = "spirv-tools", feature = "naga")))]
fn missing(feature: &str) -> Error {
    Error::new(crate::ErrorKind::Tool, "this build lacks that language")
        .with_help(format!("enable the `{feature}` feature"))
}

#[cfg_attr(not(any(feature = "spirv-tools", feature = "naga")), expect(unused_variables))]
pub(crate) fn emit(words: &[u32], format: Format) -> Result<Option<String>> {
    match format {
        Format::Spv => Ok(None),
        #[cfg(feature = "spirv-tools")]
        Format::Spvasm => assembly::disassemble(words).map(Some),
        #[cfg(not(feature = "spirv-tools"))]
        Format::Spvasm => Err(missing("spirv-tools")),
        #[cfg(feature = "naga")]
        _ => guarded(|| to_source::translate(words, format)).map(Some),
        #[cfg(not(feature = "naga"))]
        _ => Err(missing("naga")),
    }
}

/// Runs naga, which recurses over its input and panics on some that it cannot translate.
#[cfg(feature = "naga")]
fn guarded<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    const STACK_BYTES: usize = 256 << 20;
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|error| {
            Error::new(crate::ErrorKind::Tool, format!("cannot start a thread for naga: {error}"))
        })?;
        thread.join().unwrap_or_else(|payload| {
            let said = payload.downcast_ref::<String>().map(String::as_str);
            let said =
                said.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no reason given");
            Err(Error::target(format!("naga cannot translate the module: {said}")))
        })
    })
}

/// naga's check, with everything that it knows allowed: the back ends refuse what they lack.
#[cfg(feature = "naga")]
fn naga_validator() -> naga::valid::Validator {
    naga::valid::Validator::new(
        naga::valid::ValidationFlags::all(),
        naga::valid::Capabilities::all(),
    )
}

/// An error with its chain of causes, where naga keeps the detail.
#[cfg(feature = "naga")]
fn with_causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
