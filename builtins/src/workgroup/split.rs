//! `split`: folds an element a few factors at a time, when scratch is too small for whole elements.
//!
//! For example, a sum of `vec4` becomes four sums of floats, one after another.
//!
//! - **Preconditions:** the monoid has several factors.
//! - **Barriers:** those of all the pieces' folds together.
//! - **Scratch:** that of the largest piece's fold.

use crate::{
    build::{Body, Value},
    monoid::{Folder, Monoid},
    plan::{Fold, FoldPlan, Resources, Task},
};
use std::rc::Rc;

#[derive(Debug)]
pub struct Split {
    /// Consecutive runs of the monoid's factors, each with its plan.
    pieces: Vec<(Monoid, FoldPlan)>,
}

/// Divides a monoid into runs of factors that have at most `max_words` words, or just one factor.
fn pieces(monoid: &Monoid, max_words: u32) -> Vec<Monoid> {
    let mut pieces: Vec<Monoid> = Vec::new();
    for factor in &monoid.factors {
        let alone = Monoid::from(factor.clone());
        match pieces.last_mut() {
            Some(last) if last.words() + alone.words() <= max_words => {
                last.factors.push(factor.clone());
            }
            _ => pieces.push(alone),
        }
    }
    pieces
}

impl Split {
    /// Plans pieces of at most `max_words` words with `plan_piece`. If the whole element is one
    /// piece, the result is just that piece's plan.
    pub fn plan(
        task: &Task,
        max_words: u32,
        plan_piece: impl Fn(&Task) -> Option<FoldPlan>,
    ) -> Option<FoldPlan> {
        let mut planned = Vec::new();
        for monoid in pieces(&task.monoid, max_words) {
            let plan = plan_piece(&Task { monoid: monoid.clone(), ..task.clone() })?;
            planned.push((monoid, plan));
        }
        if planned.len() == 1 {
            return planned.pop().map(|(_, plan)| plan);
        }
        Some(Rc::new(Self { pieces: planned }))
    }

    fn plans(&self) -> impl Iterator<Item = &FoldPlan> {
        self.pieces.iter().map(|(_, plan)| plan)
    }
}

impl Fold for Split {
    fn resources(&self) -> Resources {
        // The outline shows only the first fold, since the others are usually the same.
        let mut resources = Resources::new("split");
        for (number, plan) in self.plans().enumerate() {
            resources = match number {
                0 => resources.with_part("each", plan.resources()),
                _ => resources.with_step(plan.resources()),
            };
        }
        resources
    }

    fn is_guarded(&self) -> bool {
        self.plans().any(|plan| plan.is_guarded())
    }

    fn guard(&self, b: &Body, folder: &Folder) -> Value {
        self.plans().fold(true.into(), |all, plan| b.both(all, plan.guard(b, folder)))
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let mut results = Vec::new();
        let mut totals = Vec::new();
        for (monoid, plan) in &self.pieces {
            let span = results.len()..results.len() + monoid.parts().len();
            let piece_folder = Folder {
                monoid: monoid.clone(),
                identity: folder.identity[span.clone()].to_vec(),
                ..*folder
            };
            let folded = plan.emit(b, &piece_folder, &value[span.clone()]);
            // If a scan gives a total, that follows its result.
            let (result, total) = folded.split_at(span.len());
            results.extend(result);
            totals.extend(total);
        }
        [results, totals].concat()
    }
}
