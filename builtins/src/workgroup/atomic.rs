//! `atomic`: a reduction into one shared counter.
//!
//! 1. Each subgroup reduces its own values, if the target has a cheap way to do that.
//! 2. One lane of each subgroup, or else every invocation, folds its value into the counter with an
//!    atomic operation.
//! 3. After a barrier, every invocation reads the counter.
//!
//! For a sum of ones over 96 invocations at width 32, three lanes each add 32, and all read 96.
//!
//! A counter must be 0 before it is used, and clearing it needs no second barrier because there
//! are three of them. Call `n` uses counter `n % 3`, and clears the next call's. That counter was
//! last read by call `n - 2`, before the barrier of call `n - 1`. The prologue clears the first.
//!
//! - **Preconditions:** an operator that has an atomic, on one scalar of at most 32 bits, and a
//!   prologue. Scratch must not be lent, since the counters keep their values between calls. It
//!   works on any layout, with or without subgroups.
//! - **Barriers:** one, and one in the prologue.
//! - **Scratch:** 12 bytes.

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

/// One for this call, one that the previous call may still be reading, and one to clear.
const COUNTERS: u32 = 3;

#[derive(Debug)]
pub struct Atomic {
    operator: Operator,
    atomic: Op,
    counters: Slots,
    /// The reduction of step 1. Without it, every invocation updates the counter.
    within: Option<FoldPlan>,
}

pub fn counters(config: &Config) -> Slots {
    Slots::words(config, Region::Counters, COUNTERS)
}

fn subgroup_reduction(planner: &Planner, task: &Task) -> Option<FoldPlan> {
    if let Some(native) = Native::plan(planner.config, task) {
        return Some(native);
    }
    // A reduction by shuffles is right only if the lanes have no gaps.
    let has_no_gaps = LaneCount::new(planner.config).is_some_and(|count| count.is_trusted());
    if has_no_gaps { planner.lane_fold(task) } else { None }
}

impl Atomic {
    pub fn plan(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        let config = planner.config;
        let [Factor::BuiltIn(operator, scalar)] = task.monoid.factors[..] else { return None };
        let atomic = operator.row().atomic?;
        let is_one_word_reduction = !task.is_scan() && scalar.bits() <= 32;
        let can_keep_counters = config.keeps_state() && !config.borrows_scratch;
        if !is_one_word_reduction || !can_keep_counters {
            return None;
        }
        let within = subgroup_reduction(planner, task);
        Some(Rc::new(Self { operator, atomic, counters: counters(config), within }))
    }
}

impl Fold for Atomic {
    fn resources(&self) -> Resources {
        let resources = Resources::new("atomic")
            .with_slots(&self.counters)
            .with_prologue_value(PrologueValue::CounterCleared);
        match &self.within {
            Some(within) => resources
                .with_part("within", within.resources())
                .with_prologue_value(PrologueValue::IsLeader),
            None => resources,
        }
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let scalar = value[0].ty.scalar;
        let counter = b.load(Variable::Turn(Region::Counters));
        let next_counter = b.select(b.equal(counter, COUNTERS - 1), 0, b.add(counter, 1));
        b.store(Variable::Turn(Region::Counters), next_counter);

        let mut contribution = value[0];
        let mut contributes = Value::from(true);
        if let Some(within) = &self.within {
            contribution = within.emit(b, folder, value)[0];
            contributes = b.prologue_value(PrologueValue::IsLeader);
        }
        // An xor with the identity turns each operator into one whose identity is 0. For example, a
        // minimum becomes the maximum of the inverted words. So a cleared counter suits any call.
        let identity = self.operator.row().identity.bits(scalar) as u32;
        let word = b.xor(b.convert(contribution, Scalar::I32), identity);
        b.when(contributes, || {
            b.atomic(&self.counters, self.atomic, counter, word);
            b.atomic(&self.counters, Op::AtomicStore, next_counter, 0);
        });
        b.barrier();
        let total = b.xor(b.read_word(&self.counters, counter), identity);
        vec![b.convert(total, scalar)]
    }
}
