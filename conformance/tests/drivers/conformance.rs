//! The `spirv-group-conform` command on real drivers.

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

fn conform(driver: &Driver, arguments: &str) -> String {
    Workshop::new().sh_on(&driver.launcher.environment, &format!("spirv-group-conform {arguments}"))
}

/// The command fails on any failure, so only the number that passed is left to check.
fn passes(driver: Option<Driver>, arguments: &str, at_least: usize) {
    let Some(driver) = driver else { return };
    let json = conform(&driver, &format!("run --backend {} --json - {arguments}", driver.backend));
    let outcome: Outcome = serde_json::from_str(&json).unwrap();
    assert!(outcome.passed >= at_least, "only {} passed", outcome.passed);
}

#[test]
fn quick_on_lavapipe_at_each_width() {
    for (seed, width) in [4, 8, 16].into_iter().enumerate() {
        passes(Driver::lavapipe(width), &format!("--quick --seed {seed}"), 700);
    }
}

#[test]
fn quick_on_debians_lavapipe() {
    passes(Driver::debian_lavapipe(), "--quick", 700);
}

#[test]
fn unrolled_scans_wider_than_a_register_on_debians_lavapipe() {
    for (register_bits, types) in [("256", "?64"), ("512", "?32")] {
        let driver = Driver::debian_lavapipe_on_avx()
            .map(|driver| driver.with("LP_NATIVE_VECTOR_WIDTH", register_bits));
        passes(driver, &format!("--filter 'inclusive-scan/{types}/*promised/65x1x1'"), 15);
    }
}

#[test]
fn quick_on_swiftshader() {
    passes(Driver::swiftshader(), "--quick", 300);
}

/// Freed memory is poisoned, so that a body which meets the compiler's use of it always fails.
#[test]
fn quick_on_intel() {
    let driver = Driver::intel().map(|driver| {
        driver.with("MALLOC_PERTURB_", "165").with("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0")
    });
    passes(driver, "--quick", 100);
}

fn on_rusticl() -> String {
    format!(
        "--worker '{}/scripts/vendors/run rusticl {CONFORM} worker opencl'",
        checkout().display()
    )
}

#[test]
fn devices_reports_the_short_subgroup_of_rusticl() {
    let Some(driver) = Driver::rusticl() else { return };
    let said = conform(&driver, &format!("devices --backend opencl {}", on_rusticl()));
    assert!(said.contains("short last subgroup reports") && !said.contains("are true"), "{said}");
}

#[test]
fn quick_on_rusticl() {
    passes(Driver::rusticl(), &format!("--quick {}", on_rusticl()), 100);
}

#[test]
fn a_float_max_through_shared_memory_with_a_short_subgroup_on_intel() {
    passes(
        Driver::intel(),
        "--subgroup-size 4 --filter GroupFMax/exclusive-scan/f32/kernel-basic/7x1x1",
        1,
    );
}

#[test]
fn a_short_subgroup_on_pocl() {
    passes(Driver::pocl(), "--subgroup-size 8 --filter '32/kernel/11x1x1'", 40);
}

#[test]
fn promised_kernels_on_pocl_where_every_subgroup_must_reach_a_shuffle() {
    passes(Driver::pocl(), "--subgroup-size 8 --filter '32/kernel-promised/11x1x1'", 40);
}

#[test]
fn scratch_that_is_reused_at_once_on_pocl() {
    for filter in
        ["GroupUMin/reduce/i64/kernel-basic/6x1x1", "SortPairs/whole/i32-3-items/kernel-fixed/65x"]
    {
        passes(Driver::pocl(), &format!("--subgroup-size 3 --filter '{filter}'"), 1);
    }
}

#[test]
fn a_two_word_reduction_by_shuffles_at_width_4_on_intel() {
    let filter = "subgroup/GroupFM??/reduce/f64/kernel-fixed/17x";
    passes(Driver::intel(), &format!("--subgroup-size 4 --filter '{filter}'"), 2);
}

#[test]
fn butterflies_broadcasts_and_wrapping_shuffles_at_a_real_width_of_64() {
    for filter in [
        "subgroup/Group?Add/reduce/?32/kernel-fixed/128x",
        "Broadcast/1d/?32/kernel/128x",
        "ShuffleDownINTEL/?32/kernel/128x",
    ] {
        passes(Driver::intel(), &format!("--subgroup-size 64 --filter '{filter}'"), 2);
    }
}

