//! WGSL that a browser takes links and runs, whatever naga makes of it.

use crate::{consumers::*, reports::input, support::*};
use std::fs;

const BUFFERS: &str = "@group(0) @binding(0) var<storage, read_write> a: array<u32>;
    @group(0) @binding(1) var<storage, read_write> o: array<u32>;";

/// A report's source, with its results in the output buffer.
fn report(name: &str) -> String {
    let source = fs::read_to_string(checkout().join(format!("tests/reports/{name}.wgsl"))).unwrap();
    match source.contains("binding(1)") {
        true => source,
        false => {
            format!("{BUFFERS}\n{}", source.split_once('\n').unwrap().1.replace("a[i] =", "o[i] ="))
        }
    }
}

fn shader(declarations: &str, body: &str) -> String {
    format!(
        "{declarations}\n{BUFFERS}\n@compute @workgroup_size(64)
        fn main(@builtin(local_invocation_index) i: u32, @builtin(global_invocation_id) g: vec3u) {{ {body} }}"
    )
}

fn check(
    consumers: &[Consumer],
    source: &str,
    flag_sets: &[&[(&str, &str)]],
    expected: impl Fn(usize) -> u32,
) {
    let shop = Workshop::new();
    fs::write(shop.path("a.wgsl"), source).unwrap();
    let (dispatch, expected) = (
        Dispatch::row(64, &values(), 256),
        (0..64).map(expected).chain([0; 192]).collect::<Vec<_>>(),
    );
    consumers
        .iter()
        .for_each(|consumer| consumer.check(&shop.path("a.wgsl"), flag_sets, &dispatch, &expected));
}

fn values() -> Vec<u32> {
    input()[1..65].to_vec()
}

fn before(end: usize) -> u32 {
    values()[..end].iter().sum()
}

#[test]
fn our_own_calls_take_any_arguments_in_every_language() {
    let (all, a) = (Consumer::all(), values());
    let (mut sorted, largest) = (a.clone(), *a.iter().max().unwrap());
    sorted.sort_unstable();
    check(&all, &report("alias-operator"), &[&[]], |_| largest);
    check(&all, &report("builtin-operator"), &[&[]], |_| largest);
    check(&all, &report("total-into-member"), &[&[]], |i| before(i) + before(64));
    check(&all, &report("nested-histogram"), &[&[]], |i| {
        a.iter().filter(|x| (**x as usize) < i).count() as u32
    });
    check(&all, &report("own-name"), BOTH_WAYS, |_| before(64));
    let private = shader(
        "var<private> keys: array<u32, 1>;",
        "keys[0] = a[i]; workgroupSort(&keys); o[i] = keys[0];",
    );
    check(&all, &private, &[&[]], |i| sorted[i]);
    let pairs = shader(
        "struct Pairs { keys: array<array<u32, 1>, 2>, values: array<u32, 1> }",
        "var s: Pairs; s.keys[1][0] = a[i]; s.values[0] = a[i];
        workgroupSort(&s.keys[workgroupMax(i32(i % 2))], &s.values); o[i] = s.keys[1][0] + s.values[0] + workgroupRowAdd(0u, 4i);",
    );
    check(&all, &pairs, &[&[]], |i| 2 * sorted[i]);
    let hiding = shader(
        "fn select(x: u32) -> u32 { return x + 1; } const vec3 = 2u;",
        "o[i] = select(workgroupExclusiveAdd(a[i])) * vec3;",
    );
    check(&all, &hiding, BOTH_WAYS, |i| 2 * before(i) + 2);
}

#[test]
fn a_built_in_function_is_an_operator_in_glsl_too() {
    let Some(lavapipe) = Consumer::of(Driver::lavapipe(8)).filter(|_| has_tools(&["glslang"]))
    else {
        return;
    };
    let shop = Workshop::new();
    let source = "#version 450\n#extension GL_GOOGLE_include_directive : require\n#include \"spirv_group.glsl\"
        layout(local_size_x = 64) in; layout(binding = 0) buffer A { uint a[]; }; layout(binding = 1) buffer O { uint o[]; };
        SPIRV_GROUP_OPERATOR(Most, uint, max, 0u)
        void main() { o[gl_LocalInvocationIndex] = workgroupMost(a[gl_LocalInvocationIndex]); }";
    fs::write(shop.path("a.comp"), source).unwrap();
    shop.sh("glslang -V --target-env vulkan1.1 -Iinclude a.comp -o a.spv");
    lavapipe.check(&shop.path("a.spv"), &[&[]], &Dispatch::row(64, &values(), 64), &[46; 64]);
}

