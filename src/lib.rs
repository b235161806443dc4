//! Links subgroup and workgroup collectives into SPIR-V modules.
//!
//! A module can use reductions, scans, broadcasts, votes and shuffles in three ways: as bare
//! `OpGroup*` instructions, as OpenCL or libclc imports, or through one of the [`header`]s. [`link`]
//! replaces each use with code that suits a [`Target`], and validates the result.
//!
//! # At run time
//!
//! Link once the device is known, and tell the linker which features that device has.
//!
//! ```
//! use spirv_group::{Options, SubgroupOps};
//!
//! let mut options = Options::default();
//! options.target.subgroup_ops = Some(SubgroupOps::BASIC | SubgroupOps::ARITHMETIC);
//!
//! let bytes = std::fs::read("examples/sum.spvasm")?;
//! let words = spirv_group::read(&bytes, &options.target)?;
//! let linked = spirv_group::link(&words, &options)?;
//! // Pass `linked.words` to vkCreateShaderModule.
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
//! All except `ash` are on by default. With no features the library needs no C++ compiler, and
//! [`Options::validation`] must either name an external validator or skip validation.
//!
//! - `spirv-tools`: the embedded validator, assembler and disassembler.
//! - `naga`: WGSL input and output, MSL and HLSL output through naga, and [`plan()`].
//! - `spirv-cross`: MSL and HLSL output from SPIR-V, which supports far more shaders than naga.
//! - `ash`: a [`Target`] from Vulkan's own structures.
//! - `cli`: the `spirv-group` command.
#![forbid(unsafe_code)]
#![warn(missing_docs)]

#[cfg(feature = "naga")]
mod algorithms;
mod analysis;
#[cfg(feature = "cli")]
mod command;
mod early_return;
mod error;
mod find;
mod header;
mod languages;
mod library;
mod link;
mod module;
mod options;
mod pipeline;
mod plan;
#[cfg(feature = "naga")]
mod plan_request;
mod prepare;
#[cfg(feature = "naga")]
#[doc(hidden)]
#[allow(missing_docs, reason = "only the tests see it")]
pub mod reference;
mod report;
mod splice;
mod symbols;
mod validate;
mod warning;

#[cfg(feature = "naga")]
pub use algorithms::plan;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use command::command;
pub use error::{Error, ErrorKind, Place};
pub use header::{Language, header};
pub use languages::read;
pub use library::{LibraryKind, library};
pub use link::{check, inspect, inspect_bytes, link, link_bytes};
#[cfg(feature = "naga")]
pub use link::{inspect_wgsl, link_naga, link_wgsl};
pub use module::MAX_MODULE_BYTES;
pub use options::{Constant, Format, KeepNative, Options, Target, TargetEnv, Validation};
#[doc(hidden)]
pub use options::{Flag, Takes, Topic, flags};
pub use pipeline::{Findings, Linked};
#[cfg(feature = "naga")]
#[doc(hidden)]
pub use plan_request::{Spelling, plan_request};
pub use report::{EntryPoint, Rename, Report, Site};
#[cfg(feature = "naga")]
pub use spirv_group_algorithms::{
    Algorithm, Element, Launch, Module, Operator, Plan, Program, Request, Side,
};
pub use spirv_group_builtins::{SubgroupOps, Tuning};
pub use symbols::{Symbol, lookup, symbols};
pub use warning::Warning;
