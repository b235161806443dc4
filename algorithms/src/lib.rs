//! Sorts, scans, reduces and compacts whole buffers.
//!
//! `spirv_group::plan` turns a [`Request`] into a [`Program`]: linked modules, and a [`Plan`] of
//! dispatches that any engine can follow. With the feature `wgpu`, a `Recorder` follows one there.
// Only the Vulkan recorder allows it.
#![deny(unsafe_code)]
#![warn(missing_docs)]

mod choices;
mod column;
mod compact;
#[allow(missing_docs, reason = "only the linker sees it")]
mod context;
#[allow(missing_docs, reason = "only the linker sees it")]
mod draft;
mod element;
mod error;
mod expand;
#[allow(missing_docs, reason = "only the linker sees it")]
mod finish;
mod formula;
mod histogram;
#[allow(missing_docs, reason = "only the linker sees it")]
mod kernel;
#[doc(hidden)]
#[allow(missing_docs, reason = "only the linker sees it")]
pub mod look_back;
mod merge;
mod operators;
mod order;
mod plan;
#[cfg(any(feature = "wgpu", feature = "ash"))]
mod recorder;
mod reduce;
mod request;
mod runs;
mod scan;
mod search;
mod segments;
mod sort;
mod tile;
mod top_k;
mod tuning;

pub use choices::{Algorithm, Element, Operator, Side};
pub use error::Error;
pub use formula::Formula;
pub use plan::{
    Access, Binding, Buffer, Capacity, Indirect, Launch, Limits, Module, Plan, Program, Resource,
    ResourceKind, Step,
};
#[cfg(feature = "ash")]
#[doc(hidden)]
pub use recorder::vulkan;
#[cfg(feature = "wgpu")]
pub use recorder::webgpu::{Argument, Bound, Recorder};
pub use request::Request;

/// What only the linker uses. It is no part of the stable API.
#[doc(hidden)]
pub mod for_linker {
    pub use crate::{
        context::{Context, Device, Layout, Scalar, Signature, Source, Vendor},
        finish::{Interface, Variable},
        kernel::Kernel,
        tile::SHARED_MODULES,
    };
}

/// The buffers, steps and kernels that serve a request. The linker finishes the plan.
#[doc(hidden)]
pub fn draft(context: &context::Context) -> Result<draft::Draft, Error> {
    let draft = match context.request.algorithm {
        Algorithm::Sort => sort::draft(context),
        Algorithm::Scan => scan::draft(context),
        Algorithm::Reduce => reduce::draft(context),
        Algorithm::Compact => compact::draft(context),
        Algorithm::Runs => runs::draft(context),
        Algorithm::TopK => top_k::draft(context),
        Algorithm::Histogram => histogram::draft(context),
        Algorithm::Expand => expand::draft(context),
        Algorithm::Search => search::draft(context),
        Algorithm::Merge => merge::draft(context),
    }?;
    draft.check_sizes(context.device)?;
    Ok(draft)
}
