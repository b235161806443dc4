//! How the target's flags and device profiles change the output.

use crate::support::*;
use pretty_assertions::assert_eq;
use spirv_group::{Options, SubgroupOps as Ops, Target};

fn promised(width: u32, is_linear: bool) -> Options {
    targeting(|target| {
        target.subgroup_size = Some(width);
        target.assume_linear_layout = is_linear;
    })
}

fn scratch(body: &str, options: &Options) -> u32 {
    report_of(&shader(body), options).entry_points[0].scratch_bytes
}

#[test]
fn the_output_declares_no_class_outside_the_list() {
    let body = format!(
        "{SCAN}\n%a = OpGroupFMax %float %subgroup Reduce %half_way\n%b = OpGroupBroadcast %uint %subgroup %x %one"
    );
    for bits in 1..64 {
        let ops = Ops::from_bits(bits).unwrap();
        let text = text_of(&shader(&body), &targeting(|target| target.subgroup_ops = Some(ops)));
        // The first class is `basic`, which every other class implies.
        for (class, _, capability) in &Ops::CLASSES[1..] {
            let is_declared = text.contains(&format!("OpCapability {capability:?}\n"));
            assert!(ops.contains(*class) || !is_declared, "{ops:?}");
        }
    }
}

#[test]
fn a_capability_that_only_the_sites_needed_is_removed() {
    let native_sum = format!("{SUM}\n%native = OpGroupNonUniformIAdd %uint %subgroup Reduce %x");
    let native_elect = format!("{SUM}\n%native = OpGroupNonUniformElect %bool %subgroup");
    for (body, classes, warnings) in
        [(SUM, &[][..], 0), (&native_elect, &["basic"], 0), (&native_sum, &["arithmetic"], 1)]
    {
        let assembly = with_capability(&shader(body), "GroupNonUniformArithmetic");
        let (linked, text) = link(&assembly, &with(&[("subgroup-ops", "none")]));
        assert_eq!(linked.report.subgroup_operations, classes);
        assert_eq!(text.matches("OpCapability GroupNonUniform").count(), classes.len());
        assert_eq!(linked.report.warnings.len(), warnings);

        let denying = with(&[("subgroup-ops", "none"), ("deny-warnings", "true")]);
        assert_eq!(spirv_group::link(&assemble(&assembly), &denying).is_err(), warnings > 0);
    }
}

#[test]
fn with_no_limit_given_scratch_does_not_cross_a_common_device_limit() {
    // These are 16, 32, 48 and 64 KiB.
    for words in [4096, 8192, 12288, 16384] {
        let report = report_of(&sharing(words - 16, SCAN), &Options::default());
        assert_eq!(report.entry_points[0].scratch_bytes, 64);
        let limit = format!("limit of {} bytes", 4 * words);
        assert_says(
            &refusal(&sharing(words, SCAN), &Options::default()),
            &[&limit, "--max-shared-memory"],
        );
    }
}

#[test]
fn webgpu_rounds_each_variable_to_16_bytes_and_honours_layout_attributes() {
    let link = |source: &str| spirv_group::link_wgsl(source, "a.wgsl", &with(&[("emit", "wgsl")]));
    assert_says(
        &link(include_str!("../reports/full-memory.wgsl")).unwrap_err().to_string(),
        &["16384"],
    );
    for (declarations, bytes) in [
        ("var<workgroup> a: u32; var<workgroup> b: array<u32, 5>;", 48),
        ("struct S { @size(100) x: u32 } var<workgroup> a: S; var<workgroup> b: u32;", 128),
        (
            "struct S { x: u32, @align(64) y: u32 } var<workgroup> a: array<S, 2>; var<workgroup> b: u32;",
            272,
        ),
    ] {
        let source = format!(
            "{declarations} @compute @workgroup_size(8) fn main() {{ _ = a; _ = b; _ = workgroupAdd(1u); }}"
        );
        let entry = link(&source).unwrap().report.entry_points.remove(0);
        assert_eq!(entry.shared_bytes, bytes, "{declarations}");
        assert_eq!(entry.scratch_bytes % 16, 0, "{declarations}");
    }
}

#[test]
fn a_specialisable_array_length_is_not_assumed_to_keep_its_default() {
    let text = sharing(0, SCAN)
        .replace("%len = OpConstant %uint 0", "%len = OpSpecConstant %uint 8")
        .replace(";annotations", "OpDecorate %len SpecId 3");
    let wgsl = "override n = 8u; var<workgroup> tile: array<u32, n>;
                @compute @workgroup_size(64) fn main() { tile[0] = workgroupInclusiveAdd(1u); }";
    for (source, emit, fixing) in
        [(&*text, "spv", ("specialize", "3=8")), (wgsl, "wgsl", ("override", "n=8"))]
    {
        let link =
            |flag| spirv_group::link_bytes(source.as_bytes(), "a", &with(&[("emit", emit), flag]));
        assert_says(
            &link(("max-shared-memory", "32768")).unwrap_err().to_string(),
            &["open to specialisation"],
        );
        assert!(link(fixing).unwrap().report.entry_points[0].scratch_bytes > 80);
        assert!(link(("max-scratch", "80")).unwrap().report.entry_points[0].scratch_bytes <= 80);
    }
}

