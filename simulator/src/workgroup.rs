//! A workgroup in progress: its subgroups, its shared memory and its barriers.

use super::{
    access::Memory,
    buffers::Buffers,
    builtins::Position,
    counts::Counts,
    layout::{Launch, Layout},
    observer::Observer,
    program::Program,
    shared::SharedMemory,
    subgroup::{Stop, Subgroup},
};
use fastrand::Rng;

/// A subgroup that makes this many atomic accesses to buffers is taken to wait for ever.
const MAX_ATOMICS: u32 = 100_000;

/// How closely shared memory is watched.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Checks {
    /// Races are faults, and so is any read of an unwritten word. A collective's body does neither.
    Strict,
    /// Races are faults. An unwritten word may be read if its value is then discarded.
    Races,
    /// Races are not sought, which saves much time and memory.
    None,
}

pub struct Workgroup<'a> {
    program: &'a Program,
    number: u32,
    layout_description: String,
    checks: Checks,
    shared: SharedMemory,
    subgroups: Vec<Subgroup<'a>>,
    /// Each subgroup's number of atomic accesses to buffers.
    atomics: Vec<u32>,
    /// The order in which `advance` runs the subgroups up to the next barrier.
    order: Vec<usize>,
    /// How many subgroups have reached the next barrier or the end.
    arrivals: usize,
    /// Where those are.
    agreed: Option<Stop>,
    pub counts: Counts,
}

impl<'a> Workgroup<'a> {
    pub fn new(
        program: &'a Program,
        launch: &Launch,
        layout: &Layout,
        number: u32,
        checks: Checks,
    ) -> Self {
        let count = layout.subgroups.len();
        let start = |subgroup| {
            Subgroup::new(program, &Position { launch, layout, workgroup: number, subgroup })
        };
        Self {
            program,
            number,
            layout_description: layout.description(),
            checks,
            shared: SharedMemory::new(program.shared_scalars(), checks != Checks::None),
            subgroups: (0..count).map(start).collect(),
            atomics: vec![0; count],
            order: (0..count).collect(),
            arrivals: 0,
            agreed: None,
            counts: Counts::default(),
        }
    }

    fn locate(&self, fault: &str) -> String {
        format!("{fault} (workgroup {}, {})", self.number, self.layout_description)
    }

    /// Runs one subgroup to its next stop. Unless that is an atomic, the caller must report it to
    /// `arrive`.
    pub fn run_subgroup(
        &mut self,
        subgroup: usize,
        buffers: &mut Buffers,
        observer: &mut impl Observer,
    ) -> Result<Stop, String> {
        let mut memory = Memory {
            program: self.program,
            workgroup: self.number,
            shared: &mut self.shared,
            buffers,
            counts: &mut self.counts,
            refuses_unwritten: self.checks == Checks::Strict,
        };
        let stop = self.subgroups[subgroup].run(&mut memory, observer);
        let stop = stop.map_err(|fault| self.locate(&fault))?;
        self.atomics[subgroup] += u32::from(stop == Stop::Atomic);
        if self.atomics[subgroup] > MAX_ATOMICS {
            return Err(self.locate("a workgroup waits for ever for another"));
        }
        Ok(stop)
    }

    /// Notes that one more subgroup is at a barrier or the end, and says whether all now are.
    pub fn arrive(&mut self, stop: Stop) -> Result<bool, String> {
        if *self.agreed.get_or_insert(stop) != stop {
            let fault = "divergent barrier: the subgroups did not all reach the same one";
            return Err(self.locate(fault));
        }
        self.arrivals += 1;
        if self.arrivals < self.subgroups.len() {
            return Ok(false);
        }
        self.arrivals = 0;
        self.agreed = None;
        if let Stop::Barrier(barrier) = stop {
            self.counts.barriers += 1;
            if barrier.orders_memory {
                self.shared.order_accesses();
            }
        }
        Ok(true)
    }

    /// Runs the subgroups in a random order until one comes to an atomic on a buffer. Returns false
    /// if the workgroup ends first.
    pub fn advance(&mut self, buffers: &mut Buffers, rng: &mut Rng) -> Result<bool, String> {
        // After a pause, any of the subgroups that have not arrived may go first.
        rng.shuffle(&mut self.order[self.arrivals..]);
        loop {
            let stop = self.run_subgroup(self.order[self.arrivals], buffers, &mut ())?;
            if stop == Stop::Atomic {
                return Ok(true);
            }
            if self.arrive(stop)? {
                if stop == Stop::End {
                    return Ok(false);
                }
                rng.shuffle(&mut self.order);
            }
        }
    }
}
