//! Makes a plan from a request.

use crate::{
    error::{SpirvGroupError, deliver, text},
    options::SpirvGroupOptions,
    plan::SpirvGroupPlan,
};
use spirv_group::{Spelling, plan_request};
use std::{ffi::c_char, mem::MaybeUninit};

/// Only the npm package uses this library as WebAssembly.
const SPELLING: Spelling =
    if cfg!(target_family = "wasm") { Spelling::CamelCase } else { Spelling::SnakeCase };

/// Does what `spirv-group plan` does. `request` is JSON, with a field for each of that command's own
/// flags: {"algorithm": "sort", "type": "f32", "values": "u32", "max_count": 1000000}.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_group_plan(
    request: *const c_char,
    options: Option<&SpirvGroupOptions>,
    plan: Option<&mut MaybeUninit<Option<Box<SpirvGroupPlan>>>>,
) -> Option<Box<SpirvGroupError>> {
    deliver("plan", plan, || {
        // SAFETY: the header's rule.
        let request = unsafe { text("request", request) }?;
        let program = plan_request(request, &options.unwrap_or(&Default::default()).0, SPELLING)?;
        SpirvGroupPlan::new(program)
    })
}
