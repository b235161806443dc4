//! `shared-exchange`: each lane's turn goes through shared memory, with only `basic` operations.
//!
//! Each subgroup has a slot for the speaker's number and one for a word of its element, and each
//! word takes two subgroup barriers. Such a barrier waits only for the lanes that are together, so
//! no branch may part them: the listeners write too, to a spare slot that nobody reads.
//!
//! The two arms of a user's branch may run interleaved, and would then share the slots. So whole
//! subgroups must make the call.

use super::one_by_one::{Hear, Turns};
use crate::{
    build::{Body, LaneCount, Slots, Unrolling, Value},
    plan::Resources,
    target::{Config, MAX_WIDTH, Workaround},
};
use rspirv::spirv::Op;
use std::rc::Rc;

#[derive(Debug)]
pub struct SharedExchange {
    slots: Slots,
    lane_count: LaneCount,
}

impl SharedExchange {
    pub fn plan(config: &Config) -> Option<Rc<dyn Turns>> {
        let slots = Slots::of_subgroups(config)?;
        let lane_count = LaneCount::new(config)?;
        (config.has_workgroup && config.features.subgroup_barriers)
            .then(|| Rc::new(Self { slots, lane_count }) as _)
    }
}

/// Puts each word of an element through `pass_on`, which gives the last speaker and what was heard.
///
/// Where reads cross barriers, each word gets a trip of a loop, which its read cannot leave. A
/// volatile read would do too, but beside subgroup barriers it crashes Intel's compiler.
fn in_turn(
    b: &Body,
    speaker: Value,
    element: &[Value],
    pass_on: impl Fn(Value) -> (Value, Value),
) -> (Value, Vec<Value>) {
    let parts: Vec<Vec<Value>> = element.iter().map(|part| b.split(*part)).collect();
    // The last speaker, and then a queue of words: each leaves at the front and returns at the back.
    let start = [vec![speaker], parts.concat()].concat();
    let step = |state: &[Value]| {
        let (last_speaker, heard) = pass_on(state[1]);
        [&[last_speaker], &state[2..], &[heard]].concat()
    };
    let count = start.len() as u32 - 1;
    let end = if b.config.needs(Workaround::VolatileReads) {
        let range = (count.into(), 1.into());
        b.fold_range_with(Unrolling::Forbidden, range, &start, |_, state| step(state))
    } else {
        (0..count).fold(start, |state, _| step(&state))
    };
    let mut heard = end[1..].iter().copied();
    let join = |(part, words): (&Value, &Vec<Value>)| {
        b.join(part.ty.scalar, &heard.by_ref().take(words.len()).collect::<Vec<_>>())
    };
    (end[0], element.iter().zip(&parts).map(join).collect())
}

impl Turns for SharedExchange {
    fn resources(&self) -> Resources {
        Resources::new("shared-exchange").slots(&self.slots).counting(Some(&self.lane_count))
    }

    fn each_lane(&self, b: &Body, element: &[Value], kept: &[Value], hear: Hear) -> Vec<Value> {
        let (speakers, words, own) =
            (self.slots.only(0..1), self.slots.only(1..2), b.subgroup_id());
        let lanes = self.lane_count.bound(b);
        b.atomic(&speakers, Op::AtomicStore, own, u32::MAX);
        b.atomic(&words, Op::AtomicStore, own, 0);
        b.subgroup_barrier();
        let state =
            b.fold_range((lanes, 1), &[&[own, b.lane()], kept].concat(), |speaker, state| {
                let (own, lane, kept) = (state[0], state[1], &state[2..]);
                let target = b.select(b.equal(lane, speaker), own, self.slots.len - 1);
                let (last_speaker, heard) = in_turn(b, speaker, element, |word| {
                    b.atomic(&speakers, Op::AtomicStore, target, speaker);
                    b.atomic(&words, Op::AtomicStore, target, word);
                    b.subgroup_barrier();
                    let heard = b.read_for_now(&self.slots, own);
                    b.subgroup_barrier();
                    (heard[0], b.select(b.equal(heard[0], speaker), heard[1], word))
                });
                // The slot holds -1 or a lane, so this is 0. Built-ins that seem to depend on memory
                // are not read again.
                let zero = match b.config.needs(Workaround::BuiltInsReadOnce) {
                    true => b.mask(b.add(last_speaker, 1), 2 * MAX_WIDTH),
                    false => 0.into(),
                };
                let kept =
                    b.choose(b.equal(last_speaker, speaker), &hear(kept, speaker, &heard), kept);
                [vec![b.add(own, zero), b.add(lane, zero)], kept].concat()
            });
        state[2..].to_vec()
    }
}
