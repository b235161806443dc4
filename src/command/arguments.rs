//! The command line.

use super::{failure::Failure, files};
use crate::{
    Constant, Format, KeepNative, Language, LibraryKind, Options, Target, TargetEnv, Validation,
};
use clap::{Args, Parser, Subcommand, ValueEnum};
use std::{fmt::Display, path::PathBuf, str::FromStr};

/// Links subgroup and workgroup collectives into SPIR-V modules.
#[derive(Parser)]
#[command(
    name = "spirv-group",
    version,
    after_help = "\
Examples:
  spirv-group header glsl > spirv_group.glsl
  spirv-group link shader.spv -o linked.spv
  spirv-group check linked.spv
  spirv-group lookup _Z21work_group_reduce_addDh"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Replace a module's collectives with bodies, and validate the result
    #[command(after_help = "\
Examples:
  spirv-group link shader.spv -o linked.spv --target-env vulkan1.1 --report report.json
  spirv-group link shader.spv -o linked.spv --subgroup-size 32 --assume-linear-layout
  spirv-group link shader.wgsl -o shader.metal --emit msl")]
    Link(Link),
    /// Exit with 1, and list the sites, if a module still has unlinked collectives
    #[command(after_help = "Example:\n  spirv-group check build/*.spv")]
    Check(Check),
    /// Explain symbols
    #[command(after_help = "\
Examples:
  spirv-group lookup _Z17__spirv_GroupFAddiiDh 'work_group_reduce_add(half)'
  nm -u kernel.o | grep group | spirv-group lookup --json")]
    Lookup {
        /// Write a JSON array
        #[arg(long)]
        json: bool,
        /// Mangled names or plain signatures; with none, or -, one per line of standard input
        #[arg(value_name = "SYMBOL")]
        symbols: Vec<String>,
    },
    /// List the symbols that can be linked
    #[command(after_help = "Example:\n  spirv-group symbols work_group_scan")]
    Symbols {
        /// Write a JSON array
        #[arg(long)]
        json: bool,
        /// Text that the name, signature or instruction must contain, in any case
        filter: Option<String>,
    },
    /// Print the header for a shading language
    #[command(after_help = "Example:\n  spirv-group header glsl > spirv_group.glsl")]
    Header { language: HeaderLanguage },
    /// Write a module that exports collectives, for spirv-link
    #[command(after_help = "\
Example:
  spirv-group library --target-env vulkan1.1 -o lib.spv _Z17__spirv_GroupFAddiif
  spirv-link --target-env spv1.3 shader.spv lib.spv -o linked.spv")]
    Library(Library),
    /// Print completions for a shell
    #[command(after_help = "Example:\n  source <(spirv-group completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Link {
    /// SPIR-V binary or assembly, or a .wgsl file; - is standard input
    #[arg(value_name = "IN")]
    pub input: PathBuf,
    /// Read IN as WGSL whatever its name
    #[arg(long)]
    pub wgsl: bool,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Check {
    /// SPIR-V binaries, assembly or .wgsl files; - is standard input
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub selection: Selection,
}

