//! The first subgroup's turn between two barriers: each lane folds a stretch of the slots, and one
//! subgroup operation joins the stretches.

use crate::{
    Operation, Operator, Shape, Type,
    build::{Body, Value},
    setup::Fact,
    subgroup,
};
use rspirv::spirv::LoopControl;

/// The first subgroup, as one of its lanes sees it, or a single invocation.
#[derive(Clone, Copy)]
pub struct Team {
    pub rank: Value,
    pub members: Value,
}

impl Team {
    /// Whether the caller is in it, on any layout. Some drivers repeat ids across rows.
    pub fn is_member(b: &Body) -> Value {
        match b.setting.shape {
            Shape::Fixed([_, 1, 1]) => b.equal(b.subgroup_id(), 0),
            _ => b.fact(Fact::InFirstSubgroup),
        }
    }

    /// A team of one, which needs no subgroup operation.
    pub fn alone() -> Self {
        Self { rank: 0.into(), members: 1.into() }
    }

    fn is_alone(self) -> bool {
        self.members.known() == Some(1)
    }

    /// The caller's subgroup, whichever of its lanes run.
    pub fn counted(b: &Body) -> Self {
        let count = |operation| subgroup::fold(b, Operator::IAdd.by(operation), 1.into());
        Self { rank: count(Operation::ExclusiveScan), members: count(Operation::Reduce) }
    }
}

pub struct Combine<'a> {
    pub team: Team,
    pub operator: Operator,
    pub ty: Type,
    /// The number of slots.
    pub len: Value,
    pub read: &'a dyn Fn(Value) -> Value,
}

impl Combine<'_> {
    /// Folds this lane's stretch onto `start`. `visit` gets each slot and the fold before it.
    fn walk(
        &self,
        b: &Body,
        control: LoopControl,
        start: Value,
        visit: &dyn Fn(Value, Value),
    ) -> Value {
        let Team { rank, members } = self.team;
        let stretch = b.div_ceil(self.len, members);
        let is_even = self.len.known().zip(members.known()).is_some_and(|(n, m)| n % m == 0);
        let [end] = b.fold_range_with(control, stretch, 1.into(), [start], |step, [sum]| {
            let slot = b.add(b.mul(rank, stretch), step);
            let exists = if is_even { true.into() } else { b.less(slot, self.len) };
            b.update(exists, [sum], || {
                let next = b.combine(self.operator, sum, (self.read)(slot));
                visit(slot, sum);
                [next]
            })
        });
        end
    }

    fn own_stretch(&self, b: &Body) -> Value {
        self.walk(b, LoopControl::NONE, b.identity(self.operator, self.ty), &|_, _| ())
    }

    fn walk_alone(&self, b: &Body, carry: Option<Value>, visit: &dyn Fn(Value, Value)) -> Value {
        let start = carry.unwrap_or_else(|| b.identity(self.operator, self.ty));
        self.walk(b, LoopControl::NONE, start, visit)
    }

    fn joined(&self, b: &Body, operation: Operation, carry: Option<Value>, own: Value) -> Value {
        let joined = subgroup::fold(b, self.operator.by(operation), own);
        carry.map_or(joined, |carry| b.combine(self.operator, carry, joined))
    }

    /// The fold of `carry`, from any earlier passes, and all the slots.
    pub fn reduce(&self, b: &Body, carry: Option<Value>) -> Value {
        if self.team.is_alone() {
            return self.walk_alone(b, carry, &|_, _| ());
        }
        self.joined(b, Operation::Reduce, carry, self.own_stretch(b))
    }

    /// Gives `write` each slot with the fold of all before it. Gives the next pass's carry.
    pub fn scan(
        &self,
        b: &Body,
        carry: Option<Value>,
        write: &dyn Fn(Value, Value),
    ) -> Option<Value> {
        if self.team.is_alone() {
            return Some(self.walk_alone(b, carry, write));
        }
        let own = self.own_stretch(b);
        // With no loop left in the body, drivers unroll the caller's loop, barriers and all.
        self.walk(
            b,
            LoopControl::DONT_UNROLL,
            self.joined(b, Operation::ExclusiveScan, carry, own),
            write,
        );
        carry.map(|_| self.joined(b, Operation::Reduce, carry, own))
    }
}
