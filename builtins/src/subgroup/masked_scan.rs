//! `masked-scan`: a doubling scan along the list of running lanes, which a ballot gives.
//!
//! Needs ballot and shuffles. Right for any set of lanes, and for clusters. No scratch.

use super::masks::{self, NO_LANE};
use crate::{
    build::{Body, LaneCount, Value},
    catalogue::Operation,
    monoid::Folder,
    plan::{Fold, FoldPlan, Resources, Task},
    target::{Config, MAX_WIDTH, SubgroupOps},
};
use std::rc::Rc;

#[derive(Debug)]
pub struct MaskedScan {
    operation: Operation,
    lane_count: LaneCount,
}

impl MaskedScan {
    pub fn plan(config: &Config, task: &Task) -> Option<FoldPlan> {
        let suits = config.can_shuffle() && config.has(SubgroupOps::BALLOT);
        let lane_count = LaneCount::new(config)?;
        suits.then(|| Rc::new(Self { operation: task.operation, lane_count }) as _)
    }
}

impl Fold for MaskedScan {
    fn resources(&self) -> Resources {
        Resources::new("masked-scan").counting(Some(&self.lane_count))
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let (lane, running) = (b.lane(), b.ballot(true.into()));
        let length = folder
            .length
            .map_or_else(|| self.lane_count.bound(b), |length| b.min(length, MAX_WIDTH));
        let first = folder.length.map_or(0.into(), |_| b.sub(lane, b.rem(lane, length)));
        let previous = masks::highest(b, &masks::within(b, &running, first, lane));
        let fetch = |element: &[Value], source| {
            let exists = b.differs(source, NO_LANE);
            (exists, b.shuffle(element, b.select(exists, source, lane)))
        };
        // After the step at `distance`, a lane holds the fold of the `2 * distance` running lanes
        // that end at it, and points at the one before those.
        let state = b.fold_doubling(length, &[&[previous], value].concat(), |_, own| {
            let (exists, earlier) = fetch(own, own[0]);
            let joined = folder.combine(b, &earlier[1..], &own[1..]);
            b.choose(exists, &[&earlier[..1], &joined].concat(), own)
        });
        match self.operation {
            Operation::InclusiveScan => state[1..].to_vec(),
            Operation::ExclusiveScan => {
                let (exists, earlier) = fetch(&state[1..], previous);
                folder.only_if(b, exists, &earlier)
            }
            Operation::Reduce => {
                let cluster = masks::within(b, &running, first, b.add(first, length));
                b.shuffle(&state[1..], masks::highest(b, &cluster))
            }
        }
    }
}
