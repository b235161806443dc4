//! `double-buffered`: one barrier, for wide subgroups in a linear layout.
//!
//! 1. Each segment folds itself and writes its slot. A segment is a subgroup, or a block of lanes.
//! 2. After the barrier each lane folds a stretch of the slots, and the lanes join their stretches.
//!
//! Every subgroup repeats step 2, which pays only when there are few of them. Calls take two buffers
//! of slots in turn, so the next may write while this one still reads. The tuning sets the sizes.

use super::linearity::ends_segment;
use crate::{
    build::{Body, Division, Part, PrologueValue, Region, Slots, Value},
    catalogue::Operation,
    monoid::{Factor, Folder},
    plan::{Fold, FoldPlan, Planner, Resources, Rows, Task},
    subgroup::{butterfly, kogge_stone::KoggeStone, native::Native},
    target::{SubgroupOps, Support, Tuning},
};
use rspirv::spirv::Op;
use std::rc::Rc;

/// The most lanes that read. Every subgroup, even a short one, has so many.
const READERS: u32 = 16;
/// Narrower subgroups are better served by raking.
const NARROWEST: u32 = 32;
/// The largest workgroup that it serves.
const LARGEST: u32 = 1024;

#[derive(Debug)]
pub struct DoubleBuffered {
    task: Task,
    division: Division,
    /// `None` for a butterfly.
    within: Option<FoldPlan>,
    across: Option<FoldPlan>,
    /// An exclusive sum of integers is an inclusive one less the value, which GPUs do faster.
    subtracts: bool,
    all_store: bool,
    /// The last is a spare, for the stores that do not count.
    slots: Slots,
    /// The longest that a stretch can be.
    reads: u32,
    is_guarded: bool,
}

/// A slot that a lane has read.
struct Read {
    counts: Value,
    is_earlier: Value,
    element: Vec<Value>,
}

impl Division {
    fn length(self, b: &Body) -> Value {
        self.block.map_or_else(|| b.width(), Value::from)
    }

    /// Those that one fold spans.
    fn segments(self, b: &Body) -> Value {
        b.div_ceil(self.row.map_or_else(|| b.invocations(), Value::from), self.length(b))
    }

    fn stretch(self, b: &Body) -> Value {
        b.max(b.min(self.stretch, self.segments(b)), b.div_ceil(self.segments(b), READERS))
    }

    /// How many lanes it takes to read them: a power of two.
    fn readers(self, b: &Body) -> Value {
        let needed = b.div_ceil(self.segments(b), self.stretch(b));
        [1, 2, 4, 8]
            .into_iter()
            .fold(1.into(), |lanes, half: u32| b.select(b.less(half, needed), 2 * half, lanes))
    }

    /// The slot of the first segment that the caller's fold spans.
    fn start(self, b: &Body) -> Value {
        self.row.map_or(0.into(), |row| b.mul(b.div(b.index(), row), self.segments(b)))
    }

    /// Drivers do not move these out of the caller's loops, so the prologue works them out.
    pub fn work_out(self, b: &Body, part: Part) -> Value {
        let own = || b.div(b.index(), self.length(b));
        let first = || {
            b.add(
                self.start(b),
                b.mul(b.mask(b.index(), b.sub(self.readers(b), 1)), self.stretch(b)),
            )
        };
        // An instruction would count a stretch once for each lane that reads it.
        let reads = || {
            if self.joins_natively {
                b.either(b.equal(self.readers(b), 1), b.less(b.lane(), self.readers(b)))
            } else {
                true.into()
            }
        };
        match part {
            Part::EndsSegment => ends_segment(b, self.length(b)),
            Part::OwnSlot => own(),
            Part::OwnOrSpare(spare) => b.select(ends_segment(b, self.length(b)), own(), spare),
            Part::FirstRead => first(),
            Part::Reads => reads(),
            Part::EarlierReads => b.select(reads(), b.sub(b.max(own(), first()), first()), 0),
            Part::ReadsEarlier => b.both(reads(), b.less(first(), own())),
        }
    }
}

