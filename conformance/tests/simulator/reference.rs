//! Keeps docs/reference.md current. Each example there is a run that the oracle agreed with.

use crate::{complaint, promised, trial};
use spirv_group::reference::{Entry, reference};
use spirv_group_builtins::{Collective, Family, Holds, Kind, Port, Type};
use spirv_group_conform::{
    backend::{Device, simulator::Simulator},
    case::{GUARD_WORDS, Pattern},
};

const HEAD: &str = "# Reference

`Add` stands for `Mul`, `Min`, `Max`, `And`, `Or` and `Xor` too, and for [your own operator](extensions.md#your-own-operator).
`ArgMax` has `ArgMin`, and each rank, sort and histogram a form that ends in `Descending`. The signatures are
GLSL's, which Slang and HLSL share, then WGSL's, and then OpenCL C's where it has no built-in.

An example has four invocations, parted by commas, each with two items where a call takes items. A cost is for
256 invocations on Vulkan with no flags, and four items; [performance](performance.md) has instruction counts.
[From CUB](cub.md) maps its names to these.
";

/// An operand's word in an invocation's item.
fn sample(port: Port, at: usize) -> u32 {
    match (port.operand.name, port.ty == Type::BOOL) {
        (_, true) => [1, 0, 1, 1, 0, 0, 1, 0][at % 8],
        ("identity", _) => [1, 0][at % 2],
        ("values" | "index" | "weights", _) => 10 + at as u32,
        ("runLengths", _) => [2, 0, 3, 1][at % 4],
        ("first" | "firstBit", _) => 0,
        ("validItems" | "k", _) => 3,
        ("length" | "id" | "stride" | "bits", _) => 2,
        _ => [3, 1, 2, 1, 0, 3, 2, 2][at % 8],
    }
}

/// Each port's words, from records in which the ports start at `start`.
fn shown(ports: &[Port], words: &[u32], (mut start, stride): (usize, usize)) -> String {
    let mut show = |port: &Port| {
        let own = |i: usize| {
            words[i * stride + start..]
                [..if port.operand.holds == Holds::Ballot { 1 } else { port.words() }]
                .iter()
                .map(u32::to_string)
                .collect::<Vec<_>>()
                .join(" ")
        };
        let mut all: Vec<String> = (0..4).map(own).collect();
        all.truncate(if all.iter().all(|own| *own == all[0]) { 1 } else { 4 });
        start += port.words();
        format!("{} `{}`", port.operand.name, all.join(", "))
    };
    ports.iter().map(&mut show).collect::<Vec<_>>().join("; ")
}

fn example(call: Collective) -> String {
    let (mut trial, options) = (trial(vec![call], [4, 1, 1], 4), promised(4));
    (trial.patterns, trial.program.has_divergence) = (vec![Pattern::Random], false);
    let mut job = trial.job(&trial.link(&options).unwrap(), &options);
    let is_strided = call.kind.family() == Some(Family::Strided);
    let word = |port: Port, at| {
        if is_strided && port.operand.name == "length" { 4 } else { sample(port, at) }
    };
    let record = |i: usize| {
        call.inputs().into_iter().flat_map(move |port| {
            (0..port.words()).map(move |at| word(port, i * port.words() + at))
        })
    };
    job.input = [4].into_iter().chain((0..4).flat_map(record)).collect();
    assert_eq!(complaint(&trial, &job, &options), None);
    let ((_, input_len), (starts, output_len)) =
        (trial.program.input_offsets(), trial.program.output_offsets());
    let output = Simulator.run(&job).unwrap();
    format!(
        "In: {}. Out: {}.",
        shown(&call.inputs(), &job.input, (1, input_len)),
        shown(&call.outputs(), &output, (GUARD_WORDS + starts[0], output_len))
    )
}

fn section(overloads: &[&Entry]) -> String {
    let is_plain = |own: &&&Entry| {
        !matches!(own.kind, Kind::Broadcast(2..))
            && own
                .kind
                .keys()
                .is_none_or(|keys| keys.range == spirv_group_builtins::BitRange::Whole)
    };
    let own = overloads.iter().rfind(is_plain).unwrap();
    let ty = if own.kind.is_custom() {
        Type { components: 2, ..Type::WORD }
    } else if own.kind.accepts(Type::BOOL) && !own.kind.accepts(Type::WORD) {
        Type::BOOL
    } else {
        Type::WORD
    };
    let call = |items| Collective {
        items: if own.has_items { items } else { 1 },
        ..Collective::new(own.kind, own.scope, own.operation, ty)
    };
    let report = trial(vec![call(4)], [256, 1, 1], 32).link(&Default::default()).unwrap().report;
    let site = report
        .sites
        .iter()
        .find(|site| site.instruction == format!("Op{}", own.kind.name()))
        .unwrap();
    let signatures: String = (0..3)
        .flat_map(|language| {
            overloads.iter().filter_map(move |own| own.signatures[language].as_ref())
        })
        .map(|own| format!("{own}\n"))
        .collect();
    let pairs = match own.kind.user_function() {
        None => "",
        Some(spirv_group_builtins::UserFunction::Operator) => {
            " Each pair a b is the map x → ax + b, and the operator composes them."
        }
        Some(_) => " Each key is two words, compared by the first, and each value is three.",
    };
    format!(
        "\n## {}\n\nResult: {}.\n\n```\n{signatures}```\n\n{}{pairs}\nCost: `{}`, with {} bytes of scratch. Barriers: {}.\n",
        own.name,
        own.meaning,
        example(call(2)),
        site.strategy,
        report.entry_points[0].scratch_bytes,
        site.barriers
    )
}

#[test]
fn the_reference_is_current() {
    let entries = reference();
    let mut names: Vec<&str> = entries.iter().map(|own| &*own.name).collect();
    names.sort_unstable();
    names.dedup();
    let sections = names
        .into_iter()
        .map(|name| section(&entries.iter().filter(|own| own.name == name).collect::<Vec<_>>()));
    let (page, path) = (
        HEAD.to_owned() + &sections.collect::<String>(),
        concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/reference.md"),
    );
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(path, &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == page,
        "docs/reference.md is stale: run the tests with UPDATE=1"
    );
}
