//! What runs once, at the start of an entry point, so that calls need not repeat it.

use crate::{
    build::{Body, LaneCount, PrologueValue, Region, Slots, Value, Variable},
    plan::Resources,
    target::Config,
    workgroup::{atomic, double_buffered, linearity},
};
use rspirv::spirv::{BuiltIn, Op};
use std::collections::BTreeSet;

pub fn resources(config: &Config, precomputed: &BTreeSet<PrologueValue>) -> Resources {
    match precomputed.contains(&PrologueValue::Linear) {
        true => Resources::default().slots(&linearity::verdict(config)).barriers(2),
        false => Resources::default()
            .barriers(precomputed.contains(&PrologueValue::CounterCleared).into()),
    }
}

/// Subgroup operations come first, while the lanes are sure to be together.
pub fn emit(b: &Body, precomputed: &BTreeSet<PrologueValue>) {
    let (has, verdict) = (|which| precomputed.contains(&which), linearity::verdict(b.config));
    let keep = |which, value: Value| b.store(Variable::PrologueValue(which), value);
    if has(PrologueValue::Leader) {
        keep(PrologueValue::Leader, b.elect());
    }
    if let Some(lane_count) = LaneCount::new(b.config).filter(|_| has(PrologueValue::LaneCount)) {
        keep(PrologueValue::LaneCount, lane_count.take_count(b));
        if has(PrologueValue::Dense) {
            keep(PrologueValue::Dense, lane_count.take_density(b));
        }
    }
    if has(PrologueValue::Placed) || has(PrologueValue::Linear) {
        keep(PrologueValue::Placed, linearity::placed(b));
    }
    if has(PrologueValue::Due) {
        keep(PrologueValue::Due, b.sub(b.mul(b.width(), 2), b.prologue(PrologueValue::Placed)));
    }
    for &which in precomputed {
        double_buffered::work_out(b, which).inspect(|value| keep(which, *value));
    }
    if has(PrologueValue::CounterCleared) || has(PrologueValue::Linear) {
        b.in_first_invocation(|| {
            if has(PrologueValue::CounterCleared) {
                b.write(&atomic::counters(b.config), 0, &[0.into()]);
            }
            if has(PrologueValue::Linear) {
                b.write(&verdict, 0, &[0.into()]);
            }
        });
        b.barrier();
    }
    if has(PrologueValue::Linear) {
        b.when(b.differs(linearity::misplaced(b), 0), || b.atomic(&verdict, Op::AtomicStore, 0, 1));
        b.barrier();
        keep(PrologueValue::Linear, b.equal(b.read(&verdict, 0)[0], 0));
    }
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