impl DoubleBuffered {
    pub fn plan(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        let (config, reduce) =
            (planner.config, Native::plan(planner.config, &task.step(Operation::Reduce)));
        let width = config.layout.width().unwrap_or(NARROWEST);
        let suits = config.keeps_state()
            && config.has(SubgroupOps::SHUFFLE)
            && config.knows_lane()
            && width >= NARROWEST
            && width.is_multiple_of(READERS)
            && config
                .invocations()
                .is_none_or(|size| size.is_multiple_of(READERS) && size <= LARGEST);
        let support = match reduce {
            None => Support::Shuffles,
            Some(_) if task.monoid.rounds() => Support::Floats,
            Some(_) if task.is_whole() && matches!(task.monoid.0[..], [Factor::Row(..)]) => {
                Support::Word
            }
            Some(_) => Support::Integers,
        };
        let schedule = config.tuning.schedule(support, task.is_scan(), config.layout.width());
        let subtracts = task.is_exclusive() && task.monoid.is_integer_sum();
        let scan = task.step(if subtracts { Operation::InclusiveScan } else { task.operation });
        let (block, within) = match (task.is_scan(), schedule.block) {
            (true, Some(_)) if config.layout.width().is_some() => {
                (None, Some(KoggeStone::plan(config, &scan)?))
            }
            (true, _) => (None, Some(planner.lanes(&scan)?)),
            (false, None) if reduce.is_some() => (None, reduce.clone()),
            (false, block) => (Some(block.unwrap_or(READERS)), None),
        };
        let length = block.unwrap_or(width);
        let is_whole_segments = |row: &u32| row.is_multiple_of(length) && *row > 0;
        let needs_barrier = |row: &u32| is_whole_segments(row) && !width.is_multiple_of(*row);
        let (row, is_guarded) = match &task.rows {
            Rows::Each(None) => (None, true),
            Rows::Each(Some(rows)) if !rows.iter().any(needs_barrier) => return None,
            Rows::Each(Some(rows)) => (
                rows.first().copied().filter(|row| rows.len() == 1 && *row <= LARGEST),
                !rows.iter().all(is_whole_segments),
            ),
            Rows::WholeGroup => (None, false),
        };
        let capacity = config.max_invocations.unwrap_or(LARGEST).min(LARGEST).div_ceil(length);
        let slots =
            Slots::interleaved(config, Region::DoubleBuffer, capacity + 1, &task.monoid.parts());
        let spanned = row.map_or(capacity, |row| row / length);
        let across = reduce.filter(|_| schedule.joins_natively);
        // On NVIDIA `atomic` is cheaper than joining so many.
        let is_crowded = (config.tuning, support, task.is_scan())
            == (Tuning::Balanced, Support::Word, false)
            && config.invocations().is_some_and(|size| size / width > READERS);
        (suits && !is_crowded && 2 * slots.words_taken() <= planner.fold_budget()).then(|| {
            Rc::new(Self {
                task: task.clone(),
                division: Division {
                    block,
                    row,
                    stretch: schedule.stretch,
                    joins_natively: across.is_some(),
                },
                within,
                across,
                subtracts,
                all_store: schedule.all_store
                    && config.features.cheap_atomic_stores
                    && slots.is_of_words()
                    && task.monoid.words() <= 3,
                slots,
                reads: schedule.stretch.min(spanned).max(spanned.div_ceil(READERS)),
                is_guarded: is_guarded
                    || config.invocations().is_none()
                    || config.layout.width().is_none(),
            }) as _
        })
    }

    fn part(&self, b: &Body, part: Part) -> Value {
        b.prologue(PrologueValue::Of(self.division, part))
    }

    /// How a segment's fold gets to its slot. After a reduction that commutes, every lane has it.
    fn store(&self) -> Part {
        match self.all_store {
            true if !self.task.is_scan() && self.task.monoid.commutes() => Part::OwnSlot,
            true => Part::OwnOrSpare(self.slots.len - 1),
            false => Part::EndsSegment,
        }
    }

    /// Step 1, without the write. A reduction's result counts only in a segment's last invocation.
    fn fold_segment(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let Some(within) = &self.within else {
            let block = self.division.block.unwrap_or(READERS);
            return butterfly::reduce_blocks(b, folder, value, block.into(), block);
        };
        let scanned = within.emit(b, folder, value);
        let less_own = |(sum, own): (&Value, &Value)| b.apply(Op::ISub, sum.ty, &[*sum, *own]);
        if self.subtracts { scanned.iter().zip(value).map(less_own).collect() } else { scanned }
    }

