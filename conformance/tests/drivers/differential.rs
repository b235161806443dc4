//! The user's own subgroup instructions and built-ins mean the same in every language as in SPIR-V.

use crate::{consumers::*, reports::glsl, support::*};
use spirv_group::Format;
use std::fs;

const SIZE: u32 = 64;

/// Of `x`, a value of any type. `same` is the same in every lane, and no constant.
const MOVES: &str = "subgroupBroadcast(x, 3)|subgroupBroadcast(x, same)|subgroupBroadcastFirst(x)|subgroupShuffle(x, (3 * lane) % 8)|\
    subgroupShuffleXor(x, 5)|subgroupShuffleXor(x, lane & 2)|pick(lane >= 2, subgroupShuffleUp(x, 2))|subgroupShuffleUp(x, lane & 1)|\
    pick(lane < 6, subgroupShuffleDown(x, 2))|subgroupQuadBroadcast(x, 1)|subgroupQuadSwapHorizontal(x)|subgroupQuadSwapVertical(x)|\
    subgroupQuadSwapDiagonal(x)|subgroupRotate(x, 3)|subgroupClusteredRotate(x, 1, 4)|T(subgroupAllEqual(x))|T(subgroupAllEqual(even))";

/// Each gives a `uint`, or a `uvec4` that `sum` folds.
const QUERIES: &str = "uint(subgroupElect())|uint(subgroupAll(p))|uint(subgroupAny(p))|sum(subgroupBallot(p))|\
    uint(subgroupInverseBallot(mask))|uint(subgroupBallotBitExtract(mask, lane ^ 1))|subgroupBallotBitCount(mask)|\
    subgroupBallotInclusiveBitCount(mask)|subgroupBallotExclusiveBitCount(mask)|subgroupBallotFindLSB(mask)|subgroupBallotFindMSB(mask)|\
    sum(gl_SubgroupEqMask)|sum(gl_SubgroupGeMask)|sum(gl_SubgroupGtMask)|sum(gl_SubgroupLeMask)|sum(gl_SubgroupLtMask)|gl_SubgroupSize|lane|\
    sum(uvec4(gl_LocalInvocationID, 0))|sum(uvec4(gl_GlobalInvocationID, 0))|sum(uvec4(gl_WorkGroupID, 0))|sum(uvec4(gl_WorkGroupSize, 0))";

fn source(declarations: &str, results: &[String]) -> String {
    let classes = [
        "vote",
        "arithmetic",
        "ballot",
        "shuffle",
        "shuffle_relative",
        "clustered",
        "quad",
        "rotate",
    ];
    let extensions = classes.map(|class| format!("KHR_shader_subgroup_{class}")).into_iter();
    let types =
        ["int16", "int64", "float16"].map(|ty| format!("EXT_shader_subgroup_extended_types_{ty}"));
    let extensions =
        extensions.chain(types).chain(["EXT_shader_explicit_arithmetic_types".to_owned()]);
    let stores = results
        .iter()
        .enumerate()
        .map(|(at, result)| format!("o[{at} * {SIZE} + i] = {result};\n"));
    format!(
        "#version 450\n{}layout(local_size_x = {SIZE}) in;
        layout(binding = 0) readonly buffer A {{ uint a[]; }}; layout(binding = 1) buffer O {{ uint o[]; }};
        uint sum(uvec4 v) {{ return v.x + 3 * v.y + 5 * v.z + 7 * v.w; }}
        {declarations}\n{}}}",
        extensions.map(|name| format!("#extension GL_{name} : require\n")).collect::<String>(),
        stores.collect::<String>()
    )
}

const START: &str = "void main() { uint i = gl_LocalInvocationIndex, lane = gl_SubgroupInvocationID, same = a[0] % 8;";

