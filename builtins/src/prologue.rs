//! What runs once, at the start of an entry point, so that calls need not repeat it.

use crate::{
    build::{Body, LaneCount, PrologueValue, Region, Slots, Unrolling, Value, Variable},
    plan::Resources,
    target::Config,
    workgroup::{
        atomic,
        linearity::{self, Placed},
    },
};
use rspirv::spirv::{BuiltIn, Op};
use std::collections::BTreeSet;

pub fn resources(config: &Config, budget: u32, precomputed: &BTreeSet<PrologueValue>) -> Resources {
    match precomputed.contains(&PrologueValue::Linear) {
        true => Resources::default().slots(&linearity::slots(config, budget)).barriers(1),
        false => Resources::default()
            .barriers(precomputed.contains(&PrologueValue::CounterCleared).into()),
    }
}

/// Subgroup operations come first, while the lanes are sure to be together.
pub fn emit(b: &Body, budget: u32, precomputed: &BTreeSet<PrologueValue>) {
    let has = |which| precomputed.contains(&which);
    let keep = |which, value: Value| b.store(Variable::PrologueValue(which), value);
    if has(PrologueValue::Index) {
        keep(PrologueValue::Index, pinned_index(b));
    }
    if has(PrologueValue::Leader) {
        keep(PrologueValue::Leader, b.elect());
    }
    if let Some(lane_count) = LaneCount::new(b.config).filter(|_| has(PrologueValue::LaneCount)) {
        keep(PrologueValue::LaneCount, lane_count.take_count(b));
        if has(PrologueValue::Dense) {
            keep(PrologueValue::Dense, lane_count.take_density(b));
        }
    }
    let placed = (has(PrologueValue::Alone) || has(PrologueValue::Linear)).then(|| Placed::new(b));
    if let Some(placed) = placed.as_ref().filter(|_| has(PrologueValue::Alone)) {
        keep(PrologueValue::Alone, placed.is_alone(b));
    }
    for &which in precomputed {
        if let PrologueValue::Of(division, part) = which {
            keep(which, division.work_out(b, part));
        }
    }
    let clears = has(PrologueValue::CounterCleared);
    b.when(clears.into(), || {
        b.in_first_invocation(|| b.write(&atomic::counters(b.config), 0, &[0.into()]))
    });
    let Some(placed) = placed.filter(|_| has(PrologueValue::Linear)) else {
        return b.when(clears.into(), || b.barrier());
    };
    let may_be_alone = match clears || b.config.features.demands_uniformity {
        true => false.into(),
        false => b.at_least(b.width(), b.invocations()),
    };
    let tested = || vec![placed.is_linear(b, &linearity::slots(b.config, budget))];
    keep(PrologueValue::Linear, b.branch(may_be_alone, || vec![placed.is_alone(b)], tested)[0]);
}

/// lavapipe works the index out again after each barrier, with two divisions in each lane. It cannot
/// do so for a value that comes out of a loop. This one runs once, since no workgroup is that large.
fn pinned_index(b: &Body) -> Value {
    const STEP: u32 = 1 << 20;
    let start = b.add(b.builtin(BuiltIn::LocalInvocationIndex), STEP);
    b.repeat(Unrolling::Forbidden, (start, &[0.into()]), |rest, _| {
        let rest = b.sub(rest, STEP);
        (rest, vec![rest], b.at_least(rest, STEP))
    })[0]
}

pub fn extents(config: &Config) -> Slots {
    Slots::words(config, Region::Extents, 3)
}

/// A library has no entry point to set it up, so its first call measures the workgroup.
pub fn measure_shape(b: &Body) {
    b.when(b.equal(b.shape()[0], 0), || {
        let (extents, id) =
            (extents(b.config), b.components(b.builtin(BuiltIn::LocalInvocationId)));
        let is_first = b.equal(b.add(b.add(id[0], id[1]), id[2]), 0);
        b.when(is_first, || (0..3).for_each(|axis: u32| b.write(&extents, axis, &[0.into()])));
        b.barrier();
        for (axis, coordinate) in (0u32..).zip(id) {
            b.atomic(&extents, Op::AtomicUMax, axis, b.add(coordinate, 1));
        }
        b.barrier();
        b.store(Variable::Shape, b.vector(&[0u32, 1, 2].map(|axis| b.read(&extents, axis)[0])));
    });
}
