//! WGSL that a browser takes links and runs, whatever naga makes of it.

use crate::{consumers::*, languages::all_without_subgroups, reports::input, support::*};
use fastrand::Rng;
use std::{collections::BTreeSet, fs};

const BUFFERS: &str = "@group(0) @binding(0) var<storage, read_write> a: array<u32>;
    @group(0) @binding(1) var<storage, read_write> o: array<u32>;";

/// The source of one of `tests/reports`. If it works in place, it is made to write the output buffer.
fn report(name: &str) -> String {
    let source = fs::read_to_string(checkout().join(format!("tests/reports/{name}.wgsl"))).unwrap();
    if source.contains("binding(1)") {
        return source;
    }
    let (_, after_buffer) = source.split_once("array<u32>;\n").unwrap();
    format!("{BUFFERS}\n{}", after_buffer.replace("a[i] =", "o[i] ="))
}

/// A shader of 64 invocations, with the buffers `a` and `o`, its index `i` and its global id `g`.
fn shader(declarations: &str, body: &str) -> String {
    format!(
        "{declarations}\n{BUFFERS}\n@compute @workgroup_size(64)
        fn main(@builtin(local_invocation_index) i: u32, @builtin(global_invocation_id) g: vec3u) {{ {body} }}"
    )
}

/// Runs a source on `values()`. Output word `i` must be `expected(i)` for the first 64, and 0 after that.
fn check(
    consumers: &[Consumer],
    source: &str,
    flag_sets: &[&[(&str, &str)]],
    expected: impl Fn(usize) -> u32,
) {
    let shop = Workshop::new();
    fs::write(shop.path("a.wgsl"), source).unwrap();
    // The Metal shim must be told the size. Some of the reports have fewer invocations than 64.
    let has_size = |size: &u32| source.contains(&format!("@workgroup_size({size})"));
    let size = [16, 24, 32].into_iter().find(has_size).unwrap_or(64);
    let dispatch = Dispatch::row(size, &values(), 256);
    let expected: Vec<u32> = (0..64).map(expected).chain([0; 192]).collect();
    for consumer in consumers {
        consumer.check(&shop.path("a.wgsl"), flag_sets, &dispatch, &expected);
    }
}

fn values() -> Vec<u32> {
    input()[1..65].to_vec()
}

/// The sum of the values before this index.
fn before(end: usize) -> u32 {
    values()[..end].iter().sum()
}

