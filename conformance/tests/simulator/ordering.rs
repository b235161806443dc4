//! A call over the whole workgroup orders the user's shared memory, as a barrier would.
//!
//! Each program stores to a shared array before and after every call. Consecutive stores reach the
//! same words from different invocations, so the race detector finds any call that fails to order them.

use crate::{complaint, promised, trial, workgroup};
use spirv_group::{Format, Options};
use spirv_group_builtins::{
    Choice, Collective, Family, Kind, Model, Operation, Operator, Scalar, Scope,
};
use spirv_group_conform::{
    backend::{Device, simulator::Simulator},
    case::{Flavour, Trial},
    runner::{
        calls::{collectives, is_sample},
        matrix::{Batch, Width},
        variant::{self, Variant},
    },
};
use std::collections::BTreeSet;

/// The text that makes a pointer into the shared array. The store is on the next line.
const ACCESS: &str = " = OpAccessChain %lent_word %lent ";

/// A lending program stores to `lent[index]` around each call. This makes every other one of those
/// stores go to `lent[2 * index]`, which belongs to another invocation.
fn with_clashing_stores(assembly: &str) -> String {
    let mut stores = 0;
    let mut lines = Vec::new();
    for line in assembly.lines() {
        let access = line.split_once(ACCESS);
        stores += usize::from(access.is_some());
        lines.push(match access {
            Some((pointer, index)) if stores % 2 == 0 => {
                format!(
                    "%twice{stores} = OpIAdd %i32 {index} {index}\n{pointer}{ACCESS}%twice{stores}"
                )
            }
            _ => line.to_owned(),
        });
    }
    assert!(stores >= 2, "the program does not store to its shared array");
    lines.join("\n")
}

/// Under the Vulkan memory model, a barrier orders only the accesses that are marked non-private.
fn with_non_private_stores(assembly: &str) -> String {
    let mut lines: Vec<String> = assembly.lines().map(str::to_owned).collect();
    for number in 1..lines.len() {
        if lines[number - 1].contains(ACCESS) {
            lines[number] += " NonPrivatePointer";
        }
    }
    lines.join("\n")
}

/// Runs a trial with those stores. It returns the strategies that were used, or else the complaint.
fn run(mut trial: Trial, options: &Options) -> Result<BTreeSet<String>, String> {
    trial.program.lends = true;
    let mut assembly = with_clashing_stores(&trial.program.assembly(trial.shape));
    if trial.program.flavour == Flavour::VulkanMemoryModel {
        assembly = with_non_private_stores(&assembly);
    }
    // From SPIR-V 1.4, an entry point must list every variable that it uses.
    if trial.program.minor >= 4 {
        for name in ["\"main\" ", "\"other\" "] {
            assembly = assembly.replace(name, &format!("{name}%lent "));
        }
    }
    let linked = spirv_group::link_bytes(assembly.as_bytes(), "ordering.spvasm", options).unwrap();
    match complaint(&trial, &trial.job(&linked, options), options) {
        Some(complaint) => Err(complaint),
        None => Ok(linked.report.sites.into_iter().map(|site| site.strategy).collect()),
    }
}

/// One call of each family and of each basic kind, for each of its operations.
fn ordering_calls(model: Model) -> Vec<Collective> {
    let mut calls = collectives(model, Scope::Workgroup);
    calls.retain(|call| call.kind.orders_shared_memory() && call.ty.scalar.is_plain());
    calls.sort_by_key(|call| !is_sample(call));
    let mut seen = BTreeSet::new();
    calls.retain(|call| {
        let family = call.kind.family();
        let is_new = seen.insert((family, family.is_none().then_some(call.kind), call.operation));
        is_new && (family.is_some() || is_sample(call))
    });
    calls
}

#[test]
fn every_call_over_the_whole_workgroup_orders_shared_memory() {
    /// Each variant takes the basic calls, and one in this many of the others.
    const SHARE: usize = 6;
    let info = Simulator.info();
    let in_spirv =
        [Model::Shader, Model::Kernel].into_iter().flat_map(|model| variant::all(model, false));
    let in_wgsl = variant::in_language(Format::Wgsl).into_iter();
    let variants = in_spirv
        .map(|variant| (variant, Format::Spv))
        .chain(in_wgsl.map(|variant| (variant, Format::Wgsl)));
    let has_workgroup_calls =
        |(variant, _): &(Variant, Format)| variant.scopes.contains(&Scope::Workgroup);

    let mut strategies = BTreeSet::new();
    for (turn, (variant, language)) in variants.filter(has_workgroup_calls).enumerate() {
        let mut calls = ordering_calls(variant.flavour.model());
        // WGSL has no complex numbers.
        calls.retain(|call| language != Format::Wgsl || call.kind != Kind::Fold(Operator::CMul));
        let mut position = turn;
        calls.retain(|call| {
            position += 1;
            !call.kind.is_extension() || position % SHARE == 0
        });
        // The first is one subgroup, which needs no barrier for its own sake, and the second is several.
        for (size, lanes) in [(4, 8), (48, 32)] {
            let width =
                Width { requested: Some(lanes), lanes, is_unpinned: false, shapes: Vec::new() };
            let batch = Batch {
                variant,
                width: &width,
                calls: calls.clone(),
                shapes: Vec::new(),
                is_sweep: false,
                language,
            };
            let mut trial = batch.trial(&info, [size, 1, 1], 1);
            trial.patterns.truncate(3);
            let mut options = info.options(language, variant.options(lanes, size));
            // A lent array gets barriers of its own, which would hide a missing one.
            options.scratch_in = None;
            options.target.shared_memory_bytes = None;
            match run(trial, &options) {
                Ok(used) => strategies.extend(used),
                Err(complaint) => {
                    panic!("{} in {language:?} with {size} invocations: {complaint}", variant.name)
                }
            }
        }
    }
    for strategy in
        ["single-subgroup", "atomic", "double-buffered", "partials", "tree", "shared-memory"]
    {
        assert!(strategies.contains(strategy), "{strategy} was not reached");
    }
}

#[test]
fn one_subgroup_orders_shared_memory_in_every_collective() {
    let calls = ordering_calls(Model::Shader);
    let families: BTreeSet<Family> = calls.iter().filter_map(|call| call.kind.family()).collect();
    let is_covered = |family: Family| {
        families.contains(&family)
            || family.extensions().all(|member| !Kind::Extension(member).orders_shared_memory())
    };
    assert!(Family::ALL.iter().copied().all(is_covered));
    for size in [1, 8] {
        run(trial(calls.clone(), [size, 1, 1], 8), &promised(8)).unwrap();
    }
}

/// This also shows that the tests above can fail.
#[test]
fn a_row_call_within_a_subgroup_does_not_order_shared_memory() {
    let row = Kind::of_family(Family::Row, Choice::Operator(Operator::IAdd));
    assert!(!row.orders_shared_memory());
    let mut trial = trial(vec![workgroup(row, Operation::Reduce, Scalar::I32)], [16, 1, 1], 8);
    trial.program.row_length = Some(4);
    assert!(run(trial, &promised(8)).unwrap_err().contains("race"));
}
