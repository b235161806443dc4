//! `double-buffered`: one barrier, for wide subgroups in a linear layout.
//!
//! 1. Each segment of invocations folds itself, and its last invocation writes the segment's slot. For a
//!    scan a segment is a subgroup. For a reduction it is a block of 16 lanes, which GPUs fold faster.
//! 2. After the barrier every block of 16 lanes reads all the slots, and a butterfly joins them.
//!
//! Every subgroup repeats step 2, which pays only when there are few of them. Calls take two buffers
//! of slots in turn, so the next may write while this one still reads.

use super::linearity::ends_segment;
use crate::{
    build::{Body, PrologueValue, Region, Segment, Slots, Value},
    catalogue::{Operation, Operator, Scalar},
    monoid::{Factor, Folder},
    plan::{Fold, FoldPlan, Planner, Resources, Rows, Task},
    subgroup::butterfly,
    target::SubgroupOps,
};
use rspirv::spirv::Op;
use std::rc::Rc;

const BLOCK: u32 = 16;
/// Narrower subgroups are better served by a raking subgroup.
const NARROWEST: u32 = 32;
/// The largest workgroup that it serves.
const LARGEST: u32 = 1024;

#[derive(Debug)]
pub struct DoubleBuffered {
    task: Task,
    /// `None` for a reduction.
    within: Option<FoldPlan>,
    /// An exclusive sum of integers is an inclusive one less the value, which GPUs do faster.
    subtracts: bool,
    segment: Segment,
    slots: Slots,
    is_guarded: bool,
}

/// A slot that a lane has read.
pub struct Read {
    segment: Value,
    exists: Value,
    is_earlier: Value,
    pub element: Vec<Value>,
}

fn length(b: &Body, segment: Segment) -> Value {
    if segment == Segment::Subgroup { b.width() } else { BLOCK.into() }
}

fn segments(b: &Body, segment: Segment) -> Value {
    b.div_ceil(b.invocations(), length(b, segment))
}

/// How many lanes it takes to read every slot: a power of two.
fn readers(b: &Body, segment: Segment) -> Value {
    let segments = segments(b, segment);
    [1, 2, 4, 8]
        .into_iter()
        .fold(1.into(), |lanes, half: u32| b.select(b.less(half, segments), 2 * half, lanes))
}

/// The value of one of this strategy's prologue values. Drivers do not move them out of the caller's loops.
pub fn work_out(b: &Body, which: PrologueValue) -> Option<Value> {
    let own = |segment| b.div(b.index(), length(b, segment));
    let first = |segment| {
        b.mul(
            b.mask(b.index(), b.sub(readers(b, segment), 1)),
            b.div_ceil(segments(b, segment), BLOCK),
        )
    };
    Some(match which {
        PrologueValue::EndsSegment(segment) => ends_segment(b, length(b, segment)),
        PrologueValue::OwnSlot(segment) => own(segment),
        PrologueValue::FirstRead(segment) => first(segment),
        PrologueValue::ReadsEarlier(segment) => b.less(first(segment), own(segment)),
        _ => return None,
    })
}

impl DoubleBuffered {
    /// With `extra` more words in each slot.
    pub fn new(planner: &Planner, task: &Task, extra: usize) -> Option<Self> {
        let config = planner.config;
        let width = config.layout.width().unwrap_or(NARROWEST);
        let suits = config.keeps_state()
            && config.has(SubgroupOps::SHUFFLE)
            && config.knows_lane()
            && width >= NARROWEST
            && width.is_multiple_of(BLOCK)
            && config
                .invocations()
                .is_none_or(|size| size.is_multiple_of(BLOCK) && size <= LARGEST);
        let is_sum = |factor: &Factor| matches!(factor, Factor::Row(Operator::IAdd, _));
        let subtracts = task.is_exclusive() && task.monoid.0.iter().all(is_sum);
        let scan = if subtracts { Operation::InclusiveScan } else { task.operation };
        let within = match task.is_scan() {
            true => Some(planner.lanes(&task.step(scan))?),
            false => None,
        };
        let segment = if task.is_scan() { width } else { BLOCK };
        let capacity = config.max_invocations.unwrap_or(LARGEST).min(LARGEST).div_ceil(segment);
        let fits = 2 * capacity * (task.monoid.words() + extra as u32) <= planner.fold_budget();
        let parts = [task.monoid.parts(), vec![Scalar::I32; extra]].concat();
        let slots = Slots::new(config, Region::DoubleBuffer, capacity, &parts);
        let is_whole_segments = |length: &u32| length.is_multiple_of(segment) && *length > 0;
        let needs_barrier =
            |length: &u32| is_whole_segments(length) && !width.is_multiple_of(*length);
        let is_guarded = match &task.rows {
            Rows::Each(None) => true,
            Rows::Each(Some(lengths)) if !lengths.iter().any(needs_barrier) => return None,
            Rows::Each(Some(lengths)) => !lengths.iter().all(is_whole_segments),
            Rows::WholeGroup => false,
        } || config.invocations().is_none();
        let segment = if task.is_scan() { Segment::Subgroup } else { Segment::Block };
        (suits && fits).then(|| Self {
            task: task.clone(),
            within,
            subtracts,
            segment,
            slots,
            is_guarded,
        })
    }

