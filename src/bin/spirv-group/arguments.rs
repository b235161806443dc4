//! The command line.

use crate::{Failure, files};
use clap::{Args, Parser, Subcommand, ValueEnum};
use spirv_group::{
    Format, Language, LibraryKind, Options, SubgroupOps, Target, TargetEnv, Validation,
};
use std::path::PathBuf;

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
    Check {
        /// SPIR-V binaries, assembly or .wgsl files; - is standard input
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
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
    /// Validate with this program instead of the embedded validator
    #[arg(long, value_name = "PATH", conflicts_with = "skip_validation")]
    spirv_val: Option<PathBuf>,
    /// Do not validate
    #[arg(long)]
    skip_validation: bool,

    /// The environment, as spirv-val names it; lets the SPIR-V version rise for speed
    #[arg(long, value_name = "ENV", help_heading = "Target")]
    target_env: Option<TargetEnv>,
    /// none, or any of basic,vote,arithmetic,ballot,shuffle,shuffle-relative
    #[arg(long, value_name = "LIST", value_parser = subgroup_ops, help_heading = "Target")]
    subgroup_ops: Option<SubgroupOps>,
    /// The device lacks shaderSubgroupExtendedTypes
    #[arg(long, alias = "no-subgroup-extended-types", help_heading = "Target")]
    no_extended_types: bool,
    /// The limit on scratch and the module's own shared memory together
    #[arg(long, value_name = "BYTES", help_heading = "Target")]
    max_shared_memory: Option<u32>,
    /// Take operations, features and limits from the output of `vulkaninfo --json`
    #[arg(long, value_name = "FILE", help_heading = "Target")]
    device_profile: Option<PathBuf>,

    /// A full subgroup has exactly N lanes, and all are full if N divides the workgroup's X extent
    #[arg(long, value_name = "N", help_heading = PROMISES)]
    subgroup_size: Option<u32>,
    /// Subgroups are consecutive runs of invocations, in order, and only the last is short
    #[arg(long, help_heading = PROMISES)]
    assume_linear_layout: bool,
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

fn subgroup_ops(list: &str) -> Result<SubgroupOps, String> {
    let class = |name: &str| {
        let known = SubgroupOps::CLASSES.into_iter().find(|(_, known, _)| *known == name.trim());
        known.map(|(ops, ..)| ops).ok_or_else(|| {
            let names = SubgroupOps::CLASSES.map(|(_, name, _)| name).join(", ");
            format!("`{name}` is not one of {names}; or give `none` alone")
        })
    };
    if list == "none" { Ok(SubgroupOps::empty()) } else { list.split(',').map(class).collect() }
}

impl Common {
    /// Flags override what a profile says.
    pub fn options(&self) -> Result<Options, Failure> {
        let mut target = match &self.device_profile {
            Some(path) => {
                Target::from_device_profile(&files::read_text(path)?).map_err(Failure::at(path))?
            }
            None => Target::default(),
        };
        target.env = self.target_env;
        target.subgroup_ops = self.subgroup_ops.or(target.subgroup_ops);
        target.no_extended_types |= self.no_extended_types;
        target.shared_memory_bytes = self.max_shared_memory.or(target.shared_memory_bytes);
        target.subgroup_size = self.subgroup_size;
        target.assume_linear_layout = self.assume_linear_layout;
        target.max_workgroup_size = self.max_workgroup_size;

        let mut options = Options::default();
        options.target = target;
        options.deterministic = self.deterministic;
        options.validation = match &self.spirv_val {
            Some(program) => Validation::External(program.clone()),
            None if self.skip_validation => Validation::Skip,
            None => Validation::Embedded,
        };
        let by_extension = || Emit::from_str(self.output.extension()?.to_str()?, true).ok();
        options.emit = match self.emit.or_else(by_extension).unwrap_or(Emit::Spv) {
            Emit::Spv => Format::Spv,
            Emit::Spvasm => Format::Spvasm,
            Emit::Msl => Format::Msl,
            Emit::Wgsl => Format::Wgsl,
            Emit::Hlsl => Format::Hlsl,
        };
        Ok(options)
    }
}
