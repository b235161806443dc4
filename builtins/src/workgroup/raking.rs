//! `raking`: the first subgroup's turn between two barriers. Each lane folds a stretch of the slots,
//! and one subgroup operation joins the stretches. A single raking invocation needs no such operation.

use crate::{
    build::{Body, Unrolling, Value},
    catalogue::Operation,
    monoid::Folder,
    plan::{FoldPlan, Resources, Task},
};
use rspirv::spirv::Op;

#[derive(Debug)]
pub enum Raking {
    /// Invocation 0.
    Alone,
    /// With its reduction, and for a scan its exclusive scan.
    Subgroup(FoldPlan, Option<FoldPlan>),
}

/// A member's place in the raking subgroup.
#[derive(Clone, Copy)]
pub struct RakingLane {
    pub rank: Value,
    pub members: Value,
}

impl RakingLane {
    pub fn alone() -> Self {
        Self { rank: 0.into(), members: 1.into() }
    }

    /// In the caller's subgroup, whichever of its lanes run.
    pub fn counted(b: &Body) -> Self {
        let count = |operation| b.native_fold(Op::GroupNonUniformIAdd, operation, 1.into());
        Self { rank: count(Operation::ExclusiveScan), members: count(Operation::Reduce) }
    }
}

/// The slots that a raking subgroup folds.
pub struct List<'a> {
    pub len: Value,
    pub read: &'a dyn Fn(Value) -> Vec<Value>,
    /// The fold of any earlier passes.
    pub carry: Option<&'a [Value]>,
}

/// Takes a slot, and the fold of all before it.
pub type Visit<'a> = &'a dyn Fn(Value, &[Value]);

impl Raking {
    /// A subgroup if `join` can plan its folds, and else one invocation.
    pub fn new(task: &Task, join: impl Fn(&Task) -> Option<FoldPlan>) -> Self {
        match (join(&task.step(Operation::Reduce)), join(&task.step(Operation::ExclusiveScan))) {
            (Some(reduce), _) if !task.is_scan() => Self::Subgroup(reduce, None),
            (Some(reduce), scan @ Some(_)) => Self::Subgroup(reduce, scan),
            _ => Self::Alone,
        }
    }

    pub fn is_alone(&self) -> bool {
        matches!(self, Self::Alone)
    }

    pub fn resources(&self) -> Resources {
        match self {
            Self::Alone => Resources::new("one-invocation"),
            Self::Subgroup(reduce, None) => {
                Resources::new("raking").part("join", reduce.resources())
            }
            Self::Subgroup(reduce, Some(scan)) => {
                Resources::new("raking").part("join", scan.resources()).with(reduce.resources())
            }
        }
    }

    /// Gives the fold of the carry and the list. With `visit`, the lanes may have parted by then.
    pub fn fold(
        &self,
        b: &Body,
        folder: &Folder,
        raker: RakingLane,
        list: &List,
        visit: Option<Visit>,
    ) -> Vec<Value> {
        let walk = |unrolling, start: &[Value], visit: Option<Visit>| {
            let stretch = b.div_ceil(list.len, raker.members);
            let is_even = self.is_alone() || b.divides(raker.members, list.len).known() == Some(1);
            b.fold_range_with(unrolling, (stretch, 1.into()), start, |step, sum| {
                let slot = b.add(b.mul(raker.rank, stretch), step);
                let exists = if is_even { true.into() } else { b.less(slot, list.len) };
                let item = (list.read)(b.select(exists, slot, 0));
                visit.inspect(|visit| b.when(exists, || visit(slot, sum)));
                b.choose(exists, &folder.combine(b, sum, &item), sum)
            })
        };
        let Self::Subgroup(reduce, scan) = self else {
            return walk(Unrolling::Allowed, list.carry.unwrap_or(&folder.identity), visit);
        };
        let own = walk(Unrolling::Allowed, &folder.identity, None);
        let join = |plan: &FoldPlan| {
            let joined = plan.emit(b, folder, &own);
            list.carry.map_or(joined.clone(), |carry| folder.combine(b, carry, &joined))
        };
        let total = join(reduce);
        if let Some(scan) = scan {
            // With no loop left in the body, drivers unroll the caller's loop, barriers and all.
            walk(Unrolling::Forbidden, &join(scan), visit);
        }
        total
    }
}