#[test]
fn the_simulator_gives_a_real_drivers_words() {
    let Some(driver) = Driver::lavapipe(8) else { return };
    let all = Scope::ALL
        .into_iter()
        .flat_map(|scope| runner::calls::collectives(Flavour::Shader.model(), scope));
    let calls = all.filter(|call| call.ty == Scalar::I32.into()).step_by(4).collect();
    let program = Program::new(Flavour::Shader, calls, Some(8));
    let (trial, options) = (
        Trial { program, shape: [24, 2, 1], patterns: vec![Pattern::Random; 3], seed: 1 },
        Options::default(),
    );
    let mut job = trial.job(&trial.link(&options).unwrap(), &options);
    (job.promises.linear_layout, job.promises.true_width) = (true, true);
    assert_eq!(Simulator.run(&job).unwrap(), driver.launcher.worker().run(0, &job).unwrap());
}

#[test]
fn the_oracle_agrees_with_intels_own_collectives() {
    passes(Driver::intel(), "--driver-oracle --subgroup-size 8 --filter '32/driver/65x'", 40);
    passes(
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
    passes(driver, "--filter '/GroupFMax/reduce/f16/*/11x1x1'", 20);
}

#[test]
fn without_flags_faulty_drivers_get_right_results() {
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
    for driver in [Driver::lavapipe(64), Driver::debian_lavapipe()].into_iter().flatten() {
        for shape in [[100, 1, 1], [5, 3, 2]] {
            let trial = Trial {
                program: program.clone(),
                shape,
                patterns: Pattern::usual(30, &mut fastrand::Rng::with_seed(1)),
                seed: 1,
            };
            let (options, mut worker) = (Options::default(), driver.launcher.worker());
            let job = trial.job(&trial.link(&options).unwrap(), &options);
            let verdicts =
                runner::execute(&trial, &job, &options, &mut |job| worker.run(0, job)).unwrap();
            assert_eq!(verdicts, vec![None; 12], "{shape:?}");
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
    for deterministic in [true, false] {
        // SwiftShader has no way to ask for a rounding mode.
        let info = drivers[2].launcher.worker().devices().unwrap().remove(0);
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
    if let Some(said) = devices(Driver::lavapipe(64)) {
        assert!(
            said.contains("reports 64 lanes and runs 16") && !said.contains("--subgroup-size"),
            "{said}"
        );
    }
    if let Some(said) = devices(Driver::lavapipe(8)) {
        assert!(said.contains("--subgroup-size 8 --assume-linear-layout"), "{said}");
    }
    match devices(Driver::debian_lavapipe()) {
        Some(said) if said.contains("Mesa 22.") => {
            assert!(
                said.contains("wrong at 100x1x1: it reports 12, and there are 13")
                    && !said.contains("--assume"),
                "{said}"
            );
        }
        _ => say_skipped("Debian's lavapipe is not version 22"),
    }
}

#[test]
fn exit_codes_with_no_driver() {
    let shop = Workshop::new();
    let run = |arguments: &str| {
        shop.sh(&format!("VK_ICD_FILENAMES=/none spirv-group-conform run --subgroup-size 4 {arguments} 2>&1 || echo failed with $?"))
    };
    let said = run("--backend simulator --filter GroupAny/bool/default/17x --junit results.xml");
    assert!(said.contains("2 passed") && !said.contains("failed with"), "{said}");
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
        let said = run(arguments);
        assert!(said.contains(cause) && said.contains("failed with 1"), "{said}");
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
    // A stand-in for the worker that fails on large jobs, which some shapes make and later ones do not.
    for (fault, said) in [("kill -SEGV $$", "crashed"), ("exec sleep 60", "hung")] {
        let script = format!(
            "#!/bin/sh\nwhile read -r _; do\n  if [ $(wc -c <\"$3\") -gt 230000 ]; then {fault}; fi\n  \
             echo | {CONFORM} \"$@\"\ndone\n"
        );
        shop.sh(&format!("echo {} >{said}; chmod +x {said}", shell_words::quote(&script)));
        (device.launcher.command[0], device.launcher.timeout) =
            (shop.path(said).into(), Duration::from_secs(5));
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
        assert!(reason.contains(said) && Path::new(saved).join("linked.spv").exists(), "{reason}");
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
            timed.iter().filter(|one| one["nanoseconds"]["median"].is_f64()).count(),
            contenders,
            "{json}"
        );
    }
}
