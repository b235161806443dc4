//! Barriers per call, as the simulator counts them, and what the matrix reaches.

use crate::promised;
use spirv_group_builtins::Strategy;
use spirv_group_conform::{
    backend::{Device, simulator::Simulator},
    bench::kernels::{Element, Kernel, Operation},
    case::Flavour,
    runner::{self, Chosen, Settings, outcome},
};

#[test]
fn with_the_promises_a_call_takes_at_most_two_barriers() {
    for kernel in Kernel::all().into_iter().filter(|kernel| kernel.calls == 1) {
        let barriers =
            |flavour, width| kernel.counts(flavour, width, &promised(width)).unwrap().barriers;
        let takes_one = matches!(
            (kernel.operation, kernel.element),
            (Operation::Reduce | Operation::Vote, Element::U32) | (Operation::Broadcast, _)
        );
        assert_eq!(barriers(Flavour::Shader, 32), if takes_one { 1 } else { 2 }, "{kernel:?}");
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

#[test]
fn the_quick_matrix_passes_and_reaches_every_strategy() {
    let launcher = spirv_group_conform::backend::worker::Launcher {
        program: Default::default(),
        backend: Simulator.info().backend,
        environment: vec![],
        timeout: Default::default(),
    };
    let failures = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("failures");
    let settings = Settings {
        quick: true,
        driver_oracle: false,
        filter: None,
        only_width: None,
        seed: 1,
        jobs: 2,
        failures,
    };
    let cases = runner::run(
        &Chosen { launcher, index: 0, info: Simulator.info() },
        &settings,
        &indicatif::ProgressBar::hidden(),
    )
    .unwrap();
    assert!(
        cases.iter().all(|case| case.status == outcome::Status::Passed),
        "{}",
        outcome::summary(&cases)
    );
    for (_, name) in Strategy::NAMES {
        assert!(
            cases.iter().any(|case| case.strategy.as_deref() == Some(name)),
            "no case uses {name}"
        );
    }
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
