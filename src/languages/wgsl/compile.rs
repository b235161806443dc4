//! Runs naga.

use super::{
    syntax::{Origin, Text},
    vulkan_layout,
};
use crate::{
    error::{Error, ErrorKind, Result},
    module::SUBGROUP_MINOR,
    options::Options,
};
use naga::{
    back::{PipelineConstants, pipeline_constants::process_overrides, spv},
    proc::{BoundsCheckPolicies, BoundsCheckPolicy},
    valid::{Capabilities, ModuleInfo, ValidationFlags, Validator},
};

/// From SPIR-V 1.5 Vulkan forbids the layouts that naga gives to the types of local variables.
const NEWEST_MINOR: u8 = 4;

/// What wgpu asks for, less where the device checks buffers itself.
pub const BOUNDS_CHECKS: BoundsCheckPolicies = BoundsCheckPolicies {
    index: BoundsCheckPolicy::Restrict,
    buffer: BoundsCheckPolicy::Restrict,
    // naga's `Restrict` is invalid SPIR-V for unsigned coordinates. WGSL allows either.
    image_load: BoundsCheckPolicy::ReadZeroSkipWrite,
    binding_array: BoundsCheckPolicy::Unchecked,
};

/// naga recurses over its input, and panics on some that it cannot translate.
#[cfg(not(target_family = "wasm"))]
pub fn guarded<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    const STACK_BYTES: usize = 256 << 20;
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|error| {
            Error::new(ErrorKind::Tool, format!("cannot start a thread for naga: {error}"))
        })?;
        thread.join().unwrap_or_else(|payload| {
            let said = payload.downcast_ref::<String>().map(String::as_str);
            let said =
                said.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no reason given");
            Err(translators_limit(Origin { name: "", source: "" }, None, said))
        })
    })
}

/// WebAssembly has no threads, and a panic there is an exception for the host.
#[cfg(target_family = "wasm")]
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    work()
}

/// An error with its chain of causes, where naga keeps the detail.
pub fn with_causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

/// The linker's own reading found nothing wrong, so the input may well be valid.
pub fn translators_limit(origin: Origin, line: Option<u32>, cause: &str) -> Error {
    let cause = format!("our translator, naga, cannot take this: {cause}");
    let error = Error::new(
        ErrorKind::Tool,
        line.map_or(cause.clone(), |line| origin.explain(line, &cause)),
    );
    let error = error.with_help(
        "if the shader is valid, the limit is the translator's: write it another way, or emit WGSL",
    );
    line.into_iter().fold(error, |error, line| error.at(origin.place(line)))
}

fn refusal(text: &str, origin: Origin, span: Option<naga::Span>, cause: &str) -> Error {
    let line =
        span.and_then(|own| own.to_range()).map(|own| Text::new(text, origin).line_at(own.start));
    translators_limit(origin, line, cause)
}

/// With everything that naga knows allowed: the back ends refuse what they lack.
pub fn validator() -> Validator {
    Validator::new(ValidationFlags::all(), Capabilities::all())
}

pub struct Parsed<'a> {
    pub module: naga::Module,
    pub info: ModuleInfo,
    text: &'a str,
    name: &'a str,
}

pub fn parse_only(text: &str, origin: Origin) -> Result<naga::Module> {
    naga::front::wgsl::parse_str(text).map_err(|error| {
        refusal(text, origin, error.labels().next().map(|(span, _)| span), error.message())
    })
}

impl<'a> Parsed<'a> {
    pub fn new(text: &'a str, origin: Origin<'a>) -> Result<Self> {
        let module = parse_only(text, origin)?;
        let info = validator().validate(&module);
        let info = info.map_err(|error| {
            refusal(text, origin, error.spans().last().map(|(span, _)| *span), &with_causes(&error))
        })?;
        Ok(Self { module, info, text, name: origin.name })
    }

    /// The module with each override at its default.
    pub fn fixed(&self) -> Result<(naga::Module, ModuleInfo)> {
        let constants = PipelineConstants::default();
        let (module, info) = process_overrides(&self.module, &self.info, None, &constants).map_err(|error| {
            Error::input(format!("the input's overrides cannot be fixed: {}", with_causes(&error)))
                .with_help("pass --override NAME=VALUE, give each a default, or emit WGSL, which keeps them")
        })?;
        Ok((module.into_owned(), info.into_owned()))
    }

    /// naga takes time in proportion to the source for each line that it marks.
    pub fn spirv(&self, with_lines: bool, options: &Options) -> Result<Vec<u32>> {
        let (module, info) = self.fixed()?;
        let language = spv::SourceLanguage::WGSL;
        let settings = spv::Options {
            lang_version: (
                1,
                options
                    .target
                    .environment()
                    .map_or(SUBGROUP_MINOR, |env| env.minor.min(NEWEST_MINOR)),
            ),
            flags: spv::WriterFlags::DEBUG | spv::WriterFlags::LABEL_VARYINGS,
            bounds_check_policies: BOUNDS_CHECKS,
            force_loop_bounding: false,
            zero_initialize_workgroup_memory: match options.skips_zeroing {
                true => spv::ZeroInitializeWorkgroupMemoryMode::None,
                false => spv::ZeroInitializeWorkgroupMemoryMode::Polyfill,
            },
            use_storage_input_output_16: false,
            debug_info: with_lines.then_some(spv::DebugInfo {
                source_code: self.text,
                file_name: self.name,
                language,
            }),
            ..Default::default()
        };
        let words = spv::write_vec(&module, &info, &settings, None);
        vulkan_layout::repair(words.map_err(|error| {
            translators_limit(
                Origin { name: self.name, source: self.text },
                None,
                &with_causes(&error),
            )
        })?)
    }
}
