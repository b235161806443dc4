//! Hostile orders in which to run the workgroups of a dispatch.
//!
//! WebGPU and Metal promise neither that workgroups start in order nor that a started one makes
//! progress while another runs. A plan must be right under every schedule here.

use super::{
    buffers::{Buffers, Staleness},
    layout::{Launch, Layouts, Promises},
    program::Program,
    workgroup::{Checks, Workgroup},
};
use fastrand::Rng;

/// The workgroups that run at once, besides those that have stalled.
const RESIDENT: usize = 6;
/// One workgroup in this many stalls.
const STALLS_ONE_IN: u32 = 3;
/// A workgroup stalls after fewer than this many atomics. That is early enough to catch it before
/// its ticket, before it publishes anything, and between the words that it publishes.
const LATEST_STALL: u32 = 6;
/// The workgroups that start before the newest of them runs. It is more than a look-back window of
/// 32 tiles, and bounds the work of a schedule in which every tile may fold all earlier ones.
const STARVED_AT_ONCE: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Schedule {
    /// Several workgroups take random turns, and every read gives the newest value.
    Interleaved,
    /// Some workgroups stop at a random atomic, and go on only when all others have ended.
    Stalled,
    /// Workgroups start in reverse and each makes one atomic access, which is where it would take
    /// its ticket. Then the newest always runs, so it finds nothing from those before it.
    Starved,
    /// As `Interleaved`, but a read may give a value that another workgroup has since replaced.
    Stale,
}

impl Schedule {
    pub const HOSTILE: [Self; 3] = [Self::Stalled, Self::Starved, Self::Stale];
}

/// One dispatch, with the workgroups that have yet to start.
struct Scheduler<'a> {
    program: &'a Program,
    layouts: Layouts,
    buffers: &'a mut Buffers,
    rng: &'a mut Rng,
    /// The last one starts next.
    unstarted: Vec<u32>,
}

/// Runs a dispatch with many workgroups resident. Nothing is promised about their layouts.
pub fn run_together(
    program: &Program,
    launch: Launch,
    buffers: &mut Buffers,
    schedule: Schedule,
    rng: &mut Rng,
) -> Result<(), String> {
    buffers.staleness = (schedule == Schedule::Stale).then(|| Staleness::new(rng.fork()));
    // A plan's own code branches before its collectives. SPIR-V promises that a whole workgroup
    // reconverges where such a branch ends.
    let promises = Promises { gapless_lanes: true, reconvergence: true, ..Promises::default() };
    let mut scheduler = Scheduler {
        program,
        layouts: Layouts { launch, promises, is_kernel: program.is_kernel },
        buffers,
        rng,
        unstarted: (0..launch.workgroup_count()).collect(),
    };
    if schedule == Schedule::Starved {
        return scheduler.starve();
    }
    scheduler.unstarted.reverse();
    scheduler.interleave(schedule == Schedule::Stalled)
}

impl<'a> Scheduler<'a> {
    fn start(&mut self) -> Option<Workgroup<'a>> {
        let number = self.unstarted.pop()?;
        let layout = self.layouts.choose(self.rng.usize(..), self.rng);
        Some(Workgroup::new(self.program, &self.layouts.launch, &layout, number, Checks::Races))
    }

    /// Runs the workgroups to their ends, last first.
    fn finish(&mut self, workgroups: Vec<Workgroup>) -> Result<(), String> {
        for mut workgroup in workgroups.into_iter().rev() {
            while workgroup.advance(self.buffers, self.rng)? {}
        }
        Ok(())
    }

    fn interleave(&mut self, has_stalls: bool) -> Result<(), String> {
        // Each resident workgroup, with the turns that it has left if it is to stall.
        let mut resident: Vec<(Workgroup, Option<u32>)> = Vec::new();
        let mut stalled = Vec::new();
        loop {
            while resident.len() < RESIDENT
                && let Some(workgroup) = self.start()
            {
                let will_stall = has_stalls && self.rng.u32(..STALLS_ONE_IN) == 0;
                resident.push((workgroup, will_stall.then(|| self.rng.u32(..LATEST_STALL))));
            }
            if resident.is_empty() {
                return self.finish(stalled);
            }
            let chosen = self.rng.usize(..resident.len());
            let (workgroup, turns_left) = &mut resident[chosen];
            if !workgroup.advance(self.buffers, self.rng)? {
                resident.swap_remove(chosen);
            } else if *turns_left == Some(0) {
                stalled.push(resident.swap_remove(chosen).0);
            } else if let Some(turns) = turns_left {
                *turns -= 1;
            }
        }
    }

    fn starve(&mut self) -> Result<(), String> {
        let mut starved = Vec::new();
        while let Some(mut workgroup) = self.start() {
            // The first turn stops before the first atomic, and the second one makes that access.
            if workgroup.advance(self.buffers, self.rng)?
                && workgroup.advance(self.buffers, self.rng)?
            {
                starved.push(workgroup);
            }
            if starved.len() == STARVED_AT_ONCE {
                self.finish(std::mem::take(&mut starved))?;
            }
        }
        self.finish(starved)
    }
}
