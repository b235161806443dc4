//! Checks that translation keeps the meaning of a shader's own subgroup instructions and built-ins.
//!
//! Each test compiles one GLSL shader to SPIR-V and runs that on lavapipe, as the reference. It then
//! translates the module to each other language, and compares the outputs expression by expression.

use crate::{consumers::*, reports::glsl, support::*};
use spirv_group::Format;
use std::fs;

/// The number of invocations in each test's workgroup.
const SIZE: u32 = 64;

const INTEGER_OPERATORS: &[&str] = &["Add", "Mul", "Min", "Max", "And", "Or", "Xor"];
const FLOAT_OPERATORS: &[&str] = &["Add", "Mul", "Min", "Max"];
const BOOL_OPERATORS: &[&str] = &["And", "Or", "Xor"];

/// Expressions that move or compare `x`, a value of the type `T` under test. `same` has one value in every
/// lane, but is not a constant. `pick` replaces an undefined result with zero.
const MOVES: &[&str] = &[
    "subgroupBroadcast(x, 3)",
    "subgroupBroadcast(x, same)",
    "subgroupBroadcastFirst(x)",
    "subgroupShuffle(x, (3 * lane) % 8)",
    "subgroupShuffleXor(x, 5)",
    "subgroupShuffleXor(x, lane & 2)",
    "pick(lane >= 2, subgroupShuffleUp(x, 2))",
    "subgroupShuffleUp(x, lane & 1)",
    "pick(lane < 6, subgroupShuffleDown(x, 2))",
    "subgroupQuadBroadcast(x, 1)",
    "subgroupQuadSwapHorizontal(x)",
    "subgroupQuadSwapVertical(x)",
    "subgroupQuadSwapDiagonal(x)",
    "subgroupRotate(x, 3)",
    "subgroupClusteredRotate(x, 1, 4)",
    "T(subgroupAllEqual(x))",
    "T(subgroupAllEqual(mostly_equal))",
];

/// Expressions of type `uint` that test votes, ballots and built-ins. `p` is a predicate, `mask` is a
/// ballot, and `sum` reduces a `uvec4` to a `uint`.
const QUERIES: &[&str] = &[
    "uint(subgroupElect())",
    "uint(subgroupAll(p))",
    "uint(subgroupAny(p))",
    "sum(subgroupBallot(p))",
    "uint(subgroupInverseBallot(mask))",
    "uint(subgroupBallotBitExtract(mask, lane ^ 1))",
    "subgroupBallotBitCount(mask)",
    "subgroupBallotInclusiveBitCount(mask)",
    "subgroupBallotExclusiveBitCount(mask)",
    "subgroupBallotFindLSB(mask)",
    "subgroupBallotFindMSB(mask)",
    "sum(gl_SubgroupEqMask)",
    "sum(gl_SubgroupGeMask)",
    "sum(gl_SubgroupGtMask)",
    "sum(gl_SubgroupLeMask)",
    "sum(gl_SubgroupLtMask)",
    "gl_SubgroupSize",
    "lane",
    "sum(uvec4(gl_LocalInvocationID, 0))",
    "sum(uvec4(gl_GlobalInvocationID, 0))",
    "sum(uvec4(gl_WorkGroupID, 0))",
    "sum(uvec4(gl_WorkGroupSize, 0))",
];

/// The start of every test shader's `main`.
const START_OF_MAIN: &str = "void main() {
    uint i = gl_LocalInvocationIndex;
    uint lane = gl_SubgroupInvocationID;
    uint same = a[0] % 8;";

/// A GLSL shader that stores one row of the output for each of several expressions.
struct Shader {
    /// What to call the shader in a failure message.
    name: String,
    /// The helper functions, and `main` up to the first store.
    preamble: String,
    expressions: Vec<String>,
}

