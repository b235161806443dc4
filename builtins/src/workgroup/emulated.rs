//! `emulated`: runs of consecutive invocations act as subgroups, for `--emulate-width`.
//!
//! A subgroup fold becomes a workgroup fold over rows of that width, and a shuffle becomes an
//! exchange through shared memory. At width 8, lane 2 of subgroup 3 is invocation 26.
//!
//! - **Preconditions:** the whole workgroup reaches the call, since it has workgroup barriers.
//! - **Barriers and scratch:** those of the fold over rows, or of the exchange.

use super::exchange::Exchange;
use crate::{
    build::{Body, Value},
    catalogue::Scalar,
    monoid::Folder,
    plan::{Fold, FoldPlan, LaneRead, LaneReadPlan, Planner, Resources, Rows, Task},
};
use std::rc::Rc;

#[derive(Debug)]
pub struct EmulatedFold {
    rows: FoldPlan,
}

impl EmulatedFold {
    pub fn plan(planner: &Planner, task: &Task) -> FoldPlan {
        let rows = planner.workgroup_fold(&Task { rows: Rows::Each(None), ..task.clone() });
        Rc::new(Self { rows })
    }
}

impl Fold for EmulatedFold {
    fn resources(&self) -> Resources {
        Resources::new("emulated").with_part("rows", self.rows.resources())
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let length = folder.length.map_or(b.width(), |cluster| b.min(cluster, b.width()));
        self.rows.emit(b, &Folder { length: Some(length), ..folder.clone() }, value)
    }
}

#[derive(Debug)]
pub struct EmulatedRead {
    exchange: Exchange,
}

impl EmulatedRead {
    pub fn plan(planner: &Planner, parts: &[Scalar]) -> LaneReadPlan {
        Rc::new(Self { exchange: Exchange::for_fold(planner, parts) })
    }
}

impl LaneRead for EmulatedRead {
    fn resources(&self) -> Resources {
        Resources::new("emulated").with_part("lanes", self.exchange.resources())
    }

    fn emit(&self, b: &Body, element: &[Value], source: Value, otherwise: &[Value]) -> Vec<Value> {
        let first = b.sub(b.index(), b.lane());
        let lanes = b.min(b.width(), b.sub(b.invocations(), first));
        let exists = b.less(source, lanes);
        let fetched = self.exchange.gather(b, element, b.add(first, b.select(exists, source, 0)));
        b.select_each(exists, &fetched, otherwise)
    }
}
