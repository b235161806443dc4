//! `emulated`: runs of invocations stand in for subgroups, through shared memory.
//!
//! It has workgroup barriers, so the whole workgroup must reach a call.

use super::exchange::Exchange;
use crate::{
    build::{Body, Value},
    catalogue::Scalar,
    monoid::Folder,
    plan::{Fold, FoldPlan, Pick, PickPlan, Planner, Resources, Rows, Task},
};
use std::rc::Rc;

#[derive(Debug)]
pub struct Emulated<Step>(Step);

pub fn fold(planner: &Planner, task: &Task) -> FoldPlan {
    Rc::new(Emulated(planner.workgroup(&Task { rows: Rows::Each(None), ..task.clone() })))
}

pub fn pick(planner: &Planner, parts: &[Scalar]) -> PickPlan {
    Rc::new(Emulated(Exchange::new(planner, parts, 1)))
}

impl Fold for Emulated<FoldPlan> {
    fn resources(&self) -> Resources {
        Resources::new("emulated").part("rows", self.0.resources())
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let length = folder.length.map_or(b.width(), |cluster| b.min(cluster, b.width()));
        self.0.emit(b, &Folder { length: Some(length), ..folder.clone() }, value)
    }
}

impl Pick for Emulated<Exchange> {
    fn resources(&self) -> Resources {
        Resources::new("emulated").part("lanes", self.0.resources())
    }

    fn emit(&self, b: &Body, element: &[Value], source: Value, otherwise: &[Value]) -> Vec<Value> {
        let first = b.sub(b.index(), b.lane());
        let exists = b.less(source, b.min(b.width(), b.sub(b.invocations(), first)));
        let fetched = self.0.gather(b, element, b.add(first, b.select(exists, source, 0)));
        b.choose(exists, &fetched, otherwise)
    }
}
