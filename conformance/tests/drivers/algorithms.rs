//! Sorts, scans, reductions and compaction of whole buffers. `scripts/test-algorithms` runs the rest.

use crate::{consumers::*, support::*};
use spirv_group::{Algorithm, Element, Program, Request};
use spirv_group_conform::{
    algorithms::{self, Extent, Order},
    runner::outcome::{self, Status},
};

/// Four consecutive seeds take every request.
#[test]
fn a_share_of_the_requests_runs_on_each_consumer() {
    let drivers =
        [Driver::lavapipe(4), Driver::lavapipe(16), Driver::swiftshader()].map(Consumer::of);
    for (seed, consumer) in (0..).zip(drivers.into_iter().chain([
        Consumer::wgpu(),
        Consumer::dawn(),
        Consumer::glslang(),
    ])) {
        let Some(consumer) = consumer else { continue };
        let cases = algorithms::run(&consumer.chosen, (Extent::Quick, seed), None, |_| true);
        let is_right = cases.len() > 80 && cases.iter().all(|case| case.status == Status::Passed);
        assert!(is_right, "{}: {}", consumer.name, outcome::tally(&cases));
    }
}

fn run(
    consumer: &Consumer,
    request: &Request,
    program: &Program,
    edit: impl Fn(&mut algorithms::Buffers),
) -> [algorithms::Buffers; 2] {
    let mut given = algorithms::inputs(
        request,
        &program.plan,
        (request.max_count, Order::Random),
        &mut fastrand::Rng::with_seed(1),
    );
    edit(&mut given);
    let mut runs = [given.clone()];
    algorithms::execute(&consumer.chosen, program, None, &mut runs).unwrap();
    let [found] = runs;
    [given, found]
}

#[test]
fn float_sums_have_the_same_bits_whoever_stalls() {
    let Some(consumer) = Consumer::of(Driver::lavapipe(8)) else { return };
    let mut request = Request::new(Algorithm::Scan, Element::F32, 200_000);
    let inexact = |given: &mut algorithms::Buffers| {
        given
            .get_mut("input")
            .unwrap()
            .iter_mut()
            .zip(1..)
            .for_each(|(word, at)| *word = (at as f32).sin().to_bits())
    };
    let outputs = [false, false, true].map(|stalls| {
        request.stalls = stalls;
        let [_, mut found] = run(
            &consumer,
            &request,
            &spirv_group::plan(&request, &Default::default()).unwrap(),
            inexact,
        );
        found.remove("output").unwrap()
    });
    let sum: f64 = (1..=200_000).map(|at| f64::from((at as f32).sin())).sum();
    assert!((f64::from(f32::from_bits(outputs[0][199_999])) - sum).abs() < 0.01);
    assert!(outputs[0] == outputs[1] && outputs[0] == outputs[2]);
}

/// So the stalled cases pass only because the fallback runs.
#[test]
fn with_stalls_and_no_fallback_the_results_are_wrong() {
    let Some(consumer) = Consumer::wgpu() else { return };
    for (algorithm, module, fallback, nothing) in [
        (Algorithm::Scan, "scan.wgsl", "return *back - 1u;", "return NO_TILE;"),
        (Algorithm::Sort, "scatter.wgsl", "if stuck == 0u", "if true"),
    ] {
        let mut request = Request::new(algorithm, Element::U32, 20_000);
        request.stalls = true;
        let mut program = spirv_group::plan(&request, &consumer.options(&[])).unwrap();
        let [given, found] = run(&consumer, &request, &program, |_| ());
        assert_eq!(algorithms::check(&request, &given, &found), None);
        let spirv_group::Module::Text(text) = program.modules.get_mut(module).unwrap() else {
            panic!()
        };
        *text = text.replace(fallback, nothing);
        let [given, found] = run(&consumer, &request, &program, |_| ());
        assert!(algorithms::check(&request, &given, &found).is_some());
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
