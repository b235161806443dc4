//! Runs naga.

use super::vulkan_layout;
use crate::{
    error::{Error, Place, Result},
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
    image_load: BoundsCheckPolicy::Restrict,
    binding_array: BoundsCheckPolicy::Unchecked,
};

/// naga recurses over its input, and panics on some that it cannot translate.
#[cfg(not(target_family = "wasm"))]
pub fn guarded<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    const STACK_BYTES: usize = 256 << 20;
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|error| {
            Error::new(
                crate::error::ErrorKind::Tool,
                format!("cannot start a thread for naga: {error}"),
            )
        })?;
        thread.join().unwrap_or_else(|payload| {
            let said = payload.downcast_ref::<String>().map(String::as_str);
            let said =
                said.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no reason given");
            Err(Error::target(format!("naga cannot translate the module: {said}")))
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

pub fn invalid(diagnostic: &str, name: &str, line: Option<u32>) -> Error {
    let error = Error::input(format!(
        "the input is not valid WGSL: {}",
        diagnostic.trim_start_matches("error: ").trim_end()
    ));
    line.into_iter()
        .fold(error, |error, line| error.at(Place::new(None, Some((name.to_owned(), line)))))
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

pub fn parse_only(text: &str, name: &str) -> Result<naga::Module> {
    naga::front::wgsl::parse_str(text).map_err(|error| {
        invalid(
            &error.emit_to_string_with_path(text, name),
            name,
            error.location(text).map(|at| at.line_number),
        )
    })
}

impl<'a> Parsed<'a> {
    pub fn new(text: &'a str, name: &'a str) -> Result<Self> {
        let module = parse_only(text, name)?;
        let info = validator().validate(&module).map_err(|error| {
            let line = error.spans().last().map(|(span, _)| span.location(text).line_number);
            invalid(&error.emit_to_string_with_path(text, name), name, line)
        })?;
        Ok(Self { module, info, text, name })
    }

    pub fn has_open_override(&self) -> bool {
        self.module.overrides.iter().any(|(_, own)| own.init.is_none())
    }

    /// The module with each override at its default, or at `otherwise` if it has none.
    pub fn fixed(&self, otherwise: Option<f64>) -> Result<(naga::Module, ModuleInfo)> {
        let open = self.module.overrides.iter().filter(|(_, own)| own.init.is_none());
        let key = |own: &naga::Override| own.id.map(|id| id.to_string()).or(own.name.clone());
        let constants: PipelineConstants =
            open.filter_map(|(_, own)| key(own).zip(otherwise)).collect();
        let (module, info) = process_overrides(&self.module, &self.info, None, &constants).map_err(|error| {
            Error::input(format!("the input's overrides cannot be fixed: {}", with_causes(&error)))
                .with_help("pass --override NAME=VALUE, give each a default, or emit WGSL, which keeps them")
        })?;
        Ok((module.into_owned(), info.into_owned()))
    }

    /// naga takes time in proportion to the source for each line that it marks.
    pub fn spirv(
        &self,
        otherwise: Option<f64>,
        with_lines: bool,
        options: &Options,
    ) -> Result<Vec<u32>> {
        let (module, info) = self.fixed(otherwise)?;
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
            Error::target(format!("naga cannot write SPIR-V: {}", with_causes(&error)))
        })?)
    }
}
