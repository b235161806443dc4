//! What the output asks of a device, and what the report says of that.

use crate::support::*;
use pretty_assertions::assert_eq;
use spirv_group::{Format, Options, SubgroupOps as Ops};

const FLOAT_MAX: &str = "%r = OpGroupFMax %float %workgroup Reduce %half_way";

#[test]
fn a_float_min_or_max_does_no_float_arithmetic_on_an_infinity() {
    for body in [FLOAT_MAX, &FLOAT_MAX.replace("Reduce", "ExclusiveScan")] {
        for flags in [&[][..], &[("subgroup-ops", "none")], &[("subgroup-size", "32")]] {
            let (_, text) = link(&shader(body), &with(flags));
            assert!(
                !["0x1p+128", "FMax", "OpFOrd", "OpIsNan"]
                    .iter()
                    .any(|word| text.contains(&format!(" {word}"))),
                "{text}"
            );
        }
    }
}

#[test]
fn float_modes_are_set_and_reported() {
    let (linked, text) = link(&shader(FLOAT_MAX), &with(&[("preserve-float-specials", "true")]));
    assert_says(&text, &["SignedZeroInfNanPreserve 32"]);
    assert_eq!(linked.report.device_features, ["shaderSignedZeroInfNanPreserveFloat32"]);
    let (linked, text) =
        link(&shader(&FLOAT_MAX.replace("FMax", "FAdd")), &with(&[("deterministic", "true")]));
    assert_says(&text, &["RoundingModeRTE 32", "NoContraction"]);
    assert_eq!(linked.report.device_features, ["shaderRoundingModeRTEFloat32"]);
}

#[test]
fn an_array_sized_by_a_constant_expression_counts_against_the_limit() {
    let text = sharing(0, SCAN).replace(
        "%len = OpConstant %uint 0",
        "%k = OpSpecConstant %uint 2048\n%len = OpSpecConstantOp %uint IMul %k %workgroup",
    );
    assert_says(
        &refusal(&text, &with(&[("max-shared-memory", "16384"), ("max-scratch", "1024")])),
        &["uses 16384 bytes itself"],
    );
}

#[test]
fn a_dynamic_broadcast_is_used_only_where_the_device_has_it() {
    let text = shader("%r = OpGroupBroadcast %uint %subgroup %x %x").replace("1.3", "1.5");
    let mut options = with(&[("subgroup-ops", "ballot")]);
    assert_eq!(link(&text, &options).0.report.device_features, [""; 0]);
    options.target.set_feature("subgroupBroadcastDynamicId", true);
    assert_eq!(link(&text, &options).0.report.device_features, ["subgroupBroadcastDynamicId"]);
}

#[test]
fn the_modules_own_extended_types_are_reported() {
    let own =
        "%wide = OpUConvert %ulong %x\n%own = OpGroupNonUniformIAdd %ulong %subgroup Reduce %wide";
    let text = shader(&format!("{SUM}\n{own}"))
        .replace(
            "OpMemoryModel",
            "OpCapability Int64\nOpCapability GroupNonUniformArithmetic\nOpMemoryModel",
        )
        .replace(";globals", "%ulong = OpTypeInt 64 0");
    assert_eq!(
        link(&text, &vulkan()).0.report.device_features,
        ["shaderInt64", "shaderSubgroupExtendedTypes"]
    );
}

#[test]
fn subgroup_built_ins_are_volatile_in_ray_stages() {
    let text = shader(SUBGROUP_SUM)
        .replace("1.3", "1.4")
        .replace("GLCompute", "RayGenerationKHR")
        .replace("OpExecutionMode %main LocalSize 256 1 1", "")
        .replace(
            "OpMemoryModel",
            "OpCapability RayTracingKHR\nOpExtension \"SPV_KHR_ray_tracing\"\nOpMemoryModel",
        );
    let (_, text) =
        link(&text, &with(&[("subgroup-ops", "vote,shuffle"), ("target-env", "vulkan1.2")]));
    let decorated = |word: &str| -> Vec<&str> {
        let lines = text.lines().filter(|line| line.contains("OpDecorate") && line.contains(word));
        let mut ids: Vec<&str> = lines.filter_map(|line| line.split_whitespace().nth(1)).collect();
        ids.sort_unstable();
        ids
    };
    assert_eq!(
        (decorated(" Volatile").len(), decorated(" Volatile")),
        (2, decorated("BuiltIn Subgroup"))
    );
}

#[test]
fn only_opencl_1_gets_sequentially_consistent_barriers() {
    for (env, semantics) in [("opencl1.2", "%uint 272\n"), ("opencl2.2", "%uint 264\n")] {
        assert_says(
            &link(&kernel(SCAN).replace("1.3", "1.0"), &with(&[("target-env", env)])).1,
            &[semantics],
        );
    }
}

#[test]
fn an_import_with_our_name_that_takes_a_struct_is_left_alone() {
    let text = shader(&format!("{SUM}\n%own = OpFunctionCall %pair %import %nothing"))
        .replace("OpMemoryModel", "OpCapability Linkage\nOpMemoryModel")
        .replace(";annotations", "OpDecorate %import LinkageAttributes \"_Z21work_group_reduce_add4Pair\" Import")
        .replace(";globals", "%pair = OpTypeStruct %uint %uint\n%nothing = OpConstantNull %pair\n%pair_type = OpTypeFunction %pair %pair")
        .replace("%main = OpF", "%import = OpFunction %pair None %pair_type\n%p = OpFunctionParameter %pair\nOpFunctionEnd\n%main = OpF");
    let (linked, text) = link(&text, &Options::default());
    assert_eq!(linked.report.sites.len(), 1);
    assert_says(&text, &["4Pair\" Import"]);
}

