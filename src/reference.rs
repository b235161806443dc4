//! The headers' functions, as the manual's reference shows them.

use crate::{
    header::{self, functions::Function, listing},
    languages::wgsl,
};
use spirv_group_builtins::{Kind, Operation, Scope};

pub struct Entry {
    pub kind: Kind,
    pub scope: Scope,
    pub operation: Operation,
    pub has_items: bool,
    pub name: String,
    pub meaning: String,
    /// In GLSL, Slang and HLSL, in WGSL, and in OpenCL C unless it is a built-in there.
    pub signatures: [Option<String>; 3],
}

pub fn reference() -> Vec<Entry> {
    let entry = |own: &Function| {
        let in_opencl = own.kind.is_extension().then(|| header::opencl::signature(own));
        let signatures = [
            Some(header::glsl::signature(own)),
            Some(wgsl::signature(&header::wgsl::name(own), own)),
            in_opencl,
        ];
        Entry {
            kind: own.kind,
            scope: own.marker.scope().unwrap_or(Scope::Workgroup),
            operation: own.operation(),
            has_items: own.has_items,
            name: own.name().replace("##", ""),
            meaning: listing::meaning(own),
            signatures: signatures.map(|own| own.map(|text| text.replace("##", ""))),
        }
    };
    listing::listed().iter().map(entry).collect()
}
