//! Seeded WGSL from all over the language. Whatever Dawn takes must link, and Dawn must take the result.
//!
//! Each collective's result goes to a `let` with a stated type, so Dawn notices if we infer a type wrongly.

use crate::{consumers::*, support::*};
use fastrand::Rng;
use std::fs;

const PROGRAMS: u64 = 150;

const PRELUDE: &str = "enable f16; enable subgroups; requires unrestricted_pointer_parameters;
    diagnostic(off, subgroup_uniformity);
    alias Row = array<vec2<f32>, COUNT>; alias Word = u32;
    struct Item { @size(4 * 8) weight: f32, @align(16) cell: vec3<i32>, row: Row, turn: mat2x3f, }
    struct Ids { @builtin(local_invocation_id) local: vec3u, @builtin(workgroup_id) group: vec3<u32> }
    const COUNT = (1 << 2) / 2; const TABLE = array(1, 2, 3); const HALF = 0x1p-1;;
    override gain = 2 * HALF; @id(7) override rows: u32 = 4;
    const_assert COUNT < 3 && TABLE[2] > 2;
    @group(0) @binding(0) var<storage, read_write> items: array<Item>;
    @group(0) @binding(1) var<uniform> limits: vec4u;
    @group(0) @binding(2) var colours: texture_2d_array<f32>;
    @group(0) @binding(3) var depths: texture_depth_2d;
    @group(0) @binding(4) var cells: texture_storage_3d<r32sint, read_write>;
    @group(0) @binding(5) var video: texture_external;
    @group(0) @binding(6) var words: texture_1d<u32>;
    @group(0) @binding(7) var linear: sampler;
    var<workgroup> counter: atomic<u32>; var<workgroup> tile: array<Word, COUNT * 8>; var<private> größe = vec3(1i);
    fn peek(p: ptr<workgroup, array<u32, 16>>, at: i32) -> u32 { return p[at]; }
    @must_use fn weigh(p: ptr<storage, Item, read_write>) -> f32 { return (*p).weight; } /* a /* nested */ comment */";

const SCALARS: [&str; 4] = ["u32", "i32", "f32", "f16"];

