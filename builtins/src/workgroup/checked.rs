//! `checked`: right on any layout, and fast on a linear one, with no barrier in the prologue.
//!
//! The invocation whose index ends a segment always writes that segment's slot, so on any layout every slot
//! is written. Beside its subgroup's fold it writes the subgroup's misplaced lanes. If nobody has any, the
//! subgroups are exactly the segments, and the folds are right.
//!
//! - Wide subgroups then finish as `double-buffered` does, after one barrier.
//! - Narrow ones finish as `partials` does, with a raking subgroup and a second barrier.
//! - If there are misplaced lanes, the raking subgroup goes on to fold the invocations' own values, a tile at a time.
//!
//! The last two share one loop and the one barrier in it, since some CPU drivers pay for every
//! barrier in the code, reached or not. On even trips the raking subgroup folds the partials, and on odd ones the
//! next tile fills it. Trip 0 has the segments.

use super::{
    double_buffered::DoubleBuffered,
    linearity::{ends_segment, misplaced},
    raking::{List, Raking, RakingLane},
};
use crate::{
    build::{Body, PrologueValue, Region, Slots, Unrolling, Value},
    catalogue::{Operation, Operator, Scalar},
    monoid::{Factor, Folder, Monoid},
    plan::{Fold, FoldPlan, Planner, Resources, Task},
    subgroup::native::Native,
};
use std::rc::Rc;

/// The narrowest subgroups that have a slot each.
const NARROWEST: u32 = 4;
/// Slots where the size is open. They take 1,024 invocations of width 8.
const DEFAULT_SLOTS: u32 = 128;
/// The raking subgroup adds up the misplaced lanes as it folds.
const MISPLACED: Factor = Factor::Row(Operator::IAdd, Scalar::I32);

#[derive(Debug)]
pub struct Checked {
    task: Task,
    within: FoldPlan,
    wide: Option<DoubleBuffered>,
    raking: Raking,
    /// Elements, each followed by its misplaced lanes.
    partials: Slots,
    /// For a scan, what comes before each slot of the partials. Then the total, and a spare slot whose
    /// first word holds all the misplaced lanes.
    prefixes: Slots,
    verdict: Slots,
}

impl Checked {
    pub fn plan(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        let config = planner.config;
        // With a promised width, `partials` scans in a fraction of the scratch.
        let has_better = task.is_scan() && config.layout.width().is_some();
        if !config.can_test_layout() || !task.is_whole() {
            return None;
        }
        if config.features.demands_uniformity || has_better {
            return None;
        }
        let within = Native::plan(config, &task.step(task.operation)).or_else(|| {
            let scan = if task.is_scan() { task.operation } else { Operation::InclusiveScan };
            planner.lanes(&task.step(scan))
        })?;
        let narrowest = config.layout.width().unwrap_or(NARROWEST);
        let most = config.max_invocations.map_or(DEFAULT_SLOTS, |size| size.div_ceil(narrowest));
        let wanted = if config.invocations().is_some() { most } else { most.min(DEFAULT_SLOTS) };
        let per_slot = task.monoid.words() * (1 + u32::from(task.is_scan())) + 1;
        let capacity = wanted.min(planner.fold_budget() / per_slot);
        if capacity < wanted.min(DEFAULT_SLOTS / 4) {
            return None;
        }
        let with_misplaced = Monoid([task.monoid.0.clone(), vec![MISPLACED]].concat());
        let results = 2 + if task.is_scan() { capacity } else { 0 };
        Some(Rc::new(Self {
            task: task.clone(),
            within,
            wide: DoubleBuffered::new(planner, task, 1),
            raking: Raking::new(&Task::new(with_misplaced.clone(), task.operation), |step| {
                Native::plan(config, step)
            }),
            partials: planner.slots(Region::Partials, capacity, &with_misplaced),
            prefixes: planner.slots(Region::Prefixes, results, &task.monoid),
            verdict: Slots::words(config, Region::Prefixes, results),
        }))
    }

