//! Random programs under random targets validate and match the oracle.

use crate::{complaint, trial};
use proptest::{prelude::*, sample::Index, test_runner::RngSeed};
use spirv_group::{ErrorKind, Options, SubgroupOps};
use spirv_group_builtins::{Model, Scope};
use spirv_group_conform::{
    case::{Flavour, Size},
    runner::calls,
};

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn random_programs_are_right(
        flavour in prop::sample::select(&[Flavour::Shader, Flavour::VulkanMemoryModel, Flavour::Kernel32, Flavour::Kernel64][..]),
        size in prop::sample::select(&[Size::Fixed, Size::Open, Size::Shared][..]),
        picks in prop::collection::vec(any::<Index>(), 1..6),
        shape in prop_oneof![(1..300u32).prop_map(|x| [x, 1, 1]), [1..17u32, 1..5, 1..4]],
        width in prop_oneof![(0..8).prop_map(|bit| 1u32 << bit), 1..=128u32],
        ops in prop::option::of(0..64u8),
        room in prop::option::of(64..2000u32),
        flags: [bool; 6],
        seed: u64,
    ) {
        let scopes = if ops == Some(0) { &Scope::ALL[..1] } else { &Scope::ALL };
        let all: Vec<_> = scopes.iter().flat_map(|scope| calls::collectives(flavour.model(), *scope)).collect();
        let mut trial = trial(picks.iter().map(|pick| *pick.get(&all)).collect(), shape, width);
        (trial.seed, trial.program.flavour, trial.program.size) = (seed, flavour, size);
        trial.program.minor = if flavour == Flavour::VulkanMemoryModel || flags[4] { 5 } else { 3 };
        let votes = SubgroupOps::VOTE | SubgroupOps::ARITHMETIC | SubgroupOps::BALLOT;
        trial.program.has_divergence = flavour.model() == Model::Shader && ops.is_none_or(|ops| ops & votes.bits() != 0);
        trial.program.rounds = if flags[5] { 3 } else { 1 };

        let mut options = Options::default();
        options.deterministic = flags[0];
        let target = &mut options.target;
        (target.subgroup_ops, target.shared_memory_bytes) = (ops.and_then(SubgroupOps::from_bits), room);
        (target.subgroup_size, target.assume_linear_layout) = (flags[1].then_some(width), flags[2]);
        (target.no_extended_types, target.max_workgroup_size) = (flags[3], Some(300));

        match trial.link(&options) {
            Ok(linked) => prop_assert_eq!(complaint(&trial, &trial.job(&linked, &options), &options), None, "{:?}", trial.program.calls),
            Err(error) => prop_assert!(error.kind() == ErrorKind::Target && error.message().contains("memory limit"), "{}", error),
        }
    }
}
