//! What flags and profiles change.

use crate::support::*;
use pretty_assertions::assert_eq;
use spirv_group::{Options, SubgroupOps as Ops, Target};

fn promised(width: u32, linear: bool) -> Options {
    targeting(|target| (target.subgroup_size, target.assume_linear_layout) = (Some(width), linear))
}

fn scratch(body: &str, options: &Options) -> u32 {
    link(&shader(body), options).0.report.entry_points[0].scratch_bytes
}

#[test]
fn the_output_declares_no_class_outside_the_list() {
    let body = format!(
        "{SCAN}\n%a = OpGroupFMax %float %subgroup Reduce %half_way\n%b = OpGroupBroadcast %uint %subgroup %x %one"
    );
    for bits in 1..64 {
        let ops = Ops::from_bits(bits).unwrap();
        let (_, text) = link(&shader(&body), &targeting(|target| target.subgroup_ops = Some(ops)));
        for (class, _, capability) in &Ops::CLASSES[1..] {
            assert!(
                ops.contains(*class) || !text.contains(&format!("OpCapability {capability:?}\n")),
                "{ops:?}"
            );
        }
    }
}

#[test]
fn a_class_that_only_the_sites_needed_goes_with_them() {
    let declaring = |body: &str| {
        shader(body)
            .replace("OpMemoryModel", "OpCapability GroupNonUniformArithmetic\nOpMemoryModel")
    };
    let own_sum = format!("{SUM}\n%own = OpGroupNonUniformIAdd %uint %subgroup Reduce %x");
    let own_election = format!("{SUM}\n%own = OpGroupNonUniformElect %bool %subgroup");
    for (body, classes, warnings) in
        [(SUM, &[][..], 0), (&own_election, &["basic"], 0), (&own_sum, &["arithmetic"], 1)]
    {
        let (linked, text) =
            link(&declaring(body), &targeting(|target| target.subgroup_ops = Some(Ops::empty())));
        assert_eq!(linked.report.subgroup_operations, classes);
        assert_eq!(
            (text.matches("OpCapability GroupNonUniform").count(), linked.report.warnings.len()),
            (classes.len(), warnings)
        );
        let denying = with(&[("subgroup-ops", "none"), ("deny-warnings", "true")]);
        assert_eq!(spirv_group::link(&assemble(&declaring(body)), &denying).is_err(), warnings > 0);
    }
}

#[test]
fn with_no_limit_a_shader_stays_within_the_usual_one_that_it_met() {
    for words in [4096, 8192, 12288, 16384] {
        let linked = link(&sharing(words - 16, SCAN), &Options::default()).0;
        assert_eq!(linked.report.entry_points[0].scratch_bytes, 64);
        let limit = format!("limit of {} bytes", 4 * words);
        assert_says(
            &refusal(&sharing(words, SCAN), &Options::default()),
            &[&limit, "--max-shared-memory"],
        );
    }
}

#[test]
fn webgpu_counts_each_variable_in_sixteens_and_honours_attributes() {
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
        assert_eq!((entry.shared_bytes, entry.scratch_bytes % 16), (bytes, 0), "{declarations}");
    }
}

#[test]
fn an_open_length_is_not_taken_at_its_default() {
    let text = sharing(0, SCAN)
        .replace("%len = OpConstant %uint 0", "%len = OpSpecConstant %uint 8")
        .replace(";annotations", "OpDecorate %len SpecId 3");
    let wgsl = "override n = 8u; var<workgroup> own: array<u32, n>;
        @compute @workgroup_size(64) fn main() { own[0] = workgroupInclusiveAdd(1u); }";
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
    let body: Vec<&str> = text
        .rsplit("OpLabel")
        .next()
        .unwrap()
        .split_whitespace()
        .filter(|word| word.starts_with("Op"))
        .collect();
    assert_eq!(body, ["OpGroupNonUniformIAdd", "OpReturnValue", "OpFunctionEnd"]);
    assert_eq!(linked.report.entry_points[0].scratch_bytes, 0);
}

#[test]
fn butterflies_need_every_lane() {
    for (width, expected) in [
        (None, "kogge-stone"),
        (Some(64), "butterfly"),
        (Some(1), "butterfly"),
        (Some(48), "kogge-stone"),
    ] {
        let options = targeting(|target| {
            (target.subgroup_ops, target.subgroup_size) = (Some(Ops::SHUFFLE), width)
        });
        assert_eq!(link(&shader(SUBGROUP_SUM), &options).0.report.sites[0].strategy, expected);
    }
}

#[test]
fn with_basic_alone_subgroup_scope_has_no_workgroup_barrier() {
    let report =
        link(&shader(SUBGROUP_SUM), &targeting(|target| target.subgroup_ops = Some(Ops::BASIC)))
            .0
            .report;
    assert_eq!(
        (
            &*report.sites[0].strategy,
            report.sites[0].barriers,
            report.entry_points[0].setup_barriers
        ),
        ("shared-exchange", 0, 0)
    );
}

#[test]
fn without_extended_types_wide_values_travel_as_words() {
    let text =
        shader("%wide = OpUConvert %ulong %x\n%r = OpGroupIAdd %ulong %subgroup Reduce %wide")
            .replace("OpMemoryModel", "OpCapability Int64\nOpMemoryModel")
            .replace(";globals", "%ulong = OpTypeInt 64 0");
    assert_eq!(
        link(&text, &with(&[("extended-types", "true")])).0.report.device_features,
        ["shaderInt64", "shaderSubgroupExtendedTypes"]
    );
    let (linked, text) = link(&text, &Options::default());
    assert_eq!(linked.report.device_features, ["shaderInt64"]);
    assert!(
        text.lines()
            .filter(|line| line.contains("= OpGroupNonUniform"))
            .all(|line| !line.contains("%ulong"))
    );
}

#[test]
fn scratch_meets_its_budgets_and_is_shared() {
    let many: String = (0..20).map(|n| SCAN.replace("%r", &format!("%r{n}")) + "\n").collect();
    for (options, bytes) in
        [(Options::default(), 608), (promised(32, false), 160), (promised(32, true), 96)]
    {
        assert_eq!([scratch(SCAN, &options), scratch(&many, &options)], [bytes; 2]);
    }
}

#[test]
fn a_memory_limit_shrinks_scratch_or_says_by_how_much() {
    let limited = targeting(|target| target.shared_memory_bytes = Some(16384));
    let entry = link(&sharing(4096 - 32, SCAN), &limited).0.report.entry_points.remove(0);
    assert_eq!((entry.shared_bytes, entry.scratch_bytes), (16384 - 128, 64));
    assert_says(
        &refusal(&sharing(4095, SCAN), &limited),
        &["exceeds the shared memory limit of 16384 bytes by 4"],
    );
}

#[test]
fn a_profile_sets_features_and_limits_but_promises_nothing() {
    let json = std::fs::read_to_string("tests/stored/swiftshader-profile.json").unwrap();
    let target = Target::from_device_profile(&json).unwrap();
    assert_eq!(
        (target.subgroup_ops, target.shared_memory_bytes, target.subgroup_size),
        (Some(Ops::all() - Ops::CLUSTERED), Some(32768), None)
    );
    assert_eq!(
        Target::from_device_profile(&format!("\u{feff}{}", json.replace('\n', "\r\n"))).unwrap(),
        target
    );

    let options = targeting(|own| *own = target);
    assert_says(
        &refusal(&shader(SUM).replace("256", "512"), &options),
        &["512 invocations", "allows 256"],
    );
    let doubles = shader(SUM).replace("OpMemoryModel", "OpCapability Float64\nOpMemoryModel");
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
