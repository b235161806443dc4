//! Inputs that once met a driver's bug, or a gap in a language's guarantees, inside our own bodies.

use crate::{consumers::*, support::*};
use std::{fs, path::PathBuf};

/// Compiles a GLSL source that has been written to `a.comp`.
fn compile(shop: &Workshop, source: &str) -> PathBuf {
    fs::write(shop.path("a.comp"), source).unwrap();
    shop.sh("glslang -V --target-env vulkan1.1 -Iinclude a.comp -o a.spv");
    shop.path("a.spv")
}

fn shader(size: u32, body: &str) -> String {
    format!(
        "#version 450
         #extension GL_GOOGLE_include_directive : require
         #include \"spirv_group.glsl\"
         layout(local_size_x = {size}) in;
         layout(binding = 0) buffer A {{ uint a[]; }};
         layout(binding = 1) buffer O {{ uint o[]; }};
         void main() {{ uint i = gl_LocalInvocationIndex; {body} }}"
    )
}

#[test]
fn a_short_last_subgroup_survives_a_loop_with_no_trips() {
    let Some(consumer) = Consumer::of(Driver::debian_lavapipe()) else { return };
    let shop = Workshop::new();
    let fixed = fs::read_to_string(shop.path("reports/lost-short-subgroup.comp")).unwrap();
    let shapes = [
        ("local_size_x = 39", [39, 1, 1]),
        ("local_size_x_id = 0", [39, 1, 1]),
        ("local_size_x = 12, local_size_y = 4", [12, 4, 1]),
    ];
    for (layout, shape) in shapes {
        let size: u32 = shape.iter().product();
        let module = compile(&shop, &fixed.replace("local_size_x = 39", layout));
        let dispatch = Dispatch { shape, ..Dispatch::row(size, &[2], size as usize) };
        consumer.check(&module, &[&[]], &dispatch, &(0..size).collect::<Vec<_>>());
    }
}

/// The shim sets every bit above its 32 lanes to rubbish, as Metal may.
#[test]
fn metals_ballots_have_no_bits_above_the_width() {
    let Some(consumer) = Consumer::metal() else { return };
    let shop = Workshop::new();
    let body = "uvec4 lanes = subgroupMatch(a[i], 1u); o[2 * i] = lanes.x; o[2 * i + 1] = lanes.y;";
    let module = compile(&shop, &shader(32, body));
    let every_lane = [u32::MAX, 0].repeat(32);
    consumer.check(&module, &[&[]], &Dispatch::row(32, &[1; 32], 64), &every_lane);
}
