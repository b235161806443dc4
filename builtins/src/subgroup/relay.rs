//! `relay`: each lane's turn goes through shared memory, with only `basic` operations.
//!
//! Each subgroup has a slot for the speaker's number and one for a word of its element, and each
//! word takes two subgroup barriers. Such a barrier waits only for the lanes that are together, so
//! no branch may part them: the listeners write too, to a spare slot that nobody reads.

use super::one_by_one::{Hear, Turns};
use crate::{
    build::{Body, Region, Slots, Value},
    catalogue::Scalar,
    plan::Sheet,
    setting::{MAX_WIDTH, Setting},
};
use rspirv::spirv::Op;
use std::{cell::Cell, rc::Rc};

#[derive(Debug)]
pub struct Relay {
    slots: Slots,
}

impl Relay {
    pub fn plan(setting: &Setting) -> Option<Rc<dyn Turns>> {
        let len = setting.max_subgroups()?.saturating_add(1);
        let slots = Slots::new(setting, Region::Relay, len, &[Scalar::I32; 2]);
        (setting.has_workgroup && setting.features.subgroup_barriers)
            .then(|| Rc::new(Self { slots }) as _)
    }
}

impl Turns for Relay {
    fn sheet(&self) -> Sheet {
        Sheet::new("relay").slots(&self.slots)
    }

    fn each_lane(&self, b: &Body, element: &[Value], kept: &[Value], hear: Hear) -> Vec<Value> {
        let (speakers, words, own) =
            (self.slots.only(0..1), self.slots.only(1..2), b.subgroup_id());
        b.atomic(&speakers, Op::AtomicStore, own, u32::MAX);
        b.atomic(&words, Op::AtomicStore, own, 0);
        b.subgroup_barrier();
        let state =
            b.fold_range((b.width(), 1), &[&[own, b.lane()], kept].concat(), |speaker, state| {
                let (own, lane, kept) = (state[0], state[1], &state[2..]);
                let target = b.select(b.equal(lane, speaker), own, self.slots.len - 1);
                let last_speaker = Cell::new(speaker);
                let runs = || b.equal(last_speaker.get(), speaker);
                let pass_on = |word: Value| {
                    b.atomic(&speakers, Op::AtomicStore, target, speaker);
                    b.atomic(&words, Op::AtomicStore, target, word);
                    b.subgroup_barrier();
                    let heard = b.read_before_reuse(&self.slots, own);
                    last_speaker.set(heard[0]);
                    b.subgroup_barrier();
                    b.select(runs(), heard[1], word)
                };
                let heard: Vec<Value> =
                    element.iter().map(|part| b.each_word(*part, pass_on)).collect();
                // The slot holds -1 or a lane, so this is 0. Built-ins that seem to depend on memory
                // are not read again.
                let zero = match b.setting.quirks.rereading_builtins_crashes {
                    true => b.mask(b.add(last_speaker.get(), 1), 2 * MAX_WIDTH),
                    false => 0.into(),
                };
                let kept = b.choose(runs(), &hear(kept, speaker, &heard), kept);
                [vec![b.add(own, zero), b.add(lane, zero)], kept].concat()
            });
        state[2..].to_vec()
    }
}
