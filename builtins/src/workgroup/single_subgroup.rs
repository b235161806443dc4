//! `single-subgroup`: the workgroup is one subgroup, so a subgroup strategy does the whole job.
//!
//! For example, a sum over 32 invocations at width 32 is one subgroup addition.
//!
//! - **Preconditions:** the workgroup is one linear subgroup. Either the promises show that, or a
//!   guard checks it.
//! - **Barriers:** none for itself. It takes one if the user's code has shared memory, since a call
//!   over the whole workgroup promises to order that memory.
//! - **Scratch:** that of the subgroup strategy, which is usually none.

use crate::{
    build::{Body, PrologueValue, Value},
    monoid::Folder,
    plan::{Fold, FoldPlan, LaneRead, LaneReadPlan, Resources, Task},
    target::Config,
};
use std::rc::Rc;

/// How the strategy knows that the workgroup is one subgroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Evidence {
    /// The promises and the size show it at link time.
    Promised,
    /// The layout is promised to be linear, and a guard compares the size with the width.
    Size,
    /// The prologue tests it, which takes no barrier.
    Tested,
}

#[derive(Debug)]
pub struct SingleSubgroup<Plan> {
    within: Plan,
    evidence: Evidence,
    has_barrier: bool,
}

impl<Plan> SingleSubgroup<Plan> {
    fn new(config: &Config, within: Plan, evidence: Evidence, orders_memory: bool) -> Self {
        let has_other_invocations = config.max_invocations != Some(1);
        let has_barrier = orders_memory && config.host_has_shared_memory && has_other_invocations;
        Self { within, evidence, has_barrier }
    }

    fn resources_around(&self, within: Resources) -> Resources {
        let resources = Resources::new("single-subgroup").with_part("within", within);
        match self.evidence {
            Evidence::Tested => resources.with_prologue_value(PrologueValue::IsSingleSubgroup),
            Evidence::Promised | Evidence::Size => resources,
        }
    }

    fn order_user_memory(&self, b: &Body) {
        if self.has_barrier {
            b.barrier();
        }
    }
}

impl SingleSubgroup<FoldPlan> {
    /// `within` must do the task over one linear subgroup.
    pub fn plan(config: &Config, task: &Task, within: FoldPlan) -> Option<FoldPlan> {
        let evidence = if config.is_promised_single_subgroup() {
            Evidence::Promised
        } else if config.is_promised_linear() {
            config.keeps_state().then_some(Evidence::Size)?
        } else {
            config.can_test_layout().then_some(Evidence::Tested)?
        };
        Some(Rc::new(Self::new(config, within, evidence, task.orders_memory)))
    }
}

impl Fold for SingleSubgroup<FoldPlan> {
    fn resources(&self) -> Resources {
        self.resources_around(self.within.resources())
    }

    fn is_guarded(&self) -> bool {
        self.evidence != Evidence::Promised
    }

    fn guard(&self, b: &Body, _: &Folder) -> Value {
        match self.evidence {
            Evidence::Promised => true.into(),
            Evidence::Size => b.at_least(b.width(), b.invocations()),
            Evidence::Tested => b.prologue_value(PrologueValue::IsSingleSubgroup),
        }
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        self.order_user_memory(b);
        self.within.emit(b, folder, value)
    }
}

impl SingleSubgroup<LaneReadPlan> {
    /// Plans a workgroup broadcast. The promises must show that the workgroup is one subgroup.
    pub fn broadcast(config: &Config, within: LaneReadPlan) -> LaneReadPlan {
        Rc::new(Self::new(config, within, Evidence::Promised, true))
    }
}

impl LaneRead for SingleSubgroup<LaneReadPlan> {
    fn resources(&self) -> Resources {
        self.resources_around(self.within.resources())
    }

    fn emit(&self, b: &Body, element: &[Value], source: Value, otherwise: &[Value]) -> Vec<Value> {
        self.order_user_memory(b);
        self.within.emit(b, element, source, otherwise)
    }
}
