//! What runs once, at the start of an entry point, so that calls need not repeat it.

use crate::{
    build::{Body, Census, Fact, Region, Slots, Value, Variable},
    plan::Sheet,
    setting::Setting,
    workgroup::{atomic, banked, regularity},
};
use rspirv::spirv::{BuiltIn, Op};
use std::collections::BTreeSet;

pub fn sheet(setting: &Setting, facts: &BTreeSet<Fact>) -> Sheet {
    match facts.contains(&Fact::Linear) {
        true => Sheet::default().slots(&regularity::verdict(setting)).barriers(2),
        false => Sheet::default().barriers(facts.contains(&Fact::CounterCleared).into()),
    }
}

/// Subgroup operations come first, while the lanes are sure to be together.
pub fn emit(b: &Body, facts: &BTreeSet<Fact>) {
    let (has, verdict) = (|fact| facts.contains(&fact), regularity::verdict(b.setting));
    let keep = |fact, value: Value| b.store(Variable::Fact(fact), value);
    if has(Fact::Leader) {
        keep(Fact::Leader, b.elect());
    }
    if let Some(census) = Census::new(b.setting).filter(|_| has(Fact::LaneCount)) {
        keep(Fact::LaneCount, census.take_count(b));
        if has(Fact::Dense) {
            keep(Fact::Dense, census.take_density(b));
        }
    }
    if has(Fact::Placed) || has(Fact::Linear) {
        keep(Fact::Placed, regularity::placed(b));
    }
    if has(Fact::Due) {
        keep(Fact::Due, b.sub(b.mul(b.width(), 2), b.fact(Fact::Placed)));
    }
    for &fact in facts {
        banked::work_out(b, fact).inspect(|value| keep(fact, *value));
    }
    if has(Fact::CounterCleared) || has(Fact::Linear) {
        b.in_first_invocation(|| {
            if has(Fact::CounterCleared) {
                b.write(&atomic::counters(b.setting), 0, &[0.into()]);
            }
            if has(Fact::Linear) {
                b.write(&verdict, 0, &[0.into()]);
            }
        });
        b.barrier();
    }
    if has(Fact::Linear) {
        b.when(b.differs(regularity::strays(b), 0), || b.atomic(&verdict, Op::AtomicStore, 0, 1));
        b.barrier();
        keep(Fact::Linear, b.equal(b.read(&verdict, 0)[0], 0));
    }
}

pub fn extents(setting: &Setting) -> Slots {
    Slots::words(setting, Region::Extents, 3)
}

/// A library has no entry point to set it up, so its first call measures the workgroup.
pub fn measure_shape(b: &Body) {
    b.when(b.equal(b.shape()[0], 0), || {
        let (extents, id) =
            (extents(b.setting), b.components(b.builtin(BuiltIn::LocalInvocationId)));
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
