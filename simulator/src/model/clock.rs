//! Runs one dispatch in virtual time.
//!
//! Every resident subgroup has its own time, and the earliest always goes next. A subgroup runs
//! ahead as far as its next barrier or atomic, and the events that it made on the way are then timed
//! against the resources that it shares with others. So atomics happen in the order of virtual time,
//! and a look-back finds what it would find on the modelled GPU.

use super::{
    super::{
        buffers::Buffers,
        layout::{Launch, Layout, Layouts, Promises},
        program::Program,
        registers::Origin,
        subgroup::Stop,
        workgroup::{Checks, Workgroup},
    },
    gpu::Gpu,
    trace::{Event, SECTOR_BYTES, Tally, Trace, Tracer},
};
use fastrand::Rng;
use std::{
    cmp::Reverse,
    collections::{BinaryHeap, HashMap},
};

/// A subgroup that has a core to itself issues an instruction once in this many cycles, on average,
/// because most instructions wait for the one before.
const CYCLES_PER_INSTRUCTION: f64 = 3.0;
const BARRIER_CYCLES: f64 = 30.0;
/// Subgroups take turns on their core after this many instructions or passes.
const QUANTUM: f64 = 16.0;
/// The shared cache's bandwidth over memory's.
const CACHE_SPEEDUP: f64 = 2.0;
/// Atomic updates of one word follow each other at this interval.
const SAME_WORD_NS: f64 = 1.0;

/// Something that serves one request at a time, in the order of their arrival.
#[derive(Clone, Copy, Default)]
struct Queue {
    free_at: f64,
    busy_ns: f64,
}

impl Queue {
    /// Gives the time at which the request has been served.
    fn serve(&mut self, now: f64, duration: f64) -> f64 {
        if duration == 0.0 {
            return now;
        }
        self.busy_ns += duration;
        self.free_at = self.free_at.max(now) + duration;
        self.free_at
    }
}

#[derive(Clone, Copy, Default)]
struct Core {
    issue: Queue,
    /// Shared memory, shuffles and the addresses of buffers all take passes of this unit.
    load_store: Queue,
}

/// What a dispatch took.
#[derive(Default)]
pub struct Timing {
    pub total_ns: f64,
    pub memory_busy_ns: f64,
    /// Averaged over the cores.
    pub issue_busy_ns: f64,
    pub load_store_busy_ns: f64,
    pub read_sectors: u64,
    pub written_sectors: u64,
    pub atomic_sectors: u64,
    /// Summed over the workgroups: the most times that any one subgroup waited for a buffer.
    pub round_trips: u64,
    /// Summed over the workgroups.
    pub lifetimes_ns: f64,
    pub tally: Tally,
}

/// The hardware that subgroups share.
struct Hardware<'a> {
    gpu: &'a Gpu,
    /// Machine instructions for each unit of weight.
    scale: f64,
    cores: Vec<Core>,
    memory: Queue,
    cache: Queue,
    /// By sector, the updates that wait for it.
    contended: HashMap<u64, Queue>,
    rng: Rng,
    timing: Timing,
}

/// One subgroup's progress in virtual time.
struct Runner {
    trace: Trace,
    /// Where it will be once its events have been timed.
    stop: Option<Stop>,
    /// By origin, the time at which each read and all before it have arrived.
    arrivals: Vec<f64>,
    round_trips: u64,
}

/// A workgroup on a core.
struct Resident<'a> {
    workgroup: Workgroup<'a>,
    runners: Vec<Runner>,
    core: usize,
    started_at: f64,
    /// When memory will have taken all that it has written.
    drained_at: f64,
    /// When each sector that its one-sector reads have asked for arrives.
    kept_sectors: HashMap<u64, f64>,
}

/// Who is due at some time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    /// A place on a core is free for the next workgroup.
    Start {
        place: usize,
    },
    Run {
        place: usize,
        subgroup: usize,
    },
}

/// The turns to come, earliest first. Times are never negative, so their bits order as they do.
#[derive(Default)]
struct Agenda(BinaryHeap<Reverse<(u64, Turn)>>);

impl Agenda {
    fn add(&mut self, time: f64, turn: Turn) {
        self.0.push(Reverse((time.to_bits(), turn)));
    }

    fn take(&mut self) -> Option<(f64, Turn)> {
        self.0.pop().map(|Reverse((time, turn))| (f64::from_bits(time), turn))
    }
}

