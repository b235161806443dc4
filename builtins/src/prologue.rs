//! The prologue: code that runs once at the start of an entry point, so that calls need not repeat it.

use crate::{
    build::{Body, LaneCount, PrologueValue, Region, Slots, Trip, Unrolling, Value, Variable},
    plan::Resources,
    target::Config,
    workgroup::{
        atomic,
        linearity::{self, LanesInPlace},
    },
};
use rspirv::spirv::{BuiltIn, Op};
use std::collections::BTreeSet;

/// What the prologue itself needs in order to compute these values.
pub fn resources(config: &Config, budget: u32, wanted: &BTreeSet<PrologueValue>) -> Resources {
    if wanted.contains(&PrologueValue::IsLinear) {
        Resources::default().with_slots(&linearity::slots(config, budget))
    } else {
        Resources::default()
    }
}

/// Computes and stores the values. Subgroup operations come before any divergent branch, while the
/// lanes are sure to be converged.
pub fn emit(b: &Body, budget: u32, wanted: &BTreeSet<PrologueValue>) {
    let wants = |which| wanted.contains(&which);
    let keep = |which, value: Value| b.store(Variable::Prologue(which), value);

    if wants(PrologueValue::Index) {
        keep(PrologueValue::Index, pinned_index(b));
    }
    if wants(PrologueValue::IsLeader) {
        keep(PrologueValue::IsLeader, b.elect());
    }
    if wants(PrologueValue::LaneCount)
        && let Some(lane_count) = LaneCount::new(b.config)
    {
        keep(PrologueValue::LaneCount, lane_count.measure_count(b));
        if wants(PrologueValue::IsDense) {
            keep(PrologueValue::IsDense, lane_count.measure_density(b));
        }
    }
    let tests_layout = wants(PrologueValue::IsSingleSubgroup) || wants(PrologueValue::IsLinear);
    let in_place = tests_layout.then(|| LanesInPlace::measure(b));
    if wants(PrologueValue::IsSingleSubgroup)
        && let Some(in_place) = &in_place
    {
        keep(PrologueValue::IsSingleSubgroup, in_place.is_single_subgroup(b));
    }
    for &which in wanted {
        if let PrologueValue::Segment(segmentation, value) = which {
            keep(which, segmentation.compute(b, value));
        }
    }

    let clears_counter = wants(PrologueValue::CounterCleared);
    if clears_counter {
        b.in_first_invocation(|| b.write(&atomic::counters(b.config), 0, &[0.into()]));
    }
    match in_place.filter(|_| wants(PrologueValue::IsLinear)) {
        Some(in_place) => {
            keep(PrologueValue::IsLinear, test_layout(b, budget, &in_place, clears_counter));
        }
        None if clears_counter => b.barrier(),
        None => {}
    }
}

/// Whether the layout is linear. A workgroup that could be one subgroup gets a shorter test, unless
/// the language would refuse that branch. It has a barrier only if the caller needs one.
fn test_layout(b: &Body, budget: u32, in_place: &LanesInPlace, needs_barrier: bool) -> Value {
    let may_be_one_subgroup = if b.config.features.demands_uniformity {
        false.into()
    } else {
        b.at_least(b.width(), b.invocations())
    };
    b.branch(
        may_be_one_subgroup,
        || {
            if needs_barrier {
                b.barrier();
            }
            vec![in_place.is_single_subgroup(b)]
        },
        || vec![in_place.is_linear(b, &linearity::slots(b.config, budget))],
    )[0]
}

/// The invocation's index, as the result of a loop.
///
/// A CPU driver computes the built-in again after every barrier, with two divisions in each lane.
/// It cannot do that for a value that comes out of a loop. This loop adds a large number to the
/// index and subtracts it until the result is small, which happens on the first trip.
fn pinned_index(b: &Body) -> Value {
    /// This is larger than any workgroup.
    const OFFSET: u32 = 1 << 20;
    let start = b.add(b.builtin(BuiltIn::LocalInvocationIndex), OFFSET);
    b.repeat(Unrolling::Forbidden, start, &[0.into()], |counter, _| {
        let index = b.sub(counter, OFFSET);
        Trip { counter: index, state: vec![index], repeats: b.at_least(index, OFFSET) }
    })[0]
}

/// The slots in which `measure_shape` finds the workgroup's three extents.
pub fn extents(config: &Config) -> Slots {
    Slots::words(config, Region::Extents, 3)
}

/// A library has no entry point to store the workgroup's shape, so its first call measures it. Each
/// extent is one more than the largest coordinate that any invocation has on that axis.
pub fn measure_shape(b: &Body) {
    const AXES: [u32; 3] = [0, 1, 2];
    let is_unmeasured = b.equal(b.shape()[0], 0);
    b.when(is_unmeasured, || {
        let extents = extents(b.config);
        let id = b.components(b.builtin(BuiltIn::LocalInvocationId));
        let is_first = b.equal(b.add(b.add(id[0], id[1]), id[2]), 0);
        b.when(is_first, || {
            for axis in AXES {
                b.write(&extents, axis, &[0.into()]);
            }
        });
        b.barrier();
        for (axis, coordinate) in AXES.into_iter().zip(id) {
            b.atomic(&extents, Op::AtomicUMax, axis, b.add(coordinate, 1));
        }
        b.barrier();
        b.store(Variable::Shape, b.vector(&AXES.map(|axis| b.read_word(&extents, axis))));
    });
}
