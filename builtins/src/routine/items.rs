//! Where an invocation's items are in the workgroup's list, and moving them between arrangements.

use crate::{
    build::{Body, Value},
    plan::{Resources, Routine},
    workgroup::exchange::Exchange,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrangement {
    /// Each invocation's items are consecutive.
    Blocked,
    /// Neighbouring invocations' are.
    Striped,
}

impl Arrangement {
    pub fn places(self, b: &Body, items: usize) -> Vec<Value> {
        let (first, step) = match self {
            Self::Blocked => (b.mul(b.index(), items as u32), 1.into()),
            Self::Striped => (b.index(), b.invocations()),
        };
        (0..items as u32).map(|item| b.add(first, b.mul(step, item))).collect()
    }
}

/// Whether each item is among the list's first `valid`.
pub fn validity(
    b: &Body,
    arrangement: Arrangement,
    items: usize,
    valid: Option<Value>,
) -> Vec<Value> {
    match valid {
        Some(valid) => {
            arrangement.places(b, items).into_iter().map(|place| b.less(place, valid)).collect()
        }
        None => vec![true.into(); items],
    }
}

#[derive(Debug)]
pub struct Rearranging {
    pub exchange: Exchange,
    pub items: usize,
    pub from: Arrangement,
    pub to: Arrangement,
}

impl Routine for Rearranging {
    fn resources(&self) -> Resources {
        self.exchange.resources()
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        self.exchange.move_all(
            b,
            inputs,
            &self.from.places(b, self.items),
            &self.to.places(b, self.items),
        )
    }
}