    pub fn plan(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        Some(Rc::new(Self::new(planner, task, 0)?))
    }

    /// Step 1, without the write. A reduction's result counts only in a segment's last invocation.
    pub fn fold_segment(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let Some(within) = &self.within else {
            return butterfly::reduce_blocks(b, folder, value, BLOCK.into(), BLOCK);
        };
        let scanned = within.emit(b, folder, value);
        let less_own = |(sum, own): (&Value, &Value)| b.apply(Op::ISub, sum.ty, &[*sum, *own]);
        if self.subtracts { scanned.iter().zip(value).map(less_own).collect() } else { scanned }
    }

    pub fn publish(&self, b: &Body, buffer: Value, element: &[Value]) {
        b.when(b.prologue(PrologueValue::EndsSegment(self.segment)), || {
            b.write(
                &self.slots,
                b.add(b.prologue(PrologueValue::OwnSlot(self.segment)), buffer),
                element,
            )
        });
    }

    /// The slots that this lane reads, in order.
    pub fn read(&self, b: &Body, buffer: Value) -> Vec<Read> {
        let (segments, first) =
            (segments(b, self.segment), b.prologue(PrologueValue::FirstRead(self.segment)));
        let stretch = b.div_ceil(segments, BLOCK);
        let is_even = b.equal(b.mul(readers(b, self.segment), stretch), segments);
        let is_written = |slot| b.either(is_even, b.less(slot, segments));
        // A slot past the stretch stands for its first, so that a driver can drop the read.
        let read = |step: u32| {
            let slot = b.select(b.less(step, stretch), b.add(first, step), first);
            let is_earlier = match step {
                0 => b.prologue(PrologueValue::ReadsEarlier(self.segment)),
                _ => b.less(slot, b.prologue(PrologueValue::OwnSlot(self.segment))),
            };
            let is_due = if step == 0 { true.into() } else { b.less(step, stretch) };
            Read {
                segment: slot,
                exists: b.both(is_due, is_written(slot)),
                is_earlier,
                element: b.read(&self.slots, b.add(b.select(is_written(slot), slot, 0), buffer)),
            }
        };
        (0..self.slots.len.div_ceil(BLOCK)).map(read).collect()
    }

    /// Step 2, from what `read` and `fold_segment` gave.
    pub fn join(&self, b: &Body, folder: &Folder, reads: &[Read], local: &[Value]) -> Vec<Value> {
        let is_near = |read: &Read| {
            let start = b.mul(read.segment, length(b, self.segment));
            folder
                .length
                .map_or(true.into(), |row| b.equal(b.div(start, row), b.div(b.index(), row)))
        };
        let fold = |counts: &dyn Fn(&Read) -> Value| {
            let own = reads.iter().fold(None, |sum: Option<Vec<Value>>, read| {
                let counts = b.both(b.both(read.exists, is_near(read)), counts(read));
                let element = &read.element[..local.len()];
                Some(match sum {
                    None => folder.only_if(b, counts, element),
                    Some(sum) => b.choose(counts, &folder.combine(b, &sum, element), &sum),
                })
            });
            let most = self.slots.len.min(BLOCK);
            butterfly::reduce_repeated(
                b,
                folder,
                &own.unwrap_or_default(),
                readers(b, self.segment),
                most,
            )
        };
        self.task.results(
            || folder.combine(b, &fold(&|read| read.is_earlier), local),
            || fold(&|_| true.into()),
        )
    }
}

impl Fold for DoubleBuffered {
    fn resources(&self) -> Resources {
        let within =
            self.within.as_ref().map_or(Resources::new("butterfly"), |within| within.resources());
        let precomputed = [
            PrologueValue::EndsSegment,
            PrologueValue::OwnSlot,
            PrologueValue::FirstRead,
            PrologueValue::ReadsEarlier,
        ];
        precomputed
            .into_iter()
            .fold(Resources::new("double-buffered"), |resources, which| {
                resources.prologue(which(self.segment))
            })
            .part("within", within)
            .part("across", Resources::new("butterfly"))
            .slots(&self.slots)
            .barriers(1)
    }

    fn is_guarded(&self) -> bool {
        self.is_guarded
    }

    fn holds(&self, b: &Body, folder: &Folder) -> Value {
        let (width, invocations) = (b.width(), b.invocations());
        let is_wide = b.both(b.at_least(width, NARROWEST), b.divides(BLOCK, width));
        let has_room = b.both(b.at_least(LARGEST, invocations), b.divides(BLOCK, invocations));
        let has_whole_segments =
            folder.length.map_or(true.into(), |row| b.divides(length(b, self.segment), row));
        b.both(b.both(is_wide, has_room), has_whole_segments)
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let (buffer, local) = (b.take_buffer(), self.fold_segment(b, folder, value));
        self.publish(b, buffer, &self.task.fold_through(b, folder, &local, value));
        b.barrier();
        self.join(b, folder, &self.read(b, buffer), &local)
    }
}
