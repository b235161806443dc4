//! A workgroup's shared memory, with its race detector.
//!
//! Two accesses are ordered if one invocation makes both, or if a barrier that orders memory lies
//! between them. Nothing else counts, not even that they are in one subgroup, so a race is found
//! whatever the schedule.

use super::registers::Mask;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    Atomic,
}

impl Access {
    const ALL: [Self; 3] = [Self::Read, Self::Write, Self::Atomic];

    fn conflicts_with(self, other: Self) -> bool {
        self != other || self == Self::Write
    }

    fn verb(self) -> &'static str {
        match self {
            Self::Read => "reads",
            Self::Write => "writes",
            Self::Atomic => "atomically updates",
        }
    }
}

/// The last subgroup barrier that a lane has passed.
#[derive(Clone, Copy, Default)]
pub struct Meeting {
    /// The barrier's number among its subgroup's barriers.
    pub epoch: u32,
    /// The lanes that it waited for.
    pub peers: Mask,
}

/// The invocation that makes an access.
#[derive(Clone, Copy)]
pub struct Actor {
    pub subgroup: u32,
    pub lane: u32,
    pub meeting: Meeting,
}

/// What a word holds. Shared memory may hold an undefined value, as a register may.
#[derive(Clone, Copy)]
pub struct Content {
    pub bits: u64,
    pub is_defined: bool,
}

/// Stands for more than one subgroup or lane.
const SEVERAL: u32 = u32::MAX;

/// The latest accesses of one kind to a word.
#[derive(Clone, Copy)]
struct Visit {
    /// The number of workgroup barriers before them.
    epoch: u32,
    subgroup: u32,
    lane: u32,
    subgroup_epoch: u32,
}

impl Visit {
    fn races_with(&self, actor: &Actor, epoch: u32) -> bool {
        let has_met = self.lane == SEVERAL || actor.meeting.peers >> self.lane & 1 == 1;
        let met_since = has_met && self.subgroup_epoch < actor.meeting.epoch;
        let is_ordered = self.subgroup == actor.subgroup && (self.lane == actor.lane || met_since);
        self.epoch == epoch && !is_ordered
    }
}

pub struct SharedMemory {
    /// `None` is a word that has not been written.
    pub words: Vec<Option<Content>>,
    /// For each word, the latest visit of each kind of access. It is empty if races are not sought.
    visits: Vec<[Option<Visit>; 3]>,
    epoch: u32,
}

impl SharedMemory {
    pub fn new(words: usize, finds_races: bool) -> Self {
        let watched = if finds_races { words } else { 0 };
        Self { words: vec![None; words], visits: vec![[None; 3]; watched], epoch: 0 }
    }

    /// Orders every access so far before every later one.
    pub fn order_accesses(&mut self) {
        self.epoch += 1;
    }

    /// Records an access. If it races with an earlier one, the error says how.
    pub fn record(&mut self, word: usize, access: Access, actor: &Actor) -> Result<(), String> {
        let Some(visits) = self.visits.get_mut(word) else { return Ok(()) };
        let racing = |kind: Access| {
            visits[kind as usize].filter(|visit| visit.races_with(actor, self.epoch))
        };
        for other in Access::ALL {
            if access.conflicts_with(other) && racing(other).is_some() {
                return Err(format!(
                    "lane {} of subgroup {} {} what another invocation {}, with no barrier between",
                    actor.lane,
                    actor.subgroup,
                    access.verb(),
                    other.verb()
                ));
            }
        }
        let mut visit = Visit {
            epoch: self.epoch,
            subgroup: actor.subgroup,
            lane: actor.lane,
            subgroup_epoch: actor.meeting.epoch,
        };
        // Unordered accesses of one kind are remembered as one, which a later access must follow.
        if let Some(earlier) = racing(access) {
            visit.lane = SEVERAL;
            if earlier.subgroup != actor.subgroup {
                visit.subgroup = SEVERAL;
            }
        }
        visits[access as usize] = Some(visit);
        Ok(())
    }
}
