//! The headers' functions, as the manual's reference shows them.

use crate::{
    header::{self, functions::Function, listing},
    languages::wgsl,
};
use spirv_group_builtins::{Kind, Operation, Scope};

/// One overload of a function.
pub struct Entry {
    pub kind: Kind,
    pub scope: Scope,
    pub operation: Operation,
    pub has_items: bool,
    pub name: String,
    /// What it computes, in whole sentences.
    pub meaning: String,
    /// Its signature in GLSL, which Slang and HLSL share.
    pub glsl: String,
    pub wgsl: String,
    /// Its signature in OpenCL C, unless that language has it built in.
    pub opencl: Option<String>,
}

/// Removes the operators that paste a user's name into a macro.
fn without_pasting(text: String) -> String {
    text.replace("##", "")
}

fn entry(function: &Function) -> Entry {
    let opencl = function.kind.is_extension().then(|| header::opencl::signature(function));
    Entry {
        kind: function.kind,
        scope: function.marker.scope().unwrap_or(Scope::Workgroup),
        operation: function.operation(),
        has_items: function.has_items,
        name: without_pasting(function.name()),
        meaning: listing::meaning(function),
        glsl: without_pasting(header::glsl::signature(function)),
        wgsl: wgsl::signature(&header::wgsl::name(function), function),
        opencl: opencl.map(without_pasting),
    }
}

pub fn reference() -> Vec<Entry> {
    listing::listed().iter().map(entry).collect()
}
