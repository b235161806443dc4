//! `serial`: a loop over the lanes, for `lane_by_lane`, that uses votes and broadcasts.
//!
//! For each possible lane, a vote says whether that lane is running, and a broadcast gives its
//! element to the others. So at width 32 a fold takes 32 votes and 32 broadcasts.
//!
//! - **Preconditions:** some way to vote. It is right for any set of running lanes.
//! - **Barriers and scratch:** none.

use super::lane_by_lane::{LaneLoop, Visit};
use crate::{
    build::{Body, LaneCount, Value},
    plan::Resources,
    target::Config,
};
use std::rc::Rc;

#[derive(Debug)]
pub struct Serial {
    lane_count: LaneCount,
}

impl Serial {
    /// Plans for a target that has an instruction to broadcast with.
    pub fn with_broadcasts(config: &Config) -> Option<Rc<dyn LaneLoop>> {
        Self::plan(config).filter(|_| config.can_broadcast())
    }

    /// Plans for a target that may have only votes. Each word of a broadcast then takes 32 of them.
    pub fn with_votes(config: &Config) -> Option<Rc<dyn LaneLoop>> {
        Self::plan(config).filter(|_| config.knows_lane())
    }

    fn plan(config: &Config) -> Option<Rc<dyn LaneLoop>> {
        if !config.features.can_vote() {
            return None;
        }
        Some(Rc::new(Self { lane_count: LaneCount::new(config)? }))
    }
}

impl LaneLoop for Serial {
    fn resources(&self) -> Resources {
        Resources::new("serial").with_lane_count(Some(&self.lane_count))
    }

    fn emit(&self, b: &Body, element: &[Value], start: &[Value], visit: Visit) -> Vec<Value> {
        let lane = b.lane();
        b.fold_range(self.lane_count.bound(b), 1, start, |source, state| {
            let is_running = b.any(b.equal(lane, source));
            // A missing lane's element is undefined, and the user's operator must not see it.
            let received = b.select_each(is_running, &b.broadcast(element, source), element);
            b.select_each(is_running, &visit(state, source, &received), state)
        })
    }
}