    /// The slots that this lane reads, in order.
    fn read(&self, b: &Body, folder: &Folder, slots: &Slots) -> Vec<Read> {
        let (division, first) = (self.division, self.part(b, Part::FirstRead));
        let (segments, stretch, length) =
            (division.segments(b), division.stretch(b), division.length(b));
        let is_even = b.equal(b.mul(division.readers(b), stretch), segments);
        let is_even = b
            .both(is_even, division.row.map_or(true.into(), |row| b.divides(row, b.invocations())));
        let end = b.min(b.add(division.start(b), segments), b.div_ceil(b.invocations(), length));
        let read = |step: u32| {
            // A slot past the stretch stands for its first, so that a driver can drop the read.
            let is_due = if step == 0 { true.into() } else { b.less(step, stretch) };
            let slot = b.select(is_due, b.add(first, step), first);
            let is_written = b.either(is_even, b.less(slot, end));
            let in_own_row = |row| b.equal(b.div(b.mul(slot, length), row), b.div(b.index(), row));
            let is_near =
                folder.length.filter(|_| division.row.is_none()).map_or(true.into(), in_own_row);
            let is_earlier = match step {
                0 => self.part(b, Part::ReadsEarlier),
                _ => b.less(step, self.part(b, Part::EarlierReads)),
            };
            let counts = b.both(b.both(is_due, is_written), is_near);
            Read { counts, is_earlier, element: b.read(slots, b.select(is_written, slot, 0)) }
        };
        (0..self.reads).map(read).collect()
    }

    /// Step 2: the fold of the slots that `wanted` keeps.
    fn join(
        &self,
        b: &Body,
        folder: &Folder,
        reads: &[Read],
        wanted: impl Fn(&Read) -> Value,
    ) -> Vec<Value> {
        let own = reads.iter().fold(None, |sum: Option<Vec<Value>>, read| {
            let counts = b.both(read.counts, wanted(read));
            Some(match sum {
                None => folder.only_if(b, counts, &read.element),
                Some(sum) => b.choose(counts, &folder.combine(b, &sum, &read.element), &sum),
            })
        });
        let (own, readers) = (own.unwrap_or_default(), self.division.readers(b));
        b.update(b.differs(readers, 1), &own, || match &self.across {
            Some(native) => native.emit(b, folder, &own),
            None => {
                butterfly::reduce_repeated(b, folder, &own, readers, READERS.min(self.slots.len))
            }
        })
    }
}

impl Fold for DoubleBuffered {
    fn resources(&self) -> Resources {
        let of = |step: &Option<FoldPlan>| {
            step.as_ref().map_or(Resources::new("butterfly"), |own| own.resources())
        };
        [
            self.store(),
            Part::OwnSlot,
            Part::FirstRead,
            Part::Reads,
            Part::ReadsEarlier,
            Part::EarlierReads,
        ]
        .into_iter()
        .fold(Resources::new("double-buffered"), |all, part| {
            all.prologue(PrologueValue::Of(self.division, part))
        })
        .part("within", of(&self.within))
        .part("across", of(&self.across))
        .slots(&self.slots)
        .barriers(1)
    }

    fn is_guarded(&self) -> bool {
        self.is_guarded
    }

    fn holds(&self, b: &Body, folder: &Folder) -> Value {
        let (width, invocations) = (b.width(), b.invocations());
        let is_wide = b.both(b.at_least(width, NARROWEST), b.divides(READERS, width));
        let has_room = b.both(b.at_least(LARGEST, invocations), b.divides(READERS, invocations));
        let has_whole_segments =
            folder.length.map_or(true.into(), |row| b.divides(self.division.length(b), row));
        b.both(b.both(is_wide, has_room), has_whole_segments)
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let (slots, local) = (b.take_buffer(&self.slots), self.fold_segment(b, folder, value));
        let (whole, store) =
            (self.task.fold_through(b, folder, &local, value), self.part(b, self.store()));
        match self.all_store {
            true => b.write_racing(&slots, store, &whole),
            false => b.when(store, || b.write(&slots, self.part(b, Part::OwnSlot), &whole)),
        }
        b.barrier();
        let reads = self.read(b, folder, &slots);
        let counts_once =
            if folder.monoid.is_idempotent() { true.into() } else { self.part(b, Part::Reads) };
        self.task.results(
            || folder.combine(b, &self.join(b, folder, &reads, |read| read.is_earlier), &local),
            || self.join(b, folder, &reads, |_| counts_once),
        )
    }
}
