//! Linking, and what it gives.

use crate::{
    error::{Result, SpirvGroupError, c_string, deliver, misuse, or_null, required, text},
    options::SpirvGroupOptions,
};
use std::{
    ffi::{CString, c_char, c_void},
    mem::MaybeUninit,
    ptr, slice,
};

/// A linked module, what a check found, or a header.
pub struct SpirvGroupOutput {
    words: Vec<u32>,
    text: Option<CString>,
    report: Option<CString>,
}

impl SpirvGroupOutput {
    #[cfg(feature = "native")]
    pub(crate) fn of_words(words: Vec<u32>) -> Self {
        Self { words, text: None, report: None }
    }
}

fn report_of(written: serde_json::Result<String>) -> Result<Option<CString>> {
    let json = written.map_err(|cause| misuse(&cause.to_string()))?;
    Ok(Some(c_string(&json)))
}

/// The bytes of a caller's module, and its name.
unsafe fn input<'a>(
    data: *const c_void,
    size: usize,
    name: *const c_char,
) -> Result<(&'a [u8], &'a str)> {
    let data = required("data", (!data.is_null()).then_some(data))?;
    // SAFETY: the header's rule.
    unsafe { Ok((slice::from_raw_parts(data.cast(), size), text("name", name)?)) }
}

/// In the npm package every input is WGSL. Saying so keeps all that reads SPIR-V out of its WebAssembly.
/// cbindgen:ignore
const IS_ONLY_WGSL: bool = cfg!(target_family = "wasm");

/// Takes what `spirv_group_link` does, and links nothing. The output's report has the unlinked
/// `sites`, and as `warnings` the calls that linking would refuse.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_group_check(
    data: *const c_void,
    size: usize,
    name: *const c_char,
    options: Option<&SpirvGroupOptions>,
    output: Option<&mut MaybeUninit<Option<Box<SpirvGroupOutput>>>>,
) -> Option<Box<SpirvGroupError>> {
    deliver("output", output, || {
        // SAFETY: the header's rule.
        let (bytes, name) = unsafe { input(data, size, name) }?;
        let options = options.map(|options| options.0.clone()).unwrap_or_default();
        let findings = if IS_ONLY_WGSL {
            spirv_group::inspect_wgsl(&String::from_utf8_lossy(bytes), name, &options)?
        } else {
            spirv_group::inspect_bytes(bytes, name, &options)?
        };
        let report = report_of(serde_json::to_string(&findings))?;
        Ok(SpirvGroupOutput { words: Vec::new(), text: None, report })
    })
}

/// Links `size` bytes of binary SPIR-V, SPIR-V assembly or WGSL. `name` is the file's name, for
/// messages. With null `options` it uses the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_group_link(
    data: *const c_void,
    size: usize,
    name: *const c_char,
    options: Option<&SpirvGroupOptions>,
    output: Option<&mut MaybeUninit<Option<Box<SpirvGroupOutput>>>>,
) -> Option<Box<SpirvGroupError>> {
    deliver("output", output, || {
        // SAFETY: the header's rule.
        let (bytes, name) = unsafe { input(data, size, name) }?;
        let options = options.map(|options| options.0.clone()).unwrap_or_default();
        let linked = if IS_ONLY_WGSL {
            spirv_group::link_wgsl(&String::from_utf8_lossy(bytes), name, &options)?
        } else {
            spirv_group::link_bytes(bytes, name, &options)?
        };
        let report = report_of(serde_json::to_string(&linked.report))?;
        let text = linked.text.as_deref().map(c_string);
        Ok(SpirvGroupOutput { words: linked.words, text, report })
    })
}

/// Gives, as the output's text, the header for a language that `spirv-group header` names.
#[cfg(not(target_family = "wasm"))]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_group_header(
    language: *const c_char,
    output: Option<&mut MaybeUninit<Option<Box<SpirvGroupOutput>>>>,
) -> Option<Box<SpirvGroupError>> {
    deliver("output", output, || {
        // SAFETY: the header's rule.
        let header = spirv_group::header(unsafe { text("language", language) }?.parse()?);
        Ok(SpirvGroupOutput { words: Vec::new(), text: Some(c_string(&header)), report: None })
    })
}

/// The linked SPIR-V.
#[unsafe(no_mangle)]
pub extern "C" fn spirv_group_output_words(output: Option<&SpirvGroupOutput>) -> *const u32 {
    output.map_or(ptr::null(), |output| output.words.as_ptr())
}

/// Its size in bytes, as `VkShaderModuleCreateInfo` takes it.
#[unsafe(no_mangle)]
pub extern "C" fn spirv_group_output_size(output: Option<&SpirvGroupOutput>) -> usize {
    output.map_or(0, |output| size_of_val(&output.words[..]))
}

/// The module in the language of the option "emit". It is null for binary SPIR-V.
#[unsafe(no_mangle)]
pub extern "C" fn spirv_group_output_text(output: Option<&SpirvGroupOutput>) -> *const c_char {
    or_null(output.and_then(|output| output.text.as_ref()))
}

/// The report, with any warnings, as JSON. It is null for a header.
#[unsafe(no_mangle)]
pub extern "C" fn spirv_group_output_report(output: Option<&SpirvGroupOutput>) -> *const c_char {
    or_null(output.and_then(|output| output.report.as_ref()))
}

#[unsafe(no_mangle)]
pub extern "C" fn spirv_group_output_free(output: Option<Box<SpirvGroupOutput>>) {
    drop(output);
}
