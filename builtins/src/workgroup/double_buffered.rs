//! `banked`: one barrier, for wide subgroups in a linear layout.
//!
//! 1. Each run of invocations folds itself, and its last invocation writes the run's slot. For a
//!    scan a run is a subgroup. For a reduction it is a block of 16 lanes, which GPUs fold faster.
//! 2. After the barrier every block of 16 lanes reads all the slots, and a butterfly joins them.
//!
//! Every subgroup repeats step 2, which pays only when there are few of them. Calls take two banks
//! of slots in turn, so the next may write while this one still reads.

use super::regularity::ends_run;
use crate::{
    build::{Body, Fact, Region, Run, Slots, Value},
    catalogue::{Operation, Operator, Scalar},
    monoid::{Factor, Folder},
    plan::{Fold, FoldPlan, Planner, Rows, Sheet, Task},
    setting::SubgroupOps,
    subgroup::butterfly,
};
use rspirv::spirv::Op;
use std::rc::Rc;

const BLOCK: u32 = 16;
/// Narrower subgroups are better served by a team.
const NARROWEST: u32 = 32;
/// The largest workgroup that it serves.
const LARGEST: u32 = 1024;

#[derive(Debug)]
pub struct Banked {
    task: Task,
    /// `None` for a reduction.
    within: Option<FoldPlan>,
    /// An exclusive sum of integers is an inclusive one less the value, which GPUs do faster.
    subtracts: bool,
    run: Run,
    slots: Slots,
    is_guarded: bool,
}

/// A slot that a lane has read.
pub struct Read {
    run: Value,
    exists: Value,
    is_earlier: Value,
    pub element: Vec<Value>,
}

fn length(b: &Body, run: Run) -> Value {
    if run == Run::Subgroup { b.width() } else { BLOCK.into() }
}

fn runs(b: &Body, run: Run) -> Value {
    b.div_ceil(b.invocations(), length(b, run))
}

/// How many lanes it takes to read every slot: a power of two.
fn readers(b: &Body, run: Run) -> Value {
    let runs = runs(b, run);
    [1, 2, 4, 8]
        .into_iter()
        .fold(1.into(), |lanes, half: u32| b.select(b.less(half, runs), 2 * half, lanes))
}

/// The value of one of this strategy's facts. Drivers do not move them out of the caller's loops.
pub fn work_out(b: &Body, fact: Fact) -> Option<Value> {
    let own = |run| b.div(b.index(), length(b, run));
    let first =
        |run| b.mul(b.mask(b.index(), b.sub(readers(b, run), 1)), b.div_ceil(runs(b, run), BLOCK));
    Some(match fact {
        Fact::EndsRun(run) => ends_run(b, length(b, run)),
        Fact::OwnSlot(run) => own(run),
        Fact::FirstRead(run) => first(run),
        Fact::ReadsEarlier(run) => b.less(first(run), own(run)),
        _ => return None,
    })
}

impl Banked {
    /// With `extra` more words in each slot.
    pub fn new(planner: &Planner, task: &Task, extra: usize) -> Option<Self> {
        let setting = planner.setting;
        let width = setting.layout.width().unwrap_or(NARROWEST);
        let suits = setting.keeps_state()
            && setting.has(SubgroupOps::SHUFFLE)
            && setting.knows_lane()
            && width >= NARROWEST
            && width.is_multiple_of(BLOCK)
            && setting
                .invocations()
                .is_none_or(|size| size.is_multiple_of(BLOCK) && size <= LARGEST);
        let is_sum = |factor: &Factor| matches!(factor, Factor::Row(Operator::IAdd, _));
        let subtracts = task.is_exclusive() && task.monoid.0.iter().all(is_sum);
        let scan = if subtracts { Operation::InclusiveScan } else { task.operation };
        let within = match task.is_scan() {
            true => Some(planner.lanes(&task.step(scan))?),
            false => None,
        };
        let run = if task.is_scan() { width } else { BLOCK };
        let capacity = setting.max_invocations.unwrap_or(LARGEST).min(LARGEST).div_ceil(run);
        let fits = 2 * capacity * (task.monoid.words() + extra as u32) <= planner.fold_budget();
        let parts = [task.monoid.parts(), vec![Scalar::I32; extra]].concat();
        let slots = Slots::new(setting, Region::Banks, capacity, &parts);
        let is_whole_runs = |length: &u32| length.is_multiple_of(run) && *length > 0;
        let needs_barrier = |length: &u32| is_whole_runs(length) && !width.is_multiple_of(*length);
        let is_guarded = match &task.rows {
            Rows::Each(None) => true,
            Rows::Each(Some(lengths)) if !lengths.iter().any(needs_barrier) => return None,
            Rows::Each(Some(lengths)) => !lengths.iter().all(is_whole_runs),
            Rows::WholeGroup => false,
        } || setting.invocations().is_none();
        let run = if task.is_scan() { Run::Subgroup } else { Run::Block };
        (suits && fits).then(|| Self {
            task: task.clone(),
            within,
            subtracts,
            run,
            slots,
            is_guarded,
        })
    }