impl Shader {
    fn source(&self) -> String {
        let mut source = "#version 450\n".to_owned();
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
        for class in classes {
            source += &format!("#extension GL_KHR_shader_subgroup_{class} : require\n");
        }
        for ty in ["int16", "int64", "float16"] {
            source += &format!("#extension GL_EXT_shader_subgroup_extended_types_{ty} : require\n");
        }
        source += &format!(
            "#extension GL_EXT_shader_explicit_arithmetic_types : require
            layout(local_size_x = {SIZE}) in;
            layout(binding = 0) readonly buffer A {{ uint a[]; }};
            layout(binding = 1) buffer O {{ uint o[]; }};
            uint sum(uvec4 v) {{ return v.x + 3 * v.y + 5 * v.z + 7 * v.w; }}
            {}\n",
            self.preamble
        );
        for (row, expression) in self.expressions.iter().enumerate() {
            source += &format!("o[{row} * {SIZE} + i] = {expression};\n");
        }
        source + "}"
    }

    /// A shader that applies every move, and every fold with these operators, to a scalar type or a
    /// vector of two.
    fn for_type(ty: &str, operators: &[&str]) -> Self {
        let mut calls: Vec<String> = MOVES.iter().map(|call| (*call).to_owned()).collect();
        for &operator in operators {
            let operand = if operator == "Mul" { "factor" } else { "x" };
            calls.extend([
                format!("subgroup{operator}({operand})"),
                format!("subgroupInclusive{operator}({operand})"),
                // Lane 0 gets the identity, which may be an infinity that no integer can represent.
                format!("pick(lane > 0, subgroupExclusive{operator}({operand}))"),
                format!("subgroupClustered{operator}({operand}, 4)"),
            ]);
        }
        let expressions = calls.iter().map(|call| format!("word({call})")).collect();
        Self { name: ty.to_owned(), preamble: typed_preamble(ty), expressions }
    }
}

/// Declares the type `T`, the operands, and a function `word` that hashes a `T` to a `uint`.
///
/// The values are small, and the factors are 1, 2 or -1, so float results are exact in any order.
fn typed_preamble(ty: &str) -> String {
    let is_vector = ty.contains("vec");
    let is_64_bit = ty.contains("64");
    let construct = |first: &str, second: &str| {
        if is_vector { format!("T({first}, {second})") } else { format!("T({first})") }
    };
    let hash_scalar = |scalar: &str| {
        if is_64_bit {
            format!("uint({scalar} >> 32) + 3 * uint({scalar})")
        } else {
            format!("uint(int({scalar}))")
        }
    };
    let hash = if is_vector {
        format!("{} + 7 * ({})", hash_scalar("v.x"), hash_scalar("v.y"))
    } else {
        hash_scalar("v")
    };

    let small = construct("int(a[i] % 9) - 4", "a[i] % 5");
    let x = if ty == "bool" {
        "a[i] % 3 != 0".to_owned()
    } else if is_64_bit {
        // The multiplier makes the values and their sums reach into the high word.
        format!("{small} * T(0x40000001)")
    } else {
        small
    };
    let factor = construct("1 - 2 * int(a[i] % 2)", "1 + uint(lane == 2)");
    // A vector's second component differs between lanes only from invocation 48 onwards.
    let mostly_equal = construct("1", "i / 48 * lane");
    format!(
        "#define T {ty}
        uint word(T v) {{ return {hash}; }}
        T pick(bool p, T v) {{ return p ? v : T(0); }}
        {START_OF_MAIN}
        T x = {x};
        T factor = {factor};
        T mostly_equal = {mostly_equal};"
    )
}

/// The labels of the rows in which two outputs differ.
fn differing_rows<'a>(found: &[u32], expected: &[u32], labels: &'a [String]) -> Vec<&'a String> {
    let rows = found.chunks(SIZE as usize).zip(expected.chunks(SIZE as usize));
    rows.zip(labels)
        .filter(|((found, expected), _)| found != expected)
        .map(|(_, label)| label)
        .collect()
}

