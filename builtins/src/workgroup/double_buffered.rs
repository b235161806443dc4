//! `double-buffered`: a reduction or a scan with one barrier, for wide subgroups.
//!
//! The workgroup is divided into *segments* of consecutive invocations. A segment is a whole
//! subgroup, or a block of 16 lanes. Each segment has one *slot* in shared memory.
//!
//! 1. Each segment folds its own values, and writes its total to its slot.
//! 2. There is one barrier.
//! 3. In every subgroup, each lane reads a few of the slots, and the lanes combine what they have
//!    read. A reduction keeps every slot. A scan keeps only the slots of earlier segments, and adds
//!    that prefix to its result from step 1.
//!
//! For an inclusive sum of ones over 128 invocations at width 32, as invocation 70 sees it:
//!
//! ```text
//! step 1   it is lane 6 of segment 2, so its local result is 7; the slots get 32 32 32 32
//! step 3   four lanes read one slot each and keep 32 32 0 0, which add up to 64
//! result   64 + 7 = 71
//! ```
//!
//! Every subgroup repeats step 3, which pays only when subgroups are wide and so are few.
//! `segmentation.rs` says which lane reads which slots.
//!
//! There are two buffers of slots, and calls use them in turn. So the next call can write while
//! this one is still reading, and no second barrier is needed.
//!
//! - **Preconditions:** a linear layout, shuffles, and private variables that code at the start of
//!   the entry point (the *prologue*) can set. The width and the workgroup's size are
//!   multiples of 16, and there are at most 1,024 invocations. Rows must be whole segments.
//!   Whatever is not known at link time is checked by a guard.
//! - **Barriers:** one.
//! - **Scratch:** two buffers, each with a slot for every segment and a spare slot.

use super::segmentation::MAX_READERS;
use crate::{
    build::{Body, PrologueValue, Region, SegmentValue, Segmentation, Slots, Value},
    catalogue::Operation,
    monoid::{Factor, Folder},
    plan::{Fold, FoldPlan, Planner, Resources, Rows, Task},
    subgroup::{butterfly, kogge_stone::KoggeStone, native::Native},
    target::{Config, Method, NativeSupport, Schedule, SubgroupOps},
};
use std::rc::Rc;

/// The lanes in a segment that is reduced by shuffles. Shuffles within 16 lanes are the cheapest.
const BLOCK_LANES: u32 = 16;
/// The largest workgroup that it serves. This bounds the scratch where the size is open.
const MAX_INVOCATIONS: u32 = 1024;

#[derive(Debug)]
pub struct DoubleBuffered {
    task: Task,
    segmentation: Segmentation,
    within: SegmentFold,
    /// The driver's reduction, if that combines the lanes in step 3. Otherwise a butterfly does.
    across: Option<FoldPlan>,
    store: Store,
    slots: Slots,
    /// The most slots that one lane reads.
    max_reads: u32,
    is_guarded: bool,
}

/// How step 1 folds a segment.
#[derive(Debug)]
enum SegmentFold {
    /// A butterfly reduces each block of `BLOCK_LANES` lanes.
    Blocks,
    /// This plan folds the whole subgroup.
    Subgroup(FoldPlan),
    /// This inclusive scan runs over the subgroup, and each lane then subtracts its own value. For
    /// an exclusive sum of integers, GPUs do that faster than an exclusive scan.
    InclusiveMinusValue(FoldPlan),
}

/// How a segment's total gets into its slot.
#[derive(Clone, Copy, Debug)]
enum Store {
    /// The segment's last invocation writes it, inside a branch.
    ByLastInvocation,
    /// Every invocation has the total, and they all write it. This needs no branch.
    ByEveryInvocation,
    /// The last invocation writes it, and the others write to the spare slot. This needs no branch.
    WithSpareSlot,
}

/// What is known at link time about the rows of a fold.
struct RowShape {
    /// The length of every row, if all the calls give the same constant.
    length: Option<u32>,
    /// Some call's rows may not be whole segments.
    needs_guard: bool,
}

/// One slot that a lane has read in step 3.
struct Read {
    element: Vec<Value>,
    /// The slot has been written, and belongs to the lane's own fold.
    is_valid: Value,
    /// The slot goes into the prefix of a scan: its segment comes before the lane's own.
    is_earlier: Value,
}

