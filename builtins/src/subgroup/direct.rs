//! `native`, for reading another lane: the driver's own shuffle or broadcast.

use crate::{
    build::{Body, LaneCount, Value},
    plan::{Pick, PickPlan, Resources},
    target::{Config, MAX_WIDTH},
};
use std::rc::Rc;

#[derive(Debug)]
pub enum Direct {
    /// Every lane names the same running lane.
    Broadcast,
    /// A lane that does not exist gives an undefined value.
    Unchecked,
    Checked(LaneCount),
}

impl Direct {
    pub fn broadcast(config: &Config) -> Option<PickPlan> {
        config.can_broadcast().then(|| Rc::new(Self::Broadcast) as _)
    }

    pub fn unchecked(config: &Config) -> Option<PickPlan> {
        config.can_shuffle().then(|| Rc::new(Self::Unchecked) as _)
    }

    pub fn checked(config: &Config) -> Option<PickPlan> {
        let count = LaneCount::new(config)?;
        config.can_shuffle().then(|| Rc::new(Self::Checked(count)) as _)
    }
}

impl Pick for Direct {
    fn resources(&self) -> Resources {
        Resources::new("native").counting(if let Self::Checked(count) = self {
            Some(count)
        } else {
            None
        })
    }

    fn emit(&self, b: &Body, element: &[Value], source: Value, otherwise: &[Value]) -> Vec<Value> {
        let count = match self {
            Self::Broadcast => return b.broadcast(element, source),
            Self::Unchecked if b.shuns_negative_lanes(element) => {
                return b.shuffle(element, b.mask(source, MAX_WIDTH - 1));
            }
            Self::Unchecked => return b.shuffle(element, source),
            Self::Checked(count) => count,
        };
        let exists = b.less(source, count.count(b));
        let fetched = b.shuffle(element, b.select(exists, source, b.lane()));
        if otherwise == element { fetched } else { b.choose(exists, &fetched, otherwise) }
    }
}
