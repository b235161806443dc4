//! How a row, column or strided fold divides the workgroup, and what the linker can tell about that.
//!
//! The workgroup is divided into *rows* of consecutive invocations. A *column* is the invocations of
//! one row that are a multiple of the *stride* apart, and each column is folded by itself. With rows
//! of 6 and a stride of 2, invocations that have the same letter are folded together:
//!
//! ```text
//! a b a b a b   c d c d c d
//! ```
//!
//! A row fold has a stride of 1, and a column fold has one row.

use crate::{
    build::{Body, Scratch, Value},
    catalogue::Type,
    monoid::Folder,
    plan::{Columns, Constants, Rows, Task},
    target::Config,
};

#[derive(Clone, Copy, Debug)]
pub struct Grid {
    /// The length of a row, which is at least 1. It may be more than the workgroup's size.
    pub length: Value,
    /// The stride, which is from 1 to `length`.
    pub stride: Value,
}

/// Whether a condition on the grid holds, as far as that is known at link time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    Always,
    /// It depends on the call, on a specialisation constant, or on the driver's width.
    Sometimes,
    Never,
}

impl Grid {
    pub fn of(b: &Body, folder: &Folder) -> Self {
        Self::new(b, folder.length, folder.stride)
    }

    fn new(b: &Body, length: Option<Value>, stride: Option<Value>) -> Self {
        let invocations = b.invocations();
        let length = match length {
            None => invocations,
            Some(length) if invocations.known().is_some() => b.min(length, invocations),
            // Limiting it to an open size would turn a constant into an unknown value.
            Some(length) => length,
        };
        let stride = match stride {
            None => 1.into(),
            Some(stride) => b.min(stride, length),
        };
        Self { length, stride }
    }

    /// Evaluates `measure` at link time, for each grid that the task's calls may have. A result is
    /// `None` if it depends on something that is not known yet.
    pub fn measure_each(
        config: &Config,
        task: &Task,
        measure: impl Fn(&Body, Self) -> Value,
    ) -> Vec<Option<u32>> {
        let scratch = Scratch::default();
        let b = Body::new(config, &scratch);
        let possible_values = |constants: &Constants| match constants {
            Some(constants) => constants.iter().map(|word| Some(b.max(*word, 1))).collect(),
            None => vec![Some(b.fresh(Type::WORD))],
        };
        let lengths = match &task.rows {
            Rows::WholeGroup => vec![None],
            Rows::Each(lengths) => possible_values(lengths),
        };
        let strides = match &task.columns {
            Columns::WholeRow => vec![None],
            Columns::Each(strides) => possible_values(strides),
        };
        let mut results = Vec::new();
        for length in &lengths {
            for stride in &strides {
                results.push(measure(&b, Self::new(&b, *length, *stride)).known());
            }
        }
        results
    }

    /// The largest value that `measure` has for any call, if they are all known at link time.
    pub fn largest(
        config: &Config,
        task: &Task,
        measure: impl Fn(&Body, Self) -> Value,
    ) -> Option<u32> {
        let results: Option<Vec<u32>> =
            Self::measure_each(config, task, measure).into_iter().collect();
        results?.into_iter().max()
    }

    pub fn check(config: &Config, task: &Task, condition: impl Fn(&Body, Self) -> Value) -> Holds {
        let results = Self::measure_each(config, task, condition);
        if results.iter().all(|result| *result == Some(1)) {
            Holds::Always
        } else if results.iter().all(|result| *result == Some(0)) {
            Holds::Never
        } else {
            Holds::Sometimes
        }
    }
}