pub struct Clock<'a> {
    pub gpu: &'a Gpu,
    pub program: &'a Program,
    pub launch: Launch,
    pub workgroups_per_core: u32,
    /// Machine instructions for each unit of weight.
    pub scale: f64,
}

impl<'a> Clock<'a> {
    /// Runs the first `workgroups` workgroups of the dispatch.
    pub fn run(&self, buffers: &mut Buffers, workgroups: u32) -> Result<Timing, String> {
        let mut hardware = Hardware::new(self);
        let layout = self.linear_layout();
        let places = (self.gpu.cores * self.workgroups_per_core) as usize;
        let mut residents: Vec<Option<Resident>> = (0..places).map(|_| None).collect();
        let mut agenda = Agenda::default();
        (0..places).for_each(|place| agenda.add(0.0, Turn::Start { place }));
        let mut unstarted = 0..workgroups;
        while let Some((now, turn)) = agenda.take() {
            hardware.timing.total_ns = now;
            let (Turn::Start { place } | Turn::Run { place, .. }) = turn;
            let mut run_all_at = |time: f64| {
                for subgroup in 0..layout.subgroups.len() {
                    agenda.add(time, Turn::Run { place, subgroup });
                }
            };
            let (Turn::Run { subgroup, .. }, Some(resident)) = (turn, &mut residents[place]) else {
                if let Some(number) = unstarted.next() {
                    residents[place] = Some(self.start(&layout, number, place, now));
                    run_all_at(now);
                }
                continue;
            };
            match hardware.advance(resident, subgroup, buffers, now)? {
                Progress::BusyUntil(time) => agenda.add(time, turn),
                Progress::Stopped(stop) if !resident.workgroup.arrive(stop)? => {}
                Progress::Stopped(Stop::End) => {
                    agenda.add(hardware.retire(resident, now), Turn::Start { place });
                    residents[place] = None;
                }
                Progress::Stopped(_) => run_all_at(now + BARRIER_CYCLES / self.gpu.gigahertz),
            }
        }
        Ok(hardware.into_timing())
    }

    fn linear_layout(&self) -> Layout {
        let promises = Promises {
            true_width: true,
            linear_layout: true,
            reconvergence: true,
            ..Promises::default()
        };
        Layouts { launch: self.launch, promises, is_kernel: false }
            .choose(0, &mut Rng::with_seed(0))
    }

    fn start(&self, layout: &Layout, number: u32, place: usize, now: f64) -> Resident<'a> {
        let runner = |_| Runner {
            trace: Trace::new(),
            stop: None,
            // Constants and other values that wait for no read are there from the start.
            arrivals: vec![0.0; Origin::RUN_TIME.0 as usize + 1],
            round_trips: 0,
        };
        Resident {
            workgroup: Workgroup::new(self.program, &self.launch, layout, number, Checks::None),
            runners: layout.subgroups.iter().map(runner).collect(),
            core: place % self.gpu.cores as usize,
            started_at: now,
            drained_at: now,
            kept_sectors: HashMap::new(),
        }
    }
}

enum Progress {
    BusyUntil(f64),
    /// The subgroup is at a barrier or at its end.
    Stopped(Stop),
}

impl<'a> Hardware<'a> {
    fn new(clock: &Clock<'a>) -> Self {
        Self {
            gpu: clock.gpu,
            scale: clock.scale,
            cores: vec![Core::default(); clock.gpu.cores as usize],
            memory: Queue::default(),
            cache: Queue::default(),
            contended: HashMap::new(),
            rng: Rng::with_seed(1),
            timing: Timing { tally: Tally::new(clock.program.steps.len()), ..Timing::default() },
        }
    }

    /// Runs a subgroup until it must let time pass.
    fn advance(
        &mut self,
        resident: &mut Resident,
        subgroup: usize,
        buffers: &mut Buffers,
        now: f64,
    ) -> Result<Progress, String> {
        loop {
            while let Some(event) = resident.runners[subgroup].trace.events.pop_front() {
                let until = self.time(event, resident, subgroup, now);
                if until > now {
                    return Ok(Progress::BusyUntil(until));
                }
            }
            let runner = &mut resident.runners[subgroup];
            if let Some(stop) = runner.stop.take() {
                return Ok(Progress::Stopped(stop));
            }
            let mut tracer = Tracer { trace: &mut runner.trace, tally: &mut self.timing.tally };
            let stop = resident.workgroup.run_subgroup(subgroup, buffers, &mut tracer)?;
            if stop != Stop::Atomic {
                runner.trace.finish_phase();
                runner.stop = Some(stop);
            }
        }
    }

