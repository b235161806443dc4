//! What linking adds, drops and leaves alone.

use crate::support::*;
use pretty_assertions::assert_eq;
use spirv_group::Options;

#[test]
fn the_corpus_links_reproducibly_and_is_then_clean() {
    assert_eq!(corpus().len(), 13);
    for (path, words) in corpus() {
        let sites = spirv_group::check(&words).unwrap();
        let (linked, text) = link_words(&words, &Options::default());
        assert!(!sites.is_empty() && sites.len() == linked.report.sites.len(), "{path:?}");
        assert_eq!(spirv_group::check(&linked.words).unwrap(), [], "{path:?}");
        let dropped = ["OpCapability Groups", "OpExtension \"SPV_AMD_shader_ballot\""];
        assert!(!text.lines().any(|line| dropped.contains(&line.trim())), "{path:?}");
        assert!(link_words(&words, &Options::default()).0.words == linked.words, "{path:?}");
        if text.contains("Capability Shader") {
            link_words(&words, &vulkan());
        }
    }
}

#[test]
fn every_version_links() {
    for minor in 0..=6 {
        let (linked, text) =
            link(&shader(SCAN).replace("1.3", &format!("1.{minor}")), &Options::default());
        assert_eq!(linked.report.spirv_version, format!("1.{minor}"));
        assert_eq!(text.contains("OpGroupNonUniformIAdd"), minor >= 3);
    }
}

#[test]
fn the_version_rises_only_when_needed_or_allowed() {
    let old = |body| shader(body).replace("1.3", "1.0");
    assert_says(
        &link(&old(SUM), &Options::default()).0.report.notes[0],
        &["--target-env vulkan1.1"],
    );
    assert_eq!(link(&old(SUM), &vulkan()).0.report.spirv_version, "1.3");
    assert_says(
        &link(&old(SUBGROUP_SUM), &Options::default()).0.report.notes[0],
        &["raised SPIR-V 1.0 to 1.3"],
    );
}

#[test]
fn with_nothing_to_link_the_output_is_the_input() {
    let words = assemble(&shader("").replace("OpCapability Groups", ""));
    for words in [words.iter().map(|word| word.swap_bytes()).collect(), words] {
        let linked = spirv_group::link(&words, &Options::default()).unwrap();
        assert_eq!(linked.words, words);
        assert_says(&linked.report.notes[0], &["nothing to link"]);
    }
}

#[test]
fn big_endian_modules_link_as_little_endian_ones_do() {
    let words = corpus_module("shader_imports");
    let swapped: Vec<u32> = words.iter().map(|word| word.swap_bytes()).collect();
    assert!(link_words(&swapped, &vulkan()).0.words == link_words(&words, &vulkan()).0.words);
}

#[test]
fn other_imports_and_their_capability_stay() {
    let (_, text) = link_words(&corpus_module("imports.translator15"), &Options::default());
    assert_says(&text, &["\"_Z13user_functionf\" Import", "OpCapability Linkage"]);
    assert!(!text.contains("_Z21work_group_reduce_addi"));
}

#[test]
fn a_kernel_needs_shuffles_only_for_subgroup_scope() {
    let kernel = |body| link(&kernel(body), &Options::default()).0.report;
    assert_eq!(kernel(SCAN).device_features, [""; 0]);
    assert_eq!(kernel(SCAN).entry_points[0].scratch_bytes, 1092);
    assert_eq!(kernel(SUBGROUP_SUM).subgroup_operations, ["shuffle"]);
}

#[test]
fn intel_shuffles_are_replaced_only_when_the_target_names_shuffles() {
    let words = corpus_module("sycl.dpcpp2025");
    assert_says(
        &link_words(&words, &Options::default()).1,
        &["OpSubgroupShuffleXorINTEL", "SPV_INTEL_subgroups"],
    );
    let shuffles =
        targeting(|target| target.subgroup_ops = Some(spirv_group::SubgroupOps::SHUFFLE));
    let (_, text) = link_words(&words, &shuffles);
    assert!(!text.contains("OpSubgroupShuffleXorINTEL") && !text.contains("SPV_INTEL_subgroups"));
}

