//! Folds and shuffles in which the lanes speak one at a time, and each keeps what concerns it.
//!
//! Right for any set of running lanes, in one step per lane. `serial` and `shared-exchange` carry the words.

use crate::{
    build::{Body, Value},
    catalogue::Operation,
    monoid::Folder,
    plan::{Fold, Pick, Resources},
};
use std::{fmt::Debug, rc::Rc};

/// From what a lane has kept, the speaker's number and its element: what the lane keeps now.
pub type Hear<'a> = &'a dyn Fn(&[Value], Value, &[Value]) -> Vec<Value>;

pub trait Turns: Debug {
    fn resources(&self) -> Resources;

    /// Lets each running lane speak its element, in order.
    fn each_lane(&self, b: &Body, element: &[Value], kept: &[Value], hear: Hear) -> Vec<Value>;
}

#[derive(Debug)]
pub struct OneByOne {
    pub turns: Rc<dyn Turns>,
    pub operation: Operation,
}

impl Fold for OneByOne {
    fn resources(&self) -> Resources {
        self.turns.resources()
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let lane = b.lane();
        self.turns.each_lane(b, value, &folder.identity, &|sum, speaker, heard| {
            let is_due = match self.operation {
                Operation::Reduce => true.into(),
                Operation::InclusiveScan => b.at_least(lane, speaker),
                Operation::ExclusiveScan => b.less(speaker, lane),
            };
            let is_near = |length| b.equal(b.div(speaker, length), b.div(lane, length));
            let counts = b.both(is_due, folder.length.map_or(true.into(), is_near));
            b.choose(counts, &folder.combine(b, sum, heard), sum)
        })
    }
}

impl Pick for OneByOne {
    fn resources(&self) -> Resources {
        self.turns.resources()
    }

    fn emit(&self, b: &Body, element: &[Value], source: Value, otherwise: &[Value]) -> Vec<Value> {
        self.turns.each_lane(b, element, otherwise, &|kept, speaker, heard| {
            b.choose(b.equal(speaker, source), heard, kept)
        })
    }
}
