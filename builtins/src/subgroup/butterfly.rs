//! `butterfly`: a reduction in log2(width) shuffles, with no masks and no final broadcast.
//!
//! Needs shuffles, a width that is a power of two, and every lane running. No scratch.

use crate::{
    build::{Body, Value},
    monoid::Folder,
    plan::{Fold, FoldPlan, Resources, Task},
    target::Config,
};
use std::rc::Rc;

#[derive(Debug)]
pub struct Butterfly {
    width: u32,
}

impl Butterfly {
    pub fn plan(config: &Config, task: &Task) -> Option<FoldPlan> {
        let width = config.full_width().filter(|width| width.is_power_of_two())?;
        let suits = config.can_shuffle() && task.is_whole() && !task.is_scan();
        suits.then(|| Rc::new(Self { width }) as _)
    }
}

/// Folds each aligned block of `lanes` lanes, a power of two up to `most`. The block's last lane
/// gets the result, and if the monoid commutes, so do the others.
///
/// After the step at `distance`, that is so of blocks of `2 * distance`.
pub fn reduce_blocks(
    b: &Body,
    folder: &Folder,
    value: &[Value],
    lanes: Value,
    most: u32,
) -> Vec<Value> {
    folder.reduce_with(b, value, |folder, value| {
        b.fold_doubling(most.into(), value, |distance, value| {
            // Any lane of the other half will do if they all agree. Within 16 lanes, GPUs read
            // the mirror image as part of the arithmetic instruction itself.
            let mirrors =
                folder.monoid.commutes() && distance.known().is_some_and(|d| (4..16).contains(&d));
            let partner = if mirrors { b.sub(b.add(distance, distance), 1) } else { distance };
            b.update(b.less(distance, lanes), value, || {
                folder.combine(b, &b.shuffle_xor(value, partner), value)
            })
        })
    })
}

/// The fold of the first `lanes` lanes, in every lane. Each later block must repeat the first.
pub fn reduce_repeated(
    b: &Body,
    folder: &Folder,
    value: &[Value],
    lanes: Value,
    most: u32,
) -> Vec<Value> {
    let folded = reduce_blocks(b, folder, value, lanes, most);
    if folder.monoid.commutes() { folded } else { b.shuffle(&folded, b.sub(lanes, 1)) }
}

impl Fold for Butterfly {
    fn resources(&self) -> Resources {
        Resources::new("butterfly")
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        reduce_repeated(b, folder, value, self.width.into(), self.width)
    }
}