#[derive(Args)]
#[command(mut_arg("target_env", |argument| argument.required(true)))]
pub struct Library {
    /// The modules to be linked with [default: shader for Vulkan and OpenGL, else kernel64]
    #[arg(long)]
    pub kind: Option<Kind>,
    /// The symbols to export [default: all that the target allows]
    #[arg(value_name = "SYMBOL")]
    pub symbols: Vec<String>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Common {
    /// Where to write the result; - is standard output
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    /// The output's language [default: by OUT's extension, else spv]
    #[arg(long, value_name = "FORMAT")]
    emit: Option<Emit>,
    /// Write the sites, strategies, scratch and device features as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Give workgroup float sums and products the same bits on every driver
    #[arg(long)]
    deterministic: bool,
    /// Make Vulkan keep infinities, NaNs and the sign of zero
    #[arg(long)]
    preserve_float_specials: bool,
    /// Embed WGSL source and its path in SPIR-V
    #[arg(long)]
    debug_info: bool,
    /// Validate with this program instead of the embedded validator
    #[arg(long, value_name = "PATH", conflicts_with = "skip_validation")]
    spirv_val: Option<PathBuf>,
    /// Do not validate
    #[arg(long)]
    skip_validation: bool,
    #[command(flatten)]
    pub selection: Selection,
}

/// The flags that decide what is linked, and for which device.
#[derive(Args)]
pub struct Selection {
    /// Keep only this entry point
    #[arg(long, value_name = "NAME")]
    entry_point: Option<String>,
    /// Fix a specialisation constant; may be repeated
    #[arg(long, value_name = "ID=VALUE", value_parser = pair::<u32>)]
    specialize: Vec<(u32, Constant)>,
    /// Fix a WGSL override; may be repeated
    #[arg(long = "override", value_name = "NAME=VALUE", value_parser = pair::<String>)]
    overrides: Vec<(String, Constant)>,
    /// Leave bare instructions to the driver: workgroup, subgroup, or both
    #[arg(long, value_name = "SCOPES")]
    keep_native: Option<KeepNative>,
    /// Rebuild the module's own subgroup operations where the target lacks them
    #[arg(long)]
    polyfill: bool,
    /// Rebuild all of them, for subgroups of N invocations that meet in shared memory
    #[arg(long, value_name = "N")]
    emulate_width: Option<u32>,
    /// Exit with 1 on a warning
    #[arg(long)]
    deny_warnings: bool,

    /// The environment, as spirv-val names it, or webgpu; lets the SPIR-V version rise for speed
    #[arg(long, value_name = "ENV", help_heading = "Target")]
    target_env: Option<TargetEnv>,
    /// none, or any of basic,vote,arithmetic,ballot,shuffle,shuffle-relative,clustered,quad,rotate
    #[arg(long, value_name = "LIST", value_parser = subgroup_ops, help_heading = "Target")]
    subgroup_ops: Option<String>,
    /// The application enables shaderSubgroupExtendedTypes
    #[arg(long, conflicts_with = "no_extended_types", help_heading = "Target")]
    extended_types: bool,
    /// The device lacks shaderSubgroupExtendedTypes
    #[arg(long, alias = "no-subgroup-extended-types", help_heading = "Target")]
    no_extended_types: bool,
    /// The limit on scratch and the module's own shared memory together
    #[arg(long, value_name = "BYTES", help_heading = "Target")]
    max_shared_memory: Option<u32>,
    /// Take operations, features and limits from a Vulkan profile, as `vulkaninfo --json` writes
    #[arg(long, value_name = "FILE", help_heading = "Target")]
    pub device_profile: Option<PathBuf>,
    /// Which profile to take, if the file has several
    #[arg(long, value_name = "NAME", requires = "device_profile", help_heading = "Target")]
    profile_name: Option<String>,

