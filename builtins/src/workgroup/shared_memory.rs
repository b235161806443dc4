//! `shared-memory`: no subgroup operations, and one order of combination on every device.
//!
//! 1. Each invocation writes its value to its own slot.
//! 2. One invocation per run of 16 slots folds the run from left to right, and leaves in each
//!    slot the fold of those before it.
//! 3. Each invocation folds the runs' totals from left to right, then its own slot, then its value.
//!
//! A run's total goes in its first slot, and a third barrier guards the slots' reuse. With the
//! layout promises the totals go to the outbox instead, so that an invocation reads no slot but
//! its own and two barriers are enough.

use super::in_passes;
use crate::{
    Operation, Operator, Scope,
    build::{Body, Region, Value},
    catalogue::Fold,
};

/// `--deterministic` documents this number, so it can never change.
const RUN: u32 = 16;
/// Slots where the workgroup's size is open.
const DEFAULT_SLOTS: u32 = 256;

pub fn fold(b: &Body, fold: Fold, value: Value) -> Value {
    let run_fits = RUN * value.ty.words() <= b.budget;
    match run_fits || fold.operator.is_complex() {
        true => fold_one(b, fold, value),
        false => b.each_component(value, |part| fold_one(b, fold, part)),
    }
}

fn fold_one(b: &Body, fold: Fold, value: Value) -> Value {
    let (operator, ty, index) = (fold.operator, value.ty, b.index());
    let identity = b.identity(operator, ty);
    // Adding -0 changes nothing, so the bits agree whether or not a driver drops the addition.
    let is_sum = operator == Operator::FAdd;
    let nothing = if is_sum { Value::constant(ty, ty.scalar.sign_bit()) } else { identity };
    // Whole runs, unless one pass takes everything.
    let max_count = b.setting.max_invocations;
    let affordable = (b.budget / ty.words().next_power_of_two().max(2)).max(RUN);
    let capacity = max_count.unwrap_or(DEFAULT_SLOTS).min(affordable);

    let items = (index, b.invocations(), max_count);
    let [total, before] = in_passes(b, items, capacity, [nothing; 2], |pass, [total, before]| {
        let uses_outbox = pass.is_only && b.target.linear;
        // With a barrier at its end, a call keeps the inbox's rule.
        let slots = b.slots(if uses_outbox { Region::Runs } else { Region::Inbox }, capacity);
        let (totals, spacing) = match uses_outbox {
            true => (b.slots(Region::Outbox, capacity.div_ceil(RUN)), 1),
            false => (slots, RUN),
        };
        let runs = b.div_ceil(pass.len, RUN);
        b.when(pass.takes_mine, || slots.write(pass.slot, value));
        b.barrier(Scope::Workgroup);
        b.when(b.less(index, runs), || {
            let first = b.mul(index, RUN);
            let is_whole = pass.len.known().is_some_and(|len| len.is_multiple_of(RUN));
            let [sum] = b.fold_range(RUN.min(capacity), 1, [nothing], |step, [sum]| {
                let slot = b.add(first, step);
                b.update(if is_whole { true.into() } else { b.less(slot, pass.len) }, [sum], || {
                    let next = b.combine(operator, sum, slots.read(ty, slot));
                    if fold.is_scan() {
                        slots.write(slot, sum);
                    }
                    [next]
                })
            });
            totals.write(b.mul(index, spacing), sum);
        });
        b.barrier(Scope::Workgroup);

        let my_run = b.div(pass.slot, RUN);
        let [total, mut before] = b.fold_range(runs, 1, [total, before], |run, [total, before]| {
            let before =
                if fold.is_scan() { b.select(b.equal(run, my_run), total, before) } else { before };
            [b.combine(operator, total, totals.read(ty, b.mul(run, spacing))), before]
        });
        if fold.is_scan() {
            [before] = b.update(pass.takes_mine, [before], || {
                let starts_run = b.equal(b.mask(pass.slot, RUN - 1), 0);
                let mut within = b.select(starts_run, nothing, slots.read(ty, pass.slot));
                if fold.operation == Operation::InclusiveScan {
                    within = b.combine(operator, within, value);
                }
                [b.combine(operator, before, within)]
            });
        }
        if !uses_outbox {
            b.barrier(Scope::Workgroup);
        }
        [total, before]
    });
    match fold.operation {
        Operation::Reduce => total,
        Operation::ExclusiveScan if is_sum => b.select(b.equal(index, 0), identity, before),
        _ => before,
    }
}
