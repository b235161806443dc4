//! Barriers per call, as the simulator counts them, and what the matrix reaches.

use crate::{budgets::large_rank, complaint, promised, simulator, trial, workgroup};
use spirv_group::{Format, Options};
use spirv_group_builtins::{Choice, Collective, Family, Kind, Operation, Operator, Scalar};
use spirv_group_conform::{
    bench::kernels::Kernel,
    case::Flavour,
    runner::{self, Settings, outcome},
};
use std::collections::BTreeSet;

#[test]
fn with_the_promises_a_shaders_call_takes_one_barrier_and_a_kernels_two() {
    for kernel in Kernel::all().into_iter().filter(|kernel| kernel.calls == 1) {
        let barriers =
            |flavour, width| kernel.counts(flavour, width, &promised(width)).unwrap().barriers;
        assert_eq!(barriers(Flavour::Shader, 32), 1, "{kernel:?}");
        assert_eq!(barriers(Flavour::Kernel64, 32), 2, "{kernel:?}");
        if kernel.invocations == 64 {
            assert_eq!(
                [barriers(Flavour::Shader, 64), barriers(Flavour::Kernel64, 128)],
                [0, 0],
                "{kernel:?}"
            );
        }
    }
}

/// Runs the quick matrix with the bodies that a language gets, and checks that it passes.
fn quick(language: Format) -> Vec<outcome::Case> {
    let failures = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("failures");
    let settings = Settings { quick: true, seed: 1, jobs: 2, failures, ..Default::default() };
    let cases = runner::run(&simulator(language), &settings, &|_, _| ()).unwrap();
    let passed = cases.iter().filter(|case| case.status == outcome::Status::Passed).count();
    let is_sound = cases
        .iter()
        .all(|case| matches!(case.status, outcome::Status::Passed | outcome::Status::Skipped));
    assert!(is_sound && passed > cases.len() * 4 / 5, "{}", outcome::summary(&cases));
    cases
}

/// Checks eight sums at once in too little scratch for whole elements, and gives the strategy.
fn strategy_in_very_little_memory() -> String {
    let each = Collective {
        items: 8,
        ..workgroup(
            Kind::of_family(Family::Each, Choice::Operator(Operator::FAdd)),
            Operation::Reduce,
            Scalar::F32,
        )
    };
    let trial = trial(vec![each; 2], [100, 1, 1], 8);
    let mut options = Options::default();
    options.target.shared_memory_bytes = Some(100);
    let linked = trial.link(&options).unwrap();
    assert_eq!(complaint(&trial, &trial.job(&linked, &options), &options), None);
    linked.report.sites[0].strategy.clone()
}

/// Checks a rank in too little scratch for two rows of bits, and gives the strategy.
fn rank_in_very_little_memory() -> String {
    let trial = large_rank();
    let mut options = Options::default();
    options.target.shared_memory_bytes = Some(384);
    let linked = trial.link(&options).unwrap();
    assert_eq!(complaint(&trial, &trial.job(&linked, &options), &options), None);
    linked.report.sites[0].strategy.clone()
}

#[test]
fn the_quick_matrix_passes_and_its_strategies_are_those_of_the_manual() {
    let cases = [Format::Spv, Format::Wgsl, Format::Msl, Format::Hlsl].into_iter().flat_map(quick);
    let strategies = cases.filter_map(|case| case.strategy).filter(|name| name != "driver");
    let reached: BTreeSet<String> = strategies
        .chain([strategy_in_very_little_memory(), rank_in_very_little_memory()])
        .collect();
    let manual = include_str!("../../../docs/strategies.md");
    let name = |line: &str| Some(line.strip_prefix("| `")?.split_once('`')?.0.to_owned());
    assert_eq!(reached, manual.lines().filter_map(name).collect());
}

#[test]
fn stored_results_open_whole() {
    let stored = include_str!("../stored/results-v1.json");
    let outcome: outcome::Outcome = serde_json::from_str(stored).unwrap();
    assert_eq!(
        serde_json::to_value(outcome).unwrap(),
        serde_json::from_str::<serde_json::Value>(stored).unwrap()
    );
}