    /// A full subgroup has exactly N lanes, and all are full if N divides the workgroup's X extent
    #[arg(long, value_name = "N", help_heading = PROMISES)]
    subgroup_size: Option<u32>,
    /// Subgroups are consecutive runs of invocations, in order, and only the last is short
    #[arg(long, help_heading = PROMISES)]
    assume_linear_layout: bool,
    /// The whole group reaches each call with the same operands, though the linker cannot prove it
    #[arg(long, help_heading = PROMISES)]
    assume_uniform: bool,
    /// The module's own shared memory leaves this much for scratch, however it is specialised
    #[arg(long, value_name = "BYTES", help_heading = PROMISES)]
    max_scratch: Option<u32>,
    /// No workgroup has more than N invocations
    #[arg(long, value_name = "N", help_heading = PROMISES)]
    max_workgroup_size: Option<u32>,
}

const PROMISES: &str = "Promises (a false one gives wrong results)";

#[derive(Clone, Copy, ValueEnum)]
enum Emit {
    Spv,
    Spvasm,
    #[value(alias = "metal")]
    Msl,
    Wgsl,
    Hlsl,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum HeaderLanguage {
    Glsl,
    Slang,
    Wgsl,
    WgslF16,
    Hlsl,
    Opencl,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Kind {
    Shader,
    ShaderVulkanMemoryModel,
    Kernel32,
    Kernel64,
}

impl From<HeaderLanguage> for Language {
    fn from(language: HeaderLanguage) -> Self {
        match language {
            HeaderLanguage::Glsl => Self::Glsl,
            HeaderLanguage::Slang => Self::Slang,
            HeaderLanguage::Wgsl => Self::Wgsl,
            HeaderLanguage::WgslF16 => Self::WgslF16,
            HeaderLanguage::Hlsl => Self::Hlsl,
            HeaderLanguage::Opencl => Self::OpenCl,
        }
    }
}

impl From<Kind> for LibraryKind {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Shader => Self::Shader,
            Kind::ShaderVulkanMemoryModel => Self::ShaderVulkanMemoryModel,
            Kind::Kernel32 => Self::Kernel32,
            Kind::Kernel64 => Self::Kernel64,
        }
    }
}

fn subgroup_ops(list: &str) -> Result<String, crate::Error> {
    Target::default().set_subgroup_ops(list).map(|()| list.to_owned())
}

fn pair<K: FromStr<Err: Display>>(text: &str) -> Result<(K, Constant), String> {
    let (key, value) = text.split_once('=').ok_or("it has no `=`")?;
    Ok((
        key.parse().map_err(|why| format!("`{key}`: {why}"))?,
        value.parse().map_err(|why| format!("{why}"))?,
    ))
}

impl Selection {
    /// Flags override what a profile says.
    pub fn options(&self) -> Result<Options, Failure> {
        let mut target = match &self.device_profile {
            Some(path) => {
                Target::from_profiles(&files::read_text(path)?, self.profile_name.as_deref())
                    .map_err(Failure::at(path))?
            }
            None => Target::default(),
        };
        target.env = self.target_env;
        self.subgroup_ops.iter().try_for_each(|list| target.set_subgroup_ops(list))?;
        target.extended_types |= self.extended_types;
        target.no_extended_types =
            self.no_extended_types || target.no_extended_types && !self.extended_types;
        target.max_scratch_bytes = self.max_scratch;
        target.shared_memory_bytes = self.max_shared_memory.or(target.shared_memory_bytes);
        target.subgroup_size = self.subgroup_size;
        target.assume_linear_layout = self.assume_linear_layout;
        target.max_workgroup_size = self.max_workgroup_size;

        let mut options = Options { target, ..Options::default() };
        options.entry_point.clone_from(&self.entry_point);
        options.specializations.extend(self.specialize.iter().copied());
        options.overrides.extend(self.overrides.iter().cloned());
        options.keep_native = self.keep_native.unwrap_or_default();
        options.polyfill = self.polyfill;
        options.assume_uniform = self.assume_uniform;
        options.emulate_width = self.emulate_width;
        options.deny_warnings = self.deny_warnings;
        Ok(options)
    }
}

impl Common {
    pub fn options(&self) -> Result<Options, Failure> {
        let mut options = self.selection.options()?;
        options.preserve_float_specials = self.preserve_float_specials;
        options.debug_info = self.debug_info;
        options.deterministic = self.deterministic;
        options.validation = match &self.spirv_val {
            Some(program) => Validation::External(program.clone()),
            None if self.skip_validation => Validation::Skip,
            None => Validation::Embedded,
        };
        options.emit = self.format();
        Ok(options)
    }

    pub fn format(&self) -> Format {
        let by_extension =
            || <Emit as ValueEnum>::from_str(self.output.extension()?.to_str()?, true).ok();
        match self.emit.or_else(by_extension).unwrap_or(Emit::Spv) {
            Emit::Spv => Format::Spv,
            Emit::Spvasm => Format::Spvasm,
            Emit::Msl => Format::Msl,
            Emit::Wgsl => Format::Wgsl,
            Emit::Hlsl => Format::Hlsl,
        }
    }
}
