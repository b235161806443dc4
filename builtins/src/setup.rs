//! What runs once at the start of a Shader's entry point, so that calls need not repeat it.

use crate::{
    Operation, Operator, Scalar, Scope, SubgroupOps, Type,
    build::{Body, Region, Value, Variable},
    subgroup::{lanes, native},
    workgroup::{atomic, checked_scan},
};

/// Something about an invocation that never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fact {
    /// How many lanes of its subgroup come before it.
    Rank,
    /// How many lanes its subgroup has.
    Members,
    /// True in one lane of each subgroup.
    Leader,
    /// Its subgroup holds invocation 0. Some drivers give several subgroups the id 0.
    InFirstSubgroup,

    /// Whether the whole workgroup is laid out as `--assume-linear-layout` would promise.
    Linear,
    /// `lanes::count`, where finding it takes scratch.
    LaneCount,
}

impl Fact {
    pub fn ty(self) -> Type {
        match self {
            Self::Leader | Self::InFirstSubgroup | Self::Linear => Type::BOOL,
            Self::Rank | Self::Members | Self::LaneCount => Type::WORD,
        }
    }
}

impl Body<'_> {
    /// A value that set-up computes. Only for settings that keep state.
    pub(crate) fn fact(&self, fact: Fact) -> Value {
        if fact == Fact::Leader && (self.target.linear || self.setting.full_width().is_some()) {
            return lanes::elect(self);
        }
        self.usage().facts.insert(fact);
        self.load(Variable::Fact(fact))
    }
}

pub fn is_needed(usage: &crate::build::Usage) -> bool {
    !usage.facts.is_empty() || usage.uses(Region::Counters)
}

pub fn emit(b: &Body) {
    let mut facts = b.usage().facts.clone();
    if !b.setting.has_lane_builtins() && b.target.has(SubgroupOps::ARITHMETIC) {
        // It stands in for the lane, which the other facts use.
        facts.insert(Fact::Rank);
    }
    let counts = b.usage().uses(Region::Counters);
    let checks = facts.contains(&Fact::Linear);
    let (strays, flag) = match b.usage().arrays.contains_key(&(Region::Checked, Scalar::I32)) {
        true => {
            let (slots, len) = checked_scan::slots(b);
            (slots, len - 1)
        }
        false => (b.slots(Region::Outbox, 1), 0),
    };
    if counts || checks {
        b.in_first_invocation(|| {
            if counts {
                atomic::counters(b).write(0, 0);
            }
            if checks {
                strays.write(flag, 0);
            }
        });
        b.barrier(Scope::Workgroup);
    }
    let count = |operation| native::fold(b, Operator::IAdd.by(operation), 1.into());
    for &fact in &facts {
        let value = match fact {
            Fact::Rank => count(Operation::ExclusiveScan),
            Fact::Members => count(Operation::Reduce),
            Fact::Leader if facts.contains(&Fact::Rank) => {
                b.equal(b.load(Variable::Fact(Fact::Rank)), 0)
            }
            Fact::Leader => lanes::elect(b),
            Fact::InFirstSubgroup => lanes::any(b, b.equal(b.index(), 0)),
            Fact::LaneCount => lanes::count_in_scratch(b),
            Fact::Linear => {
                let expected = b.add(b.mul(b.subgroup_id(), b.width()), b.lane());
                b.when(b.differs(expected, b.index()), || strays.write_together(flag.into(), 1));
                b.barrier(Scope::Workgroup);
                b.equal(strays.read(Type::WORD, flag), 0)
            }
        };
        b.store(Variable::Fact(fact), value);
    }
}
