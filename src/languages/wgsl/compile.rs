//! Runs naga on WGSL text, and turns its errors and panics into ours.

use super::{
    syntax::{Origin, Text},
    vulkan_layout,
};
use crate::{
    error::{Error, ErrorKind, Result},
    module::SUBGROUP_MINOR,
    options::Options,
    report::Report,
};
use naga::{
    back::{PipelineConstants, pipeline_constants::process_overrides, spv},
    proc::{BoundsCheckPolicies, BoundsCheckPolicy},
    valid::{Capabilities, ModuleInfo, ValidationFlags, Validator},
};

/// The newest SPIR-V that naga is asked for. From 1.5, Vulkan forbids the explicit layouts that
/// naga gives to the types of local variables.
const NEWEST_MINOR: u8 = 4;

/// The bounds checks that wgpu asks for on a device that does not check buffer accesses itself.
pub const BOUNDS_CHECKS: BoundsCheckPolicies = BoundsCheckPolicies {
    index: BoundsCheckPolicy::Restrict,
    buffer: BoundsCheckPolicy::Restrict,
    // WGSL allows either policy, and naga's `Restrict` gives invalid SPIR-V for unsigned coordinates.
    image_load: BoundsCheckPolicy::ReadZeroSkipWrite,
    binding_array: BoundsCheckPolicy::Unchecked,
};

/// Runs `work` on a thread with a large stack, and turns a panic there into an error.
///
/// naga and our own parser recurse over their input, and naga panics on some that it cannot translate.
#[cfg(not(target_family = "wasm"))]
pub fn guarded<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    /// Enough for the deepest nesting that the parser allows. Only the pages that are touched cost memory.
    const STACK_BYTES: usize = 256 << 20;
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|error| {
            Error::new(ErrorKind::Tool, format!("cannot start a thread for naga: {error}"))
        })?;
        thread.join().unwrap_or_else(|panic| {
            let formatted = panic.downcast_ref::<String>().map(String::as_str);
            let literal = panic.downcast_ref::<&str>().copied();
            let message = formatted.or(literal).unwrap_or("no reason given");
            Err(translators_limit(Origin { name: "", source: "" }, None, message))
        })
    })
}

/// Runs `work` directly. WebAssembly has no threads, and a panic there is an exception for the host.
#[cfg(target_family = "wasm")]
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    work()
}

/// An error's message followed by those of its causes, where naga keeps the detail.
pub fn with_causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

/// The error for a source that naga refuses. The linker's own checks passed, so it may well be valid.
pub fn translators_limit(origin: Origin, line: Option<u32>, cause: &str) -> Error {
    let cause = format!("our translator, naga, cannot take this: {cause}");
    let error = match line {
        Some(line) => {
            Error::new(ErrorKind::Tool, origin.explain(line, &cause)).at(origin.place(line))
        }
        None => Error::new(ErrorKind::Tool, cause),
    };
    error.with_help(
        "if the shader is valid, the limit is the translator's: write it another way, or emit WGSL",
    )
}

/// The same error, for a span of `text`, which is an edited copy of the origin's source.
fn limit_at(text: &str, origin: Origin, span: Option<naga::Span>, cause: &str) -> Error {
    let bytes = span.and_then(|span| span.to_range());
    let line = bytes.map(|bytes| Text::new(text, origin).line_at(bytes.start));
    translators_limit(origin, line, cause)
}

/// A validator that allows everything naga knows. Each back end refuses what its language lacks.
pub fn validator() -> Validator {
    Validator::new(ValidationFlags::all(), Capabilities::all())
}

/// Parses WGSL with naga, without validating it.
pub fn parse_only(text: &str, origin: Origin) -> Result<naga::Module> {
    naga::front::wgsl::parse_str(text).map_err(|error| {
        let span = error.labels().next().map(|(span, _)| span);
        limit_at(text, origin, span, error.message())
    })
}

/// WGSL that naga has parsed and validated.
pub struct Parsed<'a> {
    pub module: naga::Module,
    pub info: ModuleInfo,
    text: &'a str,
    origin: Origin<'a>,
}

impl<'a> Parsed<'a> {
    pub fn new(text: &'a str, origin: Origin<'a>) -> Result<Self> {
        let module = parse_only(text, origin)?;
        let info = validator().validate(&module).map_err(|error| {
            let innermost_span = error.spans().last().map(|(span, _)| *span);
            limit_at(text, origin, innermost_span, &with_causes(&error))
        })?;
        Ok(Self { module, info, text, origin })
    }

    /// The module with each override fixed at its default. naga writes overrides only in WGSL.
    pub fn with_overrides_fixed(&self) -> Result<(naga::Module, ModuleInfo)> {
        match process_overrides(&self.module, &self.info, None, &PipelineConstants::default()) {
            Ok((module, info)) => Ok((module.into_owned(), info.into_owned())),
            Err(error) => {
                let cause =
                    format!("the input's overrides cannot be fixed: {}", with_causes(&error));
                let help = "pass --override NAME=VALUE, give each a default, or emit WGSL, which keeps them";
                Err(Error::input(cause).with_help(help))
            }
        }
    }

    /// Tells the user which overrides were fixed, since the host can no longer set them.
    pub fn report_fixed_overrides(&self, report: &mut Report) {
        let names = self.module.overrides.iter().filter_map(|(_, constant)| constant.name.as_ref());
        let names: Vec<String> = names.map(|name| format!("`{name}`")).collect();
        if !names.is_empty() {
            report.add_notice(format!(
                "these overrides were fixed at their defaults, so the host cannot set them: {}; \
                 choose their values with --override, or for SPIR-V input with --specialize",
                names.join(", ")
            ));
        }
    }

    /// Compiles the module to SPIR-V for Vulkan.
    ///
    /// `with_lines` adds the source and line numbers. It is off unless asked for, because naga
    /// scans the source again for each line that it marks.
    pub fn spirv(&self, with_lines: bool, options: &Options) -> Result<Vec<u32>> {
        let (module, info) = self.with_overrides_fixed()?;
        let environment = options.target.environment();
        let minor = environment.map_or(SUBGROUP_MINOR, |env| env.minor.min(NEWEST_MINOR));
        let zeroing = if options.skips_zeroing {
            spv::ZeroInitializeWorkgroupMemoryMode::None
        } else {
            spv::ZeroInitializeWorkgroupMemoryMode::Polyfill
        };
        let debug_info = spv::DebugInfo {
            source_code: self.text,
            file_name: self.origin.name,
            language: spv::SourceLanguage::WGSL,
        };
        let settings = spv::Options {
            lang_version: (1, minor),
            flags: spv::WriterFlags::DEBUG | spv::WriterFlags::LABEL_VARYINGS,
            bounds_check_policies: if options.trusts_local_indices {
                BoundsCheckPolicies { index: BoundsCheckPolicy::Unchecked, ..BOUNDS_CHECKS }
            } else {
                BOUNDS_CHECKS
            },
            force_loop_bounding: false,
            zero_initialize_workgroup_memory: zeroing,
            use_storage_input_output_16: false,
            debug_info: with_lines.then_some(debug_info),
            ..Default::default()
        };
        let words = spv::write_vec(&module, &info, &settings, None)
            .map_err(|error| translators_limit(self.origin, None, &with_causes(&error)))?;
        vulkan_layout::repair(&words)
    }
}
