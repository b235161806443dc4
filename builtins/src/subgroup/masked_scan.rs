//! `masked-scan`: a scan or reduction over any set of running lanes, by pointer jumping.
//!
//! 1. A ballot gives the running lanes, and each lane points at the nearest running lane below it.
//! 2. In each of log2(width) steps, a lane combines its value with that of the lane that it points
//!    at, and takes over that lane's pointer.
//!
//! For a sum in which lanes 0, 2, 3 and 6 are running:
//!
//! ```text
//! lane              0     2     3     6
//! value, pointer    1,-   2,0   3,2   4,3
//! after step 1      1,-   3,-   5,0   7,2
//! after step 2      1,-   3,-   6,-  10,-
//! ```
//!
//! For a clustered fold, lanes outside the caller's cluster are left out of the ballot.
//!
//! - **Preconditions:** ballots and shuffles.
//! - **Barriers and scratch:** none.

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
        if !config.can_shuffle() || !config.has(SubgroupOps::BALLOT) {
            return None;
        }
        Some(Rc::new(Self { operation: task.operation, lane_count: LaneCount::new(config)? }))
    }
}

impl Fold for MaskedScan {
    fn resources(&self) -> Resources {
        Resources::new("masked-scan").with_lane_count(Some(&self.lane_count))
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let lane = b.lane();
        let running = b.ballot(true.into());
        let length = match folder.length {
            Some(cluster) => b.min(cluster, MAX_WIDTH),
            None => self.lane_count.bound(b),
        };
        let first =
            if folder.length.is_some() { b.sub(lane, b.rem(lane, length)) } else { 0.into() };
        let previous = masks::highest(b, &masks::within(b, &running, first, lane));

        // Returns whether `source` is a lane, and its element. With no source, a lane reads itself.
        let fetch = |element: &[Value], source| {
            let exists = b.differs(source, NO_LANE);
            (exists, b.shuffle(element, b.select(exists, source, lane)))
        };
        // The state is the pointer followed by the value.
        let state = b.fold_doubling(length, &[&[previous], value].concat(), |_, state| {
            let (exists, earlier) = fetch(state, state[0]);
            let joined = folder.combine(b, &earlier[1..], &state[1..]);
            b.select_each(exists, &[&earlier[..1], &joined].concat(), state)
        });
        let inclusive = &state[1..];
        match self.operation {
            Operation::InclusiveScan => inclusive.to_vec(),
            Operation::ExclusiveScan => {
                let (exists, earlier) = fetch(inclusive, previous);
                folder.or_identity(b, exists, &earlier)
            }
            Operation::Reduce => {
                let cluster = masks::within(b, &running, first, b.add(first, length));
                b.shuffle(inclusive, masks::highest(b, &cluster))
            }
        }
    }
}