    fn transfer_ns(&self, sectors: u32) -> f64 {
        f64::from(sectors) * SECTOR_BYTES as f64 / self.gpu.bytes_per_ns
    }

    /// Gives the time at which the sectors arrive. Latency varies, up to twice that of idle memory.
    fn read_memory(&mut self, now: f64, sectors: u32) -> f64 {
        self.timing.read_sectors += u64::from(sectors);
        let latency = self.gpu.memory_ns * (1.0 + self.rng.f64());
        self.memory.serve(now, self.transfer_ns(sectors)) + latency
    }

    /// Gives the time at which the subgroup may go on to its next event.
    fn time(&mut self, event: Event, resident: &mut Resident, subgroup: usize, now: f64) -> f64 {
        let runner = &mut resident.runners[subgroup];
        let arrival = match event {
            Event::Work { weight, passes } => {
                return self.work(weight, passes, &mut runner.trace, resident.core, now);
            }
            Event::Wait { read, position } => {
                let until = runner.arrivals[read.0 as usize].max(now);
                runner.round_trips += u64::from(until > now);
                self.timing.tally.steps[position].waited_ns += until - now;
                return until;
            }
            Event::Write { sectors } => {
                self.timing.written_sectors += u64::from(sectors);
                resident.drained_at = self.memory.serve(now, self.transfer_ns(sectors));
                return now;
            }
            Event::Read { sectors } => self.read_memory(now, sectors),
            Event::CachedRead { sector, is_first } => {
                *resident.kept_sectors.entry(sector).or_insert_with(|| match is_first {
                    true => self.read_memory(now, 1),
                    false => now + self.gpu.cache_ns,
                })
            }
            Event::Atomic { sectors, missed, queue } => {
                self.timing.atomic_sectors += u64::from(sectors);
                self.timing.read_sectors += u64::from(missed);
                self.memory.serve(now, self.transfer_ns(missed));
                let mut served = self.cache.serve(now, self.transfer_ns(sectors) / CACHE_SPEEDUP);
                if let Some((sector, lanes)) = queue {
                    let queue = self.contended.entry(sector).or_default();
                    served = queue.serve(served, f64::from(lanes) * SAME_WORD_NS);
                    resident.drained_at = resident.drained_at.max(served);
                }
                served + self.gpu.cache_ns
            }
        };
        let earlier = runner.arrivals.last().copied().unwrap_or(0.0);
        runner.arrivals.push(arrival.max(earlier));
        now
    }

    /// Does one quantum of work, and puts the rest back.
    fn work(&mut self, weight: f64, passes: f64, trace: &mut Trace, core: usize, now: f64) -> f64 {
        let share = (QUANTUM / (weight * self.scale).max(passes)).min(1.0);
        if share < 1.0 {
            let rest = 1.0 - share;
            trace.events.push_front(Event::Work { weight: weight * rest, passes: passes * rest });
        }
        let cycle_ns = 1.0 / self.gpu.gigahertz;
        let instructions = weight * self.scale * share;
        let core = &mut self.cores[core];
        let issued = core.issue.serve(now, instructions / self.gpu.issue_width * cycle_ns);
        let passed = core.load_store.serve(now, passes * share * cycle_ns);
        issued.max(passed).max(now + instructions * CYCLES_PER_INSTRUCTION * cycle_ns)
    }

    /// Gives the time at which an ended workgroup leaves its core.
    fn retire(&mut self, resident: &Resident, now: f64) -> f64 {
        let leaves_at = resident.drained_at.max(now);
        self.timing.lifetimes_ns += leaves_at - resident.started_at;
        self.timing.round_trips +=
            resident.runners.iter().map(|runner| runner.round_trips).max().unwrap_or(0);
        leaves_at
    }

    fn into_timing(self) -> Timing {
        let mean = |busy: fn(&Core) -> f64| {
            self.cores.iter().map(busy).sum::<f64>() / self.cores.len() as f64
        };
        Timing {
            memory_busy_ns: self.memory.busy_ns,
            issue_busy_ns: mean(|core| core.issue.busy_ns),
            load_store_busy_ns: mean(|core| core.load_store.busy_ns),
            ..self.timing
        }
    }
}