/// The promised width. With no promise this is the narrowest width that the guard accepts, which
/// gives the most segments.
pub fn planned_width(config: &Config) -> u32 {
    config.layout.width().unwrap_or(config.policy().double_buffered_min_width)
}

/// How far the driver's own instructions can reduce a task's elements.
pub fn native_support(config: &Config, task: &Task) -> NativeSupport {
    if Native::plan(config, &task.step(Operation::Reduce)).is_none() {
        NativeSupport::None
    } else if task.monoid.rounds() {
        NativeSupport::Floats
    } else if task.is_whole_group() && matches!(task.monoid.factors[..], [Factor::BuiltIn(..)]) {
        NativeSupport::OneInteger
    } else {
        NativeSupport::Integers
    }
}

/// Checks the preconditions that do not depend on the task, as far as they are known.
fn target_allows(config: &Config) -> bool {
    let can_shuffle = config.has(SubgroupOps::SHUFFLE) && config.knows_lane();
    let has_whole_blocks = planned_width(config).is_multiple_of(MAX_READERS);
    let size_fits = config
        .invocations()
        .is_none_or(|size| size.is_multiple_of(MAX_READERS) && size <= MAX_INVOCATIONS);
    config.keeps_state() && can_shuffle && has_whole_blocks && size_fits
}

fn plan_segment_fold(planner: &Planner, task: &Task, schedule: Schedule) -> Option<SegmentFold> {
    let config = planner.config;
    if !task.is_scan() {
        return Some(match Native::plan(config, &task.step(Operation::Reduce)) {
            Some(native) if schedule.within == Method::Instruction => SegmentFold::Subgroup(native),
            _ => SegmentFold::Blocks,
        });
    }
    let plan_scan = |operation| {
        let scan = task.step(operation);
        // With no promised width, a scan by shuffles would be a loop, and slower than the instruction.
        if schedule.within == Method::Shuffles && config.layout.width().is_some() {
            KoggeStone::plan(config, &scan)
        } else {
            planner.lane_fold(&scan)
        }
    };
    if task.is_exclusive() && task.monoid.is_integer_sum() {
        plan_scan(Operation::InclusiveScan).map(SegmentFold::InclusiveMinusValue)
    } else {
        plan_scan(task.operation).map(SegmentFold::Subgroup)
    }
}

/// Returns `None` if the lengths are known, and none of them is both a whole number of segments
/// and too long for `lane-rows`, which needs no barrier at all.
fn row_shape(rows: &Rows, width: u32, segment_length: u32) -> Option<RowShape> {
    let lengths = match rows {
        Rows::WholeGroup => return Some(RowShape { length: None, needs_guard: false }),
        Rows::Each(None) => return Some(RowShape { length: None, needs_guard: true }),
        Rows::Each(Some(lengths)) => lengths,
    };
    let is_whole_segments = |length: &u32| *length > 0 && length.is_multiple_of(segment_length);
    let crosses_subgroups = |length: &u32| !width.is_multiple_of(*length);
    if !lengths.iter().any(|length| is_whole_segments(length) && crosses_subgroups(length)) {
        return None;
    }
    let only_length = if lengths.len() == 1 { lengths.first().copied() } else { None };
    Some(RowShape {
        length: only_length.filter(|length| *length <= MAX_INVOCATIONS),
        needs_guard: !lengths.iter().all(is_whole_segments),
    })
}

fn plan_store(config: &Config, task: &Task, slots: &Slots) -> Store {
    let can_race = config.features.cheap_atomic_stores && slots.is_all_words();
    if !can_race || task.monoid.words() > config.policy().branchless_store_max_words {
        Store::ByLastInvocation
    } else if !task.is_scan() && task.monoid.commutes() {
        Store::ByEveryInvocation
    } else {
        Store::WithSpareSlot
    }
}

