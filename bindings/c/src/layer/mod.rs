//! What the OpenCL layer does with a program. `layer/layer.c` asks the devices and calls this.
//!
//! The layer must never break a program that works without it. So it links only what a device
//! lacks, and after any failure it hands the driver the program's own module.

mod device;
mod flags;

use crate::{
    error::{guarded, misuse, text},
    linked::SpirvGroupOutput,
};
use device::Device;
use spirv_group::{Error, Format, Linked, Options};
use std::{
    ffi::{c_char, c_void},
    io::Write,
    panic::resume_unwind,
    slice, thread,
};

/// The environment variable that holds flags of `spirv-group link`.
const FLAGS_VARIABLE: &str = "SPIRV_GROUP_OPTIONS";
/// The first word of binary SPIR-V.
const MAGIC: u32 = 0x0723_0203;
/// The linker gets a stack of its own, because the application's thread may have a small one.
const STACK_BYTES: usize = 64 << 20;

/// A device's answers to `clGetDeviceInfo`. `layer/link.h` declares the same structure.
#[repr(C)]
pub struct SpirvGroupLayerDevice {
    il_versions: *const c_char,
    extensions: *const c_char,
    has_workgroup_collectives: bool,
    has_subgroups: bool,
}

/// Writes to standard error. Unlike `eprintln!`, it does not panic if the application closed that.
fn say(message: &str) {
    _ = writeln!(std::io::stderr(), "spirv-group: {message}");
}

/// The words of a module in the host's byte order, or `None` if the bytes are anything else.
fn spirv_words(bytes: &[u8]) -> Option<Vec<u32>> {
    let (chunks, remainder) = bytes.as_chunks();
    let words: Vec<u32> = chunks.iter().copied().map(u32::from_ne_bytes).collect();
    (remainder.is_empty() && words.len() > 1 && words[0] == MAGIC).then_some(words)
}

/// The options that suit the device, overridden by the user's flags if those are valid.
fn choose_options(words: &[u32], device: &Device) -> Result<Options, Error> {
    // The second word holds the version as 0x00MMmm00.
    let input_minor = (words[1] >> 8) & 0xff;
    // A module that cannot be surveyed with no flags may still link with the user's.
    let sites = spirv_group::check(words).unwrap_or_default();
    let for_device = device.options(input_minor, &sites)?;

    let user_flags = std::env::var(FLAGS_VARIABLE).unwrap_or_default();
    let mut options = flags::apply(&user_flags, for_device.clone()).unwrap_or_else(|cause| {
        say(&format!("{FLAGS_VARIABLE} is ignored: {cause}"));
        for_device
    });
    options.emit = Format::Spv;
    Ok(options)
}

/// The linked module, or `None` if the device needs nothing linked.
fn link_for(words: &[u32], device: &Device) -> Result<Option<Linked>, Error> {
    let options = choose_options(words, device)?;
    // A module that the linker cannot read is for the driver to judge.
    let is_needed =
        spirv_group::inspect(words, &options).is_ok_and(|found| !found.sites.is_empty());
    is_needed.then(|| spirv_group::link(words, &options)).transpose()
}

/// As [`link_for`], but it reports warnings and failures on standard error.
fn link_or_report(words: &[u32], device: &Device) -> Option<Linked> {
    let linked = link_for(words, device).unwrap_or_else(|error| {
        say(&format!("the program goes to the driver unlinked: {}", error.message()));
        if let Some(help) = error.help() {
            say(&format!("help: {help} (the layer reads flags from {FLAGS_VARIABLE})"));
        }
        None
    })?;
    for warning in &linked.report.warnings {
        say(&format!("warning: {}", warning.message));
    }
    Some(linked)
}

/// Links a module for all the devices of a context. It gives null if the driver should get the
/// module as it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_group_layer_link(
    il: *const c_void,
    size: usize,
    devices: *const SpirvGroupLayerDevice,
    device_count: usize,
) -> Option<Box<SpirvGroupOutput>> {
    let mut output = None;
    // Any failure, a panic included, leaves `output` empty.
    _ = guarded(|| {
        // SAFETY: the layer passes the application's module, which is not null, and its own array.
        let bytes = unsafe { slice::from_raw_parts(il.cast(), size) };
        // SAFETY: as above.
        let answers = unsafe { slice::from_raw_parts(devices, device_count) };

        let mut described = Vec::new();
        for answer in answers {
            // SAFETY: the layer ends both strings in a zero.
            let il_versions = unsafe { text("il_versions", answer.il_versions) }?;
            // SAFETY: as above.
            let extensions = unsafe { text("extensions", answer.extensions) }?;
            let mut device = Device::new(il_versions, extensions);
            device.has_workgroup_collectives = answer.has_workgroup_collectives;
            device.has_subgroups |= answer.has_subgroups;
            described.push(device);
        }
        let Some(device) = Device::common_to(described) else { return Ok(()) };
        let Some(words) = spirv_words(bytes) else { return Ok(()) };

        let worker = thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn(move || link_or_report(&words, &device))
            .map_err(|cause| misuse(&cause.to_string()))?;
        let linked = worker.join().unwrap_or_else(|panic| resume_unwind(panic));
        output = linked.map(|linked| Box::new(SpirvGroupOutput::of_words(linked.words)));
        Ok(())
    });
    output
}
