//! Runs the conformance runner on real drivers.
//!
//! Besides a quick run on each driver, there are runs of the particular cases that have exposed a driver's
//! bugs, which a quick run's sample might miss.

use crate::support::*;
use spirv_group::Options;
use spirv_group_builtins::{Collective, Kind, Operation, Operator, Scalar, Scope};
use spirv_group_conform::{
    backend::{Device, simulator::Simulator},
    case::{Flavour, Pattern, Program, Trial},
    runner::{
        self,
        outcome::{Case, Outcome, Status},
    },
};
use std::{fs, path::Path, time::Duration};

/// Runs `spirv-group-conform` on a driver, and returns its standard output.
fn conform(driver: &Driver, arguments: &str) -> String {
    Workshop::new().sh_on(&driver.launcher.environment, &format!("spirv-group-conform {arguments}"))
}

/// Asserts that a run has no failure, and that enough cases passed and were not merely skipped.
fn assert_run_passes(driver: Option<Driver>, arguments: &str, at_least: usize) {
    let Some(driver) = driver else { return };
    let json = conform(&driver, &format!("run --backend {} --json - {arguments}", driver.backend));
    let outcome: Outcome = serde_json::from_str(&json).unwrap();
    assert!(outcome.passed >= at_least, "only {} passed", outcome.passed);
}

#[test]
fn a_quick_run_passes_on_lavapipe_at_each_width() {
    for (seed, width) in [4, 8, 16].into_iter().enumerate() {
        assert_run_passes(Driver::lavapipe(width), &format!("--quick --seed {seed}"), 700);
    }
}

#[test]
fn a_quick_run_passes_on_debians_lavapipe() {
    assert_run_passes(Driver::debian_lavapipe(), "--quick", 700);
}

#[test]
fn unrolled_scans_wider_than_a_register_pass_on_debians_lavapipe() {
    for (register_bits, types) in [("256", "?64"), ("512", "?32")] {
        let driver = Driver::debian_lavapipe_on_avx()
            .map(|driver| driver.with("LP_NATIVE_VECTOR_WIDTH", register_bits));
        assert_run_passes(
            driver,
            &format!("--filter 'inclusive-scan/{types}/*promised/65x1x1'"),
            15,
        );
    }
}

#[test]
fn a_quick_run_passes_on_swiftshader() {
    assert_run_passes(Driver::swiftshader(), "--quick", 300);
}

/// Intel's compiler reads freed memory while compiling some kernels. These variables make glibc overwrite
/// freed memory, so that a body which triggers that bug fails every time.
#[test]
fn a_quick_run_passes_on_intel() {
    let driver = Driver::intel().map(|driver| {
        driver.with("MALLOC_PERTURB_", "165").with("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0")
    });
    assert_run_passes(driver, "--quick", 100);
}

/// The flag that makes the runner start its worker through rusticl's wrapper script.
fn rusticl_worker_flag() -> String {
    format!(
        "--worker '{}/scripts/vendors/run rusticl {CONFORM} worker opencl'",
        checkout().display()
    )
}

#[test]
fn devices_reports_that_rusticl_misreports_a_short_subgroups_size() {
    let Some(driver) = Driver::rusticl() else { return };
    let output = conform(&driver, &format!("devices --backend opencl {}", rusticl_worker_flag()));
    assert!(
        output.contains("short last subgroup reports") && !output.contains("are true"),
        "{output}"
    );
}

#[test]
fn a_quick_run_passes_on_rusticl() {
    assert_run_passes(Driver::rusticl(), &format!("--quick {}", rusticl_worker_flag()), 100);
}

#[test]
fn a_float_max_through_shared_memory_with_a_short_subgroup_passes_on_intel() {
    assert_run_passes(
        Driver::intel(),
        "--subgroup-size 4 --filter GroupFMax/exclusive-scan/f32/kernel-basic/7x1x1",
        1,
    );
}

#[test]
fn a_short_last_subgroup_passes_on_pocl() {
    assert_run_passes(Driver::pocl(), "--subgroup-size 8 --filter '32/kernel/11x1x1'", 40);
}

/// PoCL needs every subgroup of a workgroup to reach each shuffle.
#[test]
fn kernels_linked_with_promises_pass_on_pocl() {
    assert_run_passes(Driver::pocl(), "--subgroup-size 8 --filter '32/kernel-promised/11x1x1'", 40);
}

#[test]
fn bodies_that_reuse_scratch_immediately_pass_on_pocl() {
    for filter in
        ["GroupUMin/reduce/i64/kernel-basic/6x1x1", "SortPairs/whole/i32-3-items/kernel-fixed/65x"]
    {
        assert_run_passes(Driver::pocl(), &format!("--subgroup-size 3 --filter '{filter}'"), 1);
    }
}

#[test]
fn a_64_bit_reduction_by_shuffles_passes_at_width_4_on_intel() {
    let filter = "subgroup/GroupFM??/reduce/f64/kernel-fixed/17x";
    assert_run_passes(Driver::intel(), &format!("--subgroup-size 4 --filter '{filter}'"), 2);
}

