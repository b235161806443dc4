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
    build::{Body, Region, Slots, Value},
    catalogue::Scalar,
    monoid::Folder,
    plan::{Fold, FoldPlan, Planner, Rows, Sheet, Task},
    setting::SubgroupOps,
    subgroup::butterfly,
};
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
    slots: Slots,
    is_guarded: bool,
}

/// Gives the place of a run's slot in this call's bank.
pub type Bank<'a> = &'a dyn Fn(Value) -> Value;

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
        let within = match task.is_scan() {
            true => Some(planner.lanes(&task.step(task.operation))?),
            false => None,
        };
        let run = if task.is_scan() { width } else { BLOCK };
        let capacity = setting.max_invocations.unwrap_or(LARGEST).min(LARGEST).div_ceil(run);
        let fits = 2 * capacity * (task.monoid.words() + extra as u32) <= planner.fold_budget();
        let parts = [task.monoid.parts(), vec![Scalar::I32; extra]].concat();
        let slots = Slots::new(setting, Region::Banks, 2 * capacity, &parts);
        let is_whole_runs = |length: &u32| length.is_multiple_of(run) && *length > 0;
        let is_guarded = match &task.rows {
            Rows::Each(None) => true,
            Rows::Each(Some(lengths)) if !lengths.iter().any(is_whole_runs) => return None,
            Rows::Each(Some(lengths)) => !lengths.iter().all(is_whole_runs),
            Rows::WholeGroup => false,
        } || setting.invocations().is_none();
        (suits && fits).then(|| Self { task: task.clone(), within, slots, is_guarded })
    }

    pub fn plan(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        planner.setting.linear_width()?;
        Some(Rc::new(Self::new(planner, task, 0)?))
    }

    fn run(&self, b: &Body) -> Value {
        if self.task.is_scan() { b.width() } else { BLOCK.into() }
    }

    /// Step 1, without the write. A reduction's result counts only in a run's last invocation.
    pub fn fold_run(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        match &self.within {
            Some(within) => within.emit(b, folder, value),
            None => butterfly::reduce_blocks(b, folder, value, BLOCK.into(), BLOCK),
        }
    }

    pub fn publish(&self, b: &Body, bank: Bank, slot: &[Value]) {
        let run = self.run(b);
        b.when(ends_run(b, run), || b.write(&self.slots, bank(b.div(b.index(), run)), slot));
    }

    /// The slots that this lane reads, in order, each with its run's number and whether that exists.
    pub fn read(&self, b: &Body, bank: Bank) -> Vec<(Value, Value, Vec<Value>)> {
        let runs = b.div_ceil(b.invocations(), self.run(b));
        let (lanes, stretch) = (self.readers(b), b.div_ceil(runs, BLOCK));
        let first = b.mul(b.mask(b.index(), b.sub(lanes, 1)), stretch);
        let is_even = b.equal(b.mul(lanes, stretch), runs);
        let read = |step: u32| {
            let run = b.add(first, step);
            let exists = b.both(b.less(step, stretch), b.either(is_even, b.less(run, runs)));
            // A slot that does not exist stands for the first, so that a driver can drop the read.
            let stand_in =
                if step == 0 { 0.into() } else { b.select(b.less(step, stretch), 0, first) };
            let stand_in = b.select(b.either(is_even, b.less(stand_in, runs)), stand_in, 0);
            (run, exists, b.read(&self.slots, bank(b.select(exists, run, stand_in))))
        };
        (0..(self.slots.len / 2).div_ceil(BLOCK)).map(read).collect()
    }

    /// How many lanes it takes to read every slot: a power of two.
    fn readers(&self, b: &Body) -> Value {
        let runs = b.div_ceil(b.invocations(), self.run(b));
        [1, 2, 4, 8]
            .into_iter()
            .fold(1.into(), |lanes, half: u32| b.select(b.less(half, runs), 2 * half, lanes))
    }

    /// Step 2, from what `read` and `fold_run` gave.
    pub fn join(
        &self,
        b: &Body,
        folder: &Folder,
        slots: &[(Value, Value, Vec<Value>)],
        local: &[Value],
    ) -> Vec<Value> {
        let mine = b.div(b.index(), self.run(b));
        let row = |run| folder.length.map(|length| b.div(b.mul(run, self.run(b)), length));
        let fold = |counts: &dyn Fn(Value) -> Value| {
            let shares = slots.iter().map(|(run, exists, slot)| {
                let is_near =
                    row(*run).zip(row(mine)).map_or(true.into(), |(a, own)| b.equal(a, own));
                (b.both(b.both(*exists, is_near), counts(*run)), slot[..local.len()].to_vec())
            });
            let own = shares.fold(None, |sum: Option<Vec<Value>>, (counts, slot)| match sum {
                None => Some(folder.only_if(b, counts, &slot)),
                Some(sum) => Some(b.choose(counts, &folder.combine(b, &sum, &slot), &sum)),
            });
            let most = (self.slots.len / 2).min(BLOCK);
            butterfly::reduce_repeated(b, folder, &own.unwrap_or_default(), self.readers(b), most)
        };
        self.task.results(
            || folder.combine(b, &fold(&|run| b.less(run, mine)), local),
            || fold(&|_| true.into()),
        )
    }
}

impl Fold for Banked {
    fn sheet(&self) -> Sheet {
        let within = self.within.as_ref().map_or(Sheet::new("butterfly"), |within| within.sheet());
        Sheet::new("banked")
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
            folder.length.map_or(true.into(), |length| b.divides(self.run(b), length));
        b.both(b.both(is_wide, has_room), has_whole_runs)
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let (bank, local) = (b.take_bank(), self.fold_run(b, folder, value));
        self.publish(b, &bank, &self.task.fold_through(b, folder, &local, value));
        b.barrier();
        self.join(b, folder, &self.read(b, &bank), &local)
    }
}
