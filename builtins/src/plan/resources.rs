//! What a plan needs, worked out from the plan alone.

use crate::build::{Census, Fact, Scratch, Slots};
use std::collections::BTreeSet;

#[derive(Clone, Debug, Default)]
pub struct Sheet {
    /// The strategy's name.
    pub name: &'static str,
    /// The strategies that it builds on, each as `role: outline`.
    parts: Vec<String>,
    pub scratch: Scratch,
    /// The most workgroup barriers in one pass through scratch.
    pub barriers: u32,
    /// What set-up must work out.
    pub facts: BTreeSet<Fact>,
}

impl Sheet {
    pub fn new(name: &'static str) -> Self {
        Self { name, ..Self::default() }
    }

    /// The tree, as in `partials { within: native, across: team { join: native } }`.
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

    pub fn barriers(mut self, barriers: u32) -> Self {
        self.barriers += barriers;
        self
    }

    pub fn fact(mut self, fact: Fact) -> Self {
        self.facts.insert(fact);
        self
    }

    pub fn counting(self, census: Option<&Census>) -> Self {
        match census {
            None | Some(Census::Trusted) => self,
            Some(Census::Asked) => self.fact(Fact::LaneCount),
            Some(Census::InScratch(slots)) => self.slots(slots).fact(Fact::LaneCount),
        }
    }

    /// Adds the needs of a step that is not worth naming.
    pub fn with(mut self, step: Self) -> Self {
        self.scratch.merge(&step.scratch);
        self.facts.extend(step.facts);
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
