//! `checked`: right on any layout, and fast on a linear one, with no barrier at set-up.
//!
//! The invocation whose index ends a run always writes that run's slot, so on any layout every slot
//! is written. Beside its subgroup's fold it writes the subgroup's strays. If nobody has any, the
//! subgroups are exactly the runs, and the folds are right.
//!
//! - Wide subgroups then finish as `banked` does, after one barrier.
//! - Narrow ones finish as `partials` does, with a team and a second barrier.
//! - If there are strays, the team goes on to fold the invocations' own values, a window at a time.
//!
//! The last two share one loop and the one barrier in it, since some CPU drivers pay for every
//! barrier in the code, reached or not. On even trips the team folds the inbox, and on odd ones the
//! next window fills it. Trip 0 has the runs.

use super::{
    banked::Banked,
    regularity::{ends_run, strays},
    team::{List, Seat, Team},
};
use crate::{
    build::{Body, Fact, Region, Slots, Unrolling, Value},
    catalogue::{Operation, Operator, Scalar},
    monoid::{Factor, Folder, Monoid},
    plan::{Fold, FoldPlan, Planner, Sheet, Task},
    subgroup::native::Native,
};
use std::rc::Rc;

/// The narrowest subgroups that have a slot each.
const NARROWEST: u32 = 4;
/// Slots where the size is open. They take 1,024 invocations of width 8.
const DEFAULT_SLOTS: u32 = 128;
/// The team adds up the strays as it folds.
const STRAYS: Factor = Factor::Row(Operator::IAdd, Scalar::I32);

#[derive(Debug)]
pub struct Checked {
    task: Task,
    within: FoldPlan,
    wide: Option<Banked>,
    team: Team,
    /// Elements, each followed by its strays.
    inbox: Slots,
    /// For a scan, what comes before each slot of the inbox. Then the total, and a spare slot whose
    /// first word holds all the strays.
    outbox: Slots,
    verdict: Slots,
}

impl Checked {
    pub fn plan(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        let setting = planner.setting;
        // With a promised width, `partials` scans in a fraction of the scratch.
        let has_better = task.is_scan() && setting.layout.width().is_some();
        if !setting.can_test_layout() || !task.is_whole() {
            return None;
        }
        if setting.features.demands_uniformity || has_better {
            return None;
        }
        let within = Native::plan(setting, &task.step(task.operation)).or_else(|| {
            let scan = if task.is_scan() { task.operation } else { Operation::InclusiveScan };
            planner.lanes(&task.step(scan))
        })?;
        let narrowest = setting.layout.width().unwrap_or(NARROWEST);
        let most = setting.max_invocations.map_or(DEFAULT_SLOTS, |size| size.div_ceil(narrowest));
        let wanted = if setting.invocations().is_some() { most } else { most.min(DEFAULT_SLOTS) };
        let per_slot = task.monoid.words() * (1 + u32::from(task.is_scan())) + 1;
        let capacity = wanted.min(planner.fold_budget() / per_slot);
        if capacity < wanted.min(DEFAULT_SLOTS / 4) {
            return None;
        }
        let with_strays = Monoid([task.monoid.0.clone(), vec![STRAYS]].concat());
        let results = 2 + if task.is_scan() { capacity } else { 0 };
        Some(Rc::new(Self {
            task: task.clone(),
            within,
            wide: Banked::new(planner, task, 1),
            team: Team::new(&Task::new(with_strays.clone(), task.operation), |step| {
                Native::plan(setting, step)
            }),
            inbox: planner.slots(Region::Inbox, capacity, &with_strays),
            outbox: planner.slots(Region::Outbox, results, &task.monoid),
            verdict: Slots::words(setting, Region::Outbox, results),
        }))
    }

    /// An irregular subgroup's shuffles give undefined values, which the user's code must not see.
    fn unless_astray(
        b: &Body,
        folder: &Folder,
        astray: impl FnOnce() -> Value,
        otherwise: &[Value],
        then: impl FnOnce() -> Vec<Value>,
    ) -> Vec<Value> {
        b.update(
            if folder.monoid.is_custom() { b.not(astray()) } else { true.into() },
            otherwise,
            then,
        )
    }

    /// Whether the wide path went wrong, and then its results.
    fn finish_wide(
        &self,
        b: &Body,
        folder: &Folder,
        wide: &Banked,
        bank: Value,
        local: &[Value],
    ) -> Vec<Value> {
        let slots = wide.read(b, bank);
        let differs =
            slots.iter().map(|slot| b.differs(slot.element[local.len()], b.fact(Fact::Due)));
        let astray = b.any(differs.fold(false.into(), |any, one| b.either(any, one)));
        let nothing = self.task.results(|| local.to_vec(), || local.to_vec());
        let results = Self::unless_astray(
            b,
            folder,
            || astray,
            &nothing,
            || wide.join(b, folder, &slots, local),
        );
        [vec![astray], results].concat()
    }

