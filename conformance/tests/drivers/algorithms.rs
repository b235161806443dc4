//! The whole-buffer algorithms on real consumers. `scripts/test-algorithms` runs the rest.

use crate::{consumers::*, support::*};
use spirv_group_conform::{
    algorithms::{self, Extent},
    runner::outcome::{self, Status},
};
use std::fs;

/// Each consumer takes different cases, and between them they take half of all the cases.
#[test]
fn a_share_of_the_cases_runs_on_each_consumer() {
    let consumers = [
        Consumer::of(Driver::lavapipe(4)),
        Consumer::of(Driver::lavapipe(16)),
        Consumer::of(Driver::swiftshader()),
        Consumer::wgpu(),
        Consumer::dawn(),
        Consumer::glslang(),
    ];
    let one_in = 2 * consumers.len() as u64;
    for (seed, consumer) in (0..).zip(consumers) {
        let Some(consumer) = consumer else { continue };
        let extent = Extent { one_in, seed, has_large: false };
        let cases = algorithms::run(&consumer.chosen, extent, None, |_| true);
        let is_right = cases.len() > 80 && cases.iter().all(|case| case.status == Status::Passed);
        assert!(is_right, "{}: {}", consumer.name, outcome::tally(&cases));
    }
}

/// The worker knows only the plan's JSON and the text. The shim is slow, so it takes a small sample.
#[test]
fn msl_plans_run_from_their_json_alone() {
    let Some(consumer) = Consumer::metal() else { return };
    let sample =
        ["Sort/1-bit/u32/max40965", "Scan/bound/u32/max40965", "Compact/bound/struct/max2048"];
    let is_sampled = |id: &str| sample.iter().any(|name| id.contains(name));
    let extent = Extent { one_in: 1, seed: 0, has_large: false };
    let cases = algorithms::run(&consumer.chosen, extent, None, is_sampled);
    let is_right = cases.len() > 10 && cases.iter().all(|case| case.status == Status::Passed);
    assert!(is_right, "{}", outcome::tally(&cases));
}

#[test]
fn the_command_writes_a_plan_in_every_language() {
    let shop = Workshop::new();
    let read = |name: &str| fs::read_to_string(shop.path("sort").join(name)).unwrap();
    for language in ["spv", "spvasm", "wgsl", "hlsl", "msl"] {
        shop.sh(&format!(
            "spirv-group plan sort --type f32 --values u32 --max-count 1000000 --emit {language} -o sort"
        ));
        let plan: spirv_group::Plan = serde_json::from_str(&read("plan.json")).unwrap();
        assert!(plan.steps.len() > 4);
        for step in plan.steps {
            assert!(fs::metadata(shop.path("sort").join(step.module)).unwrap().len() > 0);
        }
    }
    // One invocation would zero a whole tile of workgroup memory, which costs more than the sort.
    let assembly = read("scatter.spvasm");
    let texts = [read("scatter.metal"), read("scatter.hlsl")];
    let shared_arrays: Vec<&str> = assembly
        .lines()
        .filter_map(|line| line.split_once(" = OpVariable %_ptr_Workgroup__arr"))
        .map(|(name, _)| name.trim().trim_start_matches('%'))
        .collect();
    assert!(!shared_arrays.is_empty());
    for name in shared_arrays {
        assert!(!assembly.contains(&format!("OpStore %{name} ")), "{name}");
        for clearing in [format!("{name} = {{"), format!("{name}[zero")] {
            assert!(texts.iter().all(|text| !text.contains(&clearing)), "{clearing}");
        }
    }
}

#[test]
fn the_command_names_a_requests_fault_and_writes_nothing() {
    let shop = Workshop::new();
    let undeclared_name =
        "\nfn combine(a: u32, b: u32) -> u32 { return a + c; }\nfn identity() -> u32 { return 0; }";
    fs::write(shop.path("scan.wgsl"), undeclared_name).unwrap();
    for (arguments, expected) in [
        ("scan --type u32 --max-count 9 --descending", "scan takes no --descending"),
        ("sort --type u32 --max-count 9 --first-bit 30 --bits 3", "within the keys' 32"),
        ("sort --type u64 --max-count 20000000", "--max-buffer-bytes"),
        ("scan --type u32 --max-count 4294967295", "limit"),
        ("scan --type u32 --max-count 9 --source scan.wgsl --emit wgsl", ":2"),
    ] {
        let found = shop.sh(&format!("! spirv-group plan {arguments} -o out 2>&1; test ! -e out"));
        assert!(found.contains(expected), "{found}");
    }
}

#[test]
fn a_stored_plan_opens_whole() {
    let stored = include_str!("../../../tests/stored/plan-v1.json");
    let plan: spirv_group::Plan = serde_json::from_str(stored).unwrap();
    assert_eq!(
        serde_json::to_value(plan).unwrap(),
        serde_json::from_str::<serde_json::Value>(stored).unwrap()
    );
}
