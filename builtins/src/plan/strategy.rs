//! The three kinds of strategy: a fold, a read of another lane, and a whole collective.

use super::resources::Resources;
use crate::{
    build::{Body, Value},
    monoid::Folder,
};
use std::{fmt::Debug, rc::Rc};

/// A way to do a `Task`.
pub trait Fold: Debug {
    fn resources(&self) -> Resources;

    /// Folds each invocation's `value`. `Task::results` says what is returned.
    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value>;

    /// Whether the strategy is right only where `guard` is true. The plan then needs a fallback.
    fn is_guarded(&self) -> bool {
        false
    }

    /// The condition under which the strategy is right. It is the same for the whole group, and
    /// is usually a constant by the time that the driver compiles it.
    fn guard(&self, _: &Body, _: &Folder) -> Value {
        true.into()
    }
}

/// A way to read another lane's element, or at workgroup scope another invocation's.
pub trait LaneRead: Debug {
    fn resources(&self) -> Resources;

    /// Returns the element of lane `source`, or `otherwise` if the subgroup has no such lane.
    fn emit(&self, b: &Body, element: &[Value], source: Value, otherwise: &[Value]) -> Vec<Value>;
}

/// A whole collective, which maps the scalars of its inputs to the scalars of its outputs.
pub trait Routine: Debug {
    fn resources(&self) -> Resources;

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value>;
}

pub type FoldPlan = Rc<dyn Fold>;
pub type LaneReadPlan = Rc<dyn LaneRead>;
pub type RoutinePlan = Rc<dyn Routine>;