/// Patterns for an expression of some type, which `TYPE` names. `$` and a letter stands for a subexpression:
///
/// - `$T` has the same type, `$S` has its scalar type, and `$V` is a vector of that scalar.
/// - `$A` has any scalar type.
/// - `$u`, `$i`, `$f` and `$b` are a `u32`, an `i32`, an `f32` and a `bool`.
///
/// These patterns suit every numeric type. The lists after them suit the types that they name.
const ANY: &[&str] = &[
    "($T + $T)",
    "($T * $S)",
    "($T - 1)",
    "(2 * $T)",
    "min($T, 3)",
    "max(1, $T)",
    "clamp($T, $T, $T)",
    "abs($T)",
    "select($T, $T, $b)",
    "array($T, $T)[$u % 2]",
    "array<TYPE, 1>($T)[0]",
    "TYPE($T)",
    "subgroupShuffleXor($T, 1)",
    "subgroupBroadcast($T, 2i)",
    "subgroupAdd($T)",
    "quadSwapX($T)",
];
const SCALAR: &[&str] = &[
    "TYPE($A)",
    "$V.y",
    "$V[$i & 1]",
    "dot($V, $V)",
    "vec4($V, 1).bgr.g",
    "TYPE($b)",
    "(TYPE(TABLE[$u % 3]) + $T)",
];
const VECTOR: &[&str] = &[
    "vec3($S)",
    "vec3($S, 1, 2)",
    "TYPE(vec2($S), $S)",
    "$T.zyx",
    "(vec3(1) + $T)",
    "TYPE(vec3($A))",
];
const INTEGER: &[&str] = &[
    "(~$T)",
    "($T ^ $T)",
    "($T & $T & $T)",
    "countOneBits($T)",
    "extractBits($T, 1, $u)",
    "($T % $T)",
    "firstLeadingBit($T)",
];
const FLOAT: &[&str] = &[
    "(-$T)",
    "mix($T, $T, HALF)",
    "smoothstep($T, $T, $T)",
    "fma($T, $T, $T)",
    "frexp($T).fract",
    "modf($T).whole",
    "sqrt($T)",
    "(1.5e-1 * $T)",
    "(length($V) * $T)",
    "(distance($V, $V) * $T)",
    "(determinant(mat2x2($S, 1, 0, $S)) * $T)",
];
const BY_TYPE: &[(&str, &[&str])] = &[
    (
        "u32",
        &[
            "($u << $u)",
            "($u >> 1)",
            "peek(&tile, $i)",
            "atomicAdd(&counter, $u)",
            "arrayLength(&items)",
            "pack4x8unorm(vec4($f))",
            "atomicCompareExchangeWeak(&counter, 1, $u).old_value",
            "textureDimensions(words)",
            "textureDimensions(cells).z",
            "textureNumLayers(colours)",
            "textureLoad(words, $u, 0).x",
            "bitcast<u32>($f)",
            "subgroupBallot($b).w",
            "dot4U8Packed($u, $u)",
        ],
    ),
    (
        "i32",
        &[
            "textureLoad(cells, vec3($u)).r",
            "frexp($f).exp",
            "unpack4xI8($u).x",
            "select(1, 2, $b)",
            "TABLE[$u % 3]",
            "(1 << $u)",
        ],
    ),
    (
        "f32",
        &[
            "weigh(&items[$u])",
            "items[$i].row[1].x",
            "textureLoad(depths, vec2($u), 0)",
            "textureLoad(video, vec2($i)).a",
            "(gain * $f)",
            "textureSampleLevel(colours, linear, vec2($f), $u, 0).x",
            "textureGather(0, colours, linear, vec2($f), 0).w",
            "ldexp($f, $i)",
            "unpack2x16float($u).y",
            "select(.5, 1, $b)",
            "(vec3($f) * items[0].turn).y",
            "transpose(items[0].turn)[2].y",
        ],
    ),
    (
        "vec3<f32>",
        &[
            "cross($T, $T)",
            "(items[0].turn * vec2($f))",
            "normalize($T)",
            "refract($T, $T, $f)",
            "bitcast<vec3f>(vec3($i))",
        ],
    ),
    ("vec3<i32>", &["items[$u].cell", "größe", "(*&größe).xxy"]),
];
const BOOL: &[&str] = &[
    "($u < $u)",
    "($f >= $f)",
    "($b && $b)",
    "($b || $i > 1)",
    "!$b",
    "any(vec2($i) == vec2(1))",
    "subgroupElect()",
    "($u<$u || $u>$u)",
];

/// Conditions that the whole workgroup agrees on, though WGSL cannot tell for some.
const UNIFORM: &[&str] = &[
    "limits.x > 1",
    "ids.group.y < rows",
    "items[0].weight > 0",
    "global.x / 8 < limits.y",
    "tile[1] == 0 || limits.z != 2",
];

fn expression(rng: &mut Rng, ty: &str, depth: u32) -> String {
    let scalar = ty.trim_start_matches("vec3<").trim_end_matches('>');
    let particular = BY_TYPE.iter().filter(|(name, _)| *name == ty).map(|(_, ways)| *ways);
    let general = [
        ANY,
        if ty == scalar { SCALAR } else { VECTOR },
        if scalar.starts_with('f') { FLOAT } else { INTEGER },
    ];
    let ways: Vec<&[&str]> =
        if ty == "bool" { vec![BOOL] } else { particular.chain(general).collect() };
    if depth == 0 {
        return if ty == scalar { format!("a_{ty}") } else { format!("vec3(a_{scalar})") };
    }
    let ways = rng.choice(ways).unwrap();
    let way = rng.choice(ways).unwrap().replace("TYPE", ty);
    let mut pieces = way.split('$');
    let first = pieces.next().unwrap().to_owned();
    pieces.fold(first, |text, piece| {
        let inner = match &piece[..1] {
            "T" => ty.to_owned(),
            "S" => scalar.to_owned(),
            "V" => format!("vec3<{scalar}>"),
            "A" => rng.choice(SCALARS).unwrap().to_owned(),
            "b" => "bool".to_owned(),
            letter => format!("{letter}32"),
        };
        let depth = rng.u32(..depth);
        text + &expression(rng, &inner, depth) + &piece[1..]
    })
}

