//! Random programs under random targets validate and match the oracle.

use crate::{complaint, trial};
use proptest::{prelude::*, sample::Index, test_runner::RngSeed};
use spirv_group::{ErrorKind, Options, SubgroupOps};
use spirv_group_builtins::{Model, Scope};
use spirv_group_conform::{
    case::{Flavour, Size},
    runner::calls,
};

const FLAVOURS: &[Flavour] =
    &[Flavour::Shader, Flavour::VulkanMemoryModel, Flavour::Kernel32, Flavour::Kernel64];
const SIZES: &[Size] = &[Size::Fixed, Size::Open, Size::Shared];
const MAX_INVOCATIONS: u32 = 300;

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 600,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn random_programs_are_right(
        flavour in prop::sample::select(FLAVOURS),
        size in prop::sample::select(SIZES),
        picks in prop::collection::vec(any::<Index>(), 1..6),
        shape in prop_oneof![(1..MAX_INVOCATIONS).prop_map(|x| [x, 1, 1]), [1..17u32, 1..5, 1..4]],
        width in prop_oneof![(0..8).prop_map(|bit| 1u32 << bit), 1..=128u32],
        subgroup_ops in prop::option::of(0..64u8),
        shared_bytes in prop::option::of(64..2000u32),
        switches: [bool; 6],
        seed: u64,
    ) {
        let [is_deterministic, promises_width, promises_layout, lacks_types, is_newer, loops] =
            switches;
        // A target with no subgroup operations gets only calls over the workgroup.
        let scopes = if subgroup_ops == Some(0) { &Scope::ALL[..1] } else { &Scope::ALL };
        let collectives: Vec<_> =
            scopes.iter().flat_map(|scope| calls::collectives(flavour.model(), *scope)).collect();
        let picked = picks.iter().map(|pick| *pick.get(&collectives)).collect();
        let voting_ops = SubgroupOps::VOTE | SubgroupOps::ARITHMETIC | SubgroupOps::BALLOT;
        let can_vote = subgroup_ops.is_none_or(|ops| ops & voting_ops.bits() != 0);

        let mut trial = trial(picked, shape, width);
        trial.seed = seed;
        let program = &mut trial.program;
        program.flavour = flavour;
        program.size = size;
        program.minor = if flavour == Flavour::VulkanMemoryModel || is_newer { 5 } else { 3 };
        program.has_divergence = flavour.model() == Model::Shader && can_vote;
        program.rounds = if loops { 3 } else { 1 };

        let mut options = Options::default();
        options.deterministic = is_deterministic;
        let target = &mut options.target;
        target.subgroup_ops = subgroup_ops.and_then(SubgroupOps::from_bits);
        target.shared_memory_bytes = shared_bytes;
        target.subgroup_size = promises_width.then_some(width);
        target.assume_linear_layout = promises_layout;
        target.no_extended_types = lacks_types;
        target.max_workgroup_size = Some(MAX_INVOCATIONS);

        match trial.link(&options) {
            Ok(linked) => {
                let fault = complaint(&trial, &trial.job(&linked, &options), &options);
                prop_assert_eq!(fault, None, "{:?}", trial.program.calls);
            }
            Err(error) => {
                let lacks_memory =
                    error.kind() == ErrorKind::Target && error.message().contains("memory limit");
                prop_assert!(lacks_memory, "{}", error);
            }
        }
    }
}