#[test]
fn our_own_calls_take_any_arguments_in_every_language() {
    let all = Consumer::all();
    let a = values();
    let largest = *a.iter().max().unwrap();
    let mut sorted = values();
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
fn aliases_of_what_is_passed_suit_naga() {
    let all = all_without_subgroups();
    // Each invocation has the items a[i], 1 and 2, and writes the sum before its last.
    let before_last_item = |i: usize| before(i + 1) + 3 * i as u32 + 1;
    check(&all, &report("array-alias"), &[&[]], |i| if i < 16 { before_last_item(i) } else { 0 });
    let nested = shader(
        "alias Word = u32; alias Three = array<Word, 3>; alias Rows = array<Three, 2>;
        struct Pair { both: array<Word, 2> }
        fn add(x: Pair, y: Pair) -> Pair { return Pair(array<Word, 2>(x.both[0] + y.both[0], 0)); }",
        "var word: Word = a[i];
        var inferred = array(word, 1, 2);
        var rows: Rows;
        rows[1] = inferred;
        workgroupExclusiveAddItems(&inferred);
        workgroupExclusiveAddItems(&rows[1]);
        let sum = workgroupReduce(Pair(array(word, word)), add, Pair());
        { let u32 = 0u; let array = 0u; var three: Three; o[i] = three[u32] + array; }
        o[i] += inferred[2] + rows[1][2] + sum.both[0];",
    );
    check(&all, &nested, &[&[]], |i| 2 * before_last_item(i) + before(64));
}

#[test]
fn an_output_may_be_a_pointer_that_a_let_holds() {
    let all = all_without_subgroups();
    check(
        &all,
        &report("pointer-total"),
        &[&[]],
        |i| if i < 24 { before(i) + before(24) } else { 0 },
    );
    let pointers = shader(
        "struct Sums { all: array<u32, 3> }
        fn into(sums: ptr<function, Sums>, x: u32) { let p = &(*sums).all[2]; _ = workgroupInclusiveAdd(x, p); }",
        "var sums: Sums;
        var k = 1;
        let all = &sums.all;
        let second = &(*all)[k];
        k = 0;
        { let sums = a[i]; _ = workgroupInclusiveAdd(sums, second); }
        for (let first = &sums.all[k]; k < 1; k++) { _ = workgroupInclusiveAdd(1u, first); }
        into(&sums, 2u);
        let out = &o[i];
        _ = workgroupInclusiveAdd(3u, out);
        o[i] += sums.all[0] + 1000 * sums.all[1] + 7 * sums.all[2];",
    );
    check(&all, &pointers, &[&[]], |_| 3 * 64 + 64 + 1000 * before(64) + 7 * 2 * 64);
}

#[test]
fn a_literal_takes_the_type_of_the_other_data() {
    let all = all_without_subgroups();
    check(&all, &report("abstract-literal"), &[&[]], |i| u32::from(i < 24));
    let literals = shader(
        "fn add(x: f32, y: f32) -> f32 { return x + y; }",
        "var total: u32;
        let count = workgroupExclusiveAdd(1, &total);
        let by_operator: f32 = workgroupReduce(2, add, 0);
        let by_identity: f32 = workgroupReduce(1, min, 2.5);
        let alone: i32 = workgroupAdd(3);
        o[i] = a[i] + count + total + u32(by_operator + by_identity) + u32(alone);",
    );
    let a = values();
    check(&all, &literals, &[&[]], |i| a[i] + i as u32 + 64 + 128 + 1 + 192);
}

#[test]
fn the_advice_for_a_lent_array_that_is_not_enough_works() {
    let all = all_without_subgroups();
    let lend: &[(&str, &str)] = &[("scratch-in", "tile"), ("max-shared-memory", "16384")];
    let plain = report("lend-again");
    let mut options = spirv_group::Options::default();
    for (name, value) in lend.iter().chain(&[("emit", "wgsl")]) {
        options.set(name, value).unwrap();
    }
    let advice = spirv_group::link_wgsl(&plain, "a.wgsl", &options).unwrap_err().to_string();
    assert!(
        advice.contains("`tile` as atomic<u32>") && !advice.contains("--scratch-in"),
        "{advice}"
    );

    let atomic = plain
        .replace("array<u32, 4096>", "array<atomic<u32>, 4096>")
        .replace("tile[i] = n", "atomicStore(&tile[i], n)")
        .replace("tile[255u - i]", "atomicLoad(&tile[255u - i])");
    let shop = Workshop::new();
    fs::write(shop.path("a.wgsl"), atomic).unwrap();
    let keys = &input()[..256];
    let count = |bin: u32| keys.iter().filter(|key| **key == bin).count() as u32;
    let expected: Vec<u32> = (0..256).rev().map(count).collect();
    for consumer in all.iter().filter(|consumer| consumer.language() == spirv_group::Format::Wgsl) {
        consumer.check(&shop.path("a.wgsl"), &[lend], &Dispatch::row(256, keys, 256), &expected);
    }
}

#[test]
fn a_constant_may_have_the_name_of_a_built_in_value() {
    check(&Consumer::all(), &report("builtin-name"), &[&[]], |i| {
        if i < 32 { before(i + 1) + 32 } else { 0 }
    });
}

/// A shader with every kind of declaration. Each capital letter after a `$` is to be replaced by a name.
const EVERY_DECLARATION: &str = "
    @group(0) @binding(0) var<storage, read_write> $A: array<u32>;
    @group(0) @binding(1) var<storage, read_write> $B: array<u32>;
    const $C = 2u;
    alias $D = array<u32, $C>;
    struct $E { $C: u32, $F: $D }
    var<private> $G: u32;
    var<workgroup> $H: array<u32, 1024>;
    fn $I($J: $E, $K: $E) -> $E { return $E($J.$C + $K.$C, $J.$F); }
    const_assert $C == 2;
    @compute @workgroup_size(32 * $C)
    fn main(@builtin(local_invocation_id) $L: vec3u) {
        let $M = $A[$L.x];
        var $N = $D($M, 0u);
        workgroupExclusiveAddItems(&$N);
        let $O = workgroupReduce($E($M, $N), $I, $E());
        for (var $K = 0u; $K < 1u; $K++) { $G = u32(workgroupMax(f32($M))); }
        if $L.x / 64u == 0u { let $M = $M + 1u; _ = workgroupInclusiveAdd($M, &$N[1]); }
        workgroupBarrier();
        $H[$L.x] = $G;
        switch $C { case $C: { $B[$L.x] = $N[0] + $N[1] + $O.$C + $H[$L.x]; } default: {} }
    }";

fn words(text: &str) -> BTreeSet<String> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.filter(|word| word.starts_with(char::is_alphabetic)).map(str::to_owned).collect()
}

