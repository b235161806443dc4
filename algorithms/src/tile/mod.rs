//! The WGSL that algorithms share, and the steps that go with it.

pub mod chain;
pub mod input;
pub mod packing;
pub mod prepare;

/// The modules that every kernel may import.
pub const SHARED_MODULES: &[(&str, &str)] = &[
    ("tile::bisect", include_str!("bisect.wgsl")),
    ("tile::blocked", include_str!("blocked.wgsl")),
    ("tile::counts", include_str!("counts.wgsl")),
    ("tile::digit_look_back", include_str!("digit_look_back.wgsl")),
    ("tile::flags", include_str!("flags.wgsl")),
    ("tile::fold", include_str!("fold.wgsl")),
    ("tile::look_back", include_str!("look_back.wgsl")),
    ("tile::order", include_str!("order.wgsl")),
    ("tile::places", include_str!("places.wgsl")),
    ("tile::plane", include_str!("plane.wgsl")),
    ("tile::prepare", include_str!("prepare.wgsl")),
    ("tile::radix_key", include_str!("radix_key.wgsl")),
    ("tile::state", include_str!("state.wgsl")),
    ("tile::state_buffer", include_str!("state_buffer.wgsl")),
    ("tile::wide", include_str!("wide.wgsl")),
];
