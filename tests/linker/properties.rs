//! Seeded property tests of the linker, over the corpus.

use crate::support::*;
use proptest::{prelude::*, sample::Index, test_runner::RngSeed};
use rspirv::spirv::{Capability, Op};
use spirv_group::{Options, SubgroupOps, Validation};

const HEADER_WORDS: usize = 5;
/// An opcode that no version of SPIR-V defines.
const UNKNOWN_OPCODE: u32 = 60_000;

/// The words of each instruction of a module.
fn instructions(words: &[u32]) -> Vec<Vec<u32>> {
    let mut instructions = Vec::new();
    let mut rest = &words[HEADER_WORDS..];
    while let Some(first_word) = rest.first() {
        let (instruction, after) = rest.split_at((first_word >> 16) as usize);
        instructions.push(instruction.to_vec());
        rest = after;
    }
    instructions
}

fn op(instruction: &[u32]) -> Option<Op> {
    Op::from_u32(instruction[0] & 0xffff)
}

/// The modules whose collectives are all bare instructions. In those, the opcode alone shows whether
/// the linker may change an instruction.
fn bare_modules() -> Vec<Vec<u32>> {
    let is_bare = |words: &Vec<u32>| {
        spirv_group::check(words).unwrap().iter().all(|site| site.symbol.is_none())
    };
    corpus().into_iter().map(|(_, words)| words).filter(is_bare).collect()
}

/// Whether the linker is allowed to change or remove one instruction of a module.
fn may_change(instruction: &[u32], module: &[Vec<u32>]) -> bool {
    const REWRITTEN: [&str; 5] =
        ["Group", "SubgroupShuffle", "Capability", "Extension", "EntryPoint"];
    let Some(opcode) = op(instruction) else { return false };
    if opcode != Op::Function {
        let name = format!("{opcode:?}");
        return REWRITTEN.iter().any(|prefix| name.starts_with(prefix));
    }
    // An entry point's function may be wrapped, and in a kernel any function that contains a
    // collective is marked for inlining.
    let function_id = instruction[2];
    module.iter().any(|declaration| match op(declaration) {
        Some(Op::EntryPoint) => declaration[2] == function_id,
        Some(Op::Capability) => declaration[1] == Capability::Kernel as u32,
        _ => false,
    })
}

prop_compose! {
    fn options()(
        ops in prop::option::of(1..64u8),
        width in prop::option::of(1..=128u32),
        switches in any::<[bool; 3]>(),
    ) -> Options {
        let [assume_linear_layout, no_extended_types, deterministic] = switches;
        let mut options = Options::default();
        options.target.subgroup_ops = ops.and_then(SubgroupOps::from_bits);
        options.target.subgroup_size = width;
        options.target.assume_linear_layout = assume_linear_layout;
        options.target.no_extended_types = no_extended_types;
        options.target.max_workgroup_size = Some(1024);
        options.deterministic = deterministic;
        options
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn linking_is_idempotent((_, words) in prop::sample::select(corpus()), options in options()) {
        let once = spirv_group::link(&words, &options).unwrap().words;
        let twice = spirv_group::link(&once, &options).unwrap().words;
        prop_assert!(twice == once);
    }

    #[test]
    fn unrelated_instructions_are_copied_word_for_word(
        words in prop::sample::select(bare_modules()),
        mut options in options(),
        unknown_instructions in prop::collection::vec(
            (any::<Index>(), prop::collection::vec(any::<u32>(), 0..6)),
            0..5,
        ),
    ) {
        let mut input = instructions(&words);
        for (position, operands) in unknown_instructions {
            let first_word = (operands.len() as u32 + 1) << 16 | UNKNOWN_OPCODE;
            input.insert(position.index(input.len()), [vec![first_word], operands].concat());
        }
        let input_words = [&words[..HEADER_WORDS], &input.concat()].concat();
        options.validation = Validation::Skip;
        let linked = spirv_group::link(&input_words, &options).unwrap();

        // Each search resumes where the last one ended, so this also checks the order.
        let mut output = instructions(&linked.words).into_iter();
        for instruction in input.iter().filter(|instruction| !may_change(instruction, &input)) {
            let is_kept = output.any(|copy| copy == *instruction);
            prop_assert!(is_kept, "lost or moved: {instruction:?}");
        }
    }

    #[test]
    fn a_corrupt_module_gives_an_error_or_a_fully_linked_module(
        (_, mut words) in prop::sample::select(corpus()),
        damage in prop::collection::vec((any::<Index>(), prop_oneof![0..100u32, any::<u32>()]), 1..4),
    ) {
        for (position, word) in damage {
            *position.get_mut(&mut words) = word;
        }
        match spirv_group::link(&words, &Options::default()) {
            Ok(linked) => prop_assert_eq!(spirv_group::check(&linked.words), Ok(vec![])),
            Err(error) => prop_assert_ne!(error.kind(), spirv_group::ErrorKind::Linker, "{}", error),
        }
    }
}
