//! Folds and shuffles that visit the running lanes one at a time.
//!
//! In step `s`, every lane receives the element of lane `s`, and keeps it if it needs it. For an
//! inclusive sum of `1 2 3`, the lanes hold `1 1 1`, then `1 3 3`, and then `1 3 6`.
//!
//! This takes one step for each lane, and so is the last resort. It is right for any set of running
//! lanes. `serial` and `shared-exchange` are the two ways to pass an element to every lane, and a
//! report shows their names.

use crate::{
    build::{Body, Value},
    catalogue::Operation,
    monoid::Folder,
    plan::{Fold, LaneRead, Resources},
};
use std::{fmt::Debug, rc::Rc};

/// One step of the loop. It takes the state so far, a source lane and that lane's element, and
/// returns the new state.
pub type Visit<'a> = &'a dyn Fn(&[Value], Value, &[Value]) -> Vec<Value>;

/// A loop over the running lanes.
pub trait LaneLoop: Debug {
    fn resources(&self) -> Resources;

    /// Calls `visit` with each running lane's element, from the lowest lane up, and returns the
    /// last state.
    fn emit(&self, b: &Body, element: &[Value], start: &[Value], visit: Visit) -> Vec<Value>;
}

#[derive(Debug)]
pub struct LaneByLaneFold {
    pub lanes: Rc<dyn LaneLoop>,
    pub operation: Operation,
}

impl Fold for LaneByLaneFold {
    fn resources(&self) -> Resources {
        self.lanes.resources()
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let lane = b.lane();
        self.lanes.emit(b, value, &folder.identity, &|sum, source, received| {
            let is_in_prefix = match self.operation {
                Operation::Reduce => true.into(),
                Operation::InclusiveScan => b.at_least(lane, source),
                Operation::ExclusiveScan => b.less(source, lane),
            };
            let is_in_cluster = match folder.length {
                Some(length) => b.equal(b.div(source, length), b.div(lane, length)),
                None => true.into(),
            };
            let counts = b.both(is_in_prefix, is_in_cluster);
            b.select_each(counts, &folder.combine(b, sum, received), sum)
        })
    }
}

#[derive(Debug)]
pub struct LaneByLaneRead {
    pub lanes: Rc<dyn LaneLoop>,
}

impl LaneRead for LaneByLaneRead {
    fn resources(&self) -> Resources {
        self.lanes.resources()
    }

    fn emit(&self, b: &Body, element: &[Value], wanted: Value, otherwise: &[Value]) -> Vec<Value> {
        self.lanes.emit(b, element, otherwise, &|kept, source, received| {
            b.select_each(b.equal(source, wanted), received, kept)
        })
    }
}
