//! What linking adds to a module, what it removes, and what it leaves unchanged.

use crate::support::*;
use pretty_assertions::assert_eq;
use spirv_group::Options;

#[test]
fn the_corpus_links_reproducibly_and_leaves_no_collectives() {
    assert_eq!(corpus().len(), 13);
    for (path, words) in corpus() {
        let sites = spirv_group::check(&words).unwrap();
        let (linked, text) = link_words(&words, &Options::default());
        assert!(!sites.is_empty(), "{path:?}");
        assert_eq!(sites.len(), linked.report.sites.len(), "{path:?}");
        assert_eq!(spirv_group::check(&linked.words).unwrap(), [], "{path:?}");
        let dropped = ["OpCapability Groups", "OpExtension \"SPV_AMD_shader_ballot\""];
        assert!(!text.lines().any(|line| dropped.contains(&line.trim())), "{path:?}");
        let (linked_again, _) = link_words(&words, &Options::default());
        assert!(linked_again.words == linked.words, "{path:?}");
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
    let spirv_1_0 = |body| shader(body).replace("1.3", "1.0");
    let not_raised = report_of(&spirv_1_0(SUM), &Options::default());
    assert_says(&not_raised.notes[0], &["--target-env vulkan1.1"]);
    let allowed = report_of(&spirv_1_0(SUM), &vulkan());
    assert_eq!(allowed.spirv_version, "1.3");
    let needed = report_of(&spirv_1_0(SUBGROUP_SUM), &Options::default());
    assert_says(&needed.notes[0], &["raised SPIR-V 1.0 to 1.3"]);
}

#[test]
fn with_nothing_to_link_the_output_is_the_input() {
    let little_endian = assemble(&shader("").replace("OpCapability Groups", ""));
    let big_endian = little_endian.iter().map(|word| word.swap_bytes()).collect();
    for words in [little_endian, big_endian] {
        let linked = spirv_group::link(&words, &Options::default()).unwrap();
        assert_eq!(linked.words, words);
        assert_says(&linked.report.notes[0], &["nothing to link"]);
    }
}

#[test]
fn big_endian_modules_link_as_little_endian_ones_do() {
    let words = corpus_module("shader_imports");
    let swapped: Vec<u32> = words.iter().map(|word| word.swap_bytes()).collect();
    let (from_big_endian, _) = link_words(&swapped, &vulkan());
    let (from_little_endian, _) = link_words(&words, &vulkan());
    assert!(from_big_endian.words == from_little_endian.words);
}

#[test]
fn other_imports_and_the_linkage_capability_are_kept() {
    let (_, text) = link_words(&corpus_module("imports.translator15"), &Options::default());
    assert_says(&text, &["\"_Z13user_functionf\" Import", "OpCapability Linkage"]);
    assert!(!text.contains("_Z21work_group_reduce_addi"));
}

#[test]
fn a_kernel_needs_shuffles_only_for_subgroup_scope() {
    let workgroup_scan = report_of(&kernel(SCAN), &Options::default());
    assert_eq!(workgroup_scan.device_features, [""; 0]);
    assert_eq!(workgroup_scan.entry_points[0].scratch_bytes, 1092);
    let subgroup_sum = report_of(&kernel(SUBGROUP_SUM), &Options::default());
    assert_eq!(subgroup_sum.subgroup_operations, ["shuffle"]);
}

#[test]
fn intel_shuffles_are_replaced_only_when_the_target_names_shuffles() {
    let words = corpus_module("sycl.dpcpp2025");
    let (_, text) = link_words(&words, &Options::default());
    assert_says(&text, &["OpSubgroupShuffleXorINTEL", "SPV_INTEL_subgroups"]);
    let shuffles =
        targeting(|target| target.subgroup_ops = Some(spirv_group::SubgroupOps::SHUFFLE));
    let (_, text) = link_words(&words, &shuffles);
    assert_omits(&text, &["OpSubgroupShuffleXorINTEL", "SPV_INTEL_subgroups"]);
}

#[test]
fn an_extension_is_kept_if_its_instruction_set_is_imported() {
    let extension = "OpExtension \"SPV_AMD_shader_ballot\"";
    let import = "%amd = OpExtInstImport \"SPV_AMD_shader_ballot\"";
    let assembly =
        shader(SUM).replace("OpMemoryModel", &format!("{extension}\n{import}\nOpMemoryModel"));
    assert_says(&text_of(&assembly, &Options::default()), &[extension]);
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
    // The built-in that the group decorates is reused, and only the import's group is removed.
    let decorates_index =
        |line: &&str| line.contains("OpDecorate") && line.contains("InvocationIndex");
    assert_eq!(text.lines().filter(decorates_index).count(), 1);
    assert_eq!(text.matches("OpGroupDecorate").count(), 2);
    assert!(!text.contains("Linkage"));
}

/// Adds an entry point named `other`, which runs `body`.
fn with_second_entry(assembly: &str, stage: &str, mode: &str, body: &str) -> String {
    let declarations = format!(
        "OpEntryPoint {stage} %other \"other\"\nOpExecutionMode %other {mode}\nOpExecutionMode"
    );
    let function = format!(
        "%other = OpFunction %void None %main_type\n%l = OpLabel\n{body}\nOpReturn\nOpFunctionEnd\n"
    );
    assembly.replacen("OpExecutionMode", &declarations, 1) + &function
}

#[test]
fn scratch_is_sized_for_each_entry_point() {
    let separate_scan = "%o = OpGroupIAdd %uint %workgroup InclusiveScan %one";
    // Each case has the body of `other`, and the scratch bytes of `other` and of `main`.
    for (call, expected) in [
        ("", [0, 608]),
        (separate_scan, [64, 608]),
        ("%o = OpFunctionCall %uint %tile %one", [608, 608]),
    ] {
        for version in ["1.3", "1.4"] {
            let text = with_second_entry(&shader(SCAN), "GLCompute", "LocalSize 8 1 1", call)
                .replace("1.3", version);
            let mut entries = report_of(&text, &vulkan()).entry_points;
            entries.sort_by(|a, b| b.name.cmp(&a.name));
            let scratch_bytes: Vec<u32> = entries.iter().map(|entry| entry.scratch_bytes).collect();
            assert_eq!(scratch_bytes, expected);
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
    let mesh_modes = "OpExecutionMode %main OutputVertices 1
                      OpExecutionMode %main OutputPrimitivesEXT 1
                      OpExecutionMode %main OutputPoints";
    for (stage, modes) in [("TaskEXT", ""), ("MeshEXT", mesh_modes)] {
        let assembly = shader(SCAN).replace("1.3", "1.4").replace("GLCompute", stage).replacen(
            "%file",
            &format!("{modes}\n%file"),
            1,
        );
        let assembly = with_extension(&assembly, "SPV_EXT_mesh_shader", "MeshShadingEXT");
        assert_eq!(report_of(&assembly, &vulkan()).sites[0].strategy, "double-buffered");
    }
}

#[test]
fn a_run_time_scope_in_a_fragment_shader_is_the_subgroup() {
    let report = report_of(&fragment("%r = OpGroupIAdd %uint %x Reduce %x"), &vulkan());
    assert_eq!(report.sites[0].scope, "subgroup");
    assert_eq!(report.entry_points[0].scratch_bytes, 0);
}

/// Links a module that declares a capability that the assembler may not know, and returns its first
/// note.
fn note_for_capability(capability: u32) -> String {
    const HEADER_WORDS: usize = 5;
    let instruction = [2 << 16 | rspirv::spirv::Op::Capability as u32, capability];
    let mut words = assemble(&shader(SUM));
    words.splice(HEADER_WORDS..HEADER_WORDS, instruction);
    spirv_group::link(&words, &Options::default()).unwrap().report.notes.remove(0)
}

#[test]
fn a_module_newer_than_the_embedded_validator_links_with_a_note() {
    let note = note_for_capability(rspirv::spirv::Capability::LongVectorEXT as u32);
    assert_says(&note, &["only what the linker added was validated", "LongVectorEXT"]);
}

#[test]
fn a_chain_of_a_hundred_thousand_calls_does_not_overflow_the_stack() {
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
    let words = assemble(&text);
    let small_stack = std::thread::Builder::new().stack_size(256 << 10);
    let thread = small_stack.spawn(move || spirv_group::link(&words, &Options::default())).unwrap();
    let linked = thread.join().unwrap().unwrap();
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
    let note = note_for_capability(8000);
    assert_says(&note, &["only what the linker added was validated", "8000"]);
}
