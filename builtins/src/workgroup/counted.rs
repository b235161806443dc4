//! `counted`: each subgroup publishes its result and its size, and the first subgroup reads until
//! the sizes add up to the workgroup's.
//!
//! For reductions of one row, on any layout: it trusts neither `NumSubgroups` nor that `SubgroupSize` is
//! exact, and needs no barrier at set-up. Needs `arithmetic`. Two barriers. Subgroups may be
//! single lanes, so it takes a slot and a word per invocation.

use crate::{
    Operator, Scope, Setting, Shape, Type,
    build::{Body, Region, Value},
    setup::Fact,
    subgroup,
};
use rspirv::spirv::LoopControl;

/// The number of slots, if they fit. Some drivers repeat subgroup ids across a workgroup's rows.
pub fn capacity(setting: &Setting, budget: u32, ty: Type) -> Option<u32> {
    let Shape::Fixed([slots, 1, 1]) = setting.shape else { return None };
    (slots.saturating_mul(ty.words() + 1) <= budget).then_some(slots)
}

pub fn reduce(b: &Body, operator: Operator, value: Value) -> Value {
    let ty = value.ty;
    let sizes = b.slots(Region::Inbox, capacity(b.setting, b.budget, ty).unwrap_or(1));
    let (parts, result) = (sizes.after_word(), b.slots(Region::Outbox, 1));
    let (id, members, leads) = (b.subgroup_id(), b.fact(Fact::Members), b.fact(Fact::Leader));

    let part = subgroup::fold(b, operator.reduce(), value);
    b.when(leads, || {
        sizes.write(id, members);
        parts.write(id, part);
    });
    b.barrier(Scope::Workgroup);
    b.when(b.equal(id, 0), || {
        let rank = b.fact(Fact::Rank);
        let start = [b.invocations(), b.identity(operator, ty)];
        let [_, mine] = b.repeat(LoopControl::NONE, (0.into(), start), |first, [unseen, mine]| {
            // No subgroup is larger than the reported width, so this many more must exist.
            let readers = b.min(members, b.div_ceil(unseen, b.width()));
            let (reads, slot) = (b.less(rank, readers), b.add(first, rank));
            let [size, mine] = b.update(reads, [0.into(), mine], || {
                [sizes.read(Type::WORD, slot), b.combine(operator, mine, parts.read(ty, slot))]
            });
            let unseen = b.sub(unseen, subgroup::fold(b, Operator::IAdd.reduce(), size));
            (b.add(first, readers), [unseen, mine], b.differs(unseen, 0))
        });
        let total = subgroup::fold(b, operator.reduce(), mine);
        b.when(leads, || result.write(0, total));
    });
    b.barrier(Scope::Workgroup);
    result.read(ty, 0)
}
