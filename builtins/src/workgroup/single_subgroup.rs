//! `single-subgroup`: the workgroup is one subgroup, so subgroup strategies serve, with no barrier.
//!
//! Where the promises do not say so, the size or the prologue's test does.

use crate::{
    build::{Body, PrologueValue, Value},
    catalogue::Operation,
    monoid::Folder,
    plan::{Fold, FoldPlan, Pick, PickPlan, Resources, Task},
    target::{Config, Tuning},
};
use std::rc::Rc;

#[derive(Debug)]
pub struct SingleSubgroup<Plan> {
    within: Plan,
    /// The strategy needs no barrier itself. This one orders the user's shared memory.
    has_barrier: bool,
}

impl<Plan> SingleSubgroup<Plan> {
    pub fn new(config: &Config, within: Plan, orders_memory: bool) -> Self {
        let has_other_invocations = config.max_invocations != Some(1);
        let has_barrier = orders_memory && config.host_has_shared_memory && has_other_invocations;
        Self { within, has_barrier }
    }

    fn resources_with(&self, within: Resources) -> Resources {
        Resources::new("single-subgroup").part("within", within).barriers(self.has_barrier.into())
    }

    fn order_user_memory(&self, b: &Body) {
        if self.has_barrier {
            b.barrier();
        }
    }
}

/// Few devices have wider subgroups.
const LARGEST: u32 = 64;

#[derive(Debug)]
struct IfAlone {
    inner: SingleSubgroup<FoldPlan>,
    is_tested: bool,
}

impl SingleSubgroup<FoldPlan> {
    pub fn plan(config: &Config, task: &Task, within: FoldPlan) -> Option<FoldPlan> {
        let inner = Self::new(config, within, task.orders_memory);
        if is_promised(config) {
            return Some(Rc::new(inner));
        }
        let may_fit = match config.invocations() {
            Some(size) => size <= config.layout.width().unwrap_or(LARGEST),
            None => config.tuning != Tuning::Cpu,
        };
        let is_tested = !config.is_promised_linear();
        let can_know = if is_tested { config.can_test_layout() } else { config.keeps_state() };
        (may_fit && can_know).then(|| Rc::new(IfAlone { inner, is_tested }) as _)
    }
}

impl Fold for IfAlone {
    fn resources(&self) -> Resources {
        let resources = self.inner.resources();
        if self.is_tested { resources.prologue(PrologueValue::Alone) } else { resources }
    }

    fn is_guarded(&self) -> bool {
        true
    }

    fn holds(&self, b: &Body, _: &Folder) -> Value {
        if self.is_tested {
            b.prologue(PrologueValue::Alone)
        } else {
            b.at_least(b.width(), b.invocations())
        }
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        self.inner.emit(b, folder, value)
    }
}

pub fn is_promised(config: &Config) -> bool {
    config.layout.is_linear() && config.max_subgroups() == Some(1)
}

/// A scan and then a reduction, for strategies that give no total of their own.
#[derive(Debug)]
pub struct Twice(FoldPlan, FoldPlan);

impl Twice {
    pub fn plan<E>(
        task: &Task,
        plan: impl Fn(&Task) -> Result<FoldPlan, E>,
    ) -> Result<FoldPlan, E> {
        let once = plan(&Task { with_total: false, ..task.clone() })?;
        Ok(if task.with_total {
            Rc::new(Self(once, plan(&task.step(Operation::Reduce))?))
        } else {
            once
        })
    }
}

impl Fold for Twice {
    fn resources(&self) -> Resources {
        self.0.resources().part("total", self.1.resources())
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        [self.0.emit(b, folder, value), self.1.emit(b, folder, value)].concat()
    }
}

impl Fold for SingleSubgroup<FoldPlan> {
    fn resources(&self) -> Resources {
        self.resources_with(self.within.resources())
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        self.order_user_memory(b);
        self.within.emit(b, folder, value)
    }
}

impl Pick for SingleSubgroup<PickPlan> {
    fn resources(&self) -> Resources {
        self.resources_with(self.within.resources())
    }

    fn emit(&self, b: &Body, element: &[Value], source: Value, otherwise: &[Value]) -> Vec<Value> {
        self.order_user_memory(b);
        self.within.emit(b, element, source, otherwise)
    }
}
