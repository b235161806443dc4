//! Sorts, scans, reduces and compacts whole buffers.
//!
//! `spirv_group::plan` turns a [`Request`] into a [`Program`]: linked modules, and a [`Plan`] of
//! dispatches that any engine can follow. With the feature `wgpu`, a `Recorder` follows one there.
#![forbid(unsafe_code)]
#![warn(missing_docs)]

#[allow(missing_docs, reason = "only the linker sees it")]
mod draft;
mod folds;
mod plan;
#[cfg(feature = "wgpu")]
mod recorder;
mod request;
mod sort;

#[doc(hidden)]
pub use draft::{Device, Draft, Source};
pub use plan::{Binding, Buffer, Indirect, Launch, Module, Plan, Program, Step};
#[cfg(feature = "wgpu")]
pub use recorder::{Bound, Recorder};
pub use request::{Algorithm, Element, Error, Operator, Request};

/// The plan and its sources, which have yet to be linked.
#[doc(hidden)]
pub fn draft(request: &Request, device: Device) -> Result<Draft, Error> {
    request.check()?;
    match request.algorithm {
        Algorithm::Sort => sort::sort(request, device),
        Algorithm::Scan => folds::scan(request, device),
        Algorithm::Reduce => folds::reduce(request, device),
        Algorithm::Compact => folds::compact(request, device),
    }
}
