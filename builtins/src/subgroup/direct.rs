//! `native`, for reading another lane: the driver's own shuffle or broadcast.
//!
//! With the values `5 6 7 8`, the sources `1 1 3 0` give `6 6 8 5`.
//!
//! - **Preconditions:** shuffles. A broadcast can use a ballot's broadcast or a reduction instead.
//! - **Barriers and scratch:** none, unless a checked shuffle must count the lanes in scratch.

use crate::{
    build::{Body, LaneCount, Value},
    plan::{LaneRead, LaneReadPlan, Resources},
    target::{Config, MAX_WIDTH},
};
use std::rc::Rc;

#[derive(Debug)]
pub enum Direct {
    /// Every lane names the same source, which is running.
    Broadcast,
    /// A source that does not exist gives an undefined value.
    Unchecked,
    /// A source that does not exist gives the fallback value.
    Checked(LaneCount),
}

impl Direct {
    pub fn broadcast(config: &Config) -> Option<LaneReadPlan> {
        config.can_broadcast().then(|| Rc::new(Self::Broadcast) as LaneReadPlan)
    }

    pub fn unchecked(config: &Config) -> Option<LaneReadPlan> {
        config.can_shuffle().then(|| Rc::new(Self::Unchecked) as LaneReadPlan)
    }

    pub fn checked(config: &Config) -> Option<LaneReadPlan> {
        let lane_count = LaneCount::new(config)?;
        config.can_shuffle().then(|| Rc::new(Self::Checked(lane_count)) as LaneReadPlan)
    }
}

impl LaneRead for Direct {
    fn resources(&self) -> Resources {
        let lane_count = match self {
            Self::Checked(lane_count) => Some(lane_count),
            Self::Broadcast | Self::Unchecked => None,
        };
        Resources::new("native").with_lane_count(lane_count)
    }

    fn emit(&self, b: &Body, element: &[Value], source: Value, otherwise: &[Value]) -> Vec<Value> {
        match self {
            Self::Broadcast => b.broadcast(element, source),
            Self::Unchecked if b.must_avoid_negative_lanes(element) => {
                b.shuffle(element, b.bit_and(source, MAX_WIDTH - 1))
            }
            Self::Unchecked => b.shuffle(element, source),
            Self::Checked(lane_count) => {
                // A lane whose source does not exist reads its own element.
                let exists = b.less(source, lane_count.count(b));
                let fetched = b.shuffle(element, b.select(exists, source, b.lane()));
                if otherwise == element {
                    return fetched;
                }
                b.select_each(exists, &fetched, otherwise)
            }
        }
    }
}
