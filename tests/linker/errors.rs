//! Bad input gets an error that names the place, the cause and the remedy.

use crate::support::*;
use pretty_assertions::assert_eq;
use spirv_group::{ErrorKind, Options, SubgroupOps as Ops, Validation};

#[test]
fn workgroup_scope_in_a_fragment_shader_is_refused() {
    assert_eq!(
        refusal(&fragment(SUM), &Options::default()),
        "`tile` (blur.comp:41) calls a workgroup reduction, but is reached from the fragment entry point `main`\n\
         help: only compute, task and mesh shaders have workgroups; use subgroup scope here"
    );
}

#[test]
fn invalid_calls_are_refused_with_their_cause() {
    let call = "%r = OpFunctionCall %uint %import %x";
    for (text, phrases) in [
        (shader(&SUM.replace("%workgroup", "%one")), ["`tile`", "unsupported scope Device"]),
        (
            shader(&SUM.replace("Reduce", "ClusteredReduce")),
            ["ClusteredReduce", "help: use Reduce"],
        ),
        (shader(&SUM.replace("IAdd", "FAdd")), ["OpGroupFAdd", "operand types"]),
        (
            shader(&format!("{SUM}\n%again = OpFunctionCall %uint %tile %x")),
            ["recursive", "`tile`"],
        ),
        (importing("_Z21work_group_reduce_addf", call), ["contradicts its name", "i32 (i32)"]),
        (
            importing("_Z17__spirv_GroupFAddjjh", call),
            ["`h` is uchar", "_Z17__spirv_GroupFAddjjDh"],
        ),
        (shader(SUM).replace("256 1 1", "65536 65536 1"), ["`main`", "no usable workgroup size"]),
    ] {
        assert_says(&refusal(&text, &Options::default()), &phrases);
    }
}

#[test]
fn a_target_that_cannot_support_a_call_is_refused_with_a_remedy() {
    let with = |ops| targeting(|target| target.subgroup_ops = Some(ops));
    let unknown_size = specialised(SUBGROUP_SUM);
    let vulkan_1_0 = targeting(|target| target.env = "vulkan1.0".parse().ok());
    for (text, options, phrases) in [
        (
            shader(SUBGROUP_SUM),
            with(Ops::empty()),
            ["no subgroup operations", "--subgroup-ops basic"],
        ),
        (unknown_size, with(Ops::BASIC), ["size is unknown", "--max-workgroup-size"]),
        (fragment(SUBGROUP_SUM), with(Ops::BASIC), ["this stage lacks", "add arithmetic"]),
        (
            shader(SUBGROUP_SUM).replace("1.3", "1.0"),
            vulkan_1_0.clone(),
            ["no subgroup operations", "vulkan1.1"],
        ),
        (shader(SUM), vulkan_1_0, ["SPIR-V 1.3", "vulkan1.0 stops at 1.0"]),
        (shader(SUM), targeting(|target| target.subgroup_size = Some(0)), ["is 0", "1 to 128"]),
    ] {
        assert_says(&refusal(&text, &options), &phrases);
    }
}

#[test]
fn a_histogram_with_more_bins_than_invocations_is_refused() {
    let link = |range: &str| {
        let source = format!(
            "@compute @workgroup_size(100) fn main(@builtin(local_invocation_index) i: u32) {{ _ = workgroupHistogram(i, {range}); }}"
        );
        spirv_group::link_wgsl(&source, "a.wgsl", &Options::default())
    };
    for range in ["7u", "3u, 7u"] {
        assert_says(&link(range).unwrap_err().to_string(), &["128 bins", "at most 6 bits"]);
    }
    assert!(link("6u").is_ok());
    assert!(link("26u, 8u").is_ok());
}

