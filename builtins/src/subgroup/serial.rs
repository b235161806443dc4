//! `serial` and `relay`: the lanes speak one at a time, and each keeps what concerns it.
//!
//! Right for any set of running lanes, in one step per lane. `serial` needs a vote and a
//! broadcast, and no scratch. `relay` needs only `basic`: each subgroup has a slot for the value
//! and the speaker's number, and each step takes two subgroup barriers.

use super::lanes;
use crate::{
    Operation, Scope, Strategy, Type,
    build::{Body, Value},
    catalogue::Fold,
};

/// Replaces `kept` by `hear(kept, speaker, speaker's value)` for each running lane in order.
fn each_lane(
    b: &Body,
    strategy: Strategy,
    value: Value,
    kept: Value,
    hear: impl Fn(Value, Value, Value) -> Value,
) -> Value {
    if strategy != Strategy::Relay {
        let [kept] = b.fold_range(b.width(), 1, [kept], |speaker, [kept]| {
            let runs = lanes::any(b, b.equal(b.lane(), speaker));
            [b.select(runs, hear(kept, speaker, lanes::broadcast(b, value, speaker)), kept)]
        });
        return kept;
    }
    let (speakers, own) = (lanes::relay_slots(b), b.subgroup_id());
    let values = speakers.after(Type::WORD);
    b.when(lanes::elect(b), || speakers.write(own, u32::MAX));
    b.barrier(Scope::Subgroup);
    let [kept] = b.fold_range(b.width(), 1, [kept], |speaker, [kept]| {
        b.when(b.equal(b.lane(), speaker), || {
            speakers.write(own, speaker);
            values.write(own, value);
        });
        b.barrier(Scope::Subgroup);
        let runs = b.equal(speakers.read(Type::WORD, own), speaker);
        let kept = b.update(runs, [kept], || [hear(kept, speaker, values.read(value.ty, own))]);
        b.barrier(Scope::Subgroup);
        kept
    });
    kept
}

pub fn fold(b: &Body, strategy: Strategy, fold: Fold, value: Value) -> Value {
    each_lane(b, strategy, value, b.identity(fold.operator, value.ty), |sum, speaker, heard| {
        let counts = match fold.operation {
            Operation::Reduce => true.into(),
            Operation::InclusiveScan => b.at_least(b.lane(), speaker),
            Operation::ExclusiveScan => b.less(speaker, b.lane()),
        };
        b.select(counts, b.combine(fold.operator, sum, heard), sum)
    })
}

/// The value of lane `source`, or `otherwise` if that lane is not running.
pub fn pick(b: &Body, strategy: Strategy, value: Value, source: Value, otherwise: Value) -> Value {
    each_lane(b, strategy, value, otherwise, |kept, speaker, heard| {
        b.select(b.equal(speaker, source), heard, kept)
    })
}