#[test]
fn spirv_from_wgsl_is_valid_for_vulkan_and_declares_only_what_it_uses() {
    for env in ["vulkan1.0", "vulkan1.1", "vulkan1.2", "vulkan1.3"] {
        let source = include_str!("../reports/workgroup-array.wgsl");
        spirv_group::link_wgsl(source, "a.wgsl", &with(&[("target-env", env)])).unwrap();
    }
    let link = |debug| {
        let options = with(&[("emit", "spvasm"), ("debug-info", debug)]);
        spirv_group::link_wgsl(include_str!("../reports/half.wgsl"), "secret.wgsl", &options)
            .unwrap()
    };
    let (plain, debug) = (link("false"), link("true"));
    assert_eq!(plain.report.device_features, ["shaderFloat16", "storageBuffer16BitAccess"]);
    let text = plain.text.unwrap();
    assert!(
        !["StorageInputOutput16", "UniformAndStorage", "secret", "@compute"]
            .iter()
            .any(|word| text.contains(word))
    );
    assert_says(&debug.text.unwrap(), &["secret.wgsl", "@compute"]);
}

#[test]
fn keep_native_leaves_a_scope_to_the_driver() {
    let text = kernel(&format!("{SUM}\n{}", SUBGROUP_SUM.replace("%r", "%s")));
    for (kept, left) in [("workgroup", 1), ("subgroup", 1), ("workgroup,subgroup", 2)] {
        let linked = link(&text, &with(&[("keep-native", kept)])).0;
        assert_eq!(spirv_group::check(&linked.words).unwrap().len(), left);
        assert_eq!(run(&["check", "-", "--keep-native", kept], bytes(&linked.words)).code, Some(0));
    }
}

#[test]
fn a_fixed_constant_lets_the_plan_drop_every_barrier() {
    let promised = [("subgroup-size", "32"), ("assume-linear-layout", "true")];
    let open = specialised(SCAN);
    assert_says(&link(&open, &with(&promised)).1, &["OpControlBarrier"]);
    let (_, text) = link(&open, &with(&[promised[0], promised[1], ("specialize", "7=32")]));
    assert!(!text.contains("OpControlBarrier") && !text.contains("SpecId"), "{text}");
    assert_says(&refusal(&open, &with(&[("specialize", "7=-1")])), &["constant 7 does not fit"]);

    let source = "override n = 256u; @compute @workgroup_size(n) fn main() { _ = workgroupInclusiveAdd(1u); }";
    let mut options = with(&[promised[0], promised[1], ("override", "n=32")]);
    options.emit = Format::Wgsl;
    assert!(
        !spirv_group::link_wgsl(source, "a.wgsl", &options)
            .unwrap()
            .text
            .unwrap()
            .contains("Barrier")
    );
}

#[test]
fn rows_that_fit_a_promised_subgroup_and_totals_take_no_extra_barrier() {
    let barriers = |call: &str, flags: &[(&str, &str)]| {
        let source =
            format!("@compute @workgroup_size(256) fn main() {{ var t: u32; _ = {call}; }}");
        spirv_group::link_wgsl(&source, "a.wgsl", &with(flags)).unwrap().report.sites[0].barriers
    };
    let promised = [("subgroup-size", "32"), ("assume-linear-layout", "true")];
    assert_eq!(barriers("workgroupRowAdd(1u, 16u)", &promised), 0);
    for flags in [&promised[..], &[], &[("subgroup-ops", "none")]] {
        assert_eq!(
            barriers("workgroupExclusiveAdd(1u, &t)", flags),
            barriers("workgroupExclusiveAdd(1u)", flags)
        );
    }
}

#[test]
fn rows_with_no_promise_test_the_layout_and_keep_a_fallback() {
    for (length, strategy, setup_barriers) in
        [(16, "lane-rows", 1), (128, "double-buffered", 1), (5, "segmented", 1)]
    {
        let source = format!(
            "@compute @workgroup_size(256) fn main() {{ _ = workgroupRowAdd(1u, {length}u); }}"
        );
        let report = spirv_group::link_wgsl(&source, "a.wgsl", &vulkan()).unwrap().report;
        assert_eq!(report.sites[0].strategy, strategy);
        assert_says(&report.sites[0].plan, &["segmented"]);
        assert_eq!(report.entry_points[0].setup_barriers, setup_barriers);
    }
}

#[test]
fn vulkans_mask_gives_the_classes() {
    assert_eq!(Ops::from_vulkan(0x2c5), Ops::BASIC | Ops::ARITHMETIC | Ops::CLUSTERED | Ops::QUAD);
}

#[test]
fn the_report_lists_the_workarounds_that_changed_a_body() {
    let applied = |body, options: &Options| link(&shader(body), options).0.report.workarounds;
    assert_eq!(applied(SUM, &Options::default()), [""; 0]);
    let by_shuffles = targeting(|target| {
        target.set_subgroup_ops("shuffle,shuffle-relative").unwrap();
        (target.subgroup_size, target.assume_linear_layout) = (Some(16), true);
    });
    assert_eq!(applied(SCAN, &by_shuffles), ["no-negative-lanes"]);
}
