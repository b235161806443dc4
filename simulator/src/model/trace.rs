//! Turns what a subgroup executes into the events that take time.
//!
//! A compiler starts loads early and uses them late, but only within straight-line code. So a read
//! does not stop its subgroup. The subgroup waits for a read when an address or an atomic needs it,
//! and otherwise at the first branch or barrier after something has used it. A branch on a constant
//! does not count, because a compiler removes it.

use super::{
    super::{
        access::{classify, space},
        buffers::Buffers,
        exchange::is_exchange,
        observer::Observer,
        program::{Pointer, Space, Step},
        registers::{Origin, Registers, lanes},
        shared::Access,
    },
    banks::Banks,
    instructions::{self, StepTally},
};
use rspirv::spirv::Op;
use std::collections::{HashMap, HashSet, VecDeque};

/// Memory moves whole sectors of this many bytes.
pub const SECTOR_BYTES: u64 = 32;
/// A core's own cache takes this many sectors in a pass.
const SECTORS_PER_PASS: u32 = 4;

#[derive(Clone, Copy)]
pub enum Event {
    /// The subgroup needs its core for instructions of this weight, and for these passes.
    Work {
        weight: f64,
        passes: f64,
    },
    /// A read of several sectors, which all come from memory.
    Read {
        sectors: u32,
    },
    /// A read within one sector, such as that of a count. Caches keep such a sector.
    CachedRead {
        sector: u64,
        is_first: bool,
    },
    Write {
        sectors: u32,
    },
    /// An atomic, which runs in the shared cache. `missed` sectors must first come from memory.
    /// `queue` is set for an update within one sector: the sector, and the most lanes on one word.
    Atomic {
        sectors: u32,
        missed: u32,
        queue: Option<(u64, u32)>,
    },
    /// The subgroup stops until a read, and all before it, have arrived.
    Wait {
        read: Origin,
        position: usize,
    },
}

/// What the subgroups of a dispatch have done between them.
#[derive(Default)]
pub struct Tally {
    /// By the step's position.
    pub steps: Vec<StepTally>,
    /// The sectors that atomics and one-sector reads have brought into the shared cache.
    cached: HashSet<u64>,
    /// Room for the addresses of one access.
    addresses: Vec<u64>,
}

impl Tally {
    pub fn new(steps: usize) -> Self {
        Self { steps: vec![StepTally::default(); steps], ..Self::default() }
    }
}

/// One subgroup's events that have yet to be timed, and the work that it has yet to make one of.
pub struct Trace {
    pub events: VecDeque<Event>,
    weight: u32,
    passes: u32,
    written_sectors: u32,
    /// The latest read or atomic. Each one's result has the next origin.
    latest: Origin,
    /// The latest read whose value an instruction has used, and that instruction's position.
    used: (Origin, usize),
    /// The latest read that the subgroup has waited for.
    awaited: Origin,
    /// The sectors of its one-sector reads. A compiler or a cache makes a repeat of one free.
    kept: HashMap<u64, Origin>,
    banks: Banks,
}

impl Trace {
    pub fn new() -> Self {
        Self {
            events: VecDeque::new(),
            weight: 0,
            passes: 0,
            written_sectors: 0,
            latest: Origin::RUN_TIME,
            used: (Origin::RUN_TIME, 0),
            awaited: Origin::RUN_TIME,
            kept: HashMap::new(),
            banks: Banks::default(),
        }
    }

    /// The subgroup has reached a barrier or its end.
    pub fn finish_phase(&mut self) {
        self.wait(self.used);
        self.flush();
    }

    fn wait(&mut self, (read, position): (Origin, usize)) {
        if read > self.awaited {
            self.awaited = read;
            self.events.push_back(Event::Wait { read, position });
        }
    }

    /// Makes events of the work so far, unless some of it still waits for a read.
    fn flush(&mut self) {
        if self.used.0 > self.awaited {
            return;
        }
        let weight = f64::from(std::mem::take(&mut self.weight));
        let passes = f64::from(std::mem::take(&mut self.passes));
        if weight + passes > 0.0 {
            self.events.push_back(Event::Work { weight, passes });
        }
        let sectors = std::mem::take(&mut self.written_sectors);
        if sectors > 0 {
            self.events.push_back(Event::Write { sectors });
        }
    }
}

pub struct Tracer<'a> {
    pub trace: &'a mut Trace,
    pub tally: &'a mut Tally,
}