#[test]
fn an_instruction_that_cannot_be_emulated_is_refused_by_name() {
    for (capability, extension, body, name) in [
        (
            "GroupNonUniformPartitionedNV",
            "SPV_NV_shader_subgroup_partitioned",
            "%r = OpGroupNonUniformPartitionNV %v4 %x",
            "OpGroupNonUniformPartition",
        ),
        (
            "QuadControlKHR",
            "SPV_KHR_quad_control",
            "%r = OpGroupNonUniformQuadAllKHR %bool %yes",
            "OpGroupNonUniformQuadAllKHR",
        ),
        (
            "CooperativeMatrixKHR",
            "SPV_KHR_cooperative_matrix",
            "%r = OpCooperativeMatrixLengthKHR %uint %v4",
            "OpCooperativeMatrixLengthKHR",
        ),
    ] {
        let text = shader(body)
            .replace(
                "Capability Groups",
                &format!("Capability {capability}\nOpExtension \"{extension}\""),
            )
            .replace(";globals", "%v4 = OpTypeVector %uint 4\n%yes = OpConstantTrue %bool");
        for flags in
            [&[("emulate-width", "32")][..], &[("polyfill", "true"), ("subgroup-ops", "none")]]
        {
            assert_says(&refusal(&text, &with(flags)), &[name, "device's own lanes"]);
        }
    }
}

#[test]
fn invalid_input_is_blamed_on_the_input() {
    let text = shader(&format!("{SUM}\n%bad = OpFAdd %float %x %x"));
    let error = spirv_group::link(&assemble(&text), &Options::default()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Input);
    assert_says(error.message(), &["the input is invalid", "FAdd"]);
}

#[cfg(unix)]
#[test]
fn a_validator_that_rejects_only_the_output_blames_the_linker() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("spirv-val");
    std::fs::write(&path, "#!/bin/sh\nfor last; do :; done\n! grep -q spirv_group_ \"$last\"\n")
        .unwrap();
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o755)).unwrap();
    let ran = run(&["link", "-", "-o", "-", "--spirv-val", path.to_str().unwrap()], shader(SUM));
    assert_says(&ran.stderr, &["output is invalid", "the fault is in the linker"]);
    let ran = run(&["link", "-", "-o", "-", "--spirv-val", "/no/such/program"], shader(SUM));
    assert_says(&ran.stderr, &["cannot run the validator"]);
}

#[test]
fn a_module_truncated_at_any_byte_is_refused() {
    let mut unchecked = Options::default();
    unchecked.validation = Validation::Skip;
    for name in ["glsl.lines", "shader_imports"] {
        let whole = bytes(&corpus_module(name));
        for end in 0..whole.len() {
            let outcome = spirv_group::read(&whole[..end], &unchecked.target)
                .and_then(|words| spirv_group::link(&words, &unchecked));
            match outcome {
                Err(error) => assert_eq!(error.kind(), ErrorKind::Input, "{name} cut at {end}"),
                // The first few instructions of a library are themselves a valid, empty library.
                Ok(empty) => {
                    let (linked, text) = link_words(&empty.words, &Options::default());
                    assert!(linked.report.entry_points.is_empty(), "{name} cut at {end}");
                    assert!(!text.contains('%'), "{name} cut at {end}");
                }
            }
        }
    }
}

#[test]
fn corrupt_headers_and_word_counts_are_refused() {
    // Word 1 is the version, word 3 is the id bound, and word 5 starts the first instruction.
    for (index, word, cause) in [
        (1, 0x0002_0000, "version is 2.0"),
        (3, u32::MAX, "id bound is 4294967295"),
        (3, 2, "outside the id bound"),
        (3, 0x3f_ffff, "would raise the input's id bound"),
        (5, 17, "word count of 0"),
        (5, 0xffff_0011, "word count of 65535"),
        (5, 0x0001_0011, "lacks operands"),
    ] {
        let mut words = assemble(&shader(SUM));
        words[index] = word;
        let error = spirv_group::link(&words, &Options::default()).unwrap_err();
        assert_says(&error.to_string(), &[cause]);
    }
}

#[test]
fn files_that_are_not_modules_are_refused() {
    for (contents, cause) in [
        (&b""[..], "it is empty"),
        (b"#version 450\nvoid main() {}", "compile GLSL"),
        (b"\x7fELF\x02\x01\x01\0", "no SPIR-V magic number"),
        (b"OpCapability Shader\nOpNonsense", "line 2"),
    ] {
        let ran = run(&["link", "-", "-o", "-"], contents);
        assert_eq!(ran.code, Some(1));
        assert_eq!(ran.stdout, b"");
        assert_says(&ran.stderr, &[cause, "the fault is in the input"]);
    }
}
