//! Look-backs in a user's own kernel, on real consumers and under the simulator's hostile schedules.

use crate::consumers::*;
use serde_json::json;
use spirv_group::{Linked, Module, Options, Program};
use spirv_group_conform::{
    algorithms::{self, Buffers, Machine, case::buffers},
    backend::Job,
};
use spirv_group_simulator::Schedule;

const BY_TICKET: &str = "workgroupTakeTile(&words.state)";
const BY_ID: &str = "group.x";
/// The words that `look_backs.wgsl` writes for each invocation.
const RESULT_WORDS: usize = 6;

fn link(source: &str, options: &Options) -> Linked {
    let linked = spirv_group::link_wgsl(source, "a.wgsl", options);
    let linked = linked.unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(linked.report.warnings, []);
    linked
}

fn random_words(count: usize) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(count as u64);
    (0..count).map(|_| rng.u32(..)).collect()
}

/// A plan of dispatches of one module. Each step is an entry point, and its buffers from binding 0 on.
fn program(linked: &Linked, given: &Buffers, tiles: usize, steps: &[(&str, &[&str])]) -> Program {
    let module = linked.text.clone().map_or(Module::Words(linked.words.clone()), Module::Text);
    let extension = if linked.text.is_some() { "wgsl" } else { "spv" };
    let file = |entry_point: &str| format!("{entry_point}.{extension}");
    let buffer = |(name, words): (&String, &Vec<u32>)| json!({"name": name, "bytes": 4 * words.len(), "scratch": false});
    let step = |(entry_point, names): &(&str, &[&str])| {
        let bindings = (0..).zip(*names).map(|(at, name)| json!({"binding": at, "buffer": name}));
        json!({
            "module": file(entry_point), "entry_point": entry_point, "workgroups": [tiles, 1, 1],
            "bindings": Vec::from_iter(bindings),
        })
    };
    let plan = json!({
        "version": 1, "max_count": 1, "tile": 1,
        "device_features": linked.report.device_features,
        "subgroup_operations": linked.report.subgroup_operations,
        "buffers": Vec::from_iter(given.iter().map(buffer)),
        "steps": Vec::from_iter(steps.iter().map(step)),
    });
    let modules = steps.iter().map(|(entry_point, _)| (file(entry_point), module.clone()));
    Program { plan: serde_json::from_value(plan).unwrap(), modules: modules.collect() }
}

/// Runs a shader under each hostile schedule and on each WebGPU, and has `check` judge its buffers.
fn run_everywhere(
    source: &str,
    given: &Buffers,
    tiles: usize,
    steps: &[(&str, &[&str])],
    check: impl Fn(&Buffers, &str),
) {
    let simulated = program(&link(source, &Options::default()), given, tiles, steps);
    let mut machine = Machine::new(&simulated, 32).unwrap();
    for schedule in Schedule::HOSTILE {
        let found = algorithms::simulate(&mut machine, given, schedule, 1).unwrap();
        check(&found, &format!("{schedule:?}"));
    }
    for consumer in [Consumer::wgpu(), Consumer::dawn()].into_iter().flatten() {
        let program = program(&link(source, &consumer.options(&[])), given, tiles, steps);
        let mut runs = [given.clone()];
        algorithms::execute(&consumer.chosen, &program, None, &mut runs).unwrap();
        check(&runs[0], consumer.name);
    }
}

/// The first shader under a heading of the manual's page.
fn example(heading: &str) -> &'static str {
    let page = include_str!("../../../docs/algorithms/look-back.md");
    let (_, section) = page.split_once(&format!("## {heading}")).unwrap();
    let (_, after_fence) = section.split_once("```wgsl").unwrap();
    after_fence.split_once("```").unwrap().0
}

#[test]
fn the_manuals_compaction_keeps_the_odd_numbers() {
    // There are more tiles than a window holds, and the last is short.
    const TILES: usize = 135;
    let input = random_words(256 * TILES - 9);
    let mut expected: Vec<u32> = input.iter().copied().filter(|x| x % 2 == 1).collect();
    let kept = expected.len() as u32;
    expected.resize(input.len(), 0);
    let given = buffers([
        ("output", vec![0; input.len()]),
        ("input", input),
        ("kept", vec![0]),
        ("state", vec![0; 1 + 2 * TILES * 2]),
    ]);
    let steps = [("main", &["input", "output", "kept", "state"][..])];
    run_everywhere(example("A compaction"), &given, TILES, &steps, |found, place| {
        assert!(found["output"] == expected && found["kept"] == [kept], "{place}");
    });
}

