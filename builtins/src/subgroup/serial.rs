//! `serial`: each lane's turn is a vote on whether it runs, and a broadcast. No scratch.

use super::one_by_one::{Hear, Turns};
use crate::{
    build::{Body, Census, Value},
    plan::Sheet,
    setting::Setting,
};
use std::rc::Rc;

#[derive(Debug)]
pub struct Serial(Census);

impl Serial {
    pub fn plan(setting: &Setting) -> Option<Rc<dyn Turns>> {
        let census = Census::new(setting)?;
        (setting.features.can_vote() && setting.can_broadcast()).then(|| Rc::new(Self(census)) as _)
    }

    /// Without a broadcast, each word takes 32 votes.
    pub fn by_votes(setting: &Setting) -> Option<Rc<dyn Turns>> {
        let census = Census::new(setting)?;
        (setting.features.can_vote() && setting.knows_lane()).then(|| Rc::new(Self(census)) as _)
    }
}

impl Turns for Serial {
    fn sheet(&self) -> Sheet {
        Sheet::new("serial").counting(Some(&self.0))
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