/// A block of statements. `CALL` stands for a collective, and is used only if control flow `is_uniform`.
fn block(rng: &mut Rng, depth: u32, is_uniform: bool) -> String {
    let statement = |rng: &mut Rng| {
        let scalar = rng.choice(SCALARS).unwrap();
        let ty = if rng.bool() { scalar.to_owned() } else { format!("vec3<{scalar}>") };
        let uniform = rng.choice(UNIFORM).unwrap();
        // The choices from 4 up have blocks inside them.
        let choice = rng.u32(..if depth == 0 { 4 } else { 10 });
        let value = expression(rng, &ty, 4);
        let condition = expression(rng, "bool", 2);
        let mut inner =
            |stays_uniform: bool| block(rng, depth.saturating_sub(1), is_uniform && stays_uniform);
        match choice {
            0..=1 if is_uniform => format!("{{ let r: {ty} = CALL({value}); _ = r; }}"),
            2 if is_uniform => format!(
                "{{ var a_bool = {value}; let p = &a_bool; *p -= 1; let r: {ty} = CALL(*p); }}"
            ),
            0..=3 => format!("a_{scalar} += {};", expression(rng, scalar, 3)),
            4 => format!(
                "if {uniform} {} else if ({uniform}) @diagnostic(off, derivative_uniformity) {}",
                inner(true),
                inner(true)
            ),
            5 => format!("if {condition} {} else {{ a_u32++; }}", inner(false)),
            6 => format!(
                "for (var k = 0u; k < rows; k++) {{ {} if {uniform} {{ continue; }} }}",
                inner(true)
            ),
            7 => format!(
                "loop {{ let done = {uniform}; {} continuing {{ break if done; }} }}",
                inner(true)
            ),
            8 => format!(
                "switch limits.w {{ case 1, 2, {} case default, COUNT + 1: {} }}",
                inner(true),
                inner(true)
            ),
            _ => format!("while {condition} {{ {} break; }}", inner(false)),
        }
    };
    format!("{{\n{}}}", (0..rng.u32(1..4)).map(|_| statement(rng) + "\n").collect::<String>())
}

fn program(rng: &mut Rng) -> String {
    let size =
        rng.choice(["8", "8, 2,", "8, rows", "4 * COUNT, 1, TABLE[1]", "max(8u, 2)"]).unwrap();
    let locals: String = SCALARS.map(|ty| format!("var a_{ty} = {ty}(ids.local.x); ")).concat();
    format!(
        "{PRELUDE}\n@compute @workgroup_size({size}) fn main(ids: Ids, @builtin(global_invocation_id) global: vec3u,) {{
        {locals} var a_bool = a_u32 > 1; _ = CALL(1u); {} }}",
        block(rng, 2, true)
    )
}

#[test]
fn whatever_dawn_takes_links_and_dawn_takes_the_result() {
    let Some(dawn) = Consumer::dawn() else { return };
    let shop = Workshop::new();
    let count =
        std::env::var("SPIRV_GROUP_PROGRAMS").map_or(PROGRAMS, |count| count.parse().unwrap());
    let programs: Vec<String> = (0..count).map(|seed| program(&mut Rng::with_seed(seed))).collect();
    for (seed, text) in programs.iter().enumerate() {
        fs::write(shop.path(&format!("plain-{seed}.wgsl")), text.replace("CALL", "")).unwrap();
    }
    let refused = dawn.refusals(&shop, "plain-*");
    assert!(
        refused.lines().count() * 5 < programs.len(),
        "Dawn takes too few to show much:\n{refused}"
    );
    for (seed, text) in
        programs.iter().enumerate().filter(|(seed, _)| !refused.contains(&format!("plain-{seed}.")))
    {
        let source = text.replace(
            "CALL",
            ["workgroupAdd", "workgroupInclusiveMax", "workgroupExclusiveMul"][seed % 3],
        );
        let linked = spirv_group::link_wgsl(&source, "a.wgsl", &dawn.options(&[]));
        let linked = linked.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        fs::write(shop.path(&format!("linked-{seed}.wgsl")), linked.text.unwrap()).unwrap();
    }
    let refused = dawn.refusals(&shop, "linked-*");
    let first =
        refused.split_once(':').map(|(name, _)| fs::read_to_string(shop.path(name)).unwrap());
    assert!(refused.is_empty(), "{refused}\n{}", first.unwrap_or_default());
}
