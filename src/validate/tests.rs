//! Tests of who gets the blame. They break a linked module, which the public API cannot do.

use super::blame::{INVALID_INPUT, confirm_blame, output};
use crate::{
    Error, ErrorKind, Options,
    module::{HEADER_WORDS, Instruction, Module, encode},
};
use spirv_group_builtins::spirv::Op;

fn example() -> Vec<u32> {
    crate::read(include_bytes!("../../examples/sum.spvasm"), &Default::default()).unwrap()
}

#[test]
fn a_fault_in_a_body_is_caught_though_the_input_is_too_new_to_judge() {
    const UNKNOWN_CAPABILITY: u32 = 8000;
    let options = Options::default();
    let mut input = example();
    input.splice(HEADER_WORDS..HEADER_WORDS, encode(Op::Capability, [UNKNOWN_CAPABILITY]));
    let first_added = Module::read(&input).unwrap().bound;

    // Turn an integer addition in a body into a float addition of the same integers.
    let mut words = crate::link(&input, &options).unwrap().words;
    let is_in_body =
        |instruction: &Instruction| instruction.is(Op::IAdd) && instruction.word(2) >= first_added;
    let addition = Module::read(&words).unwrap().all().find(is_in_body).unwrap().at;
    words[addition] = words[addition] - Op::IAdd as u32 + Op::FAdd as u32;

    let error = output(&words, first_added, || input.clone(), &options).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Linker);
}

#[test]
fn a_valid_input_is_never_called_invalid() {
    let options = Options::default();
    let valid = crate::link(&example(), &options).unwrap().words;
    let accusation = Error::input(format!("{INVALID_INPUT}an id is not defined"));
    assert_eq!(confirm_blame(accusation, &valid, &options).kind(), ErrorKind::Linker);
}
