//! What a collective is, and the SPIR-V that computes it.
//!
//! This crate serves `spirv-group` and changes with it. Depend on `spirv-group` instead.
#![forbid(unsafe_code)]

mod adapter;
mod build;
mod catalogue;
mod inject;
mod plan;
mod setup;
mod subgroup;
mod target;
mod workgroup;

pub use adapter::{Call, Parameter, Passing, Role};
pub use build::{Host, HostValue, Id, Injected};
pub use catalogue::*;
pub use inject::{Domain, Entry, EntryCode, EntryShape, Injector};
pub use plan::{Plan, Room, Strategy, Unsupported, choose};
pub use rspirv::spirv;
pub use target::{Model, Platform, Setting, Shape, SubgroupOps, Target};
