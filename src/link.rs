//! The library's entry points, and the route that each pair of input and output languages takes.

#[cfg(feature = "naga")]
use crate::languages::wgsl;
use crate::{
    error::{Error, Result},
    languages::{self, read},
    module::Module,
    options::{Format, Options, Route},
    pipeline::{self, Findings, Linked},
    prepare::prepare,
    report::{self, Site},
};

/// Replaces a module's group collectives with bodies that suit the target, and validates it.
///
/// # Errors
///
/// If the module is malformed, if the target cannot serve one of its collectives, or if the
/// output fails validation.
pub fn link(words: &[u32], options: &Options) -> Result<Linked, Error> {
    link_words(words, options)
        .map_err(|error| crate::validate::confirm_blame(error, words, options))
}

fn link_words(words: &[u32], options: &Options) -> Result<Linked, Error> {
    options.check()?;
    if let Some(name) = options.overrides.keys().next() {
        return Err(Error::target(format!("the input is SPIR-V, and so has no override `{name}`"))
            .with_help("use --specialize ID=VALUE"));
    }
    let prepared = prepare(words, options)?;
    let module = Module::read(&prepared.words)?;
    let mut linked = match options.emit {
        Format::Spv | Format::Spvasm => pipeline::link(&module, options, &Route::default())?,
        #[cfg(feature = "spirv-cross")]
        Format::Msl | Format::Hlsl if module.entry_points.len() == 1 || !cfg!(feature = "naga") => {
            languages::cross::translate(
                pipeline::link(&module, options, &Route::default())?,
                options.emit,
            )?
        }
        #[cfg(feature = "naga")]
        _ => link_through_wgsl(&module, options)?,
        #[cfg(not(feature = "naga"))]
        _ => return Err(crate::error::missing("naga")),
    };
    if let Some(absent) = &prepared.absent {
        absent.tell(&mut linked.report.warnings, &mut linked.report.notes);
    }
    // With nothing to do, even the byte order stays.
    if linked.words.len() == words.len()
        && linked.words.iter().zip(words).all(|(new, old)| *new == old.swap_bytes())
    {
        linked.words = words.to_vec();
    }
    finish(linked, options)
}

#[cfg(feature = "naga")]
fn link_through_wgsl(module: &Module, options: &Options) -> Result<Linked> {
    let survey = crate::plan::Survey::new(module, options)?;
    let Some(rewritten) = crate::early_return::rewrite(module, &survey, options)? else {
        return wgsl::link_spirv(module, options);
    };
    let mut linked = wgsl::link_spirv(&rewritten.module()?, options)?;
    rewritten.add_to(&mut linked.report);
    Ok(linked)
}

/// Applies `--deny-warnings`, and disassembles the module if assembly was asked for.
fn finish(mut linked: Linked, options: &Options) -> Result<Linked> {
    report::deny(&linked.report.warnings, options)?;
    if options.emit == Format::Spvasm {
        linked.text = Some(languages::disassemble(&linked.words)?);
    }
    Ok(linked)
}

/// Links WGSL. `name` is the file's name, for messages.
///
/// The source needs no header, and may leave the type off a name: `workgroupAdd(x)` is enough.
/// As WGSL it comes out as written, with the bodies added.
///
/// ```
/// let source = "
///     @group(0) @binding(0) var<storage, read_write> data: array<f32>;
///     @compute @workgroup_size(64)
///     fn main(@builtin(local_invocation_index) i: u32) { data[i] /= workgroupAdd(data[i]); }";
/// let mut options = spirv_group::Options::default();
/// options.emit = spirv_group::Format::Wgsl;
/// let linked = spirv_group::link_wgsl(source, "normalise.wgsl", &options)?;
/// assert!(linked.text.is_some_and(|wgsl| wgsl.contains("fn workgroupAdd(")));
/// # Ok::<(), spirv_group::Error>(())
/// ```
///
/// # Errors
///
/// If the source is invalid, and as [`link`].
#[cfg(feature = "naga")]
pub fn link_wgsl(source: &str, name: &str, options: &Options) -> Result<Linked, Error> {
    options.check()?;
    finish(wgsl::link_source(source, name, options)?, options)
}

/// Links a naga module that calls the stubs of the WGSL [`header`](crate::header), and gives one
/// that wgpu takes. [`Options::emit`] is not read.
///
/// # Errors
///
/// As [`link_wgsl`].
#[cfg(feature = "naga")]
pub fn link_naga(
    module: &naga::Module,
    options: &Options,
) -> Result<(naga::Module, report::Report), Error> {
    let options = Options { emit: Format::Wgsl, ..options.clone() };
    options.check()?;
    let (linked, report) = wgsl::link_module(module, &options)?;
    report::deny(&report.warnings, &options)?;
    Ok((linked, report))
}

/// The text, if a file is WGSL: by its name, or because it is text and no SPIR-V assembly.
fn as_wgsl<'a>(bytes: &'a [u8], name: &str) -> Option<&'a str> {
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))?;
    (name.to_lowercase().ends_with(".wgsl") || !languages::is_assembly(text) && !text.is_empty())
        .then_some(text)
}

/// Links a file's bytes, whether they are binary SPIR-V, SPIR-V assembly or WGSL.
///
/// # Errors
///
/// As [`read`], [`link`] and `link_wgsl`.
pub fn link_bytes(bytes: &[u8], name: &str, options: &Options) -> Result<Linked, Error> {
    match as_wgsl(bytes, name) {
        #[cfg(feature = "naga")]
        Some(source) => link_wgsl(source, name, options),
        _ => link(&read(bytes, &options.target)?, options),
    }
}

/// Lists the collectives that a module still has unlinked. Drivers may run those wrongly.
///
/// # Errors
///
/// If the module is malformed.
pub fn check(words: &[u32]) -> Result<Vec<Site>, Error> {
    Ok(inspect(words, &Options::default())?.sites)
}

/// Lists what linking a module with these options would replace, and warns of divergent calls.
///
/// # Errors
///
/// If the module is malformed.
pub fn inspect(words: &[u32], options: &Options) -> Result<Findings, Error> {
    pipeline::inspect_spirv(&Module::read(&prepare(words, options)?.words)?, options)
}

/// [`inspect`], for a file's bytes, whether they are binary SPIR-V, SPIR-V assembly or WGSL.
///
/// # Errors
///
/// If the input is malformed.
pub fn inspect_bytes(bytes: &[u8], name: &str, options: &Options) -> Result<Findings, Error> {
    match as_wgsl(bytes, name) {
        #[cfg(feature = "naga")]
        Some(source) => inspect_wgsl(source, name, options),
        _ => inspect(&read(bytes, &options.target)?, options),
    }
}

/// [`inspect`], for WGSL.
///
/// # Errors
///
/// If the source is invalid.
#[cfg(feature = "naga")]
pub fn inspect_wgsl(source: &str, name: &str, options: &Options) -> Result<Findings, Error> {
    wgsl::inspect(source, name, options)
}