#[test]
fn amd_ballot_stays_while_its_instruction_set_does() {
    let text = shader(SUM).replace("OpMemoryModel", "OpExtension \"SPV_AMD_shader_ballot\"\n%amd = OpExtInstImport \"SPV_AMD_shader_ballot\"\nOpMemoryModel");
    assert_says(&link(&text, &Options::default()).1, &["OpExtension \"SPV_AMD_shader_ballot\""]);
}

#[test]
fn decoration_groups_are_read_and_trimmed() {
    let text = importing("_Z21work_group_reduce_addj", "%r = OpFunctionCall %uint %import %x\n%i = OpLoad %uint %index")
        .replace("\"main\"", "\"main\" %index")
        .replace("OpDecorate %import", "OpDecorate %imports")
        .replace(
            ";annotations",
            "OpDecorate %builtins BuiltIn LocalInvocationIndex\nOpDecorate %relaxed RelaxedPrecision
            %imports = OpDecorationGroup\n%builtins = OpDecorationGroup\n%relaxed = OpDecorationGroup
            OpGroupDecorate %imports %import\nOpGroupDecorate %builtins %index\nOpGroupDecorate %relaxed %p %x",
        )
        .replace(";globals", "%input = OpTypePointer Input %uint\n%index = OpVariable %input Input");
    let (linked, text) = link(&text, &Options::default());
    assert_eq!(linked.report.sites.len(), 1);
    assert_eq!(
        (
            text.lines()
                .filter(|line| line.contains("OpDecorate") && line.contains("InvocationIndex"))
                .count(),
            text.matches("OpGroupDecorate").count()
        ),
        (1, 2)
    );
    assert!(!text.contains("Linkage"));
}

/// Adds an entry point `other` that calls `callee`.
fn with_second_entry(text: &str, stage: &str, mode: &str, callee: &str) -> String {
    let declared = format!(
        "OpEntryPoint {stage} %other \"other\"\nOpExecutionMode %other {mode}\nOpExecutionMode"
    );
    text.replacen("OpExecutionMode", &declared, 1)
        + &format!(
            "%other = OpFunction %void None %main_type\n%l = OpLabel\n{callee}\nOpReturn\nOpFunctionEnd\n"
        )
}

#[test]
fn scratch_is_sized_for_each_entry_point() {
    let own_scan = "%o = OpGroupIAdd %uint %workgroup InclusiveScan %one";
    for (call, expected) in [
        ("", [0, 608]),
        (own_scan, [64, 608]),
        ("%o = OpFunctionCall %uint %tile %one", [608, 608]),
    ] {
        for version in ["1.3", "1.4"] {
            let text = with_second_entry(&shader(SCAN), "GLCompute", "LocalSize 8 1 1", call)
                .replace("1.3", version);
            let mut entries = link(&text, &vulkan()).0.report.entry_points;
            entries.sort_by(|a, b| b.name.cmp(&a.name));
            assert_eq!(
                entries.iter().map(|entry| entry.scratch_bytes).collect::<Vec<_>>(),
                expected
            );
        }
    }
}

#[test]
fn fragment_and_compute_stages_can_share_a_subgroup_helper() {
    let body = "%r = OpFunctionCall %uint %import %x";
    let text = importing("_Z28sub_group_scan_inclusive_addj", body);
    let text = with_second_entry(
        &text,
        "Fragment",
        "OriginUpperLeft",
        "%o = OpFunctionCall %uint %tile %one",
    );
    let mut options = vulkan();
    options.target.subgroup_ops =
        Some(spirv_group::SubgroupOps::VOTE | spirv_group::SubgroupOps::SHUFFLE);
    let (linked, text) = link(&text, &options);
    assert_eq!(linked.report.sites[0].strategy, "serial");
    assert_says(&text, &["Flat"]);
}

