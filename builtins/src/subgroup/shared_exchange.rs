//! `shared-exchange`: a loop over the lanes, for `lane_by_lane`, that goes through shared memory.
//!
//! Each subgroup has a slot of two words. For each possible source lane, and each word of its
//! element:
//!
//! 1. The source writes its lane number and the word to the subgroup's slot.
//! 2. After a subgroup barrier, every lane reads the slot. If the number there is not the source's,
//!    then that lane is not running.
//! 3. A second subgroup barrier lets the slot be written again.
//!
//! For example, if lanes 0 and 2 are running, the slot's number is 0 in step 0, still 0 in step 1,
//! and 2 in step 2. So step 1 is ignored.
//!
//! A subgroup barrier waits only for the lanes that are converged, so no branch may separate them.
//! In step 1 the other lanes therefore write too, to a spare slot that nobody reads.
//!
//! - **Preconditions:** subgroup barriers, and a bound on the workgroup's size. Whole subgroups must
//!   make the call, since the two arms of a user's branch may be interleaved and would share a slot.
//! - **Barriers:** two subgroup barriers for each word of each lane, and no workgroup barrier.
//! - **Scratch:** two words for each subgroup, and two spare words.

use super::lane_by_lane::{LaneLoop, Visit};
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

/// What the lanes found in their subgroup's slot.
struct Received<T> {
    /// The last lane that wrote the slot.
    writer: Value,
    data: T,
}

impl SharedExchange {
    pub fn plan(config: &Config) -> Option<Rc<dyn LaneLoop>> {
        if !config.has_workgroup || !config.features.subgroup_barriers {
            return None;
        }
        let slots = Slots::per_subgroup(config)?;
        Some(Rc::new(Self { slots, lane_count: LaneCount::new(config)? }))
    }

    /// Writes both words of a slot. The stores are atomic, since many lanes write the spare slot.
    fn write_slot(&self, b: &Body, slot: Value, writer: Value, word: Value) {
        b.atomic(&self.slots.only(0..1), Op::AtomicStore, slot, writer);
        b.atomic(&self.slots.only(1..2), Op::AtomicStore, slot, word);
    }
}

/// Passes each word of the source's element through `pass_word`.
///
/// Under `volatile-reads`, each word gets its own trip of a loop, so that the compiler cannot move
/// its read past the barrier. A volatile read would also stop that, but next to subgroup barriers
/// it crashes another driver's compiler.
fn pass_element(
    b: &Body,
    source: Value,
    element: &[Value],
    pass_word: impl Fn(Value) -> Received<Value>,
) -> Received<Vec<Value>> {
    let words: Vec<Vec<Value>> = element.iter().map(|scalar| b.split_words(*scalar)).collect();
    // The state is the last writer, followed by a queue of the words. In each step a word leaves
    // the front of the queue, and what was received joins the back.
    let start = [vec![source], words.concat()].concat();
    let step = |state: &[Value]| {
        let received = pass_word(state[1]);
        [&[received.writer], &state[2..], &[received.data]].concat()
    };
    let word_count = start.len() as u32 - 1;
    let end = if b.config.needs(Workaround::VolatileReads) {
        b.fold_range_with(Unrolling::Forbidden, word_count, 1, &start, |_, state| step(state))
    } else {
        (0..word_count).fold(start, |state, _| step(&state))
    };

    let mut received_words = &end[1..];
    let mut data = Vec::new();
    for (scalar, sent_words) in element.iter().zip(&words) {
        let (front, rest) = received_words.split_at(sent_words.len());
        data.push(b.join_words(scalar.ty.scalar, front));
        received_words = rest;
    }
    Received { writer: end[0], data }
}

impl LaneLoop for SharedExchange {
    fn resources(&self) -> Resources {
        Resources::new("shared-exchange")
            .with_slots(&self.slots)
            .with_lane_count(Some(&self.lane_count))
    }

    fn emit(&self, b: &Body, element: &[Value], start: &[Value], visit: Visit) -> Vec<Value> {
        let subgroup = b.subgroup_id();
        let lanes = self.lane_count.bound(b);
        self.write_slot(b, subgroup, u32::MAX.into(), 0.into());
        b.subgroup_barrier();

        // The loop carries the subgroup's id and the lane ahead of the caller's state, which is
        // what `built-ins-read-once` needs.
        let first = [&[subgroup, b.lane()], start].concat();
        let last = b.fold_range(lanes, 1, &first, |source, carried| {
            let subgroup = carried[0];
            let lane = carried[1];
            let state = &carried[2..];
            let slot = b.select(b.equal(lane, source), subgroup, self.slots.last());
            let received = pass_element(b, source, element, |word| {
                self.write_slot(b, slot, source, word);
                b.subgroup_barrier();
                let found = b.read_transient(&self.slots, subgroup);
                b.subgroup_barrier();
                let data = b.select(b.equal(found[0], source), found[1], word);
                Received { writer: found[0], data }
            });
            // The writer is -1 or a lane, so this is 0. But the compiler cannot tell, and so does
            // not read the built-ins again.
            let zero = if b.config.needs(Workaround::BuiltInsReadOnce) {
                b.bit_and(b.add(received.writer, 1), 2 * MAX_WIDTH)
            } else {
                0.into()
            };
            let is_running = b.equal(received.writer, source);
            let state = b.select_each(is_running, &visit(state, source, &received.data), state);
            [vec![b.add(subgroup, zero), b.add(lane, zero)], state].concat()
        });
        last[2..].to_vec()
    }
}