#[test]
fn the_manuals_radix_sort_sorts() {
    const TILES: usize = 9;
    let keys = random_words(256 * TILES);
    let mut expected = keys.clone();
    expected.sort_unstable();
    let given = buffers([
        ("other", vec![0; keys.len()]),
        ("keys", keys),
        ("histograms", vec![0; 4 * 256]),
        ("state", vec![0; (1 + TILES) * 256]),
    ]);
    let there = ("scatter", &["keys", "histograms", "other", "state"][..]);
    let back = ("scatter", &["other", "histograms", "keys", "state"][..]);
    let steps = [("count_digits", &["keys", "histograms"][..]), there, back, there, back];
    run_everywhere(example("Counts, and a radix sort"), &given, TILES, &steps, |found, place| {
        assert!(found["keys"] == expected, "{place}");
    });
}

#[test]
fn a_deterministic_sum_of_floats_has_the_same_bits_under_every_schedule() {
    const TILES: usize = 45;
    let source = "
        @group(0) @binding(0) var<storage> input: array<f32>;
        @group(0) @binding(1) var<storage, read_write> output: array<f32>;
        @group(0) @binding(2) var<storage, read_write> state: array<atomic<u32>>;
        fn sum(tile: u32, index: u32) -> f32 { return workgroupAdd(input[16 * tile + index]); }
        @compute @workgroup_size(16) fn main(@builtin(local_invocation_index) index: u32) {
            let tile = workgroupTakeTile(&state);
            let before = workgroupLookBackAdd(&state, tile, sum(tile, index), sum);
            if index == 0 { output[tile] = before; }
        }";
    let inexact = (0..16 * TILES).map(|at| (at as f32).sin());
    let given = buffers([
        ("input", inexact.clone().map(f32::to_bits).collect()),
        ("output", vec![0; TILES]),
        ("state", vec![0; 1 + 2 * TILES * 2]),
    ]);
    let mut options = Options::default();
    options.deterministic = true;
    let steps = [("main", &["input", "output", "state"][..])];
    let program = program(&link(source, &options), &given, TILES, &steps);
    let mut machine = Machine::new(&program, 4).unwrap();
    let mut sums = |schedule, seed| {
        let found = algorithms::simulate(&mut machine, &given, schedule, seed);
        found.unwrap().remove("output").unwrap()
    };

    let usual = sums(Schedule::Interleaved, 0);
    for (tile, bits) in usual.iter().enumerate() {
        let exact: f64 = inexact.clone().take(16 * tile).map(f64::from).sum();
        assert!((f64::from(f32::from_bits(*bits)) - exact).abs() < 1e-4, "{tile}");
    }
    for (seed, schedule) in (1..).zip(Schedule::HOSTILE) {
        assert_eq!(sums(schedule, seed), usual, "{schedule:?}");
    }
}

/// One dispatch of `look_backs.wgsl`.
struct FourLookBacks {
    source: String,
    input: Vec<u32>,
    output: Vec<u32>,
    expected: Vec<u32>,
}

impl FourLookBacks {
    fn new(shape: &str, invocations: usize, tiles: usize, take_tile: &str) -> Self {
        let source = include_str!("look_backs.wgsl")
            .replace("SHAPE", shape)
            .replace("TAKE_TILE", take_tile)
            .replace("TILES", &tiles.to_string())
            .replace("INVOCATIONS", &invocations.to_string());
        let input = random_words(tiles * invocations);
        let expected = prefixes(&input, invocations);
        let fold_words: usize = [3, 2, 1].map(|scalars| 1 + 2 * tiles * (scalars + 1)).iter().sum();
        let output = vec![0; expected.len() + 1 + fold_words + (1 + tiles) * invocations];
        Self { source, input, output, expected }
    }

    /// Runs it on the simulator. Gives the results, and how many late sums were recomputed.
    fn simulate(&self, tiles: usize, schedule: Schedule) -> (Vec<u32>, u32) {
        let given = buffers([("input", self.input.clone()), ("output", self.output.clone())]);
        let linked = link(&self.source, &Options::default());
        let program = program(&linked, &given, tiles, &[("main", &["input", "output"])]);
        let mut machine = Machine::new(&program, 8).unwrap();
        let found = algorithms::simulate(&mut machine, &given, schedule, 1).unwrap();
        let (results, rest) = found["output"].split_at(self.expected.len());
        (results.to_vec(), rest[0])
    }
}