#[test]
fn task_and_mesh_shaders_have_workgroups() {
    let modes = "OpExecutionMode %main OutputVertices 1\nOpExecutionMode %main OutputPrimitivesEXT 1\nOpExecutionMode %main OutputPoints\n%file";
    for (stage, modes) in [("TaskEXT", "%file"), ("MeshEXT", modes)] {
        let text = shader(SCAN)
            .replace("1.3", "1.4")
            .replace("GLCompute", stage)
            .replacen("%file", modes, 1);
        let text = text.replace(
            "OpMemoryModel",
            "OpCapability MeshShadingEXT\nOpExtension \"SPV_EXT_mesh_shader\"\nOpMemoryModel",
        );
        assert_eq!(link(&text, &vulkan()).0.report.sites[0].strategy, "double-buffered");
    }
}

#[test]
fn a_run_time_scope_in_a_fragment_shader_is_the_subgroup() {
    let (linked, _) = link(&fragment("%r = OpGroupIAdd %uint %x Reduce %x"), &vulkan());
    assert_eq!(
        (&*linked.report.sites[0].scope, linked.report.entry_points[0].scratch_bytes),
        ("subgroup", 0)
    );
}

#[test]
fn a_module_newer_than_the_embedded_validator_links_with_a_note() {
    let mut words = assemble(&shader(SUM));
    words.splice(5..5, [2 << 16 | 17, rspirv::spirv::Capability::LongVectorEXT as u32]);
    assert_says(
        &spirv_group::link(&words, &Options::default()).unwrap().report.notes[0],
        &["only what the linker added was validated", "LongVectorEXT"],
    );
}

#[test]
fn a_chain_of_a_hundred_thousand_calls_needs_no_stack() {
    const DEPTH: u32 = 100_000;
    let mut text = shader("%r = OpFunctionCall %uint %f0 %x");
    for n in 0..=DEPTH {
        let step = if n < DEPTH {
            format!("OpFunctionCall %uint %f{}", n + 1)
        } else {
            "OpGroupIAdd %uint %workgroup Reduce".into()
        };
        text += &format!(
            "%f{n} = OpFunction %uint None %tile_type\n%p{n} = OpFunctionParameter %uint\n%l{n} = OpLabel\n%r{n} = {step} %p{n}\nOpReturnValue %r{n}\nOpFunctionEnd\n"
        );
    }
    let (words, options) = (assemble(&text), Options::default());
    let small_stack = std::thread::Builder::new().stack_size(256 << 10);
    let linked = small_stack
        .spawn(move || spirv_group::link(&words, &options))
        .unwrap()
        .join()
        .unwrap()
        .unwrap();
    assert_eq!(linked.report.entry_points[0].scratch_bytes, 12);
}

#[test]
fn a_long_chain_of_else_if_links_with_a_note() {
    let arm = |n| {
        format!(
            "OpSelectionMerge %m{n} None\nOpBranchConditional %no %m{n} %a{n}\n%a{n} = OpLabel\n"
        )
    };
    let end = |n| format!("OpBranch %m{n}\n%m{n} = OpLabel\n");
    let chain: String = (0..400).map(arm).chain((0..400).rev().map(end)).collect();
    let text = shader(&(chain + SUM)).replace(";globals", "%no = OpConstantFalse %bool");
    let linked = spirv_group::link(&assemble(&text), &Options::default()).unwrap();
    assert_says(
        &linked.report.notes[0],
        &["only what the linker added was validated", "more than 128 deep"],
    );
}

#[test]
fn a_capability_that_the_validator_does_not_know_gets_a_note() {
    let mut words = assemble(&shader(SUM));
    words.splice(5..5, [2 << 16 | 17, 8000]);
    assert_says(
        &spirv_group::link(&words, &Options::default()).unwrap().report.notes[0],
        &["only what the linker added was validated", "8000"],
    );
}
