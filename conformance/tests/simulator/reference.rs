//! Keeps docs/reference.md current. Each example there is a real run, which the oracle has checked.

use crate::{complaint, promised, trial};
use spirv_group::reference::{Entry, reference};
use spirv_group_builtins::{BitRange, Collective, Family, Holds, Kind, Port, Type, UserFunction};
use spirv_group_conform::{
    backend::{Device, simulator::Simulator},
    case::{GUARD_WORDS, Pattern},
};
use std::collections::BTreeSet;

const INTRODUCTION: &str = "# Reference

This page lists every function that the headers declare, in alphabetical order. A fold is a reduction or a scan.

- A name with `Add` also exists with `Mul`, `Min`, `Max`, `And`, `Or` and `Xor`, and with the name of
  [your own operator](extensions.md#your-own-operator). `Name` stands for that name.
- `ArgMax` has a counterpart `ArgMin`. Each rank, sort and histogram has a form whose name ends in `Descending`.
- Each entry gives the signatures for GLSL, which Slang and HLSL share. Then come those for WGSL, and then those for
  OpenCL C, unless OpenCL C has the function built in.

Each example has four invocations, whose values are separated by commas. If a function takes several items, each invocation
has two. A value that is the same in all four invocations is shown once.

Each cost is for a workgroup of 256 invocations with four items each, linked for Vulkan with no flags. It covers the whole plan,
including any fallback for another layout, so it can be more than [the strategy's own cost](strategies.md#reading-the-costs-in-a-report).
[Performance](performance.md) has instruction counts, and [From CUB](cub.md) maps CUB's names to these.
";

const EXAMPLE_INVOCATIONS: usize = 4;

/// The example's value for word number `position` of an operand, counted over all the invocations.
fn sample(call: Collective, port: Port, position: usize) -> u32 {
    if port.ty == Type::BOOL {
        return [1, 0, 1, 1, 0, 0, 1, 0][position % 8];
    }
    match port.operand.name {
        "identity" => [1, 0][position % 2],
        "values" | "index" | "weights" => 10 + position as u32,
        "runLengths" => [2, 0, 3, 1][position % 4],
        "starts" if call.items == 1 => [0, 2, 2, 5][position],
        "starts" => [0, 2, 2, 5, 6, 8, 8, 11][position],
        "predecessor" | "successor" => 3,
        "first" | "firstBit" => 0,
        "validItems" | "k" => 3,
        "length" if matches!(call.kind.family(), Some(Family::Strided | Family::StridedEach)) => 4,
        "length" if call.kind.picks_keys() => 4,
        "length" | "id" | "stride" | "bits" => 2,
        _ => [3, 1, 2, 1, 0, 3, 2, 2][position % 8],
    }
}

/// Shows each port's values. `records` has one record of `stride` words for each invocation, and
/// the ports are at the start of each.
fn show(ports: &[Port], records: &[u32], stride: usize) -> String {
    let mut start = 0;
    let mut shown = Vec::new();
    for port in ports {
        // Only the first word of a ballot has any lanes in it.
        let len = if port.operand.holds == Holds::Ballot { 1 } else { port.words() };
        let of_invocation = |invocation: usize| {
            let words = &records[invocation * stride + start..][..len];
            words.iter().map(u32::to_string).collect::<Vec<_>>().join(" ")
        };
        let mut values: Vec<String> = (0..EXAMPLE_INVOCATIONS).map(of_invocation).collect();
        if values.iter().all(|value| *value == values[0]) {
            values.truncate(1);
        }
        shown.push(format!("{} = `{}`", port.operand.name, values.join(", ")));
        start += port.words();
    }
    shown.join(" and ")
}

fn example(call: Collective) -> String {
    let size = EXAMPLE_INVOCATIONS as u32;
    let options = promised(size);
    let mut trial = trial(vec![call], [size, 1, 1], size);
    trial.patterns = vec![Pattern::Random];
    trial.program.has_divergence = false;

    let mut job = trial.job(&trial.link(&options).unwrap(), &options);
    job.input = vec![size];
    for invocation in 0..EXAMPLE_INVOCATIONS {
        for port in call.inputs() {
            let first = invocation * port.words();
            job.input.extend((first..first + port.words()).map(|at| sample(call, port, at)));
        }
    }
    assert_eq!(complaint(&trial, &job, &options), None);

    let (_, input_stride) = trial.program.input_offsets();
    let (output_starts, output_stride) = trial.program.output_offsets();
    let output = Simulator.run(&job).unwrap();
    format!(
        "- **Example:** {} gives {}.",
        show(&call.inputs(), &job.input[1..], input_stride),
        show(&call.outputs(), &output[GUARD_WORDS + output_starts[0]..], output_stride)
    )
}

fn cost(call: Collective) -> String {
    let report = trial(vec![call], [256, 1, 1], 32).link(&Default::default()).unwrap().report;
    let instruction = format!("Op{}", call.kind.name());
    let site = report.sites.iter().find(|site| site.instruction == instruction).unwrap();
    let barriers = match site.barriers {
        0 => "no barrier".to_owned(),
        1 => "1 barrier".to_owned(),
        count => format!("at most {count} barriers"),
    };
    let scratch = match report.entry_points[0].scratch_bytes {
        0 => "no scratch".to_owned(),
        bytes => format!("{bytes} bytes of scratch"),
    };
    format!(
        "- **Cost:** the strategy is `{}`, and the plan takes {barriers} and {scratch}.",
        site.strategy
    )
}

/// The call that shows an entry: on words if it takes them, and on pairs of words for a user's type.
fn call_of(entry: &Entry, items: u32) -> Collective {
    let ty = if entry.kind.is_custom() {
        Type { components: 2, ..Type::WORD }
    } else if entry.kind.accepts(Type::WORD) {
        Type::WORD
    } else {
        Type::BOOL
    };
    let call = Collective::new(entry.kind, entry.scope, entry.operation, ty);
    Collective { items: if entry.has_items { items } else { 1 }, ..call }
}

fn section(overloads: &[&Entry]) -> String {
    // The overload that is described is the fullest one that has no range of bits and a scalar id.
    // If they all have a range, it is the first.
    let is_plain = |entry: &&&Entry| {
        let takes_whole_keys = entry.kind.keys().is_none_or(|keys| keys.range == BitRange::Whole);
        takes_whole_keys && !matches!(entry.kind, Kind::Broadcast(2..))
    };
    let entry = overloads.iter().rfind(is_plain).unwrap_or(&overloads[0]);
    let glsl = overloads.iter().map(|overload| &overload.glsl);
    let wgsl = overloads.iter().map(|overload| &overload.wgsl);
    let opencl = overloads.iter().filter_map(|overload| overload.opencl.as_ref());
    let signatures: String =
        glsl.chain(wgsl).chain(opencl).map(|line| format!("{line}\n")).collect();
    let note = match entry.kind.user_function() {
        None => "",
        Some(UserFunction::Operator) => {
            " Each pair a b stands for the map x → ax + b, and the operator composes two maps."
        }
        Some(UserFunction::Comparator) => {
            " Each key has two words and is compared by the first. Each value has three words."
        }
    };
    format!(
        "\n## {}\n\n{}\n\n```\n{signatures}```\n\n{}{note}\n{}\n",
        entry.name,
        entry.meaning,
        example(call_of(entry, 2)),
        cost(call_of(entry, 4)),
    )
}

#[test]
fn the_reference_is_current() {
    let entries = reference();
    let names: BTreeSet<&str> = entries.iter().map(|entry| &*entry.name).collect();
    let mut page = INTRODUCTION.to_owned();
    for name in names {
        let overloads: Vec<&Entry> = entries.iter().filter(|entry| entry.name == name).collect();
        page += &section(&overloads);
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/reference.md");
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(path, &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == page,
        "docs/reference.md is stale: run the tests with UPDATE=1"
    );
}