#[test]
fn butterflies_broadcasts_and_wrapping_shuffles_pass_at_a_real_width_of_64() {
    for filter in [
        "subgroup/Group?Add/reduce/?32/kernel-fixed/128x",
        "Broadcast/1d/?32/kernel/128x",
        "ShuffleDownINTEL/?32/kernel/128x",
    ] {
        assert_run_passes(Driver::intel(), &format!("--subgroup-size 64 --filter '{filter}'"), 2);
    }
}

#[test]
fn the_simulator_writes_the_same_output_as_a_real_driver() {
    let Some(driver) = Driver::lavapipe(8) else { return };
    // Integer results are exact. A quarter of those calls is enough, and keeps the module small.
    let calls = Scope::ALL
        .into_iter()
        .flat_map(|scope| runner::calls::collectives(Flavour::Shader.model(), scope))
        .filter(|call| call.ty == Scalar::I32.into())
        .step_by(4)
        .collect();
    let trial = Trial {
        program: Program::new(Flavour::Shader, calls, Some(8)),
        shape: [24, 2, 1],
        patterns: vec![Pattern::Random; 3],
        seed: 1,
    };
    let options = Options::default();
    let mut job = trial.job(&trial.link(&options).unwrap(), &options);
    // These make the simulator form the same subgroups as lavapipe does.
    job.promises.linear_layout = true;
    job.promises.true_width = true;
    assert_eq!(Simulator.run(&job).unwrap(), driver.launcher.worker().run(0, &job).unwrap());
}

#[test]
fn the_oracle_agrees_with_intels_own_collectives() {
    assert_run_passes(
        Driver::intel(),
        "--driver-oracle --subgroup-size 8 --filter '32/driver/65x'",
        40,
    );
    assert_run_passes(
        Driver::intel(),
        "--driver-oracle --subgroup-size 8 --filter 'Broadcast/*32/driver/2x3x5'",
        2,
    );
}

#[test]
fn lavapipe_is_clean_under_the_validation_layers() {
    let layer = existing(
        "the validation layer",
        "/usr/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json".into(),
    );
    let driver = layer
        .and(Driver::lavapipe(8))
        .map(|driver| driver.with("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation"));
    assert_run_passes(driver, "--filter '/GroupFMax/reduce/f16/*/11x1x1'", 20);
}

#[test]
fn a_link_with_no_flags_is_correct_on_drivers_that_misreport_their_subgroups() {
    let types = [
        (Operator::IAdd, Scalar::I32),
        (Operator::FAdd, Scalar::F32),
        (Operator::FMax, Scalar::F16),
        (Operator::SMin, Scalar::I8),
    ];
    let calls = types.into_iter().flat_map(|(operator, scalar)| {
        Operation::ALL.map(|operation| {
            Collective::new(Kind::Fold(operator), Scope::Workgroup, operation, scalar.into())
        })
    });
    let program = Program::new(Flavour::Shader, calls.collect(), None);
    let smaller_workgroup = 5 * 3 * 2;
    for driver in [Driver::lavapipe(64), Driver::debian_lavapipe()].into_iter().flatten() {
        for shape in [[100, 1, 1], [5, 3, 2]] {
            let trial = Trial {
                program: program.clone(),
                shape,
                patterns: Pattern::usual(smaller_workgroup, &mut fastrand::Rng::with_seed(1)),
                seed: 1,
            };
            let options = Options::default();
            let mut worker = driver.launcher.worker();
            let job = trial.job(&trial.link(&options).unwrap(), &options);
            let verdicts =
                runner::execute(&trial, &job, &options, &mut |job| worker.run(0, job)).unwrap();
            assert_eq!(verdicts, vec![None; program.calls.len()], "{shape:?}");
        }
    }
}

#[test]
fn deterministic_sums_have_the_same_bits_on_every_driver() {
    let calls = Operation::ALL.map(|operation| {
        Collective::new(Kind::Fold(Operator::FAdd), Scope::Workgroup, operation, Scalar::F32.into())
    });
    let trial = Trial {
        program: Program::new(Flavour::Shader, calls.to_vec(), None),
        shape: [200, 1, 1],
        patterns: vec![Pattern::Inexact; 4],
        seed: 1,
    };
    let drivers: Option<Vec<Driver>> =
        [Driver::lavapipe(4), Driver::lavapipe(16), Driver::swiftshader()].into_iter().collect();
    let Some(drivers) = drivers else { return };
    // The module is linked for SwiftShader, because that alone cannot be asked for a rounding mode.
    let swiftshader = &drivers[2];
    let info = swiftshader.launcher.worker().devices().unwrap().remove(0);
    // Without the flag the outputs must differ, which shows that these inputs depend on the order.
    for deterministic in [true, false] {
        let mut options = info.options(spirv_group::Format::Spv, Options::default());
        options.deterministic = deterministic;
        let job = trial.job(&trial.link(&options).unwrap(), &options);
        let outputs: Vec<_> =
            drivers.iter().map(|driver| driver.launcher.worker().run(0, &job).unwrap()).collect();
        assert_eq!(outputs.iter().all(|output| *output == outputs[0]), deterministic);
    }
}

