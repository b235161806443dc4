//! What real compilers make of divergent calls is refused, warned of, or linked so that it is right.

use crate::{consumers::*, support::*};
use spirv_group::{Error, Linked, Options};
use std::{fs, path::PathBuf};

/// Unoptimised and optimised.
const GLSLC_LEVELS: [&str; 2] = ["-g", "-O"];
const CLANG_LEVELS: [&str; 2] = ["-O0", "-O2"];

fn glslc(shop: &Workshop, source: &str, level: &str) -> PathBuf {
    shop.sh(&format!("glslc --target-env=vulkan1.2 {level} -Iinclude {source} -o a.spv"));
    shop.path("a.spv")
}

fn clang(shop: &Workshop, source: &str, level: &str) -> PathBuf {
    shop.sh(&format!("clang-22 -cl-std=CL2.0 --target=spirv64 {level} -c {source} -o a.spv"));
    shop.path("a.spv")
}

fn link(path: &PathBuf) -> Result<Linked, Error> {
    spirv_group::link_bytes(&fs::read(path).unwrap(), "a.spv", &Options::default())
}

/// Links a shader of 64 invocations, with these declarations and this body of `main`.
fn link_glsl(
    shop: &Workshop,
    declarations: &str,
    body: &str,
    level: &str,
) -> Result<Linked, Error> {
    let source = format!(
        "#version 460
         #extension GL_EXT_ray_query : enable
         #extension GL_EXT_buffer_reference : enable
         #extension GL_KHR_memory_scope_semantics : enable
         #extension GL_EXT_shader_realtime_clock : enable
         #include \"spirv_group.glsl\"
         layout(local_size_x = 64) in;
         layout(binding = 0) readonly buffer A {{ uint n; uint a[]; }};
         layout(binding = 1) buffer O {{ uint flag; uint other; uint o[]; }};
         {declarations}
         void main() {{ uint i = gl_LocalInvocationIndex, sum = 0u; {body} o[i] = sum; }}"
    );
    fs::write(shop.path("a.comp"), source.replace("CALL", "sum += workgroupAdd(a[i]);")).unwrap();
    link(&glslc(shop, "a.comp", level))
}

fn link_kernel(
    shop: &Workshop,
    attributes: &str,
    body: &str,
    level: &str,
) -> Result<Linked, Error> {
    let source = format!(
        "float imported(float x);
         {attributes} kernel void k(global int *a, global int *o) {{
           uint i = get_local_id(0); int sum = 0; {body} o[i] = sum; }}"
    );
    let source = source.replace("CALL", "sum += work_group_reduce_add(a[i]);");
    fs::write(shop.path("a.cl"), source).unwrap();
    link(&clang(shop, "a.cl", level))
}

#[track_caller]
fn assert_refused(outcome: Result<Linked, Error>, cause: &str, what: &str) {
    let Err(error) = outcome else { panic!("{what} links") };
    let message = error.message();
    assert!(message.contains("only part of the workgroup"), "{what}: {error}");
    assert!(message.contains(cause), "{what}: {error}");
}

#[track_caller]
fn warnings_of(outcome: Result<Linked, Error>, what: &str) -> Vec<String> {
    let report = outcome.unwrap_or_else(|error| panic!("{what}: {error}")).report;
    assert!(!report.sites.is_empty(), "{what}");
    report.warnings.into_iter().map(|warning| warning.message).collect()
}

#[test]
fn divergent_shaders_are_refused() {
    if !has_tools(&["glslc"]) {
        return;
    }
    let shop = Workshop::new();
    let racy = "other invocations may be writing";
    let coherent = "layout(binding = 2) coherent buffer C { uint c[]; };";
    let reference =
        "layout(buffer_reference) buffer R { uint x; }; layout(push_constant) uniform P { R r; };";
    let image = "layout(binding = 2, r32ui) uniform uimage2D image;";
    let scene = "layout(binding = 2) uniform accelerationStructureEXT scene;";
    let cases = [
        ("", "switch (i) { case 0: sum = 1u; default: CALL }", "LocalInvocationIndex"),
        ("", "for (uint k = 0u;; k++) { if (k < i) continue; CALL break; }", "LocalInvocationIndex"),
        ("", "int e; frexp(float(i), e); if (e < 3) CALL", "LocalInvocationIndex"),
        ("", "if (flag == 0u) CALL atomicOr(flag, i);", racy),
        ("", "if (o[n] == 0u) CALL atomicOr(o[i], 1u);", racy),
        (coherent, "c[a[i]] = 1u; if (c[0] == 0u) CALL", racy),
        ("layout(binding = 1) buffer B { uint b[]; };", "atomicOr(b[0], i); if (flag == 0u) CALL", racy),
        (reference, "atomicOr(r.x, i); if (r.x == 0u) CALL", racy),
        (image, "imageAtomicOr(image, ivec2(0), i); if (imageLoad(image, ivec2(0)).x == 0u) CALL", racy),
        ("", "if (clockRealtime2x32EXT().x == 0u) CALL", "ReadClock"),
        (
            scene,
            "rayQueryEXT query; rayQueryInitializeEXT(query, scene, 0u, 255u, vec3(i), 0.0, vec3(1), 9.0);
             while (rayQueryProceedEXT(query)) CALL",
            "RayQueryProceed",
        ),
    ];
    for level in GLSLC_LEVELS {
        for (declarations, body, cause) in cases {
            assert_refused(link_glsl(&shop, declarations, body, level), cause, body);
        }
    }
    for name in ["exit-block", "modf-pointer"] {
        assert_refused(link(&glslc(&shop, &format!("reports/{name}.comp"), "-g")), "", name);
    }
}

