//! Errors, the checks on pointers, and the guard that every fallible call runs inside.

use std::{
    ffi::{CStr, CString, c_char},
    mem::MaybeUninit,
    panic::{AssertUnwindSafe, catch_unwind},
    ptr,
};

/// Why a call failed.
pub struct SpirvGroupError {
    kind: CString,
    message: CString,
    help: Option<CString>,
    function: Option<CString>,
    file: Option<CString>,
    line: u32,
}

pub type Result<T> = std::result::Result<T, Box<SpirvGroupError>>;

/// A zero inside the text would cut it short, so it is written as `\0`.
pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

pub fn or_null(text: Option<&CString>) -> *const c_char {
    text.map_or(ptr::null(), |text| text.as_ptr())
}

/// An error with no place. The kinds are those that `spirv_group_error_kind` lists.
pub fn error_of_kind(kind: &str, message: &str) -> Box<SpirvGroupError> {
    Box::new(SpirvGroupError {
        kind: c_string(kind),
        message: c_string(message),
        help: None,
        function: None,
        file: None,
        line: 0,
    })
}

/// An error in the arguments of a call.
pub fn misuse(message: &str) -> Box<SpirvGroupError> {
    error_of_kind("input", message)
}

#[cfg(feature = "linker")]
impl From<spirv_group::Error> for Box<SpirvGroupError> {
    fn from(error: spirv_group::Error) -> Self {
        let place = error.place().cloned().unwrap_or_default();
        Box::new(SpirvGroupError {
            kind: c_string(error.kind().name()),
            message: c_string(error.message()),
            help: error.help().map(c_string),
            function: place.function.as_deref().map(c_string),
            file: place.file.as_deref().map(c_string),
            line: place.line.unwrap_or(0),
        })
    }
}

/// An argument that must not be null.
pub fn required<T>(name: &str, argument: Option<T>) -> Result<T> {
    argument.ok_or_else(|| misuse(&format!("`{name}` is null")))
}

/// A string that must not be null.
pub unsafe fn text<'a>(name: &str, text: *const c_char) -> Result<&'a str> {
    // SAFETY: the header's rule.
    let text = required(name, (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }))?;
    text.to_str().map_err(|cause| misuse(&format!("`{name}` is not UTF-8: {cause}")))
}

/// An array, which may be null only if it is empty.
#[cfg(feature = "vulkan")]
pub unsafe fn array<'a, T>(name: &str, first: *const T, length: usize) -> Result<&'a [T]> {
    if length == 0 {
        return Ok(&[]);
    }
    // SAFETY: the header's rule.
    required(name, (!first.is_null()).then(|| unsafe { std::slice::from_raw_parts(first, length) }))
}

/// Keeps a panic from reaching the caller.
pub fn guarded(work: impl FnOnce() -> Result<()>) -> Option<Box<SpirvGroupError>> {
    let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        let mut error = error_of_kind("linker", "the linker panicked");
        error.help = Some(c_string("please report this, with the input and the options"));
        Err(error)
    });
    outcome.err()
}

/// Stores what `make` gives through the caller's pointer, or null after a failure.
pub fn deliver<T>(
    name: &str,
    destination: Option<&mut MaybeUninit<Option<Box<T>>>>,
    make: impl FnOnce() -> Result<T>,
) -> Option<Box<SpirvGroupError>> {
    guarded(|| {
        let destination = required(name, destination)?.write(None);
        *destination = Some(Box::new(make()?));
        Ok(())
    })
}

/// Whose fault it is: "input", "target", "tool" or "linker".
#[unsafe(no_mangle)]
pub extern "C" fn spirv_group_error_kind(error: Option<&SpirvGroupError>) -> *const c_char {
    or_null(error.map(|error| &error.kind))
}

/// The place and the cause.
#[unsafe(no_mangle)]
pub extern "C" fn spirv_group_error_message(error: Option<&SpirvGroupError>) -> *const c_char {
    or_null(error.map(|error| &error.message))
}

/// The remedy, or null.
#[unsafe(no_mangle)]
pub extern "C" fn spirv_group_error_help(error: Option<&SpirvGroupError>) -> *const c_char {
    or_null(error.and_then(|error| error.help.as_ref()))
}

/// The function of the input that it is in, or null.
#[unsafe(no_mangle)]
pub extern "C" fn spirv_group_error_function(error: Option<&SpirvGroupError>) -> *const c_char {
    or_null(error.and_then(|error| error.function.as_ref()))
}

/// The source file that it is in, or null.
#[unsafe(no_mangle)]
pub extern "C" fn spirv_group_error_file(error: Option<&SpirvGroupError>) -> *const c_char {
    or_null(error.and_then(|error| error.file.as_ref()))
}

/// The line of that file, from 1, or 0.
#[unsafe(no_mangle)]
pub extern "C" fn spirv_group_error_line(error: Option<&SpirvGroupError>) -> u32 {
    error.map_or(0, |error| error.line)
}

#[unsafe(no_mangle)]
pub extern "C" fn spirv_group_error_free(error: Option<Box<SpirvGroupError>>) {
    drop(error);
}
