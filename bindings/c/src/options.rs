//! Options, which are set by name so that new ones need no new function.

use crate::error::{SpirvGroupError, guarded, required, text};
use std::ffi::c_char;

/// How to link.
#[derive(Default)]
pub struct SpirvGroupOptions(pub(crate) spirv_group::Options);

/// The defaults, which are right for any workgroup shape, subgroup width and lane layout.
#[unsafe(no_mangle)]
pub extern "C" fn spirv_group_options_new() -> Box<SpirvGroupOptions> {
    Box::default()
}

/// Sets what a flag of `spirv-group link` sets, as in ("subgroup-size", "32"). A switch takes
/// "true" or "false". "device-profile" takes the profile's text and replaces the target, so set
/// it first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_group_options_set(
    options: Option<&mut SpirvGroupOptions>,
    name: *const c_char,
    value: *const c_char,
) -> Option<Box<SpirvGroupError>> {
    guarded(|| {
        // SAFETY: the header's rule.
        let (name, value) = unsafe { (text("name", name)?, text("value", value)?) };
        Ok(required("options", options)?.0.set(name, value)?)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn spirv_group_options_free(options: Option<Box<SpirvGroupOptions>>) {
    drop(options);
}