/// Asserts that each consumer that `supports` the shader gives the same output as its SPIR-V does.
fn assert_same_in_every_language(
    consumers: &[Consumer],
    shader: &Shader,
    supports: impl Fn(&Consumer) -> bool,
) {
    let Some(lavapipe) = Consumer::of(Driver::lavapipe(8)).filter(|_| has_tools(&["glslang"]))
    else {
        return;
    };
    let shop = Workshop::new();
    fs::write(shop.path("a.comp"), shader.source()).unwrap();
    shop.sh("glslang -V --target-env vulkan1.2 a.comp -o a.spv");
    let module = shop.path("a.spv");
    let mut rng = fastrand::Rng::with_seed(1);
    let input: Vec<u32> = (0..SIZE).map(|_| rng.u32(..1000)).collect();
    let dispatch = Dispatch::row(SIZE, &input, SIZE as usize * shader.expressions.len());

    for consumer in consumers {
        if consumer.language() == Format::Spv || !supports(consumer) {
            continue;
        }
        // The Metal shim has 32 lanes and no CPU driver does, so its reference emulates that width.
        let reference_flags: &[_] =
            if consumer.language() == Format::Msl { &[("emulate-width", "32")] } else { &[] };
        let expected = lavapipe.run(&lavapipe.link(&module, reference_flags).unwrap(), &dispatch);
        let what = format!("{} in {}", shader.name, consumer.name);
        let linked = consumer.link(&module, &[]).unwrap_or_else(|error| panic!("{what}: {error}"));
        let wrong =
            differing_rows(&consumer.run(&linked, &dispatch), &expected, &shader.expressions);
        assert!(wrong.is_empty(), "{what}: {wrong:?}");
    }
}

#[test]
fn instructions_on_32_bit_types_and_bools_keep_their_meaning() {
    let consumers = Consumer::all();
    for (ty, operators) in [
        ("uint", INTEGER_OPERATORS),
        ("ivec2", INTEGER_OPERATORS),
        ("vec2", FLOAT_OPERATORS),
        ("bool", BOOL_OPERATORS),
    ] {
        assert_same_in_every_language(&consumers, &Shader::for_type(ty, operators), |_| true);
    }
}

/// WGSL has no 16-bit integers, Dawn's WGSL has no 64-bit integers, and glslang's HLSL has none of these
/// types.
#[test]
fn instructions_on_narrow_and_wide_types_keep_their_meaning() {
    let consumers = Consumer::all();
    let has_f16 = |consumer: &Consumer| consumer.name != "glslang";
    let has_i16 = |consumer: &Consumer| has_f16(consumer) && consumer.language() != Format::Wgsl;
    let has_i64 = |consumer: &Consumer| !matches!(consumer.name, "glslang" | "Dawn");
    assert_same_in_every_language(
        &consumers,
        &Shader::for_type("f16vec2", FLOAT_OPERATORS),
        has_f16,
    );
    assert_same_in_every_language(
        &consumers,
        &Shader::for_type("int16_t", INTEGER_OPERATORS),
        has_i16,
    );
    for ty in ["int64_t", "u64vec2"] {
        assert_same_in_every_language(
            &consumers,
            &Shader::for_type(ty, INTEGER_OPERATORS),
            has_i64,
        );
    }
}

