//! `mirrored-lanes`: a reverse scan on a linear layout.
//!
//! 1. A shuffle reverses the lanes of each subgroup, which then scans forward.
//! 2. Each subgroup writes its total to a slot, and there is a barrier. The last subgroup has slot 0.
//! 3. Every subgroup scans the slots, with a lane for each, and takes the fold of those before its own.
//! 4. A second shuffle gives each result back to its lane.
//!
//! For an inclusive sum of `1 2 | 3 4` at width 2, step 1 gives `2 3 | 4 7` and the slots get `7 3`.
//! The first subgroup adds 7 to get `9 10`, and the results are `10 9 | 7 4`.
//!
//! - **Preconditions:** a linear layout and shuffles. Every subgroup is full, and there are no more
//!   subgroups than lanes or slots. Whatever is not known at link time is checked by a guard.
//! - **Barriers:** one, or two if the invocations cannot remember which buffer is next.
//! - **Scratch:** a slot for each subgroup, in each of two buffers if there is one barrier.

use super::reversed::from_end;
use crate::{
    build::{Body, Region, Slots, Value},
    catalogue::Operation,
    monoid::Folder,
    plan::{Fold, FoldPlan, Planner, Resources, Task},
    subgroup::kogge_stone::{self, Run},
    target::MAX_WIDTH,
};
use std::rc::Rc;

/// There are slots for at most this many subgroups, which is 1,024 invocations at width 32.
const MAX_SUBGROUPS: u32 = 32;
/// With no promised width, the slots are counted for subgroups of this many lanes.
const NARROW_WIDTH: u32 = 8;

#[derive(Debug)]
pub struct MirroredLanes {
    task: Task,
    within: FoldPlan,
    slots: Slots,
    is_guarded: bool,
}

impl MirroredLanes {
    /// The caller must make sure of the linear layout, as `IfLinear` does.
    pub fn plan(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        let config = planner.config;
        if !config.can_shuffle() {
            return None;
        }
        let width = config.layout.width();
        let subgroups =
            config.max_invocations.map(|size| size.div_ceil(width.unwrap_or(NARROW_WIDTH)));
        let len = subgroups.unwrap_or(MAX_SUBGROUPS).min(MAX_SUBGROUPS);
        let region = if config.keeps_state() { Region::DoubleBuffer } else { Region::Partials };
        let slots = Slots::interleaved(config, region, len, &task.monoid.parts());

        let known_to_fit = config.invocations().zip(width).map(|(size, width)| {
            width.is_power_of_two() && size.is_multiple_of(width) && size / width <= width.min(len)
        });
        if known_to_fit == Some(false) || 2 * slots.total_words() > planner.fold_budget() {
            return None;
        }
        let within = planner.lane_fold(&task.step(task.operation))?;
        Some(Rc::new(Self {
            task: task.clone(),
            within,
            slots,
            is_guarded: known_to_fit.is_none(),
        }))
    }

    fn is_double_buffered(&self) -> bool {
        self.slots.region == Region::DoubleBuffer
    }
}

impl Fold for MirroredLanes {
    fn resources(&self) -> Resources {
        Resources::new("mirrored-lanes")
            .with_part("within", self.within.resources())
            .with_slots(&self.slots)
    }

    fn is_guarded(&self) -> bool {
        self.is_guarded
    }

    fn guard(&self, b: &Body, _: &Folder) -> Value {
        let width = b.width();
        // Whatever divides `MAX_WIDTH` is a power of two.
        let are_full = b.both(b.divides(width, MAX_WIDTH), b.divides(width, b.invocations()));
        b.both(are_full, b.at_least(b.min(width, self.slots.len), b.div(b.invocations(), width)))
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let width = b.width();
        let lane = b.lane();
        let last_lane = b.sub(width, 1);
        let subgroups = b.div(b.invocations(), width);
        let last_slot = b.sub(subgroups, 1);
        let slot = from_end(b, b.div(b.index(), width), subgroups);

        let mirrored = b.shuffle_xor(value, last_lane);
        let local = self.within.emit(b, folder, &mirrored);
        let slots =
            if self.is_double_buffered() { b.take_buffer(&self.slots) } else { self.slots.clone() };
        let subgroup_total = self.task.inclusive_result(b, folder, &local, &mirrored);
        b.when(b.equal(lane, last_lane), || b.write(&slots, slot, &subgroup_total));
        b.barrier();

        // The lanes past the last slot read it too, and their results are not used.
        let partial = b.read(&slots, b.min(lane, last_slot));
        if !self.is_double_buffered() {
            b.barrier();
        }
        let run = Run { position: lane, length: subgroups, max_length: Some(self.slots.len) };
        let scanned = kogge_stone::scan(b, folder, &partial, Operation::InclusiveScan, run);
        let result = || {
            let prefix = b.shuffle(&scanned, b.sub(b.max(slot, 1), 1));
            let prefix = folder.or_identity(b, b.differs(slot, 0), &prefix);
            folder.combine(b, &prefix, &b.shuffle_xor(&local, last_lane))
        };
        self.task.results(result, || b.shuffle(&scanned, last_slot))
    }
}
