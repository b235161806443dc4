//! What the linker tells an algorithm: the request, the device, and what the user's source declares.

use crate::request::Request;
use std::collections::{BTreeMap, BTreeSet};

/// All that a plan depends on.
#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    pub request: &'a Request,
    pub device: Device,
    pub source: &'a Source,
}

/// The limits that kernels must fit, and whose tuning they take.
#[derive(Clone, Copy, Debug)]
pub struct Device {
    pub vendor: Vendor,
    pub invocations: u32,
    pub shared_bytes: u32,
    pub buffer_bytes: u64,
    /// `None` if nothing is known. The plan then says how many it needs.
    pub storage_buffers: Option<u32>,
}

/// The kinds of device that the tuning table tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vendor {
    AnyGpu,
    Amd,
    Nvidia,
    Apple,
    Adreno,
    Cpu,
}

/// What the user's source declares. It is empty if there is no source.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pub functions: BTreeSet<String>,
    /// `Element` and `Value`, where the request has `struct` for them.
    pub types: BTreeMap<String, Layout>,
}

impl Source {
    pub(crate) fn declares(&self, function: &str) -> bool {
        self.functions.contains(function)
    }
}

/// A type of the user's, as a storage buffer holds it.
#[derive(Clone, Debug)]
pub struct Layout {
    /// The type as WGSL spells it with no aliases.
    pub spelling: String,
    /// The bytes from one element of an array to the next.
    pub stride: u32,
    pub scalars: Vec<Scalar>,
}

/// One scalar within a type.
#[derive(Clone, Debug)]
pub struct Scalar {
    /// What follows a value's name to reach it, such as `.position[2]`.
    pub path: String,
    /// `u32`, `i32` or `f32`. The total of a user's look-back may also have `f16` and `bool`.
    pub ty: &'static str,
}

/// A function that the source must declare. Types are spelled with no aliases.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub name: &'static str,
    pub parameters: Vec<String>,
    pub result: String,
}