impl DoubleBuffered {
    /// The caller must make sure of the linear layout, as `IfLinear` does.
    pub fn plan(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        let config = planner.config;
        if !target_allows(config) {
            return None;
        }
        let support = native_support(config, task);
        let schedule = config.policy().schedule(support, task.is_scan(), config.layout.width());

        // Step 1: how the workgroup is divided, and how each segment is folded.
        let within = plan_segment_fold(planner, task, schedule)?;
        let block = matches!(within, SegmentFold::Blocks).then_some(BLOCK_LANES);
        let width = planned_width(config);
        let segment_length = block.unwrap_or(width);
        let rows = row_shape(&task.rows, width, segment_length)?;

        // The slots: one for each segment and a spare, in each of the two buffers.
        let max_invocations =
            config.max_invocations.unwrap_or(MAX_INVOCATIONS).min(MAX_INVOCATIONS);
        let max_segments = max_invocations.div_ceil(segment_length);
        let parts = task.monoid.parts();
        let slots = Slots::interleaved(config, Region::DoubleBuffer, max_segments + 1, &parts);
        if 2 * slots.total_words() > planner.fold_budget() {
            return None;
        }

        // Step 3: how many slots a lane reads, and how the lanes combine them.
        let segments_per_fold = rows.length.map_or(max_segments, |row| row / segment_length);
        let preferred_reads = schedule.stretch.min(segments_per_fold);
        let max_reads = preferred_reads.max(segments_per_fold.div_ceil(MAX_READERS));
        let across = match schedule.across {
            Method::Instruction => Native::plan(config, &task.step(Operation::Reduce)),
            Method::Shuffles => None,
        };

        let has_open_shape = config.invocations().is_none() || config.layout.width().is_none();
        Some(Rc::new(Self {
            task: task.clone(),
            segmentation: Segmentation {
                block,
                row: rows.length,
                stretch: schedule.stretch,
                joins_natively: across.is_some(),
            },
            within,
            across,
            store: plan_store(config, task, &slots),
            slots,
            max_reads,
            is_guarded: rows.needs_guard || has_open_shape,
        }))
    }

    /// Loads one of the values that the prologue has computed for this plan.
    fn load(&self, b: &Body, value: SegmentValue) -> Value {
        b.prologue_value(PrologueValue::Segment(self.segmentation, value))
    }

    /// The prologue value that the store needs: a condition for a branch, or else a slot.
    fn store_operand(&self) -> SegmentValue {
        match self.store {
            Store::ByLastInvocation => SegmentValue::EndsSegment,
            Store::ByEveryInvocation => SegmentValue::Slot,
            Store::WithSpareSlot => SegmentValue::SlotOrSpare(self.slots.last()),
        }
    }

    /// Step 1, without the write. A reduction is sure to be right only in a segment's last lane.
    fn fold_segment(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        match &self.within {
            SegmentFold::Blocks => {
                butterfly::reduce_blocks(b, folder, value, BLOCK_LANES.into(), BLOCK_LANES)
            }
            SegmentFold::Subgroup(plan) => plan.emit(b, folder, value),
            SegmentFold::InclusiveMinusValue(plan) => {
                b.sub_each(&plan.emit(b, folder, value), value)
            }
        }
    }

    /// The write of step 1.
    fn store_total(&self, b: &Body, slots: &Slots, total: &[Value]) {
        let operand = self.load(b, self.store_operand());
        match self.store {
            Store::ByLastInvocation => {
                b.when(operand, || b.write(slots, self.load(b, SegmentValue::Slot), total));
            }
            Store::ByEveryInvocation | Store::WithSpareSlot => {
                b.write_racing(slots, operand, total)
            }
        }
    }

    /// The reads of step 3: this lane's stretch of slots, in order.
    fn read_stretch(&self, b: &Body, folder: &Folder, slots: &Slots) -> Vec<Read> {
        let segmentation = self.segmentation;
        let first = self.load(b, SegmentValue::FirstRead);
        let segments = segmentation.segments(b);
        let stretch = segmentation.slots_per_reader(b);
        let segment_length = segmentation.segment_length(b);

        // Usually the readers cover the slots exactly, and the driver then drops the checks of `end`.
        let covers_exactly = b.equal(b.mul(segmentation.readers(b), stretch), segments);
        let has_whole_rows =
            segmentation.row.map_or(true.into(), |row| b.divides(row, b.invocations()));
        let reads_only_written_slots = b.both(covers_exactly, has_whole_rows);
        let end_of_row = b.add(segmentation.first_slot_of_row(b), segments);
        let end = b.min(end_of_row, b.div_ceil(b.invocations(), segment_length));

        // Where the rows' length is not a constant, a lane reads the slots of every row, and has to
        // leave out those of other rows.
        let is_in_same_row = |slot| match (folder.length, segmentation.row) {
            (Some(row), None) => {
                b.equal(b.div(b.mul(slot, segment_length), row), b.div(b.index(), row))
            }
            _ => true.into(),
        };
        let read = |step: u32| {
            // A read past the stretch uses its first slot instead, so that a driver can drop it.
            let is_in_stretch = if step == 0 { true.into() } else { b.less(step, stretch) };
            let slot = b.select(is_in_stretch, b.add(first, step), first);
            let is_written = b.either(reads_only_written_slots, b.less(slot, end));
            let is_in_row = is_in_same_row(slot);
            let is_earlier = match step {
                0 => self.load(b, SegmentValue::FirstReadIsEarlier),
                _ => b.less(step, self.load(b, SegmentValue::EarlierReads)),
            };
            let is_valid = b.both(b.both(is_in_stretch, is_written), is_in_row);
            // A read past the last written slot uses slot 0 instead, which keeps it in bounds.
            let element = b.read(slots, b.select(is_written, slot, 0));
            Read { element, is_valid, is_earlier }
        };
        (0..self.max_reads).map(read).collect()
    }

