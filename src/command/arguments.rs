//! The subcommands and their arguments. Their doc comments are the `--help` text.

use super::{failure::Failure, flags::Flags};
use crate::{Format, Language, LibraryKind, Options};
use clap::{Args, Parser, Subcommand, ValueEnum};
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
    /// Replace a module's collectives with generated code, and validate the result
    #[command(after_help = "\
Examples:
  spirv-group link shader.spv -o linked.spv --target-env vulkan1.1 --report report.json
  spirv-group link shader.spv -o linked.spv --subgroup-size 32 --assume-linear-layout
  spirv-group link shader.wgsl -o shader.metal --emit msl")]
    Link(Link),
    /// List a module's unlinked collectives, and exit with 1 if there are any
    #[command(after_help = "Example:\n  spirv-group check build/*.spv")]
    Check(Check),
    /// Write the modules and the steps that sort, scan, reduce or compact a whole buffer
    #[cfg(feature = "naga")]
    #[command(after_help = "\
Examples:
  spirv-group plan sort --type f32 --values u32 --max-count 1000000 --emit wgsl -o sort
  spirv-group plan scan --type u32 --max-count 1000000 --exclusive -o scan")]
    Plan(Plan),
    /// Explain what mangled names or C signatures mean
    #[command(after_help = "\
Examples:
  spirv-group lookup _Z17__spirv_GroupFAddiiDh 'work_group_reduce_add(half)'
  nm -u kernel.o | grep group | spirv-group lookup --json")]
    Lookup {
        /// Write a JSON array
        #[arg(long)]
        json: bool,
        /// Mangled names or plain signatures. With none, or with -, they are read from standard input, one per line
        #[arg(value_name = "SYMBOL")]
        symbols: Vec<String>,
    },
    /// List the symbols that can be linked
    #[command(after_help = "Example:\n  spirv-group symbols work_group_scan")]
    Symbols {
        /// Write a JSON array
        #[arg(long)]
        json: bool,
        /// List only symbols whose name, signature or instruction contains this text, ignoring case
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
    /// Read IN as WGSL, whatever its extension
    #[arg(long)]
    pub wgsl: bool,
    #[command(flatten)]
    pub common: Common,
}

#[cfg(feature = "naga")]
#[derive(Args)]
pub struct Plan {
    #[command(flatten)]
    pub request: crate::Request,
    /// The folder for plan.json and the modules
    #[arg(short, long, value_name = "DIR")]
    pub output: PathBuf,
    #[command(flatten)]
    pub flags: Flags<true>,
}

#[derive(Args)]
pub struct Check {
    /// SPIR-V binaries, assembly or .wgsl files; - is standard input
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub flags: Flags<false>,
}

#[derive(Args)]
#[command(mut_arg("target-env", |argument| argument.required(true)))]
pub struct Library {
    /// The kind of module that the library will be linked with [default: shader for Vulkan and OpenGL, else kernel64]
    #[arg(long)]
    pub kind: Option<Kind>,
    /// The symbols to export [default: all that the target allows]
    #[arg(value_name = "SYMBOL")]
    pub symbols: Vec<String>,
    #[command(flatten)]
    pub common: Common,
}

// The arguments that `link` and `library` share. A doc comment here would replace their help.
#[derive(Args)]
pub struct Common {
    /// Where to write the result; - is standard output
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    /// Write the sites, strategies, scratch and device features as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Print the report's notes
    #[arg(short, long)]
    pub verbose: bool,
    #[command(flatten)]
    pub flags: Flags<true>,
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

impl Common {
    pub fn options(&self) -> Result<Options, Failure> {
        Ok(Options { emit: self.format(), ..self.flags.options()? })
    }

    /// The output language: that of `--emit`, or else of the output's extension, or else SPIR-V.
    pub fn format(&self) -> Format {
        let name = self.flags.value("emit").or_else(|| self.output.extension()?.to_str());
        name.and_then(|name| name.parse().ok()).unwrap_or_default()
    }
}