/// Instructions on 16-bit integers whose type has the opposite sign from the one that the instruction
/// assumes. `%sx` and `%sy` have a signed type, and `%ux` and `%uy` an unsigned one.
fn instructions_with_mismatched_signs() -> Vec<String> {
    let mut instructions = vec!["UConvert %uint %sx".to_owned(), "SConvert %uint %ux".to_owned()];
    for (sign, type_sign) in [("U", "s"), ("S", "u")] {
        let x = format!("%{type_sign}x");
        let y = format!("%{type_sign}y");
        for comparison in ["LessThan", "LessThanEqual", "GreaterThan", "GreaterThanEqual"] {
            instructions.push(format!("{sign}{comparison} %bool {x} {y}"));
        }
        instructions.push(format!("Convert{sign}ToF %float {x}"));
        for name in ["Min", "Max"] {
            instructions.push(format!("ExtInst %{type_sign}16 %glsl {sign}{name} {x} {y}"));
        }
    }
    let others = [
        "ShiftRightLogical %s16 %sx %three",
        "ShiftRightArithmetic %u16 %ux %three",
        "SDiv %u16 %ux %uy",
        "ExtInst %u16 %glsl SAbs %ux",
        "IEqual %bool %sx %top",
        "INotEqual %bool %sx %top",
        "GroupNonUniformSMin %u16 %three Reduce %ux",
        "GroupNonUniformSMax %u16 %three Reduce %ux",
        "GroupNonUniformBitwiseXor %s16 %three Reduce %sx",
        "Bitcast %half %sy",
        "Bitcast %s16 %halved",
    ];
    instructions.extend(others.map(str::to_owned));
    instructions
}

/// Assembly for `shorts.spvasm` that runs an instruction, and stores its result in one row of the output.
fn store_in_row(row: usize, instruction: &str) -> String {
    let result_type = instruction.split(' ').nth(1).unwrap();
    let to_word = match result_type {
        "%bool" => format!("Select %uint %r{row} %three %zero"),
        "%u16" | "%s16" => format!("SConvert %uint %r{row}"),
        "%half" => format!("ConvertFToS %uint %r{row}"),
        "%float" => format!("Bitcast %uint %r{row}"),
        _ => format!("CopyObject %uint %r{row}"),
    };
    let previous_index = if row == 0 { "%atstart".to_owned() } else { format!("%at{}", row - 1) };
    format!(
        "%r{row} = Op{instruction}
        %w{row} = Op{to_word}
        %at{row} = OpIAdd %uint {previous_index} %size
        %p{row} = OpAccessChain %word_ptr %o %zero %at{row}
        OpStore %p{row} %w{row}\n"
    )
}

