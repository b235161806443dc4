//! The chains of instructions in which the GLSL and HLSL headers write a marked call.

use crate::support::*;

const STORED: &str = include_str!("../stored/operator-chains.spvasm");
const LINK: &str = "SwizzleInvocationsAMD";
const END: &str = "SwizzleInvocationsMaskedAMD";

/// The words of the first line of the stored module that has this instruction.
fn first_line_with(instruction: &str) -> Vec<&'static str> {
    let line = STORED.lines().find(|line| line.contains(instruction)).unwrap();
    line.split_whitespace().collect()
}

/// The stored module, with one more line before its function returns.
fn ending_with(line: &str) -> String {
    STORED.replace("OpReturn\n", &format!("{line}\nOpReturn\n"))
}

#[test]
fn nothing_is_left_of_a_chain() {
    let result = first_line_with(LINK)[0];
    let decorations = format!("OpDecorate {result} RelaxedPrecision\nOpDecorate");
    let linked = text_of(&STORED.replacen("OpDecorate", &decorations, 1), &vulkan());
    assert_omits(&linked, &["AMD", "NonSemantic", "non_semantic", "RelaxedPrecision"]);
}

#[test]
fn the_shader_may_use_the_same_set_for_its_real_instructions() {
    let [_, _, _, uint, set, _, _, marker] = first_line_with(END)[..] else { panic!() };
    let write =
        format!("%real = OpExtInst {uint} {set} WriteInvocationAMD {marker} {marker} {marker}");
    let linked = text_of(&ending_with(&write), &vulkan());
    assert_says(&linked, &["WriteInvocationAMD", "OpExtension \"SPV_AMD_shader_ballot\""]);
    assert_omits(&linked, &[LINK, END]);
}

#[test]
fn a_chain_that_does_not_end_is_refused() {
    let unfinished = format!("%unfinished {}", first_line_with(LINK)[1..].join(" "));
    assert_says(&refusal(&ending_with(&unfinished), &vulkan()), &["taken apart"]);
}
