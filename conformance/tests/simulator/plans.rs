//! Whole plans under hostile schedules, and proof that those schedules catch what they are for.

use crate::simulator;
use serde_json::json;
use spirv_group::{Format, Module, Options, Program};
use spirv_group_conform::{
    algorithms::{self, Buffers, Extent, Machine, Pattern, Run, case::buffers},
    backend::Fault,
    runner::outcome::{self, Status},
};
use spirv_group_simulator::Schedule;

/// The workgroups of each shader below, and the words of its buffers.
const WORKGROUPS: u32 = 24;

/// Runs each case that has several workgroups with the flags that give the smallest tiles, which
/// are the cheapest to simulate. One scan and one sort also run with every other set of flags. Four
/// consecutive seeds offer each case every set, and two tests share them so as to run side by side.
fn hostile_schedules(seeds: [u64; 2]) {
    let device = simulator(Format::Spv);
    let is_wanted = |id: &str| {
        let takes_all_flags = id.contains("Scan/exclusive/f32") || id.contains("Sort/9-bits");
        !id.contains("/max2048/") && (id.contains("/compatibility/") || takes_all_flags)
    };
    for seed in seeds {
        let extent = Extent { one_in: 1, seed, has_large: false };
        let cases = algorithms::run(&device, extent, None, is_wanted);
        let all_pass = cases.iter().all(|case| case.status == Status::Passed);
        assert!(cases.len() > 30 && all_pass, "{}", outcome::tally(&cases));
    }
}

#[test]
fn half_of_the_cases_pass_under_hostile_schedules() {
    hostile_schedules([0, 1]);
}

#[test]
fn the_other_half_pass_under_hostile_schedules() {
    hostile_schedules([2, 3]);
}

#[test]
fn float_sums_have_the_same_bits_under_every_schedule() {
    const COUNT: u32 = 60_000;
    let mut cases = algorithms::small_cases().into_iter();
    let case = cases.find(|case| case.id() == "buffer/Scan/exclusive/f32").unwrap();
    let case = case.with_capacity(COUNT);
    let program = spirv_group::plan(&case.request().unwrap(), &Options::default()).unwrap();
    let mut run = Run::new(&program.plan, COUNT, Pattern::Random, 1);
    let mut given = case.given(&program.plan, &mut run).unwrap();
    let inexact = (0..COUNT).map(|index| (index as f32).sin());
    given.insert("input".to_owned(), inexact.clone().map(f32::to_bits).collect());

    let mut machine = Machine::new(&program, 32).unwrap();
    let mut sums = |schedule, seed| {
        algorithms::simulate(&mut machine, &given, schedule, seed)
            .unwrap()
            .remove("output")
            .unwrap()
    };
    let usual = sums(Schedule::Interleaved, 0);
    let last = COUNT as usize - 1;
    let exact: f64 = inexact.take(last).map(f64::from).sum();
    assert!((f64::from(f32::from_bits(usual[last])) - exact).abs() < 0.01);
    for (seed, schedule) in (1..).zip(Schedule::HOSTILE) {
        assert!(sums(schedule, seed) == usual, "{schedule:?}");
    }
}

/// A plan of one dispatch of `main`, with `state` and `output` at bindings 0 and 1.
fn program_of(wgsl: &str, workgroups: u32, words: u32) -> Program {
    let linked = spirv_group::link_wgsl(wgsl, "test.wgsl", &Options::default()).unwrap();
    let buffer = |name| json!({"name": name, "bytes": 4 * words, "scratch": false});
    let plan = json!({
        "version": 1, "max_count": words, "tile": 1, "device_features": [], "subgroup_operations": [],
        "buffers": [buffer("state"), buffer("output")],
        "steps": [{
            "module": "test", "entry_point": "main", "workgroups": [workgroups, 1, 1],
            "bindings": [{"binding": 0, "buffer": "state"}, {"binding": 1, "buffer": "output"}],
        }],
    });
    let modules = [("test".to_owned(), Module::Words(linked.words))].into();
    Program { plan: serde_json::from_value(plan).unwrap(), modules }
}

/// Each workgroup takes a ticket and then runs `body`. Gives the output.
fn with_tickets(body: &str, schedule: Schedule) -> Result<Vec<u32>, Fault> {
    let wgsl = format!(
        "@group(0) @binding(0) var<storage, read_write> state: array<atomic<u32>>;
         @group(0) @binding(1) var<storage, read_write> output: array<u32>;
         @compute @workgroup_size(1) fn main() {{
             let ticket = atomicAdd(&state[0], 1u) + 1u;
             {body}
         }}"
    );
    let words = 2 * WORKGROUPS + 2;
    let zeros = vec![0; words as usize];
    let given: Buffers = buffers([("state", zeros.clone()), ("output", zeros)]);
    let program = program_of(&wgsl, WORKGROUPS, words);
    let mut found = algorithms::simulate(&mut Machine::new(&program, 32)?, &given, schedule, 1)?;
    Ok(found.remove("output").unwrap())
}

#[test]
fn a_workgroup_that_waits_for_another_is_caught() {
    let chain = "while ticket > 1u && atomicLoad(&state[ticket - 1u]) == 0u {}
                 atomicStore(&state[ticket], 1u);";
    assert!(with_tickets(chain, Schedule::Interleaved).is_ok());
    for schedule in [Schedule::Stalled, Schedule::Starved] {
        let Fault(fault) = with_tickets(chain, schedule).unwrap_err();
        assert!(fault.contains("waits for ever"), "{fault}");
    }
}