/// Gives every declaration a name that the linker's own text uses, in many combinations.
#[test]
fn no_name_of_the_users_captures_one_of_ours_or_is_captured() {
    const PROGRAMS_PER_CONSUMER: u64 = 6;
    const KEYWORDS: &str = "break diagnostic else enable false loop true";
    let with_names = |names: &[String]| {
        let placeholders = ('A'..='O').map(|letter| format!("${letter}"));
        placeholders.zip(names).fold(EVERY_DECLARATION.to_owned(), |text, (placeholder, name)| {
            text.replace(&placeholder, name)
        })
    };
    let plain_names: Vec<String> = ('A'..='O').map(|letter| format!("plain{letter}")).collect();
    let plain = with_names(&plain_names);

    let a = values();
    let largest = *a.iter().max().unwrap();
    let expected = |i: usize| before(i) + (before(64) + 64) + before(64) + largest;

    let consumers = [Consumer::dawn(), Consumer::wgpu(), Consumer::of(Driver::lavapipe(8))];
    let mut rng = Rng::with_seed(1);
    for consumer in consumers.into_iter().flatten() {
        let consumer = [consumer];
        for program in 0..PROGRAMS_PER_CONSUMER {
            let ways = BOTH_WAYS[program as usize % 2];
            // The candidates are the words that linking adds, and those of the route to SPIR-V.
            let mut options = consumer[0].options(&[ways, &[("scratch-in", "plainH")]].concat());
            options.emit = spirv_group::Format::Wgsl;
            let linked = spirv_group::link_wgsl(&plain, "a.wgsl", &options).unwrap().text.unwrap();
            let added =
                &words(&(linked + " sg_marker vec2u")) - &words(&(plain.clone() + " " + KEYWORDS));
            // Most are numbered locals, of which a few are enough.
            let is_numbered = |word: &String| {
                word.starts_with("sg_")
                    && word.len() > "sg_9".len()
                    && word[3..].starts_with(|first: char| first.is_ascii_digit())
            };
            let mut names: Vec<String> =
                added.into_iter().filter(|word| !is_numbered(word)).collect();
            rng.shuffle(&mut names);
            assert!(names.len() > plain_names.len());

            let lent_name =
                names[plain_names.iter().position(|name| name == "plainH").unwrap()].as_str();
            let flags = [ways, &[("scratch-in", lent_name)]].concat();
            check(&consumer, &with_names(&names), &[&flags], expected);
        }
    }
}

#[test]
fn a_source_that_was_linked_before_takes_another_collective() {
    let Some(dawn) = Consumer::dawn() else { return };
    let first = shader("", "if g.x / 64 == 0 { o[i] = workgroupAdd(a[i]); /* more */ }");
    let linked =
        spirv_group::link_wgsl(&first, "a.wgsl", &dawn.options(&[])).unwrap().text.unwrap();
    let second =
        linked.replace("/* more */", "if g.x / 64 == 0 { o[i] += workgroupExclusiveAdd(a[i]); }");
    check(&[dawn], &second, &[&[]], |i| before(64) + before(i));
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
    let all = Consumer::all();
    let a = values();
    for consumer in all.chunks(1) {
        let width = if consumer[0].language() == spirv_group::Format::Msl { 32 } else { 8 };
        check(consumer, &report("elect"), &[&[]], |_| a[1..].iter().step_by(width).sum());
    }
    let marked = shader(
        "requires pointer_composite_access;",
        "@diagnostic(off, derivative_uniformity) if true { o[i] = workgroupAdd(a[i]); }",
    );
    let takers: Vec<Consumer> =
        all.into_iter().filter(|consumer| consumer.name != "wgpu").collect();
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
    let shop = Workshop::new();
    let a = values();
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