/// Values are small, and products' are 1, 2 or -1, so floats stay exact in any order.
fn typed(ty: &str, operators: &str) -> (String, Vec<String>) {
    let is_pair = ty.contains("vec");
    let pair = |first: &str, second: &str| {
        if is_pair { format!("T({first}, {second})") } else { format!("T({first})") }
    };
    let word = |part: &str| match ty {
        "int64_t" | "u64vec2" => format!("uint({part} >> 32) + 3 * uint({part})"),
        _ => format!("uint(int({part}))"),
    };
    let wide = if ty.contains("64") { " * T(0x40000001)" } else { "" };
    let (x, even) = (pair("int(a[i] % 9) - 4", "a[i] % 5"), pair("1", "i / 48 * lane"));
    let (x, factor) = (
        if ty == "bool" { "a[i] % 3 != 0".to_owned() } else { x + wide },
        pair("1 - 2 * int(a[i] % 2)", "1 + uint(lane == 2)"),
    );
    let declarations = format!(
        "#define T {ty}\nuint word(T v) {{ return {}; }} T pick(bool p, T v) {{ return p ? v : T(0); }}
        {START} T x = {x}, factor = {factor}, even = {even};",
        if is_pair { format!("{} + 7 * ({})", word("v.x"), word("v.y")) } else { word("v") }
    );
    let folds = operators.split(' ').flat_map(|operator| {
        let x = if operator == "Mul" { "factor" } else { "x" };
        // A float's identity may be an infinity, which has no integer.
        let exclusive = format!("pick(lane > 0, subgroupExclusive{operator}({x}))");
        [
            format!("subgroup{operator}({x})"),
            format!("subgroupInclusive{operator}({x})"),
            exclusive,
            format!("subgroupClustered{operator}({x}, 4)"),
        ]
    });
    (
        declarations,
        MOVES
            .split('|')
            .map(str::to_owned)
            .chain(folds)
            .map(|call| format!("word({call})"))
            .collect(),
    )
}

fn compare(
    consumers: &[Consumer],
    (declarations, results): (String, Vec<String>),
    is_translatable: impl Fn(&Consumer) -> bool,
) {
    let Some(lavapipe) = Consumer::of(Driver::lavapipe(8)).filter(|_| has_tools(&["glslang"]))
    else {
        return;
    };
    let (shop, mut rng) = (Workshop::new(), fastrand::Rng::with_seed(1));
    fs::write(shop.path("a.comp"), source(&declarations, &results)).unwrap();
    shop.sh("glslang -V --target-env vulkan1.2 a.comp -o a.spv");
    let input: Vec<u32> = (0..SIZE).map(|_| rng.u32(..1000)).collect();
    let (path, dispatch) =
        (shop.path("a.spv"), Dispatch::row(SIZE, &input, SIZE as usize * results.len()));
    for consumer in
        consumers.iter().filter(|own| own.language() != Format::Spv && is_translatable(own))
    {
        // The Metal shim has 32 lanes, and no driver here does.
        let flags: &[_] =
            if consumer.language() == Format::Msl { &[("emulate-width", "32")] } else { &[] };
        let expected = lavapipe.run(&lavapipe.link(&path, flags).unwrap(), &dispatch);
        let linked = consumer
            .link(&path, &[])
            .unwrap_or_else(|error| panic!("{} in {}: {error}", declarations, consumer.name));
        let found = consumer.run(&linked, &dispatch);
        let rows = found.chunks(SIZE as usize).zip(expected.chunks(SIZE as usize)).zip(&results);
        let wrong: Vec<&String> =
            rows.filter(|((found, expected), _)| found != expected).map(|(_, call)| call).collect();
        assert!(
            wrong.is_empty(),
            "{} in {}: {wrong:?}",
            declarations.lines().next().unwrap(),
            consumer.name
        );
    }
}

#[test]
fn instructions_on_each_type() {
    let (all, integer, float) = (Consumer::all(), "Add Mul Min Max And Or Xor", "Add Mul Min Max");
    for (ty, operators) in
        [("uint", integer), ("ivec2", integer), ("vec2", float), ("bool", "And Or Xor")]
    {
        compare(&all, typed(ty, operators), |_| true);
    }
}