    pub fn plan(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        Some(Rc::new(Self::new(planner, task, 0)?))
    }

    /// Step 1, without the write. A reduction's result counts only in a run's last invocation.
    pub fn fold_run(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let Some(within) = &self.within else {
            return butterfly::reduce_blocks(b, folder, value, BLOCK.into(), BLOCK);
        };
        let scanned = within.emit(b, folder, value);
        let less_own = |(sum, own): (&Value, &Value)| b.apply(Op::ISub, sum.ty, &[*sum, *own]);
        if self.subtracts { scanned.iter().zip(value).map(less_own).collect() } else { scanned }
    }

    pub fn publish(&self, b: &Body, bank: Value, element: &[Value]) {
        b.when(b.fact(Fact::EndsRun(self.run)), || {
            b.write(&self.slots, b.add(b.fact(Fact::OwnSlot(self.run)), bank), element)
        });
    }

    /// The slots that this lane reads, in order.
    pub fn read(&self, b: &Body, bank: Value) -> Vec<Read> {
        let (runs, first) = (runs(b, self.run), b.fact(Fact::FirstRead(self.run)));
        let stretch = b.div_ceil(runs, BLOCK);
        let is_even = b.equal(b.mul(readers(b, self.run), stretch), runs);
        let is_written = |slot| b.either(is_even, b.less(slot, runs));
        // A slot past the stretch stands for its first, so that a driver can drop the read.
        let read = |step: u32| {
            let slot = b.select(b.less(step, stretch), b.add(first, step), first);
            let is_earlier = match step {
                0 => b.fact(Fact::ReadsEarlier(self.run)),
                _ => b.less(slot, b.fact(Fact::OwnSlot(self.run))),
            };
            let is_due = if step == 0 { true.into() } else { b.less(step, stretch) };
            Read {
                run: slot,
                exists: b.both(is_due, is_written(slot)),
                is_earlier,
                element: b.read(&self.slots, b.add(b.select(is_written(slot), slot, 0), bank)),
            }
        };
        (0..self.slots.len.div_ceil(BLOCK)).map(read).collect()
    }

    /// Step 2, from what `read` and `fold_run` gave.
    pub fn join(&self, b: &Body, folder: &Folder, reads: &[Read], local: &[Value]) -> Vec<Value> {
        let is_near = |read: &Read| {
            let start = b.mul(read.run, length(b, self.run));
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
                readers(b, self.run),
                most,
            )
        };
        self.task.results(
            || folder.combine(b, &fold(&|read| read.is_earlier), local),
            || fold(&|_| true.into()),
        )
    }
}

impl Fold for Banked {
    fn sheet(&self) -> Sheet {
        let within = self.within.as_ref().map_or(Sheet::new("butterfly"), |within| within.sheet());
        let facts = [Fact::EndsRun, Fact::OwnSlot, Fact::FirstRead, Fact::ReadsEarlier];
        facts
            .into_iter()
            .fold(Sheet::new("banked"), |sheet, fact| sheet.fact(fact(self.run)))
            .part("within", within)
            .part("across", Sheet::new("butterfly"))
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
        let has_whole_runs =
            folder.length.map_or(true.into(), |row| b.divides(length(b, self.run), row));
        b.both(b.both(is_wide, has_room), has_whole_runs)
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let (bank, local) = (b.take_bank(), self.fold_run(b, folder, value));
        self.publish(b, bank, &self.task.fold_through(b, folder, &local, value));
        b.barrier();
        self.join(b, folder, &self.read(b, bank), &local)
    }
}