#[test]
fn uniform_shaders_link_without_warnings() {
    if !has_tools(&["glslc"]) {
        return;
    }
    let shop = Workshop::new();
    let by_pointer = "uint tile(bool full) { uint i = gl_LocalInvocationIndex, sum = 0u;
        bool edge = !full; if (edge && i >= n) return 0u; if (full) CALL return sum; }";
    let cases = [
        ("", "switch (n) { case 0: sum = i; default: CALL }"),
        ("", "for (uint k = 0u;; k++) { if (k == n) { CALL break; } }"),
        ("", "for (uint k = 0u; k < n; k++) { CALL if (i < k) continue; sum++; }"),
        ("", "do { CALL if (i < n) break; sum++; } while (false); CALL"),
        ("", "float whole; modf(float(n), whole); if (whole < 3.0) CALL"),
        ("", "if (other == 0u) CALL atomicOr(flag, i);"),
        ("", "if (flag == 0u) CALL"),
        ("shared uint count;", "atomicAdd(count, 1u); barrier(); if (count > n) CALL"),
        (by_pointer, "sum = tile(true) + tile(false);"),
    ];
    for level in GLSLC_LEVELS {
        for (declarations, body) in cases {
            assert_eq!(warnings_of(link_glsl(&shop, declarations, body, level), body), [""; 0]);
        }
        for name in ["moving-bound", "flag-in-helper"] {
            let module = glslc(&shop, &format!("reports/{name}.comp"), level);
            assert_eq!(warnings_of(link(&module), name), [""; 0]);
        }
    }
}

#[test]
fn the_idioms_of_real_shaders_give_their_sums() {
    if !has_tools(&["glslc"]) {
        return;
    }
    let shop = Workshop::new();
    // The first two words of the input stand for the push constants.
    let source = "#version 450
        #include \"spirv_group.glsl\"
        layout(local_size_x = 64) in;
        layout(binding = 0) readonly buffer A { uint first, last, a[]; };
        layout(binding = 1) buffer O { uint o[]; };
        void tile(uint i, const bool full) {
          for (uint t = first + i; t < last + i; t += 64) {
            if (!full && i >= 3) continue;
            o[t] += full ? workgroupAdd(a[t]) : 1000;
          }
        }
        void main() { tile(gl_LocalInvocationID.x, true); tile(gl_LocalInvocationID.x, false); }";
    fs::write(shop.path("a.comp"), source).unwrap();
    let values: Vec<u32> = (0..192).map(|index| index * 7 % 47).collect();
    let mut expected = vec![0; 64];
    for row in values.chunks(64).skip(1) {
        let sum: u32 = row.iter().sum();
        expected.extend((0..64).map(|index| if index < 3 { sum + 1000 } else { sum }));
    }
    let dispatch = Dispatch::row(64, &[&[64, 192], &values[..]].concat(), 192);
    let Some(consumer) = Consumer::of(Driver::lavapipe(8)) else { return };
    for level in GLSLC_LEVELS {
        consumer.check(&glslc(&shop, "a.comp", level), &[&[]], &dispatch, &expected);
    }
}

#[test]
fn a_subgroup_call_in_a_waterfall_takes_the_lanes_of_one_iteration() {
    if !has_tools(&["glslc"]) {
        return;
    }
    let shop = Workshop::new();
    let input: Vec<u32> = (0..32).collect();
    let dispatch = Dispatch::row(32, &input, 32);
    // The lanes of the same subgroup of 8 that have the same key.
    let peers =
        |lane: u32| (lane / 8 * 8..lane / 8 * 8 + 8).filter(move |peer| peer % 3 == lane % 3);
    if let Some(consumer) = Consumer::of(Driver::lavapipe(8)) {
        let counts: Vec<u32> = (0..32).map(|lane| peers(lane).count() as u32).collect();
        let module = glslc(&shop, "reports/waterfall-operator.comp", "-g");
        consumer.check(&module, &[&[]], &dispatch, &counts);
    }
    if let Some(dawn) = Consumer::dawn() {
        let maxima: Vec<u32> = (0..32).map(|lane| 100 - peers(lane).min().unwrap()).collect();
        dawn.check(&shop.path("reports/waterfall.wgsl"), &[&[]], &dispatch, &maxima);
    }
}