/// In SPIR-V the instruction decides whether an integer is signed, whatever its type says. The bodies
/// rely on that, so the translation to HLSL must preserve it.
#[test]
fn sixteen_bit_integers_are_read_as_the_instruction_says() {
    let Some((lavapipe, dxc)) = Consumer::of(Driver::lavapipe(8)).zip(Consumer::dxc()) else {
        return;
    };
    let instructions = instructions_with_mismatched_signs();
    let stores: String = instructions
        .iter()
        .enumerate()
        .map(|(row, instruction)| store_in_row(row, instruction))
        .collect();
    let shop = Workshop::new();
    let path = shop.path("a.spvasm");
    fs::write(&path, include_str!("shorts.spvasm").replace("; cases", &stores)).unwrap();

    // The first value has all 16 bits set, so that the comparison with `%top` is true somewhere.
    let mut rng = fastrand::Rng::with_seed(1);
    let mut input = vec![0xffff];
    input.extend((1..SIZE).map(|_| rng.u32(..)));
    let dispatch = Dispatch::row(SIZE, &input, SIZE as usize * instructions.len());
    let expected = lavapipe.run(&lavapipe.link(&path, &[]).unwrap(), &dispatch);
    let found = dxc.run(&dxc.link(&path, &[]).unwrap(), &dispatch);
    let wrong = differing_rows(&found, &expected, &instructions);
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn ballots_masks_and_built_ins_keep_their_meaning() {
    let shader = Shader {
        name: "the queries".to_owned(),
        preamble: format!(
            "{START_OF_MAIN}
            bool p = a[i] % 3 != 0;
            uvec4 mask = ~subgroupBallot(lane != 1 && p);"
        ),
        expressions: QUERIES.iter().map(|query| (*query).to_owned()).collect(),
    };
    assert_same_in_every_language(&Consumer::all(), &shader, |_| true);
}

#[test]
fn a_ballot_count_and_a_64_bit_subgroup_sum_match_the_hosts_results() {
    if !has_tools(&["glslang"]) {
        return;
    }
    let shop = Workshop::new();
    let values = crate::reports::input();
    let ballot_count = glsl(&shop, "ballot-count");
    let wide_sum = shop.path("reports/wide-subgroup.wgsl");
    let dispatch = Dispatch::row(SIZE, &values, SIZE as usize);
    for consumer in Consumer::all() {
        let width = if consumer.language() == Format::Msl { 32 } else { 8 };
        let per_subgroup = |fold: fn(&[u32]) -> u32| -> Vec<u32> {
            let subgroups = values[..SIZE as usize].chunks(width);
            subgroups.flat_map(|subgroup| vec![fold(subgroup); width]).collect()
        };
        let counts = per_subgroup(|lanes| lanes.iter().filter(|value| **value <= 1).count() as u32);
        consumer.check(&ballot_count, &[&[]], &dispatch, &counts);
        let has_i64 = !matches!(consumer.name, "glslang" | "Dawn");
        if has_i64 {
            consumer.check(&wide_sum, &[&[]], &dispatch, &per_subgroup(|lanes| lanes.iter().sum()));
        }
    }
}

fn hlsl_consumers() -> impl Iterator<Item = Consumer> {
    Consumer::all().into_iter().filter(|consumer| consumer.language() == Format::Hlsl)
}

/// Replaces the constant buffer that holds the number of workgroups with the constant (3, 1, 1). The
/// runner binds only two buffers, so it cannot supply a third.
fn with_three_workgroups(hlsl: &str) -> String {
    let (before_register, after_register) = hlsl.split_once(": register(b1, space1)").unwrap();
    // naga declares a `ConstantBuffer`.
    if let Some((before, name)) = before_register.rsplit_once("ConstantBuffer<NagaConstants>") {
        return format!("{before}static const NagaConstants {name} = {{3, 1, 1}}{after_register}");
    }
    // SPIRV-Cross declares a `cbuffer` that has one member.
    let (before, _) = before_register.rsplit_once("cbuffer").unwrap();
    let (block, after) = after_register.split_once(" : packoffset(c0);\n};").unwrap();
    let (_, member) = block.split_once('{').unwrap();
    format!("{before}static const {member} = uint3(3, 1, 1);{after}")
}

#[test]
fn hlsl_reads_the_number_of_workgroups_from_the_register_that_the_report_names() {
    let shop = Workshop::new();
    let values: Vec<u32> = (0..4096).collect();
    // The shader sums four tiles of 64 values, at a stride of 64 times the number of workgroups.
    let stride = 3 * 64;
    let expected: u32 = (0..4).flat_map(|tile| &values[stride * tile..][..64]).sum();
    for consumer in hlsl_consumers() {
        shop.sh("spirv-group link reports/num-workgroups.wgsl -o a.spv --subgroup-ops none");
        for path in ["reports/num-workgroups.wgsl", "a.spv"] {
            let mut linked = consumer.link(&shop.path(path), &[]).unwrap();
            assert!(linked.report.notes.concat().contains("register(b1, space1)"), "{path}");
            linked.text = linked.text.as_deref().map(with_three_workgroups);
            let output = consumer.run(&linked, &Dispatch::row(SIZE, &values, 1));
            assert_eq!(output, [expected], "{path} in {}", consumer.name);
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
    for consumer in hlsl_consumers() {
        let text =
            spirv_group::link_wgsl(source, "a.wgsl", &consumer.options(&[])).unwrap().text.unwrap();
        let shop = Workshop::new();
        fs::write(shop.path("a.hlsl"), &text).unwrap();
        let compiler = shell_words::join(consumer.chosen.compiler.unwrap());
        let disassembly = shop.sh(&format!("{compiler} <a.hlsl | spirv-dis"));
        for decoration in [
            "%plain DescriptorSet 1",
            "%plain Binding 2",
            "%shadow DescriptorSet 0",
            "%shadow Binding 3",
        ] {
            assert!(
                disassembly.contains(decoration) && !text.contains("Heap"),
                "{decoration}: {text}"
            );
        }
    }
}
