//! `expand`, against two loops.

use crate::{
    algorithms::case::{Buffers, Case, Oracle, Pattern, Run, Workload, buffers, output},
    backend::Fault,
};
use serde_json::json;

pub static ORACLE: Oracle = Oracle { name: "expand", cases, workloads, inputs, apply };

/// The mean length in a workload. At 2^24 lengths, more would not fit a buffer of 128 MiB.
const MEAN_LENGTH: u32 = 2;

fn case(name: &'static str, max_output: u32) -> Case {
    Case::new(&ORACLE, name, json!({"type": "u32", "max_output": max_output}))
}

fn cases() -> Vec<Case> {
    vec![case("roomy", 60_000), case("cut-short", 9001).with_capacity(20_001)]
}

/// Each length is read, and each slot gets two words.
fn workloads() -> Vec<Workload> {
    let least_words = f64::from(1 + 2 * MEAN_LENGTH);
    let expand = Workload::new("expand", least_words, |count| case("short", MEAN_LENGTH * count));
    vec![Workload { elements_per_core: 1 << 15, ..expand }]
}

/// `Sorted` has one long owner among empty ones. In `Reversed` the lengths' sum overflows.
fn inputs(_: &Case, run: &mut Run) -> Result<Buffers, Fault> {
    let middle = run.length() / 2;
    let length = |index| match run.pattern {
        Pattern::Random if run.rng.u16(..4096) == 0 => run.rng.u32(..3 * run.tile as u32),
        Pattern::Random => run.rng.u32(..6).saturating_sub(2),
        Pattern::Equal => 1,
        Pattern::Sorted => 30_000 * u32::from(index == middle),
        Pattern::Reversed if index >= middle => run.rng.u32(..),
        Pattern::Reversed => 0,
        Pattern::Uniform => run.rng.u32(..=2 * MEAN_LENGTH),
    };
    Ok(buffers([("input", (0..run.capacity).map(length).collect())]))
}

fn apply(case: &Case, given: &Buffers, results: &mut Buffers) -> Result<(), Fault> {
    let most = case.number("max_output").unwrap_or_default() as usize;
    let owners = (0..).zip(&given["input"][..case.count(given)]);
    let slots = owners.flat_map(|(owner, length)| (0..*length).map(move |rank| (owner, rank)));
    let (owners, ranks): (Vec<u32>, Vec<u32>) = slots.take(most).unzip();
    output(results, "output")?[..owners.len()].copy_from_slice(&owners);
    output(results, "ranks")?[..ranks.len()].copy_from_slice(&ranks);
    output(results, "total")?[0] = owners.len() as u32;
    Ok(())
}
