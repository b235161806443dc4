//! Sorts, scans, reductions and compaction of whole buffers. `scripts/test-algorithms` runs the rest.

use crate::{consumers::*, support::*};
use spirv_group_conform::{
    algorithms::{self, Extent},
    runner::outcome::{self, Status},
};

/// Between them the consumers take every case once.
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
    let one_in = consumers.len() as u64;
    for (seed, consumer) in (0..).zip(consumers) {
        let Some(consumer) = consumer else { continue };
        let extent = Extent { one_in, seed, has_large: false };
        let cases = algorithms::run(&consumer.chosen, extent, None, |_| true);
        let is_right = cases.len() > 80 && cases.iter().all(|case| case.status == Status::Passed);
        assert!(is_right, "{}: {}", consumer.name, outcome::tally(&cases));
    }
}

#[test]
fn the_command_writes_a_plan_in_every_language_or_names_the_fault() {
    let shop = Workshop::new();
    for (language, ending) in
        [("spv", "spv"), ("spvasm", "spvasm"), ("wgsl", "wgsl"), ("hlsl", "hlsl"), ("msl", "metal")]
    {
        let json = shop.sh(&format!("spirv-group plan sort --type f32 --values u32 --max-count 1000000 --emit {language} -o a; test -s a/scatter.{ending}; cat a/plan.json"));
        assert_eq!(serde_json::from_str::<spirv_group::Plan>(&json).unwrap().steps.len(), 7);
    }
    // One invocation would zero a whole tile of workgroup memory, which costs more than the sort.
    shop.sh("grep -q '%moved = ' a/scatter.spvasm; test -z \"$(grep -hE 'OpStore %moved |moved = \\{|moved\\[zero' a/scatter.{spvasm,metal,hlsl})\"");
    std::fs::write(
        shop.path("scan.wgsl"),
        "\nfn combine(a: u32, b: u32) -> u32 { return a + c; }\nfn identity() -> u32 { return 0; }",
    )
    .unwrap();
    std::fs::write(
        shop.path("own.wgsl"),
        "fn keep(x: u32) -> bool { return true; }\nconst TILE = 1;",
    )
    .unwrap();
    for (arguments, said) in [
        ("scan --type u32 --max-count 9 --descending", "scan takes no --descending"),
        ("sort --type u32 --max-count 9 --first-bit 30 --bits 3", "within the keys' 32"),
        ("sort --type u64 --max-count 20000000", "--max-buffer-bytes"),
        ("scan --type u32 --max-count 4294967295", "limit"),
        ("scan --type u32 --max-count 9 --source scan.wgsl --emit wgsl", "the source:2"),
        ("compact --type u32 --max-count 9 --source own.wgsl --emit wgsl", "TILE"),
    ] {
        let found = shop.sh(&format!("! spirv-group plan {arguments} -o b 2>&1; test ! -e b"));
        assert!(found.contains(said), "{found}");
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