#[test]
fn with_arithmetic_a_subgroup_reduction_is_one_instruction() {
    let (linked, text) = link(&shader(SUBGROUP_SUM), &Options::default());
    let last_block = text.rsplit("OpLabel").next().unwrap();
    let opcodes: Vec<&str> =
        last_block.split_whitespace().filter(|word| word.starts_with("Op")).collect();
    assert_eq!(opcodes, ["OpGroupNonUniformIAdd", "OpReturnValue", "OpFunctionEnd"]);
    assert_eq!(linked.report.entry_points[0].scratch_bytes, 0);
}

#[test]
fn a_butterfly_has_a_fallback_unless_subgroups_are_known_to_be_full() {
    for (width, expected) in [
        (None, "butterfly { otherwise: kogge-stone { otherwise: shared-exchange } }"),
        (Some(64), "butterfly"),
        (Some(1), "butterfly"),
        (Some(48), "kogge-stone { otherwise: shared-exchange }"),
    ] {
        let options = targeting(|target| {
            target.subgroup_ops = Some(Ops::SHUFFLE);
            target.subgroup_size = width;
        });
        assert_eq!(report_of(&shader(SUBGROUP_SUM), &options).sites[0].plan, expected);
    }
}

#[test]
fn with_basic_alone_subgroup_scope_has_no_workgroup_barrier() {
    let report = report_of(&shader(SUBGROUP_SUM), &with(&[("subgroup-ops", "basic")]));
    assert_eq!(report.sites[0].strategy, "shared-exchange");
    assert_eq!(report.sites[0].barriers, 0);
    assert_eq!(report.entry_points[0].setup_barriers, 0);
}

#[test]
fn without_extended_types_64_bit_values_are_split_into_words() {
    let text =
        shader("%wide = OpUConvert %ulong %x\n%r = OpGroupIAdd %ulong %subgroup Reduce %wide")
            .replace("OpMemoryModel", "OpCapability Int64\nOpMemoryModel")
            .replace(";globals", "%ulong = OpTypeInt 64 0");
    let report = report_of(&text, &with(&[("extended-types", "true")]));
    assert_eq!(report.device_features, ["shaderInt64", "shaderSubgroupExtendedTypes"]);

    let (linked, text) = link(&text, &Options::default());
    assert_eq!(linked.report.device_features, ["shaderInt64"]);
    for line in text.lines().filter(|line| line.contains("= OpGroupNonUniform")) {
        assert_omits(line, &["%ulong"]);
    }
}

#[test]
fn twenty_scans_share_the_scratch_of_one() {
    let many: String = (0..20).map(|n| SCAN.replace("%r", &format!("%r{n}")) + "\n").collect();
    for (options, bytes) in
        [(Options::default(), 608), (promised(32, false), 160), (promised(32, true), 96)]
    {
        assert_eq!(scratch(SCAN, &options), bytes);
        assert_eq!(scratch(&many, &options), bytes);
    }
}

#[test]
fn a_memory_limit_shrinks_scratch_or_reports_the_excess() {
    let limited = targeting(|target| target.shared_memory_bytes = Some(16384));
    let entry = report_of(&sharing(4096 - 32, SCAN), &limited).entry_points.remove(0);
    assert_eq!(entry.shared_bytes, 16384 - 128);
    assert_eq!(entry.scratch_bytes, 64);
    assert_says(
        &refusal(&sharing(4095, SCAN), &limited),
        &["exceeds the shared memory limit of 16384 bytes by 4"],
    );
}

#[test]
fn a_profile_sets_features_and_limits_but_promises_nothing() {
    let json = std::fs::read_to_string("tests/stored/swiftshader-profile.json").unwrap();
    let target = Target::from_device_profile(&json).unwrap();
    assert_eq!(target.subgroup_ops, Some(Ops::all() - Ops::CLUSTERED));
    assert_eq!(target.shared_memory_bytes, Some(32768));
    assert_eq!(target.subgroup_size, None);
    let saved_on_windows = format!("\u{feff}{}", json.replace('\n', "\r\n"));
    assert_eq!(Target::from_device_profile(&saved_on_windows).unwrap(), target);

    let mut options = Options::default();
    options.target = target;
    assert_says(
        &refusal(&shader(SUM).replace("256", "512"), &options),
        &["512 invocations", "allows 256"],
    );
    let doubles = with_capability(&shader(SUM), "Float64");
    assert_says(&refusal(&doubles, &options), &["needs shaderFloat64"]);

    let relative_only =
        Target::from_device_profile(&json.replace("SHUFFLE_BIT", "QUAD_BIT")).unwrap();
    assert_eq!(relative_only.subgroup_ops, Some(Ops::all() - Ops::CLUSTERED - Ops::SHUFFLE));
    for (broken, cause) in [
        ("{}", "no `maxCompute"),
        ("[1,", "EOF"),
        (&*json.replace("32768", "\"lots\""), "not a size"),
    ] {
        assert_says(&Target::from_device_profile(broken).unwrap_err().to_string(), &[cause]);
    }
}
