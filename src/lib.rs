//! Links subgroup and workgroup collectives into SPIR-V modules.
//!
//! A module uses reductions, scans, broadcasts, votes or shuffles as bare `OpGroup*` instructions,
//! as OpenCL or libclc imports, or through one of the [`header`]s. [`link`] gives it bodies that
//! suit a [`Target`], and validates the result.
//!
//! # At run time
//!
//! Link once the device is known, and tell the linker what it has.
//!
//! ```
//! use spirv_group::{Options, SubgroupOps};
//!
//! let mut options = Options::default();
//! options.target.subgroup_ops = Some(SubgroupOps::BASIC | SubgroupOps::ARITHMETIC);
//!
//! let bytes = std::fs::read("examples/sum.spvasm")?;
//! let linked = spirv_group::link(&spirv_group::read(&bytes, &options.target)?, &options)?;
//! // `linked.words` goes to vkCreateShaderModule.
//! assert!(spirv_group::check(&linked.words)?.is_empty());
//! assert_eq!(linked.report.sites[0].strategy, "atomic");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # From a `build.rs`
//!
//! ```
//! # let scratch = tempfile::tempdir()?;
//! # let out_dir = scratch.path();
//! # /*
//! let out_dir = std::path::PathBuf::from(std::env::var("OUT_DIR")?);
//! # */
//! println!("cargo::rerun-if-changed=examples/compact.wgsl");
//! let mut options = spirv_group::Options::default();
//! options.emit = spirv_group::Format::Wgsl;
//! let source = std::fs::read_to_string("examples/compact.wgsl")?;
//! let linked = spirv_group::link_wgsl(&source, "compact.wgsl", &options)?;
//! std::fs::write(out_dir.join("compact.wgsl"), linked.text.unwrap_or_default())?;
//! # assert!(std::fs::read_to_string(out_dir.join("compact.wgsl"))?.contains("workgroupBarrier"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Features
//!
//! All are on by default. With none, the library needs no C++ compiler, and [`Options::validation`]
//! must name a validator or skip it.
//!
//! - `spirv-tools`: the embedded validator, assembler and disassembler.
//! - `naga`: WGSL in; MSL, WGSL and HLSL out.
//! - `cli`: the `spirv-group` command.
#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod capabilities;
mod error;
mod find;
mod header;
mod library;
mod link;
mod module;
mod options;
mod plan;
mod report;
mod splice;
mod symbols;
mod translate;
mod validate;

pub use error::{Error, ErrorKind};
pub use header::{Language, header};
pub use library::{LibraryKind, library};
pub use link::{Linked, check, link};
pub use module::MAX_MODULE_BYTES;
pub use options::{Format, Options, Target, TargetEnv, Validation};
pub use report::{EntryPoint, Report, Site};
pub use spirv_group_builtins::SubgroupOps;
pub use symbols::{Symbol, lookup, symbols};
#[cfg(feature = "naga")]
pub use translate::link_wgsl;
pub use translate::read;
