//! `checked`, for a scan with room for a slot per invocation: one pass whatever the layout.
//!
//! Set-up fixes the way in which a workgroup uses the slots. If its layout is linear, the lower
//! half is an inbox and the upper half an outbox, with a slot per subgroup. If not, each
//! invocation has its own slot, which the first subgroup scans in place. Two barriers.
//!
//! The last run's value is never needed, so the last slot is free until the first barrier, and
//! set-up borrows it.

use super::combine::{Combine, Team};
use crate::{
    Operation, Scope, Setting, Shape, Type,
    build::{Body, Region, Slots, Value},
    catalogue::Fold,
    setup::Fact,
    subgroup,
};

/// Whether the slots fit, and are worth it: with a promised width, a row needs far fewer.
pub fn suits(setting: &Setting, budget: u32, ty: Type) -> bool {
    let is_row = matches!(setting.shape, Shape::Fixed([_, 1, 1]));
    let fits = |slots: u32| slots.saturating_mul(ty.words()) <= budget / 2;
    setting.max_invocations.is_some_and(fits) && !(is_row && setting.target.width.is_some())
}

/// The slots, and their number.
pub fn slots<'b, 'a>(b: &'b Body<'a>) -> (Slots<'b, 'a>, u32) {
    let len = b.setting.max_invocations.unwrap_or(1);
    (b.slots(Region::Checked, len), len)
}

pub fn scan(b: &Body, fold: Fold, value: Value) -> Value {
    let (operator, ty, (slots, len)) = (fold.operator, value.ty, slots(b));
    let (identity, index, invocations) = (b.identity(operator, ty), b.index(), b.invocations());
    let by_subgroup = b.both(b.fact(Fact::Linear), b.less(1, b.width()));
    let exclusive = fold.operation == Operation::ExclusiveScan;

    let local = b.branch(
        by_subgroup,
        || {
            let local = subgroup::fold(b, fold, value);
            b.when(b.equal(b.add(b.lane(), 1), b.width()), || {
                let part = if exclusive { b.combine(operator, local, value) } else { local };
                slots.write(b.subgroup_id(), part);
            });
            local
        },
        || {
            b.when(b.less(b.add(index, 1), invocations), || slots.write(index, value));
            if exclusive { identity } else { value }
        },
    );
    b.barrier(Scope::Workgroup);
    b.when(Team::is_member(b), || {
        let runs = b.select(by_subgroup, b.div_ceil(invocations, b.width()), invocations);
        let outbox = b.select(by_subgroup, len / 2, 0);
        let read = |slot| {
            let is_written = b.less(b.add(slot, 1), runs);
            b.update(is_written, [identity], || [slots.read(ty, slot)])[0]
        };
        let combine = Combine { team: Team::counted(b), operator, ty, len: runs, read: &read };
        combine.scan(b, None, &|slot, before| slots.write(b.add(outbox, slot), before));
    });
    b.barrier(Scope::Workgroup);
    let before = b.branch(
        by_subgroup,
        || slots.read(ty, b.add(b.subgroup_id(), len / 2)),
        || b.update(b.differs(index, 0), [identity], || [slots.read(ty, index)])[0],
    );
    b.combine(operator, before, local)
}
