//! Seeded properties of the linker over the corpus.

use crate::support::*;
use proptest::{prelude::*, sample::Index, test_runner::RngSeed};
use rspirv::spirv::{Capability, Op};
use spirv_group::{Options, SubgroupOps, Validation};

fn instructions(words: &[u32]) -> Vec<&[u32]> {
    let mut rest = &words[5..];
    std::iter::from_fn(|| rest.split_off(..(*rest.first()? >> 16) as usize)).collect()
}

fn op(instruction: &[u32]) -> Option<Op> {
    Op::from_u32(instruction[0] & 0xffff)
}

/// Modules whose collectives are all bare instructions, so that what the linker owns is plain.
fn bare_modules() -> Vec<Vec<u32>> {
    let is_bare = |words: &Vec<u32>| {
        spirv_group::check(words).unwrap().iter().all(|site| site.symbol.is_none())
    };
    corpus().into_iter().map(|(_, words)| words).filter(is_bare).collect()
}

prop_compose! {
    fn options()(ops in prop::option::of(1..64u8), width in prop::option::of(1..=128u32), flags: [bool; 3]) -> Options {
        let mut options = targeting(|target| {
            (target.subgroup_ops, target.subgroup_size) = (ops.and_then(SubgroupOps::from_bits), width);
            (target.assume_linear_layout, target.no_extended_types) = (flags[0], flags[1]);
            target.max_workgroup_size = Some(1024);
        });
        options.deterministic = flags[2];
        options
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn linking_is_idempotent((_, words) in prop::sample::select(corpus()), options in options()) {
        let once = spirv_group::link(&words, &options).unwrap().words;
        prop_assert!(spirv_group::link(&once, &options).unwrap().words == once);
    }

    #[test]
    fn what_the_linker_does_not_own_comes_out_word_for_word(
        words in prop::sample::select(bare_modules()),
        mut options in options(),
        strangers in prop::collection::vec((any::<Index>(), prop::collection::vec(any::<u32>(), 0..6)), 0..5),
    ) {
        let mut input: Vec<Vec<u32>> = instructions(&words).into_iter().map(<[u32]>::to_vec).collect();
        for (at, operands) in strangers {
            let unknown_opcode = (operands.len() as u32 + 1) << 16 | 60_000;
            input.insert(at.index(input.len()), [vec![unknown_opcode], operands].concat());
        }
        options.validation = Validation::Skip;
        let output = spirv_group::link(&[&words[..5], &input.concat()].concat(), &options).unwrap().words;
        let mut output = instructions(&output).into_iter();
        for instruction in &input {
            let name = op(instruction).map(|op| format!("{op:?}")).unwrap_or_default();
            let is_owned = ["Group", "SubgroupShuffle", "Capability", "Extension", "EntryPoint"].iter().any(|owned| name.starts_with(owned));
            // A kernel's helpers that hold a collective are marked for inlining, and an entry point may be wrapped.
            let is_entry = |own: &Vec<u32>| op(own) == Some(Op::EntryPoint) && own[2] == instruction[2];
            let is_helper = name == "Function" && (input.iter().any(is_entry) || input.contains(&vec![2 << 16 | Op::Capability as u32, Capability::Kernel as u32]));
            prop_assert!(is_owned || is_helper || output.any(|kept| kept == instruction), "lost or moved: {instruction:?}");
        }
    }

    #[test]
    fn corruption_gives_an_error_or_a_clean_module(
        (_, mut words) in prop::sample::select(corpus()),
        damage in prop::collection::vec((any::<Index>(), prop_oneof![0..100u32, any::<u32>()]), 1..4),
    ) {
        for (at, word) in damage {
            *at.get_mut(&mut words) = word;
        }
        match spirv_group::link(&words, &Options::default()) {
            Ok(linked) => prop_assert_eq!(spirv_group::check(&linked.words), Ok(vec![])),
            Err(error) => prop_assert_ne!(error.kind(), spirv_group::ErrorKind::Linker, "{}", error),
        }
    }
}