#[test]
fn elections_signed_lanes_and_diagnostics_run_in_every_language() {
    let (all, a) = (Consumer::all(), values());
    for consumer in all.chunks(1) {
        let width = if consumer[0].language() == spirv_group::Format::Msl { 32 } else { 8 };
        check(consumer, &report("elect"), &[&[]], |_| a[1..].iter().step_by(width).sum());
    }
    let marked = shader(
        "requires pointer_composite_access;",
        "@diagnostic(off, derivative_uniformity) if true { o[i] = workgroupAdd(a[i]); }",
    );
    let takers: Vec<Consumer> = all.into_iter().filter(|own| own.name != "wgpu").collect();
    check(&takers, &marked, &[&[]], |_| before(64));
}

#[test]
fn branches_that_only_the_linker_can_prove_uniform_run_in_every_language() {
    let all = Consumer::all();
    for head in [
        "if g.x / 64 < a[0]",
        "if a[1] > 0 && (g.x - i == 0)",
        "for (var k = i; k < 64; k += 64)",
        "let both = vec2u(i, 1); switch both.y { case 0: { return; } default: {} }",
    ] {
        check(
            &all,
            &shader("", &format!("{head} {{ o[i] = workgroupExclusiveAdd(a[i]); }}")),
            &[&[]],
            before,
        );
    }
    let vouched = shader("", "if i < 64 + a[i] { o[i] = workgroupExclusiveAdd(a[i]); }");
    check(&all, &vouched, &[&[("assume-uniform", "true")]], before);
    check(&all, &report("emulate-after-flag"), &[&[("emulate-width", "32")]], |i| {
        before(i / 32 * 32 + 32) - before(i / 32 * 32)
    });
}

#[test]
fn what_naga_refuses_runs_in_dawn() {
    let Some(dawn) = Consumer::dawn() else { return };
    let (shop, a) = (Workshop::new(), values());
    for (name, source) in [
        ("texture", report("texture-load")),
        (
            "external",
            shader(
                "@group(1) @binding(0) var video: texture_external;",
                "o[i] = u32(workgroupAdd(textureLoad(video, g.xy)).x);",
            ),
        ),
    ] {
        let linked = spirv_group::link_wgsl(&source, name, &dawn.options(&[])).unwrap();
        fs::write(shop.path(&format!("{name}.wgsl")), linked.text.unwrap()).unwrap();
    }
    assert_eq!(dawn.refusals(&shop, "*.wgsl"), "");
    let dawn = [dawn];
    check(
        &dawn,
        &report("workgroup-pointer").replace("load(&w, i)", "load(&w, i) + a[i]"),
        BOTH_WAYS,
        |_| before(64),
    );
    let pointers = shader(
        "fn scan(x: ptr<storage, u32, read_write>, total: ptr<storage, u32, read_write>) { _ = workgroupInclusiveAdd(*x, total); }",
        "scan(&a[i], &o[i]);",
    );
    check(&dawn, &pointers, BOTH_WAYS, |_| before(64));
    let table: String = (0..5000).map(|n| format!("{n}, ")).collect();
    check(
        &dawn,
        &shader(
            &format!("const table = array({table});"),
            "o[i] = workgroupAdd(a[i]) + table[4999] + u32(sign(-1.5) + 1);",
        ),
        &[&[]],
        |_| before(64) + 4999,
    );
    let rows = shader(
        "enable subgroups; requires subgroup_id;",
        "o[i] = subgroupInclusiveMax(a[i]) + lane - lane;",
    )
    .replace("size(64)", "size(8, 8)")
    .replace(
        "vec3u)",
        "vec3u, @builtin(subgroup_invocation_id) lane: u32, @builtin(subgroup_id) id: u32)",
    );
    check(&dawn, &rows, &[&[]], |i| *a[i / 8 * 8..=i].iter().max().unwrap());
}

#[test]
fn a_texture_load_at_unsigned_coordinates_has_every_output() {
    for emit in ["spv", "msl", "hlsl"] {
        let mut options = spirv_group::Options::default();
        options.set("emit", emit).unwrap();
        assert_eq!(
            spirv_group::link_wgsl(&report("texture-load"), "a.wgsl", &options)
                .unwrap()
                .report
                .sites
                .len(),
            1
        );
    }
}