    /// The rest of step 3: the fold, over all the readers, of the valid slots that are `wanted`.
    fn combine_reads(
        &self,
        b: &Body,
        folder: &Folder,
        reads: &[Read],
        wanted: impl Fn(&Read) -> Value,
    ) -> Vec<Value> {
        let mut stretch_total = Vec::new();
        for (step, read) in reads.iter().enumerate() {
            let counts = b.both(read.is_valid, wanted(read));
            stretch_total = if step == 0 {
                folder.or_identity(b, counts, &read.element)
            } else {
                let combined = folder.combine(b, &stretch_total, &read.element);
                b.select_each(counts, &combined, &stretch_total)
            };
        }
        let readers = self.segmentation.readers(b);
        let max_readers = MAX_READERS.min(self.slots.len);
        b.update_if(b.differs(readers, 1), &stretch_total, || match &self.across {
            Some(native) => native.emit(b, folder, &stretch_total),
            None => butterfly::reduce_repeated(b, folder, &stretch_total, readers, max_readers),
        })
    }
}

impl Fold for DoubleBuffered {
    fn resources(&self) -> Resources {
        let butterfly = || Resources::new("butterfly");
        let within = match &self.within {
            SegmentFold::Blocks => butterfly(),
            SegmentFold::Subgroup(plan) | SegmentFold::InclusiveMinusValue(plan) => {
                plan.resources()
            }
        };
        let across = self.across.as_ref().map_or_else(butterfly, |native| native.resources());
        let mut resources = Resources::new("double-buffered")
            .with_part("within", within)
            .with_part("across", across)
            .with_slots(&self.slots);
        for value in [
            self.store_operand(),
            SegmentValue::Slot,
            SegmentValue::FirstRead,
            SegmentValue::IsReader,
            SegmentValue::FirstReadIsEarlier,
            SegmentValue::EarlierReads,
        ] {
            resources =
                resources.with_prologue_value(PrologueValue::Segment(self.segmentation, value));
        }
        resources
    }

    fn is_guarded(&self) -> bool {
        self.is_guarded
    }

    fn guard(&self, b: &Body, folder: &Folder) -> Value {
        let width = b.width();
        let invocations = b.invocations();
        let min_width = b.config.policy().double_buffered_min_width;
        let width_fits = b.both(b.at_least(width, min_width), b.divides(MAX_READERS, width));
        let size_fits =
            b.both(b.at_least(MAX_INVOCATIONS, invocations), b.divides(MAX_READERS, invocations));
        let rows_fit = match folder.length {
            Some(row) => b.divides(self.segmentation.segment_length(b), row),
            None => true.into(),
        };
        b.both(b.both(width_fits, size_fits), rows_fit)
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let slots = b.take_buffer(&self.slots);
        let local = self.fold_segment(b, folder, value);
        let segment_total = self.task.inclusive_result(b, folder, &local, value);
        self.store_total(b, &slots, &segment_total);

        b.barrier();

        let reads = self.read_stretch(b, folder, &slots);
        // With a min or an or, a slot may safely be counted by several lanes.
        let counts_in_total = if folder.monoid.is_idempotent() {
            true.into()
        } else {
            self.load(b, SegmentValue::IsReader)
        };
        let scanned = || {
            let prefix = self.combine_reads(b, folder, &reads, |read| read.is_earlier);
            folder.combine(b, &prefix, &local)
        };
        let total = || self.combine_reads(b, folder, &reads, |_| counts_in_total);
        self.task.results(scanned, total)
    }
}