#[test]
fn a_row_call_that_stands_in_for_a_barrier_is_warned_of() {
    if !has_tools(&["glslc"]) {
        return;
    }
    let shop = Workshop::new();
    let lost = warnings_of(link(&glslc(&shop, "reports/lost-barrier.comp", "-g")), "lost-barrier");
    let [warning] = &lost[..] else { panic!("{lost:?}") };
    assert!(warning.contains("`tile`") && warning.contains("lost-barrier.comp:11"), "{warning}");

    let declarations = "shared uint tile[64];
        uint mirrored() { return tile[63u - gl_LocalInvocationIndex]; }";
    for (body, count) in [
        ("tile[i] = i; sum = workgroupColumnAdd(i, 8u); sum += mirrored();", 1),
        ("sum = mirrored(); sum += workgroupStridedAdd(i, 8u, 2u); tile[i] = i;", 1),
        ("if (i == 0u) tile[0] = n; sum = workgroupRowAdd(i, 8u); sum += tile[0];", 1),
        (
            "for (uint k = 0u; k < n; k++) { sum += mirrored(); barrier(); tile[i] = k; sum += workgroupRowAdd(k, 8u); }",
            1,
        ),
        ("tile[i] = i; sum = workgroupRowAdd(i, 8u); sum += tile[gl_LocalInvocationIndex];", 0),
        ("tile[i] = i; sum = workgroupRowAdd(i, 8u); barrier(); sum += mirrored();", 0),
        (
            "tile[i] = i; sum = workgroupAdd(i); sum += workgroupRowAdd(i, 8u); sum += mirrored();",
            0,
        ),
    ] {
        for level in GLSLC_LEVELS {
            let warnings = warnings_of(link_glsl(&shop, declarations, body, level), body);
            assert_eq!(warnings.len(), count, "{body} with {level}: {warnings:?}");
        }
    }
}

#[test]
fn a_kernel_is_refused_only_when_it_is_certain_to_diverge() {
    if !has_tools(&["clang-22"]) {
        return;
    }
    let shop = Workshop::new();
    let sized = "__attribute__((reqd_work_group_size(64, 1, 1)))";
    for level in CLANG_LEVELS {
        for (attributes, body) in
            [("", "if (i & 1) CALL"), ("", "if (i == 0) CALL"), (sized, "if (i < 40) CALL")]
        {
            assert_refused(link_kernel(&shop, attributes, body, level), "LocalInvocationId", body);
        }
        for body in [
            "if (i < 40) CALL",
            "if (a[i] > 0) CALL",
            "if (imported(1.0f) > 0) CALL",
            "float c; o[64] = sincos((float)i, &c); if (c > 0) CALL",
            "int v[2] = {0, 0}; vstore2((int2)(i), 0, v); if (v[1] > a[0]) CALL",
            "sum = work_group_broadcast(a[0], a[i]);",
        ] {
            let warnings = warnings_of(link_kernel(&shop, "", body, level), body);
            assert!(!warnings.is_empty(), "{body} with {level}");
        }
    }
    let uniform = "for (int k = 0; k < a[0]; k++) CALL";
    assert_eq!(warnings_of(link_kernel(&shop, "", uniform, "-O2"), uniform), [""; 0]);
}

#[test]
fn kernels_that_are_uniform_by_their_data_run() {
    if !has_tools(&["clang-22"]) {
        return;
    }
    let shop = Workshop::new();
    let warned: &[(&str, &str)] = &[("deny-warnings", "false")];
    let kernel = |input: &[u32]| Dispatch { entry_point: "k", ..Dispatch::row(32, input, 32) };
    for consumer in [Driver::intel(), Driver::pocl()].into_iter().filter_map(Consumer::of) {
        for level in CLANG_LEVELS {
            consumer.check(
                &clang(&shop, "reports/guard.cl", level),
                &[warned],
                &kernel(&[32]),
                &[32; 32],
            );

            // Each invocation gets the id of lane 1 of its own subgroup, whatever the width.
            let linked =
                consumer.link(&clang(&shop, "reports/loaded-id.cl", level), warned).unwrap();
            let ids = consumer.run(&linked, &kernel(&[1; 32]));
            let width = ids.iter().take_while(|id| **id == 1).count().max(2) as u32;
            assert_eq!(ids, (0..32).map(|id| id / width * width + 1).collect::<Vec<_>>());
        }
    }
}