/// WGSL has no 16-bit integers, Dawn's no 64-bit ones, and glslang's HLSL none of these types.
#[test]
fn instructions_on_narrow_and_wide_types() {
    let (all, integer) = (Consumer::all(), "Add Mul Min Max And Or Xor");
    compare(&all, typed("f16vec2", "Add Mul Min Max"), |own| own.name != "glslang");
    compare(&all, typed("int16_t", integer), |own| {
        own.name != "glslang" && own.language() != Format::Wgsl
    });
    for ty in ["int64_t", "u64vec2"] {
        compare(&all, typed(ty, integer), |own| !matches!(own.name, "glslang" | "Dawn"));
    }
}

/// An instruction says how it reads an integer, whatever the type's sign. Bodies rely on that.
#[test]
fn sixteen_bit_integers_are_read_as_the_instruction_says() {
    let tests = ["LessThan", "LessThanEqual", "GreaterThan", "GreaterThanEqual"];
    let mut cases = vec!["UConvert %uint %sx".to_owned(), "SConvert %uint %ux".to_owned()];
    for (sign, other) in [("U", "s"), ("S", "u")] {
        let (x, y) = (format!("%{other}x"), format!("%{other}y"));
        cases.extend(tests.map(|test| format!("{sign}{test} %bool {x} {y}")));
        cases.push(format!("Convert{sign}ToF %float {x}"));
        for name in ["Min", "Max"] {
            cases.push(format!("ExtInst %{other}16 %glsl {sign}{name} {x} {y}"));
        }
    }
    cases.extend(
        "ShiftRightLogical %s16 %sx %three|ShiftRightArithmetic %u16 %ux %three|SDiv %u16 %ux %uy|\
        ExtInst %u16 %glsl SAbs %ux|IEqual %bool %sx %top|INotEqual %bool %sx %top|\
        GroupNonUniformSMin %u16 %three Reduce %ux|GroupNonUniformSMax %u16 %three Reduce %ux|\
        GroupNonUniformBitwiseXor %s16 %three Reduce %sx|Bitcast %half %sy|Bitcast %s16 %halved"
            .split('|')
            .map(str::to_owned),
    );
    let stores = cases.iter().enumerate().map(|(at, case)| {
        let word = match case.split(' ').nth(1).unwrap() {
            "%bool" => format!("Select %uint %r{at} %three %zero"),
            "%u16" | "%s16" => format!("SConvert %uint %r{at}"),
            "%half" => format!("ConvertFToS %uint %r{at}"),
            "%float" => format!("Bitcast %uint %r{at}"),
            _ => format!("CopyObject %uint %r{at}"),
        };
        format!(
            "%r{at} = Op{case}\n%w{at} = Op{word}\n%at{at} = OpIAdd %uint %at{} %size
            %p{at} = OpAccessChain %word_ptr %o %zero %at{at}\nOpStore %p{at} %w{at}\n",
            at.checked_sub(1).map_or("start".to_owned(), |own| own.to_string())
        )
    });
    let text = include_str!("shorts.spvasm").replace("; cases", &stores.collect::<String>());
    let Some((lavapipe, dxc)) = Consumer::of(Driver::lavapipe(8)).zip(Consumer::dxc()) else {
        return;
    };
    let (shop, mut rng) = (Workshop::new(), fastrand::Rng::with_seed(1));
    let path = shop.path("a.spvasm");
    fs::write(&path, text).unwrap();
    let input: Vec<u32> = (0..SIZE).map(|at| if at == 0 { 0xffff } else { rng.u32(..) }).collect();
    let dispatch = Dispatch::row(SIZE, &input, SIZE as usize * cases.len());
    let expected = lavapipe.run(&lavapipe.link(&path, &[]).unwrap(), &dispatch);
    let found = dxc.run(&dxc.link(&path, &[]).unwrap(), &dispatch);
    let rows = found.chunks(SIZE as usize).zip(expected.chunks(SIZE as usize)).zip(&cases);
    let wrong: Vec<_> = rows.filter(|((a, b), _)| a != b).map(|(_, case)| case).collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn ballots_masks_and_built_ins() {
    let start =
        format!("{START} bool p = a[i] % 3 != 0; uvec4 mask = ~subgroupBallot(lane != 1 && p);");
    compare(&Consumer::all(), (start, QUERIES.split('|').map(str::to_owned).collect()), |_| true);
}

#[test]
fn the_reported_inputs() {
    if !has_tools(&["glslang"]) {
        return;
    }
    let (shop, a) = (Workshop::new(), crate::reports::input());
    let (ballot, dispatch) = (glsl(&shop, "ballot-count"), Dispatch::row(SIZE, &a, SIZE as usize));
    for consumer in Consumer::all() {
        let width = if consumer.language() == Format::Msl { 32 } else { 8 };
        let each = |fold: fn(&[u32]) -> u32| {
            a[..64].chunks(width).flat_map(|lanes| vec![fold(lanes); width]).collect::<Vec<_>>()
        };
        consumer.check(
            &ballot,
            &[&[]],
            &dispatch,
            &each(|lanes| lanes.iter().filter(|x| **x <= 1).count() as u32),
        );
        if !matches!(consumer.name, "glslang" | "Dawn") {
            consumer.check(
                &shop.path("reports/wide-subgroup.wgsl"),
                &[&[]],
                &dispatch,
                &each(|lanes| lanes.iter().sum()),
            );
        }
    }
}

/// The runner binds two buffers and no more, so the test turns the constant buffer into a constant.
#[test]
fn hlsl_reads_the_number_of_workgroups_from_the_register_that_the_report_names() {
    let (shop, a) = (Workshop::new(), (0..4096).collect::<Vec<u32>>());
    let expected: u32 = (0..4).flat_map(|turn| &a[192 * turn..][..64]).sum();
    for consumer in Consumer::all().into_iter().filter(|own| own.language() == Format::Hlsl) {
        shop.sh("spirv-group link reports/num-workgroups.wgsl -o a.spv --subgroup-ops none");
        for path in ["reports/num-workgroups.wgsl", "a.spv"] {
            let mut linked = consumer.link(&shop.path(path), &[]).unwrap();
            assert!(linked.report.notes.concat().contains("register(b1, space1)"), "{path}");
            let text = linked.text.take().unwrap();
            let (head, rest) = text.split_once(": register(b1, space1)").unwrap();
            linked.text = Some(match head.rsplit_once("ConstantBuffer<NagaConstants>") {
                Some((before, name)) => {
                    format!("{before}static const NagaConstants {name} = {{3, 1, 1}}{rest}")
                }
                None => {
                    let (member, after) = rest.split_once(" : packoffset(c0);\n};").unwrap();
                    format!(
                        "{}static const {} = uint3(3, 1, 1);{after}",
                        head.rsplit_once("cbuffer").unwrap().0,
                        member.split_once('{').unwrap().1
                    )
                }
            });
            assert_eq!(
                consumer.run(&linked, &Dispatch::row(SIZE, &a, 1)),
                [expected],
                "{path} in {}",
                consumer.name
            );
        }
    }
}

#[test]
fn hlsl_has_each_sampler_at_its_register() {
    let source = "@group(1) @binding(2) var plain: sampler; @group(0) @binding(3) var shadow: sampler_comparison;
        @group(0) @binding(0) var depths: texture_depth_2d; @group(0) @binding(1) var<storage, read_write> o: f32;
        @compute @workgroup_size(8) fn main() {
            o = workgroupAdd(textureSampleLevel(depths, plain, vec2(0), 0) + textureSampleCompareLevel(depths, shadow, vec2(0), 1));
        }";
    for consumer in Consumer::all().into_iter().filter(|own| own.language() == Format::Hlsl) {
        let text =
            spirv_group::link_wgsl(source, "a.wgsl", &consumer.options(&[])).unwrap().text.unwrap();
        let shop = Workshop::new();
        fs::write(shop.path("a.hlsl"), &text).unwrap();
        let compiler = shell_words::join(consumer.chosen.compiler.unwrap());
        let said = shop.sh(&format!("{compiler} <a.hlsl | spirv-dis"));
        for decoration in [
            "%plain DescriptorSet 1",
            "%plain Binding 2",
            "%shadow DescriptorSet 0",
            "%shadow Binding 3",
        ] {
            assert!(said.contains(decoration) && !text.contains("Heap"), "{decoration}: {text}");
        }
    }
}