impl Tracer<'_> {
    /// Counts a step whose latest operand has this origin. A step on constants is free.
    fn charge(&mut self, position: usize, step: &Step, origin: Origin) {
        self.tally.steps[position].runs += 1;
        if origin > Origin::CONSTANT {
            self.charge_weight(position, instructions::weight(step));
        }
        if origin > self.trace.used.0 {
            self.trace.used = (origin, position);
        }
    }

    fn charge_weight(&mut self, position: usize, weight: u32) {
        self.tally.steps[position].weight += u64::from(weight);
        self.trace.weight += weight;
    }

    fn charge_passes(&mut self, position: usize, passes: u32) {
        self.tally.steps[position].passes += u64::from(passes);
        self.trace.passes += passes;
    }

    fn shared_access(&mut self, position: usize, step: &Step, registers: &Registers) {
        let (access, data) = classify(step);
        let access = if step.op == Op::AtomicStore { Access::Write } else { access };
        let starts = &mut self.tally.addresses;
        starts.clear();
        starts.extend(
            lanes(registers.active).map(|lane| registers.get(step.operands[0].first, lane)),
        );
        let passes = self.trace.banks.serve(access, starts, data.count as u64);
        self.tally.steps[position].conflicts += i64::from(passes.all) - i64::from(passes.least);
        self.charge_passes(position, passes.all);
    }

    /// Leaves the access's distinct sectors in `addresses`, and gives the most lanes on one word.
    fn find_sectors(&mut self, step: &Step, registers: &Registers, base: u64) -> u32 {
        let addresses = &mut self.tally.addresses;
        addresses.clear();
        for lane in lanes(registers.active) {
            let start = Pointer(registers.get(step.operands[0].first, lane)).offset();
            addresses.extend(step.fields.iter().map(|field| base + (start + field.offset) as u64));
        }
        addresses.sort_unstable();
        let most_on_one_word = addresses.chunk_by(u64::eq).map(<[u64]>::len).max().unwrap_or(0);
        addresses.iter_mut().for_each(|address| *address /= SECTOR_BYTES);
        addresses.dedup();
        most_on_one_word as u32
    }

    /// Gives the origin of the value that the access returns.
    fn buffer_access(
        &mut self,
        position: usize,
        step: &Step,
        registers: &Registers,
        base: u64,
    ) -> Origin {
        let most_on_one_word = self.find_sectors(step, registers, base);
        let Tally { steps, cached, addresses } = &mut *self.tally;
        let sectors = addresses.len() as u32;
        let only_sector = addresses.first().copied().filter(|_| sectors == 1);
        let event = match (step.op, only_sector) {
            (Op::Store, _) => None,
            (Op::Load, None) => Some(Event::Read { sectors }),
            (Op::Load, Some(sector)) => {
                if let Some(origin) = self.trace.kept.get(&sector) {
                    return *origin;
                }
                self.trace.kept.insert(sector, Origin(self.trace.latest.0 + 1));
                Some(Event::CachedRead { sector, is_first: cached.insert(sector) })
            }
            (op, _) => {
                let is_update = !matches!(op, Op::AtomicLoad | Op::AtomicStore);
                let queue = only_sector.filter(|_| is_update).zip(Some(most_on_one_word));
                let missed = addresses.iter().filter(|sector| cached.insert(**sector)).count();
                Some(Event::Atomic { sectors, missed: missed as u32, queue })
            }
        };
        // A GPU keeps a sector that every lane reads in its constant cache or in a register.
        if !matches!(event, Some(Event::CachedRead { is_first: false, .. })) {
            steps[position].sectors += u64::from(sectors);
            self.charge_passes(position, sectors.div_ceil(SECTORS_PER_PASS));
        }
        let Some(event) = event else {
            self.trace.written_sectors += sectors;
            return Origin::RUN_TIME;
        };
        // An atomic's time is already fixed, since the subgroup has paused before it.
        if step.op == Op::Load {
            self.trace.wait((registers.latest_origin(&step.operands[..1]), position));
            self.trace.flush();
        }
        self.trace.events.push_back(event);
        self.trace.latest.0 += 1;
        self.trace.latest
    }
}

impl Observer for Tracer<'_> {
    fn block(&mut self, position: usize) {
        self.tally.steps[position].runs += 1;
    }

    fn compute(&mut self, position: usize, step: &Step, registers: &mut Registers) {
        let mut origin = registers.latest_origin(&step.operands);
        if is_exchange(step.op) {
            origin = origin.max(Origin::RUN_TIME);
            self.charge_passes(position, instructions::shuffles(step));
        }
        if instructions::is_division(step.op)
            && registers.latest_origin(&step.operands[1..]) > Origin::CONSTANT
        {
            self.charge_weight(position, instructions::DIVISION * step.result.count as u32);
        }
        self.charge(position, step, origin);
        registers.set_origin(step.result, origin);
    }

    fn branch(&mut self, position: usize, step: &Step, registers: &Registers) {
        let origin = registers.latest_origin(&step.operands[..1]);
        self.charge(position, step, origin);
        if origin > Origin::CONSTANT {
            self.trace.wait(self.trace.used);
        }
    }

    fn before_atomic(&mut self, position: usize, step: &Step, registers: &Registers) {
        self.trace.wait((registers.latest_origin(&step.operands), position));
        self.trace.flush();
    }

    fn access(
        &mut self,
        position: usize,
        step: &Step,
        registers: &mut Registers,
        buffers: &Buffers,
    ) {
        // A load's or a store's further words are flags, which name no values.
        let inputs = match step.op {
            Op::Load => &step.operands[..1],
            Op::Store => &step.operands[..2],
            _ => &step.operands[..],
        };
        let origin = registers.latest_origin(inputs).max(Origin::RUN_TIME);
        self.charge(position, step, origin);
        let result = match space(registers, step) {
            Space::Buffer(slot) => {
                self.buffer_access(position, step, registers, buffers.base_address(slot))
            }
            _ => {
                self.shared_access(position, step, registers);
                origin
            }
        };
        registers.set_origin(step.result, result);
    }
}
