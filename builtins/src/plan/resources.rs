//! What a plan needs, worked out from the plan alone.

use crate::build::{LaneCount, PrologueValue, Scratch, Slots};
use std::collections::BTreeSet;

#[derive(Clone, Debug, Default)]
pub struct Resources {
    /// The strategy's name.
    pub name: &'static str,
    /// The strategies that it builds on, each as `role: outline`.
    parts: Vec<String>,
    pub scratch: Scratch,
    /// The most workgroup barriers in one pass through scratch.
    pub barriers: u32,
    /// What the prologue must work out.
    pub precomputed: BTreeSet<PrologueValue>,
}

impl Resources {
    pub fn new(name: &'static str) -> Self {
        Self { name, ..Self::default() }
    }

    /// The tree, as in `partials { within: native, across: raking { join: native } }`.
    pub fn outline(&self) -> String {
        match self.parts.is_empty() {
            true => self.name.to_owned(),
            false => format!("{} {{ {} }}", self.name, self.parts.join(", ")),
        }
    }

    pub fn slots(mut self, slots: &Slots) -> Self {
        self.scratch.reserve(slots);
        self
    }

    pub fn slots_each(mut self, slots: &Slots, each: u32) -> Self {
        self.scratch.reserve_each(slots, each);
        self
    }

    pub fn barriers(mut self, barriers: u32) -> Self {
        self.barriers += barriers;
        self
    }

    pub fn prologue(mut self, which: PrologueValue) -> Self {
        self.precomputed.insert(which);
        self
    }

    pub fn counting(self, lane_count: Option<&LaneCount>) -> Self {
        match lane_count {
            None | Some(LaneCount::Trusted) => self,
            Some(LaneCount::Asked) => self.prologue(PrologueValue::LaneCount),
            Some(LaneCount::InScratch(slots)) => {
                self.slots(slots).prologue(PrologueValue::LaneCount)
            }
        }
    }

    /// Adds the needs of a step that is not worth naming.
    pub fn with(mut self, step: Self) -> Self {
        self.scratch.merge(&step.scratch);
        self.precomputed.extend(step.precomputed);
        self.barriers(step.barriers)
    }

    pub fn part(mut self, role: &str, step: Self) -> Self {
        self.parts.push(format!("{role}: {}", step.outline()));
        self.with(step)
    }

    /// Adds a plan that runs in place of this one.
    pub fn or(self, other: Self) -> Self {
        let barriers = self.barriers.max(other.barriers);
        Self { barriers, ..self.part("otherwise", other) }
    }
}
