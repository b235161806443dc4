//! What a plan needs. This is worked out from the plan alone, without emitting it.

use crate::build::{ItemCount, LaneCount, PrologueValue, Scratch, Slots};
use std::collections::BTreeSet;

#[derive(Clone, Debug, Default)]
pub struct Resources {
    /// The strategy's name, as reports give it.
    pub name: &'static str,
    /// The strategies that it builds on, each as `role: outline`.
    parts: Vec<String>,
    pub scratch: Scratch,
    /// The values that the prologue must compute.
    pub precomputed: BTreeSet<PrologueValue>,
}

impl Resources {
    pub fn new(name: &'static str) -> Self {
        Self { name, ..Self::default() }
    }

    /// The tree of strategies, as in `partials { within: native, across: raking { join: native } }`.
    pub fn outline(&self) -> String {
        if self.parts.is_empty() {
            return self.name.to_owned();
        }
        format!("{} {{ {} }}", self.name, self.parts.join(", "))
    }

    pub fn with_slots(mut self, slots: &Slots) -> Self {
        self.scratch.reserve(slots);
        self
    }

    /// Adds slots of which a workgroup uses only `per_invocation` for each of its invocations.
    /// Where the size is a specialisation constant, the array's length can then follow it.
    pub fn with_slots_per_invocation(mut self, slots: &Slots, per_invocation: u32) -> Self {
        self.scratch.reserve_per_invocation(slots, per_invocation, 0);
        self
    }

    /// Adds slots of which a workgroup uses only one for each of its items.
    pub fn with_slots_per_item(mut self, slots: &Slots, count: ItemCount) -> Self {
        match count {
            ItemCount::Known(count) => self.scratch.reserve_per_invocation(slots, count, 0),
            ItemCount::Open => self.scratch.reserve_per_invocation(slots, 0, 1),
        }
        self
    }

    pub fn with_prologue_value(mut self, value: PrologueValue) -> Self {
        self.precomputed.insert(value);
        self
    }

    /// Adds what it takes to count the subgroup's lanes, if the strategy counts them.
    pub fn with_lane_count(self, lane_count: Option<&LaneCount>) -> Self {
        match lane_count {
            None | Some(LaneCount::Trusted) => self,
            Some(LaneCount::BySubgroupOps) => self.with_prologue_value(PrologueValue::LaneCount),
            Some(LaneCount::InScratch(slots)) => {
                self.with_slots(slots).with_prologue_value(PrologueValue::LaneCount)
            }
        }
    }

    /// Adds the needs of a step that the outline does not show.
    pub fn with_step(mut self, step: Self) -> Self {
        self.scratch.merge(&step.scratch);
        self.precomputed.extend(step.precomputed);
        self
    }

    /// Adds the needs of a step that the outline shows under `role`.
    pub fn with_part(mut self, role: &str, step: Self) -> Self {
        self.parts.push(format!("{role}: {}", step.outline()));
        self.with_step(step)
    }

    /// Adds a plan that may run instead of this one.
    pub fn with_fallback(self, fallback: Self) -> Self {
        self.with_part("otherwise", fallback)
    }
}