    /// A non-linear subgroup's shuffles give undefined values, which the user's code must not see.
    fn unless_misplaced(
        b: &Body,
        folder: &Folder,
        has_misplaced: impl FnOnce() -> Value,
        otherwise: &[Value],
        then: impl FnOnce() -> Vec<Value>,
    ) -> Vec<Value> {
        b.update(
            if folder.monoid.is_custom() { b.not(has_misplaced()) } else { true.into() },
            otherwise,
            then,
        )
    }

    /// Whether the wide path went wrong, and then its results.
    fn finish_wide(
        &self,
        b: &Body,
        folder: &Folder,
        wide: &DoubleBuffered,
        buffer: Value,
        local: &[Value],
    ) -> Vec<Value> {
        let slots = wide.read(b, buffer);
        let differs = slots
            .iter()
            .map(|slot| b.differs(slot.element[local.len()], b.prologue(PrologueValue::Due)));
        let has_misplaced = b.any(differs.fold(false.into(), |any, one| b.either(any, one)));
        let nothing = self.task.results(|| local.to_vec(), || local.to_vec());
        let results = Self::unless_misplaced(
            b,
            folder,
            || has_misplaced,
            &nothing,
            || wide.join(b, folder, &slots, local),
        );
        [vec![has_misplaced], results].concat()
    }

    /// The raking subgroup's turn. It gives the next carry.
    fn fold_partials(&self, b: &Body, folder: &Folder, len: Value, carry: &[Value]) -> Vec<Value> {
        let (index, is_linear) = (b.index(), b.equal(misplaced(b), 0));
        let is_member = match self.raking.is_alone() {
            true => b.equal(index, 0),
            false => b.branch(
                is_linear,
                || vec![b.less(index, b.width())],
                || vec![b.any(b.equal(index, 0))],
            )[0],
        };
        b.update(is_member, carry, || {
            let raker = if self.raking.is_alone() {
                RakingLane::alone()
            } else {
                let counted = || {
                    let RakingLane { rank, members } = RakingLane::counted(b);
                    vec![rank, members]
                };
                let raker =
                    b.branch(is_linear, || vec![index, b.min(b.width(), b.invocations())], counted);
                RakingLane { rank: raker[0], members: raker[1] }
            };
            let start = [carry, &[0.into()]].concat();
            let list =
                List { len, read: &|slot| b.read(&self.partials, slot), carry: Some(&start) };
            let write = |slot, before: &[Value]| b.write(&self.prefixes, slot, before);
            let visit = self.task.is_scan().then_some(&write as _);
            let mut total = self.raking.fold(b, &folder.and(MISPLACED), raker, &list, visit);
            b.when(b.equal(raker.rank, 0), || {
                if self.task.needs_total() {
                    b.write(&self.prefixes, self.prefixes.len - 2, &total);
                }
                b.write(&self.verdict, self.prefixes.len - 1, &total[carry.len()..]);
            });
            total.pop();
            total
        })
    }