#[test]
fn devices_reports_both_lavapipe_faults() {
    let devices =
        |driver: Option<Driver>| driver.map(|driver| conform(&driver, "devices --backend vulkan"));
    if let Some(output) = devices(Driver::lavapipe(64)) {
        assert!(
            output.contains("reports 64 lanes and runs 16") && !output.contains("--subgroup-size"),
            "{output}"
        );
    }
    if let Some(output) = devices(Driver::lavapipe(8)) {
        assert!(output.contains("--subgroup-size 8 --assume-linear-layout"), "{output}");
    }
    match devices(Driver::debian_lavapipe()) {
        Some(output) if output.contains("Mesa 22.") => {
            assert!(
                output.contains("wrong at 100x1x1: it reports 12, and there are 13")
                    && !output.contains("--assume"),
                "{output}"
            );
        }
        _ => say_skipped("Debian's lavapipe is not version 22"),
    }
}

#[test]
fn with_no_driver_the_simulator_still_runs_and_other_runs_fail_with_a_cause() {
    let shop = Workshop::new();
    let run = |arguments: &str| {
        shop.sh(&format!("VK_ICD_FILENAMES=/none spirv-group-conform run --subgroup-size 4 {arguments} 2>&1 || echo failed with $?"))
    };
    let output = run("--backend simulator --filter GroupAny/bool/default/17x --junit results.xml");
    assert!(output.contains("2 passed") && !output.contains("failed with"), "{output}");
    assert_eq!(
        fs::read_to_string(shop.path("results.xml")).unwrap().matches("<testcase ").count(),
        2
    );
    for (arguments, cause) in [
        ("--backend vulkan", "no vulkan device"),
        ("--quick", "--backend simulator"),
        ("--backend simulator --filter nonsense", "nothing ran"),
        ("--device nonsense", "no vulkan device"),
    ] {
        let output = run(arguments);
        assert!(output.contains(cause) && output.contains("failed with 1"), "{output}");
    }
}

#[test]
fn a_crash_or_a_hang_fails_its_cases_and_the_run_goes_on() {
    let Some(driver) = Driver::swiftshader() else { return };
    let shop = Workshop::new();
    let mut device = runner::Chosen {
        info: driver.launcher.worker().devices().unwrap().remove(0),
        launcher: driver.launcher,
        index: 0,
        language: spirv_group::Format::Spv,
        compiler: None,
    };
    // This script stands in for the worker, and fails on any job whose message is larger than this. Some
    // shapes of the sweep make jobs that large, and later ones do not.
    let max_message_bytes = 230_000;
    for (failure, symptom) in [("kill -SEGV $$", "crashed"), ("exec sleep 60", "hung")] {
        let script = format!(
            "#!/bin/sh
            while read -r _; do
              if [ $(wc -c <\"$3\") -gt {max_message_bytes} ]; then {failure}; fi
              echo | {CONFORM} \"$@\"
            done"
        );
        shop.sh(&format!("echo {} >{symptom}; chmod +x {symptom}", shell_words::quote(&script)));
        device.launcher.command[0] = shop.path(symptom).into();
        device.launcher.timeout = Duration::from_secs(5);
        let settings = runner::Settings {
            filter: Some("workgroup/GroupAny/bool/none-sweep/".to_owned()),
            seed: 1,
            jobs: 1,
            failures: shop.path("failures"),
            ..Default::default()
        };
        let cases = runner::run(&device, &settings, &|_, _| ()).unwrap();
        let failed = cases.iter().position(|case| case.status == Status::Failed).unwrap();
        let Case { reason: Some(reason), repeat: Some(repeat), saved: Some(saved), .. } =
            &cases[failed]
        else {
            panic!("{:?}", cases[failed]);
        };
        assert!(
            reason.contains(symptom) && Path::new(saved).join("linked.spv").exists(),
            "{reason}"
        );
        assert!(cases[failed..].iter().any(|later| later.status == Status::Passed));
        assert!(shop.sh_on(&device.launcher.environment, repeat).contains("1 passed, 0 failed"));
    }
}

#[test]
fn the_benchmark_checks_and_times_every_contender() {
    for (driver, contenders) in [(Driver::lavapipe(8), 8), (Driver::intel(), 4)] {
        let Some(driver) = driver else { continue };
        let json = conform(
            &driver,
            &format!(
                "bench --backend {} --filter scan/f16/64/1/ --rounds 1 --json -",
                driver.backend
            ),
        );
        let results: serde_json::Value = serde_json::from_str(&json).unwrap();
        let timed = results["devices"][0]["measurements"][0]["contenders"].as_array().unwrap();
        assert_eq!(
            timed.iter().filter(|contender| contender["nanoseconds"]["median"].is_f64()).count(),
            contenders,
            "{json}"
        );
    }
}