/// The results of `look_backs.wgsl`, by a plain loop over the elements.
fn prefixes(input: &[u32], invocations: usize) -> Vec<u32> {
    let mut results = Vec::with_capacity(input.len() * RESULT_WORDS);
    let mut sum = 0u32;
    let mut scale = 1u32;
    let mut shift = 0u32;
    let mut least = 2000;
    let mut counts = vec![0; invocations];
    for tile in input.chunks(invocations) {
        results.extend(counts.iter().flat_map(|count| [sum, scale, shift, sum % 2, least, *count]));
        for (x, count) in tile.iter().zip(&mut counts) {
            sum = sum.wrapping_add(*x);
            scale = scale.wrapping_mul(x | 1);
            shift = shift.wrapping_mul(x | 1).wrapping_add(*x);
            least = least.min(1 + x % 1000);
            *count += x % 1000;
        }
    }
    results
}

#[test]
fn look_backs_of_any_size_are_right_under_hostile_schedules() {
    const TILES: usize = 45;
    for (shape, invocations, take_tile) in
        [("1", 1, BY_TICKET), ("2", 2, BY_ID), ("7, 3", 21, BY_TICKET)]
    {
        let case = FourLookBacks::new(shape, invocations, TILES, take_tile);
        for schedule in Schedule::HOSTILE {
            let (results, recomputed) = case.simulate(TILES, schedule);
            assert!(results == case.expected, "{shape}, {schedule:?}");
            assert!(recomputed > 0 || schedule == Schedule::Stale, "{shape}, {schedule:?}");
        }
    }
}

#[test]
fn a_helper_serves_entry_points_of_different_sizes() {
    const TILES: usize = 20;
    for (invocations, other) in [(9, 1), (9, 4)] {
        let mut case = FourLookBacks::new(&invocations.to_string(), invocations, TILES, BY_TICKET);
        case.source +=
            &format!("@compute @workgroup_size({other}) fn other() {{ look_back(0, 0); }}");
        assert!(case.simulate(TILES, Schedule::Starved).0 == case.expected, "{other}");
    }
}

#[test]
fn a_wrong_recomputation_is_caught() {
    const TILES: usize = 20;
    let mut case = FourLookBacks::new("4", 4, TILES, BY_TICKET);
    case.source = case.source.replace("return workgroupAdd(", "return 2 + workgroupAdd(");
    assert!(case.simulate(TILES, Schedule::Starved).0 != case.expected);
}

/// The simulator faults on any access out of bounds.
#[test]
fn a_fold_stays_within_a_state_that_is_too_small() {
    const TILES: usize = 20;
    let mut case = FourLookBacks::new("4", 4, TILES, BY_TICKET);
    case.output.truncate(case.output.len() - 3 * TILES);
    let (results, _) = case.simulate(TILES, Schedule::Starved);
    let first_tiles = ..5 * 4 * RESULT_WORDS;
    assert!(results[first_tiles] == case.expected[first_tiles] && results != case.expected);
}

/// Links and runs `look_backs.wgsl`. With `window`, the host sets the override of that name.
fn check(consumer: &Consumer, flags: &[(&str, &str)], shape: &str, size: u32, window: Option<u32>) {
    const TILES: usize = 30;
    let case = FourLookBacks::new(shape, size as usize, TILES, BY_TICKET);
    let linked = link(&case.source, &consumer.options(flags));
    let renamed = linked.report.renames.first().map(|rename| rename.to.clone());
    let job = Job {
        module: linked.words,
        text: linked.text,
        uses_subgroups: !linked.report.subgroup_operations.is_empty(),
        features: linked.report.device_features,
        overrides: window.map(|value| ("WINDOW".to_owned(), value.into())).into_iter().collect(),
        entry_point: renamed.unwrap_or("main".to_owned()),
        shape: [size, 1, 1],
        groups: TILES as u32,
        input: case.input,
        output: case.output,
        ..Job::default()
    };
    let found = consumer.chosen.connect()(&job).unwrap();
    assert!(found[..case.expected.len()] == case.expected, "{}, {shape}, {flags:?}", consumer.name);
}

/// The other tests run WGSL with no subgroups, and SPIR-V on the simulator.
#[test]
fn look_backs_run_in_every_language() {
    for consumer in [Consumer::dawn(), Consumer::metal(), Consumer::glslang()].into_iter().flatten()
    {
        check(&consumer, BOTH_WAYS[1], "12", 12, None);
    }
}

#[test]
fn the_host_may_set_the_size_of_the_workgroup() {
    for (consumer, size) in [(Consumer::wgpu(), 1), (Consumer::dawn(), 9)] {
        let Some(consumer) = consumer else { continue };
        check(&consumer, &[], "WINDOW", size, Some(size));
    }
}
