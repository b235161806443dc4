//! Errors, and the guard that every fallible call runs inside.

use spirv_group::{Error, ErrorKind, Place};
use std::{
    ffi::{CStr, CString, c_char},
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

/// A zero inside the text would cut it short, so it is written out.
pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

pub fn or_null(text: Option<&CString>) -> *const c_char {
    text.map_or(ptr::null(), |text| text.as_ptr())
}

fn new(kind: ErrorKind, message: &str, help: Option<&str>, place: &Place) -> Box<SpirvGroupError> {
    Box::new(SpirvGroupError {
        kind: c_string(kind.name()),
        message: c_string(message),
        help: help.map(c_string),
        function: place.function.as_deref().map(c_string),
        file: place.file.as_deref().map(c_string),
        line: place.line.unwrap_or(0),
    })
}

pub fn misuse(message: &str) -> Box<SpirvGroupError> {
    new(ErrorKind::Input, message, None, &Place::default())
}

impl From<Error> for Box<SpirvGroupError> {
    fn from(error: Error) -> Self {
        let place = error.place().cloned().unwrap_or_default();
        new(error.kind(), error.message(), error.help(), &place)
    }
}

pub fn given<T>(name: &str, argument: Option<T>) -> Result<T> {
    argument.ok_or_else(|| misuse(&format!("`{name}` is null")))
}

pub unsafe fn text<'a>(name: &str, text: *const c_char) -> Result<&'a str> {
    // SAFETY: the header's rule.
    let text = given(name, (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }))?;
    text.to_str().map_err(|why| misuse(&format!("`{name}` is not UTF-8: {why}")))
}

/// Keeps a panic from reaching the caller.
pub fn guarded(work: impl FnOnce() -> Result<()>) -> Option<Box<SpirvGroupError>> {
    let help = Some("please report this, with the input and the options");
    let panicked = |_| Err(new(ErrorKind::Linker, "the linker panicked", help, &Place::default()));
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(panicked).err()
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
