//! `atomic`: each subgroup folds its result into a shared counter, and everyone reads it.
//!
//! For reductions of one word or less, on any layout, with or without subgroups. One barrier and
//! 12 bytes. Calls take three counters in turn, and each clears the next call's: that one was last
//! read before the previous call's barrier. The prologue clears the first.

use crate::{
    build::{Body, LaneCount, PrologueValue, Region, Slots, Value, Variable},
    catalogue::{Operator, Scalar},
    monoid::{Factor, Folder},
    plan::{Fold, FoldPlan, Planner, Resources, Task},
    subgroup::native::Native,
    target::Config,
};
use rspirv::spirv::Op;
use std::rc::Rc;

const COUNTERS: u32 = 3;

#[derive(Debug)]
pub struct Atomic {
    operator: Operator,
    op: Op,
    counters: Slots,
    /// `None` if each invocation speaks for itself.
    within: Option<FoldPlan>,
}

pub fn counters(config: &Config) -> Slots {
    Slots::words(config, Region::Counters, COUNTERS)
}

impl Atomic {
    pub fn plan(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        let [Factor::Row(operator, scalar)] = task.monoid.0[..] else { return None };
        let suits = planner.config.keeps_state()
            && !planner.config.borrows_scratch
            && task.is_whole()
            && !task.is_scan()
            && scalar.bits() <= 32;
        let op = operator.row().atomic.filter(|_| suits)?;
        let is_dense = matches!(LaneCount::new(planner.config), Some(LaneCount::Trusted));
        Some(Rc::new(Self {
            operator,
            op,
            counters: counters(planner.config),
            within: Native::plan(planner.config, task)
                .or_else(|| is_dense.then(|| planner.lanes(task))?),
        }))
    }
}

impl Fold for Atomic {
    fn resources(&self) -> Resources {
        let resources = Resources::new("atomic")
            .slots(&self.counters)
            .barriers(1)
            .prologue(PrologueValue::CounterCleared);
        self.within.iter().fold(resources, |resources, within| {
            resources.part("within", within.resources()).prologue(PrologueValue::Leader)
        })
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let scalar = value[0].ty.scalar;
        let turn = b.load(Variable::Turn(Region::Counters));
        let next = b.select(b.equal(turn, COUNTERS - 1), 0, b.add(turn, 1));
        b.store(Variable::Turn(Region::Counters), next);

        let (part, speaks) = match &self.within {
            Some(within) => (within.emit(b, folder, value)[0], b.prologue(PrologueValue::Leader)),
            None => (value[0], true.into()),
        };
        // Xor with the identity turns each operator into one whose identity is 0, so that a
        // cleared counter suits whichever call comes next.
        let identity = self.operator.row().identity.bits(scalar) as u32;
        let word = b.xor(b.convert(part, Scalar::I32), identity);
        b.when(speaks, || {
            b.atomic(&self.counters, self.op, turn, word);
            b.atomic(&self.counters, Op::AtomicStore, next, 0);
        });
        b.barrier();
        vec![b.convert(b.xor(b.read(&self.counters, turn)[0], identity), scalar)]
    }
}
