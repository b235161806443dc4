//! What the output needs from a device, and what the report says about that.

use crate::support::*;
use pretty_assertions::assert_eq;
use spirv_group::{Format, Options, SubgroupOps as Ops};

const FLOAT_MAX: &str = "%r = OpGroupFMax %float %workgroup Reduce %half_way";

#[test]
fn a_float_min_or_max_does_no_float_arithmetic_on_an_infinity() {
    for body in [FLOAT_MAX, &FLOAT_MAX.replace("Reduce", "ExclusiveScan")] {
        for flags in [&[][..], &[("subgroup-ops", "none")], &[("subgroup-size", "32")]] {
            let text = text_of(&shader(body), &with(flags));
            assert_omits(&text, &[" 0x1p+128", " FMax", " OpFOrd", " OpIsNan"]);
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
    assert_eq!(report_of(&text, &options).device_features, [""; 0]);
    options.target.set_feature("subgroupBroadcastDynamicId", true);
    assert_eq!(report_of(&text, &options).device_features, ["subgroupBroadcastDynamicId"]);
}

#[test]
fn extended_types_that_the_input_uses_are_reported() {
    let native_sum = "%wide = OpUConvert %ulong %x
                      %native = OpGroupNonUniformIAdd %ulong %subgroup Reduce %wide";
    let text =
        shader(&format!("{SUM}\n{native_sum}")).replace(";globals", "%ulong = OpTypeInt 64 0");
    let text = with_capability(&text, "Int64");
    let text = with_capability(&text, "GroupNonUniformArithmetic");
    let features = report_of(&text, &vulkan()).device_features;
    assert_eq!(features, ["shaderInt64", "shaderSubgroupExtendedTypes"]);
}

#[test]
fn subgroup_built_ins_are_volatile_in_ray_stages() {
    let text = shader(SUBGROUP_SUM)
        .replace("1.3", "1.4")
        .replace("GLCompute", "RayGenerationKHR")
        .replace("OpExecutionMode %main LocalSize 256 1 1", "");
    let text = with_extension(&text, "SPV_KHR_ray_tracing", "RayTracingKHR");
    let options = with(&[("subgroup-ops", "vote,shuffle"), ("target-env", "vulkan1.2")]);
    let text = text_of(&text, &options);
    let ids_decorated = |word: &str| -> Vec<&str> {
        let lines = text.lines().filter(|line| line.contains("OpDecorate") && line.contains(word));
        let mut ids: Vec<&str> = lines.filter_map(|line| line.split_whitespace().nth(1)).collect();
        ids.sort_unstable();
        ids
    };
    let volatile = ids_decorated(" Volatile");
    assert_eq!(volatile.len(), 2);
    assert_eq!(volatile, ids_decorated("BuiltIn Subgroup"));
}

#[test]
fn only_opencl_1_gets_sequentially_consistent_barriers() {
    // The semantics are WorkgroupMemory (256), with SequentiallyConsistent (16) or AcquireRelease (8).
    for (env, semantics) in [("opencl1.2", "%uint 272\n"), ("opencl2.2", "%uint 264\n")] {
        let text = text_of(&kernel(SCAN).replace("1.3", "1.0"), &with(&[("target-env", env)]));
        assert_says(&text, &[semantics]);
    }
}

#[test]
fn an_import_with_our_name_that_takes_a_struct_is_left_alone() {
    let text = shader(&format!("{SUM}\n%user_sum = OpFunctionCall %pair %import %nothing"))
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
    let plain = link("false");
    let debug = link("true");
    assert_eq!(plain.report.device_features, ["shaderFloat16", "storageBuffer16BitAccess"]);
    assert_omits(
        &plain.text.unwrap(),
        &["StorageInputOutput16", "UniformAndStorage", "secret", "@compute"],
    );
    assert_says(&debug.text.unwrap(), &["secret.wgsl", "@compute"]);
}

#[test]
fn keep_native_leaves_a_scope_to_the_driver() {
    let text = kernel(&format!("{SUM}\n{}", SUBGROUP_SUM.replace("%r", "%s")));
    for (kept, sites_left) in [("workgroup", 1), ("subgroup", 1), ("workgroup,subgroup", 2)] {
        let (linked, _) = link(&text, &with(&[("keep-native", kept)]));
        assert_eq!(spirv_group::check(&linked.words).unwrap().len(), sites_left);
        assert_eq!(run(&["check", "-", "--keep-native", kept], bytes(&linked.words)).code, Some(0));
    }
}

#[test]
fn an_id_that_the_module_lacks_is_ignored_and_named() {
    let assembly = specialised(SCAN);
    let size = ("specialize", "7=32");
    let removed = ("specialize", "9=1");
    let deny = ("deny-warnings", "true");

    // Every constant has a value, so the other id cannot be a mistyped one.
    let (linked, _) = link(&assembly, &with(&[size, removed, deny]));
    assert_eq!(linked.words, link(&assembly, &with(&[size])).0.words);
    assert_says(&linked.report.notes.concat(), &["does not have: 9"]);

    let warnings = report_of(&assembly, &with(&[removed])).warnings;
    assert_says(&warnings[0].message, &["does not have: 9", "no value: 7"]);
    assert_says(&refusal(&assembly, &with(&[removed, deny])), &["does not have: 9"]);

    // No optimiser has seen a WGSL source, so there a missing name is a mistake.
    let source = "override n = 256u; @compute @workgroup_size(n) fn main() {}";
    let error = spirv_group::link_wgsl(source, "a.wgsl", &with(&[("override", "m=32")]));
    assert_says(&error.unwrap_err().to_string(), &["`m`"]);
}

#[test]
fn fixing_the_workgroup_size_to_one_subgroup_removes_every_barrier() {
    let width = ("subgroup-size", "32");
    let linear = ("assume-linear-layout", "true");
    let assembly = specialised(SCAN);
    assert_says(&text_of(&assembly, &with(&[width, linear])), &["OpControlBarrier"]);
    let fixed = text_of(&assembly, &with(&[width, linear, ("specialize", "7=32")]));
    assert_omits(&fixed, &["OpControlBarrier", "SpecId"]);
    let error = refusal(&assembly, &with(&[("specialize", "7=-1")]));
    assert_says(&error, &["constant 7 does not fit"]);

    let source = "override n = 256u;
                  @compute @workgroup_size(n) fn main() { _ = workgroupInclusiveAdd(1u); }";
    let mut options = with(&[width, linear, ("override", "n=32")]);
    options.emit = Format::Wgsl;
    let linked = spirv_group::link_wgsl(source, "a.wgsl", &options).unwrap();
    assert_omits(&linked.text.unwrap(), &["Barrier"]);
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
        [(16, "lane-rows", 1), (128, "double-buffered", 1), (5, "gather", 0)]
    {
        let source = format!(
            "@compute @workgroup_size(256) fn main() {{ _ = workgroupRowAdd(1u, {length}u); }}"
        );
        let report = spirv_group::link_wgsl(&source, "a.wgsl", &vulkan()).unwrap().report;
        assert_eq!(report.sites[0].strategy, strategy);
        assert_says(&report.sites[0].plan, &["gather"]);
        assert_eq!(report.entry_points[0].setup_barriers, setup_barriers);
    }
}

#[test]
fn vulkan_feature_flags_convert_to_classes() {
    assert_eq!(Ops::from_vulkan(0x2c5), Ops::BASIC | Ops::ARITHMETIC | Ops::CLUSTERED | Ops::QUAD);
}

#[test]
fn the_report_lists_the_workarounds_that_changed_a_body() {
    let applied = |body, options: &Options| report_of(&shader(body), options).workarounds;
    assert_eq!(applied(SUM, &Options::default()), [""; 0]);
    let by_shuffles = targeting(|target| {
        target.set_subgroup_ops("shuffle,shuffle-relative").unwrap();
        target.subgroup_size = Some(16);
        target.assume_linear_layout = true;
    });
    assert_eq!(applied(SCAN, &by_shuffles), ["no-negative-lanes"]);
}
