//! `segmented` and `transposed`: rows and columns of any length, on any layout.
//!
//! Rows are one scan of the whole workgroup, under a monoid that starts again at each row. A
//! reduction then fetches the result of its row's last invocation. Columns first move the values so
//! that each column is a row.

use super::exchange::Exchange;
use crate::{
    build::{Body, Value},
    catalogue::Operation,
    monoid::Folder,
    plan::{Fold, FoldPlan, Planner, Resources, Task},
};
use std::rc::Rc;

#[derive(Debug)]
pub struct Segmented {
    operation: Operation,
    scan: FoldPlan,
    /// Only a reduction needs it.
    exchange: Option<Exchange>,
}

impl Segmented {
    fn new(planner: &Planner, task: &Task) -> Self {
        let scan = if task.is_scan() { task.operation } else { Operation::InclusiveScan };
        Self {
            operation: task.operation,
            scan: planner.workgroup(&Task::new(task.monoid.segmented(), scan)),
            exchange: (!task.is_scan()).then(|| Exchange::new(planner, &task.monoid.parts(), 1)),
        }
    }

    pub fn plan(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        (!task.is_whole()).then(|| Rc::new(Self::new(planner, task)) as _)
    }

    /// `starts` says whether the caller starts a segment, and `last` where the wanted one ends.
    fn fold(
        &self,
        b: &Body,
        folder: &Folder,
        value: &[Value],
        starts: Value,
        last: Value,
    ) -> Vec<Value> {
        let scanned =
            self.scan.emit(b, &folder.segmented(), &[&[b.select(starts, 1, 0)], value].concat());
        match (&self.exchange, self.operation) {
            (Some(exchange), _) => exchange.gather(b, &scanned[1..], last),
            (_, Operation::ExclusiveScan) => b.choose(starts, &folder.identity, &scanned[1..]),
            _ => scanned[1..].to_vec(),
        }
    }
}

impl Fold for Segmented {
    fn resources(&self) -> Resources {
        let resources = Resources::new("segmented").part("scan", self.scan.resources());
        self.exchange
            .iter()
            .fold(resources, |resources, exchange| resources.part("then", exchange.resources()))
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let (index, invocations) = (b.index(), b.invocations());
        let length = b.min(folder.length.unwrap_or(invocations), invocations);
        let place = b.rem(index, length);
        let end = b.min(b.add(b.sub(index, place), length), invocations);
        self.fold(b, folder, value, b.equal(place, 0), b.sub(end, 1))
    }
}

#[derive(Debug)]
pub struct Transposed {
    rows: Segmented,
    exchange: Exchange,
}

impl Transposed {
    pub fn plan(planner: &Planner, task: &Task) -> FoldPlan {
        let exchange = Exchange::new(planner, &task.monoid.parts(), 1);
        Rc::new(Self { rows: Segmented::new(planner, task), exchange })
    }
}

impl Fold for Transposed {
    fn resources(&self) -> Resources {
        Resources::new("transposed")
            .part("first", self.exchange.resources())
            .part("rows", self.rows.resources())
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let row = b.min(folder.length.unwrap_or(b.invocations()), b.invocations());
        let index = folder.length.map_or(b.index(), |_| b.rem(b.index(), row));
        let first = folder.length.map_or(0.into(), |_| b.sub(b.index(), index));
        let members = b.min(row, b.sub(b.invocations(), first));
        let stride = b.min(folder.stride.unwrap_or(members), members);
        // The first `tall` columns have one invocation more than the others' `height`.
        let (height, tall) = (b.div(members, stride), b.rem(members, stride));
        let start = |column: Value| b.add(b.mul(column, height), b.min(column, tall));
        let column = b.rem(index, stride);
        let place = b.add(first, b.add(start(column), b.div(index, stride)));
        let moved = self.exchange.run(b, &[(place, value.to_vec())], &[b.index()]).concat();
        let boundary = start(tall);
        let starts = b.select(
            b.less(index, boundary),
            b.divides(b.add(height, 1), index),
            b.divides(height, b.sub(index, boundary)),
        );
        self.rows.fold(b, folder, &moved, starts, b.add(first, b.sub(start(b.add(column, 1)), 1)))
    }
}
