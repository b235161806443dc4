//! Opens a plan that `spirv-group plan` stored. This needs no linker.

use crate::{
    error::{Result, SpirvGroupError, array, deliver, misuse, text},
    plan::SpirvGroupPlan,
};
use spirv_group_algorithms::{Module, Plan, Program};
use std::{
    collections::BTreeMap,
    ffi::{c_char, c_void},
    fs,
    mem::MaybeUninit,
    path::Path,
};

/// The contents of one of a stored plan's files.
#[repr(C)]
pub struct SpirvGroupFile {
    /// Such as "plan.json" or "scatter.spv".
    name: *const c_char,
    data: *const c_void,
    size: usize,
}

/// Opens the folder that `spirv-group plan` wrote.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_group_plan_load(
    folder: *const c_char,
    plan: Option<&mut MaybeUninit<Option<Box<SpirvGroupPlan>>>>,
) -> Option<Box<SpirvGroupError>> {
    deliver("plan", plan, || {
        // SAFETY: the header's rule.
        let folder = Path::new(unsafe { text("folder", folder) }?);
        open(|name| {
            let path = folder.join(name);
            fs::read(&path)
                .map_err(|cause| misuse(&format!("cannot read {}: {cause}", path.display())))
        })
    })
}

/// As `spirv_group_plan_load`, for files that you have read yourself. It copies what it needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_group_plan_from_files(
    files: *const SpirvGroupFile,
    file_count: usize,
    plan: Option<&mut MaybeUninit<Option<Box<SpirvGroupPlan>>>>,
) -> Option<Box<SpirvGroupError>> {
    deliver("plan", plan, || {
        let mut contents = BTreeMap::new();
        // SAFETY: the header's rule.
        unsafe {
            for file in array("files", files, file_count)? {
                contents.insert(
                    text("name", file.name)?,
                    array("data", file.data.cast::<u8>(), file.size)?,
                );
            }
        }
        open(|name| {
            let bytes = contents.get(name).map(|bytes| bytes.to_vec());
            bytes.ok_or_else(|| misuse(&format!("`files` has no {name}")))
        })
    })
}

fn open(read: impl Fn(&str) -> Result<Vec<u8>>) -> Result<SpirvGroupPlan> {
    let json = decode_text("plan.json", read("plan.json")?)?;
    let plan: Plan = serde_json::from_str(&json)
        .map_err(|cause| misuse(&format!("plan.json is not a plan: {cause}")))?;

    let mut modules = BTreeMap::new();
    for name in plan.steps.iter().map(|step| &step.module) {
        if Path::new(name).file_name() != Some(name.as_ref()) {
            return Err(misuse(&format!("the module `{name}` is not in the plan's folder")));
        }
        if !modules.contains_key(name) {
            modules.insert(name.clone(), decode_module(name, read(name)?)?);
        }
    }
    SpirvGroupPlan::new(Program { plan, modules })
}

fn decode_module(name: &str, bytes: Vec<u8>) -> Result<Module> {
    if !name.ends_with(".spv") {
        return decode_text(name, bytes).map(Module::Text);
    }
    match bytes.as_chunks() {
        (words, []) => Ok(Module::Words(words.iter().copied().map(u32::from_le_bytes).collect())),
        _ => Err(misuse(&format!("{name} is not a whole number of words"))),
    }
}

/// An editor may have put a byte order mark in front.
fn decode_text(name: &str, bytes: Vec<u8>) -> Result<String> {
    let text = String::from_utf8(bytes).map_err(|_| misuse(&format!("{name} is not UTF-8")))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}