#[test]
fn a_flag_that_is_apart_from_its_value_is_caught() {
    // A workgroup writes 1 to its output if it sees its neighbour's flag and not the value before it.
    let message = "atomicStore(&state[2u * ticket], 7u);
                   atomicStore(&state[2u * ticket + 1u], 1u);
                   if ticket > 1u && atomicLoad(&state[2u * ticket - 1u]) == 1u {
                       output[ticket] = u32(atomicLoad(&state[2u * ticket - 2u]) != 7u);
                   }";
    assert!(!with_tickets(message, Schedule::Interleaved).unwrap().contains(&1));
    assert!(with_tickets(message, Schedule::Stale).unwrap().contains(&1));
}

#[test]
fn a_stale_read_never_goes_back_in_time() {
    let rereading = "let first = atomicLoad(&state[0]);
                     output[ticket] = u32(first < ticket || atomicLoad(&state[0]) < first);";
    assert!(!with_tickets(rereading, Schedule::Stale).unwrap().contains(&1));
}

/// Each expression's value was worked out by hand from WGSL's specification.
#[test]
fn ordinary_wgsl_has_its_specified_results() {
    let float = f32::to_bits;
    let expressions = [
        ("arrayLength(&state.rest)", 12),
        ("state.record.tag", 11),
        ("bitcast<u32>(f32(state.record.halves.y))", float(-2.0)),
        ("u32(i32(zero - 7u) / 2)", -3i32 as u32),
        ("u32(i32(zero - 7u) % 4)", -3i32 as u32),
        ("extractBits(0xabcdu + zero, 4u, 8u)", 0xbc),
        ("u32(extractBits(i32(0xf0u + zero), 4u, 4u))", u32::MAX),
        ("insertBits(0xffffu + zero, 0x12u, 4u, 8u)", 0xf12f),
        ("reverseBits(zero + 6u)", 0x6000_0000),
        ("countLeadingZeros(zero + 256u) + 100u * countTrailingZeros(zero + 256u)", 823),
        ("u32(firstLeadingBit(i32(zero) - 9))", 3),
        ("u32(clamp(i32(zero) - 9, -4, 4))", -4i32 as u32),
        ("u32(all(vec2u(zero, 1u) < vec2u(1u))) + 2u * u32(any(vec2u(zero, 1u) == vec2u(1u)))", 2),
        ("bitcast<u32>(length(vec3f(2, 3, 6) * one))", float(7.0)),
        ("bitcast<u32>(cross(vec3f(1, 2, 3) * one, vec3f(4, 5, 6)).zyx.y)", float(6.0)),
        ("bitcast<u32>((mat2x3f(1, 2, 3, 4, 5, 6) * vec2f(one, 10)).z)", float(63.0)),
        ("bitcast<u32>((vec3f(one) * mat2x3f(1, 2, 3, 4, 5, 6)).y)", float(15.0)),
        ("bitcast<u32>((transpose(wide) * wide)[1][0])", float(32.0)),
        ("bitcast<u32>(determinant(mat3x3f(2, 0, one, 1, 3, 2, 1, 1, 4)))", float(18.0)),
        ("bitcast<u32>(mix(2.0, 10.0, one / 4) + fract(one * 2.5) + round(one * 2.5))", float(6.5)),
        ("u32(frexp(one * 12).exp) + u32(ldexp(one, 5)) + u32(modf(one * 2.5).whole)", 38),
        ("pack4x8unorm(vec4f(one, 0, 0.2, 1))", 0xff33_00ff),
        ("bitcast<u32>(unpack2x16snorm(0x80000000u + zero).y)", float(-1.0)),
        ("u32(atomicMin(&counter, -5)) + u32(atomicLoad(&counter))", -5i32 as u32),
        (
            "u32(atomicCompareExchangeWeak(&counter, -5, 3).exchanged) + u32(atomicSub(&counter, 1))",
            4,
        ),
    ];
    let stores = expressions.iter().enumerate();
    let stores: String =
        stores.map(|(at, (text, _))| format!("output[{at}] = {text};\n")).collect();
    let wgsl = format!(
        "enable f16;
         struct Record {{ halves: vec2h, position: vec3f, tag: u32 }}
         struct State {{ zero: u32, record: Record, rest: array<vec2u> }}
         @group(0) @binding(0) var<storage> state: State;
         @group(0) @binding(1) var<storage, read_write> output: array<u32>;
         var<workgroup> counter: atomic<i32>;
         @compute @workgroup_size(1) fn main() {{
             let zero = state.zero;
             let one = f32(zero + 1u);
             let wide = mat2x3f(one, 2, 3, 4, 5, 6);
             {stores}
         }}"
    );
    const WORDS: u32 = 36;
    let mut state: Vec<u32> = (0..WORDS).collect();
    state[4] = 0xc000_3c00;
    let given = buffers([("state", state), ("output", vec![0; WORDS as usize])]);
    let program = program_of(&wgsl, 1, WORDS);
    let mut machine = Machine::new(&program, 32).unwrap();
    let found = algorithms::simulate(&mut machine, &given, Schedule::Interleaved, 1).unwrap();
    for ((text, expected), found) in expressions.iter().zip(&found["output"]) {
        assert_eq!(found, expected, "{text}");
    }
}
