//! What a collective is, and the code that computes it.
//!
//! A `Call` becomes a `Request`. A `Domain` has `select` choose a plan of strategies for each request,
//! and emits each plan through the builder as a tree of statements. `write` turns those statements
//! into SPIR-V or WGSL.
//!
//! Two words are used throughout. A *fold* is a reduction or a scan. The *host* is the user's
//! module, to which the bodies are added.
//!
//! This crate serves `spirv-group` and changes with it. Depend on `spirv-group` instead.
#![forbid(unsafe_code)]

mod build;
mod call;
mod catalogue;
mod domain;
mod estimate;
mod fitting;
mod lent;
mod monoid;
mod plan;
mod prologue;
mod request;
mod routine;
mod select;
mod subgroup;
mod target;
mod unswitching;
mod workgroup;
mod write;

pub use call::{Call, Combiner, Form, Id, OpenArray, Parameter, Role, Signature};
pub use catalogue::*;
pub use domain::{Domain, Room, Summary, why_unsupported};
pub use estimate::Estimate;
pub use fitting::Shortage;
pub use lent::Lent;
pub use request::{Reach, Request, Unsupported};
pub use rspirv::spirv;
pub use target::{
    Config, Consumer, Dialect, Features, Layout, MAX_WIDTH, Model, Shape, SubgroupOps, Tuning,
    Workaround, Workarounds,
};
pub use write::{
    spirv::{Entry, EntryCode, EntryShape, Host, HostValue, Injected, Injector},
    wgsl::{WgslHost, WgslType, WgslWriter},
};