    fn finish_by_raking(
        &self,
        b: &Body,
        folder: &Folder,
        has_segments: Value,
        local: &[Value],
        value: &[Value],
    ) -> Vec<Value> {
        let (index, invocations, capacity) = (b.index(), b.invocations(), self.partials.len);
        let (first_trip, parts) = (b.select(has_segments, 0, 1), value.len());
        let start = [&folder.identity[..], &folder.identity].concat();
        let end = b.repeat(Unrolling::Forbidden, (first_trip, &start), |trip, state| {
            let (carry, result) = state.split_at(parts);
            let (by_segments, is_turn) = (b.equal(trip, 0), b.divides(2, trip));
            let first = b.mul(b.div(b.sub(trip, 1), 2), capacity);
            let slot = b.select(by_segments, b.div(index, b.width()), b.sub(index, first));
            let is_mine = b.less(slot, capacity);
            let fold = || {
                let tile = b.min(capacity, b.sub(invocations, first));
                let len = b.select(by_segments, b.div_ceil(invocations, b.width()), tile);
                folder.only_if(b, b.not(by_segments), &self.fold_partials(b, folder, len, carry))
            };
            let carry = b.branch(is_turn, fold, || {
                b.when(is_mine, || b.write(&self.partials, slot, &[value, &[0.into()]].concat()));
                carry.to_vec()
            });
            b.barrier();
            let found = b.update(is_turn, &[&[true.into()], result].concat(), || {
                let has_misplaced = b.differs(b.read(&self.verdict, self.prefixes.len - 1)[0], 0);
                let again = b.either(
                    has_misplaced,
                    b.both(b.not(by_segments), b.less(b.add(first, capacity), invocations)),
                );
                if !self.task.is_scan() {
                    return [&[again], result].concat();
                }
                let own = if self.task.is_exclusive() { &folder.identity } else { value };
                let before = b.read(&self.prefixes, b.select(is_mine, slot, 0));
                let scanned = folder.combine(b, &before, &b.choose(by_segments, local, own));
                [vec![again], b.choose(is_mine, &scanned, result)].concat()
            });
            (b.add(trip, 1), [&carry, &found[1..]].concat(), found[0])
        });
        self.task
            .results(|| end[parts..].to_vec(), || b.read(&self.prefixes, self.prefixes.len - 2))
    }
}

impl Fold for Checked {
    fn resources(&self) -> Resources {
        let narrow = Resources::new("checked")
            .part("within", self.within.resources())
            .part("across", self.raking.resources());
        let resources = self.wide.iter().fold(narrow, |resources, wide| {
            resources.part("wide", wide.resources()).prologue(PrologueValue::Due)
        });
        let resources = resources
            .slots(&self.partials)
            .slots(&self.prefixes)
            .slots(&self.verdict)
            .prologue(PrologueValue::Placed);
        let shared = u32::from(self.wide.is_some());
        resources.barriers(2 - shared)
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let width = b.width();
        let wide = self.wide.as_ref().map(|wide| (wide, b.take_buffer()));
        let is_wide = self.wide.as_ref().map_or(false.into(), |wide| wide.holds(b, folder));
        let has_segments = b.both(
            b.not(is_wide),
            b.at_least(self.partials.len, b.div_ceil(b.invocations(), width)),
        );
        let fold_and = |fold: &dyn Fn() -> Vec<Value>, publish: &dyn Fn(&[Value])| {
            let local =
                Self::unless_misplaced(b, folder, || b.differs(misplaced(b), 0), value, fold);
            publish(&self.task.fold_through(b, folder, &local, value));
            local
        };
        let narrowly = || {
            fold_and(&|| self.within.emit(b, folder, value), &|slot| {
                let publishes = b.both(has_segments, ends_segment(b, width));
                b.when(publishes, || {
                    b.write(
                        &self.partials,
                        b.div(b.index(), width),
                        &[slot, &[misplaced(b)]].concat(),
                    )
                });
            })
        };
        let Some((wide, buffer)) = wide else {
            let local = narrowly();
            b.barrier();
            return self.finish_by_raking(b, folder, has_segments, &local, value);
        };
        let widely = || {
            fold_and(&|| wide.fold_segment(b, folder, value), &|slot| {
                wide.publish(b, buffer, &[slot, &[b.prologue(PrologueValue::Placed)]].concat())
            })
        };
        let local = b.branch(is_wide, widely, narrowly);
        b.barrier();
        let unfinished =
            [vec![true.into()], self.task.results(|| local.clone(), || local.clone())].concat();
        let found =
            b.update(is_wide, &unfinished, || self.finish_wide(b, folder, wide, buffer, &local));
        b.update(found[0], &found[1..], || {
            self.finish_by_raking(b, folder, has_segments, &local, value)
        })
    }
}
