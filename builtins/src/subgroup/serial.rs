//! `serial` and `relay`: the lanes speak one at a time, and each keeps what concerns it.
//!
//! Right for any set of running lanes, in one step per lane. `serial` needs a vote and a
//! broadcast, and no scratch. `relay` needs only `basic`: each subgroup has slots for the
//! speaker's number and one piece of its value, and each piece takes two subgroup barriers.

use super::lanes;
use crate::{
    Operation, Scope, Strategy, Type,
    build::{Body, Value},
    catalogue::Fold,
};
use std::cell::Cell;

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
    let words = speakers.after_word();
    speakers.write_together(own, u32::MAX);
    b.barrier(Scope::Subgroup);
    let start = [kept, own, b.lane()];
    let [kept, ..] = b.fold_range(b.width(), 1, start, |speaker, [kept, own, lane]| {
        let last_speaker = Cell::new(speaker);
        let runs = || b.equal(last_speaker.get(), speaker);
        let pass_on = |word: Value| {
            b.when(b.equal(lane, speaker), || {
                speakers.write(own, speaker);
                words.write(own, word);
            });
            b.barrier(Scope::Subgroup);
            last_speaker.set(speakers.read(Type::WORD, own));
            let [heard] = b.update(runs(), [word], || [words.read(word.ty, own)]);
            b.barrier(Scope::Subgroup);
            heard
        };
        let heard = match b.target.keeps_whole(value.ty.scalar) {
            true => b.each_component(value, pass_on),
            false => b.each_word(value, pass_on),
        };
        // Intel's CPU compiler recomputes built-ins after each barrier, and can crash doing so. It
        // leaves them alone once they depend on memory. The slot holds -1 or a lane, so this is 0.
        let zero = b.mask(b.add(last_speaker.get(), 1), 2 * lanes::MAX_WIDTH);
        [b.select(runs(), hear(kept, speaker, heard), kept), b.add(own, zero), b.add(lane, zero)]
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
