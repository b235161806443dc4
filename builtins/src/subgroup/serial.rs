//! `serial`: each lane's turn is a vote on whether it runs, and a broadcast. No scratch.

use super::one_by_one::{Hear, Turns};
use crate::{
    build::{Body, LaneCount, Value},
    plan::Resources,
    target::Config,
};
use std::rc::Rc;

#[derive(Debug)]
pub struct Serial(LaneCount);

impl Serial {
    pub fn plan(config: &Config) -> Option<Rc<dyn Turns>> {
        let lane_count = LaneCount::new(config)?;
        (config.features.can_vote() && config.can_broadcast())
            .then(|| Rc::new(Self(lane_count)) as _)
    }

    /// Without a broadcast, each word takes 32 votes.
    pub fn by_votes(config: &Config) -> Option<Rc<dyn Turns>> {
        let lane_count = LaneCount::new(config)?;
        (config.features.can_vote() && config.knows_lane()).then(|| Rc::new(Self(lane_count)) as _)
    }
}

impl Turns for Serial {
    fn resources(&self) -> Resources {
        Resources::new("serial").counting(Some(&self.0))
    }

    fn each_lane(&self, b: &Body, element: &[Value], kept: &[Value], hear: Hear) -> Vec<Value> {
        let lane = b.lane();
        b.fold_range((self.0.bound(b), 1), kept, |speaker, kept| {
            let runs = b.any(b.equal(lane, speaker));
            let heard = b.choose(runs, &b.broadcast(element, speaker), element);
            b.choose(runs, &hear(kept, speaker, &heard), kept)
        })
    }
}