    /// The team's turn. It gives the next carry.
    fn fold_inbox(&self, b: &Body, folder: &Folder, len: Value, carry: &[Value]) -> Vec<Value> {
        let (index, is_regular) = (b.index(), b.equal(strays(b), 0));
        let is_member = match self.team.is_alone() {
            true => b.equal(index, 0),
            false => b.branch(
                is_regular,
                || vec![b.less(index, b.width())],
                || vec![b.any(b.equal(index, 0))],
            )[0],
        };
        b.update(is_member, carry, || {
            let seat = if self.team.is_alone() {
                Seat::alone()
            } else {
                let counted = || {
                    let Seat { rank, members } = Seat::counted(b);
                    vec![rank, members]
                };
                let seat = b.branch(
                    is_regular,
                    || vec![index, b.min(b.width(), b.invocations())],
                    counted,
                );
                Seat { rank: seat[0], members: seat[1] }
            };
            let start = [carry, &[0.into()]].concat();
            let list = List { len, read: &|slot| b.read(&self.inbox, slot), carry: Some(&start) };
            let write = |slot, before: &[Value]| b.write(&self.outbox, slot, before);
            let visit = self.task.is_scan().then_some(&write as _);
            let mut total = self.team.fold(b, &folder.and(STRAYS), seat, &list, visit);
            b.when(b.equal(seat.rank, 0), || {
                if self.task.needs_total() {
                    b.write(&self.outbox, self.outbox.len - 2, &total);
                }
                b.write(&self.verdict, self.outbox.len - 1, &total[carry.len()..]);
            });
            total.pop();
            total
        })
    }

    fn finish_by_team(
        &self,
        b: &Body,
        folder: &Folder,
        has_runs: Value,
        local: &[Value],
        value: &[Value],
    ) -> Vec<Value> {
        let (index, invocations, capacity) = (b.index(), b.invocations(), self.inbox.len);
        let (first_trip, parts) = (b.select(has_runs, 0, 1), value.len());
        let start = [&folder.identity[..], &folder.identity].concat();
        let end = b.repeat(Unrolling::Forbidden, (first_trip, &start), |trip, state| {
            let (carry, result) = state.split_at(parts);
            let (by_runs, is_turn) = (b.equal(trip, 0), b.divides(2, trip));
            let first = b.mul(b.div(b.sub(trip, 1), 2), capacity);
            let slot = b.select(by_runs, b.div(index, b.width()), b.sub(index, first));
            let is_mine = b.less(slot, capacity);
            let fold = || {
                let window = b.min(capacity, b.sub(invocations, first));
                let len = b.select(by_runs, b.div_ceil(invocations, b.width()), window);
                folder.only_if(b, b.not(by_runs), &self.fold_inbox(b, folder, len, carry))
            };
            let carry = b.branch(is_turn, fold, || {
                b.when(is_mine, || b.write(&self.inbox, slot, &[value, &[0.into()]].concat()));
                carry.to_vec()
            });
            b.barrier();
            let found = b.update(is_turn, &[&[true.into()], result].concat(), || {
                let astray = b.differs(b.read(&self.verdict, self.outbox.len - 1)[0], 0);
                let again = b.either(
                    astray,
                    b.both(b.not(by_runs), b.less(b.add(first, capacity), invocations)),
                );
                if !self.task.is_scan() {
                    return [&[again], result].concat();
                }
                let own = if self.task.is_exclusive() { &folder.identity } else { value };
                let before = b.read(&self.outbox, b.select(is_mine, slot, 0));
                let scanned = folder.combine(b, &before, &b.choose(by_runs, local, own));
                [vec![again], b.choose(is_mine, &scanned, result)].concat()
            });
            (b.add(trip, 1), [&carry, &found[1..]].concat(), found[0])
        });
        self.task.results(|| end[parts..].to_vec(), || b.read(&self.outbox, self.outbox.len - 2))
    }
}

impl Fold for Checked {
    fn sheet(&self) -> Sheet {
        let narrow = Sheet::new("checked")
            .part("within", self.within.sheet())
            .part("across", self.team.sheet());
        let sheet = self
            .wide
            .iter()
            .fold(narrow, |sheet, wide| sheet.part("wide", wide.sheet()).fact(Fact::Due));
        let sheet =
            sheet.slots(&self.inbox).slots(&self.outbox).slots(&self.verdict).fact(Fact::Placed);
        let shared = u32::from(self.wide.is_some());
        sheet.barriers(2 - shared)
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let width = b.width();
        let wide = self.wide.as_ref().map(|wide| (wide, b.take_bank()));
        let is_wide = self.wide.as_ref().map_or(false.into(), |wide| wide.holds(b, folder));
        let has_runs =
            b.both(b.not(is_wide), b.at_least(self.inbox.len, b.div_ceil(b.invocations(), width)));
        let fold_and = |fold: &dyn Fn() -> Vec<Value>, publish: &dyn Fn(&[Value])| {
            let local = Self::unless_astray(b, folder, || b.differs(strays(b), 0), value, fold);
            publish(&self.task.fold_through(b, folder, &local, value));
            local
        };
        let narrowly = || {
            fold_and(&|| self.within.emit(b, folder, value), &|slot| {
                let publishes = b.both(has_runs, ends_run(b, width));
                b.when(publishes, || {
                    b.write(&self.inbox, b.div(b.index(), width), &[slot, &[strays(b)]].concat())
                });
            })
        };
        let Some((wide, bank)) = wide else {
            let local = narrowly();
            b.barrier();
            return self.finish_by_team(b, folder, has_runs, &local, value);
        };
        let widely = || {
            fold_and(&|| wide.fold_run(b, folder, value), &|slot| {
                wide.publish(b, bank, &[slot, &[b.fact(Fact::Placed)]].concat())
            })
        };
        let local = b.branch(is_wide, widely, narrowly);
        b.barrier();
        let unfinished =
            [vec![true.into()], self.task.results(|| local.clone(), || local.clone())].concat();
        let found =
            b.update(is_wide, &unfinished, || self.finish_wide(b, folder, wide, bank, &local));
        b.update(found[0], &found[1..], || self.finish_by_team(b, folder, has_runs, &local, value))
    }
}
