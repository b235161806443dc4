//! A branch between a guarded strategy and another that serves when the guard is false.
//!
//! - **Barriers and scratch:** those of whichever strategy runs. Where WGSL needs proof that the
//!   guard is uniform, two more barriers and one word.

use crate::{
    build::{Body, Slots, Value},
    monoid::Folder,
    plan::{Fold, FoldPlan, Resources},
};
use std::rc::Rc;

#[derive(Debug)]
pub struct Fallback {
    guarded: FoldPlan,
    otherwise: FoldPlan,
    /// The slot through which the guard is made provably uniform.
    proof: Option<Slots>,
}

impl Fallback {
    pub fn plan(guarded: FoldPlan, otherwise: FoldPlan) -> FoldPlan {
        Rc::new(Self { guarded, otherwise, proof: None })
    }

    /// WGSL refuses a barrier behind a condition that it cannot prove to be uniform. This plan
    /// passes the guard through `slot`, which holds one boolean, and so gives that proof.
    pub fn with_proof(guarded: FoldPlan, otherwise: FoldPlan, slot: Slots) -> FoldPlan {
        Rc::new(Self { guarded, otherwise, proof: Some(slot) })
    }
}

impl Fold for Fallback {
    fn resources(&self) -> Resources {
        let resources = self.guarded.resources().with_fallback(self.otherwise.resources());
        match &self.proof {
            Some(slot) => resources.with_slots(slot),
            None => resources,
        }
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let mut guard = self.guarded.guard(b, folder);
        if let Some(slot) = &self.proof {
            guard = b.prove_uniform(slot, &[guard])[0];
        }
        b.branch(
            guard,
            || self.guarded.emit(b, folder, value),
            || self.otherwise.emit(b, folder, value),
        )
    }
}
