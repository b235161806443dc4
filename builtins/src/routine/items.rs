//! Where an invocation's items are in the workgroup's list, and how to move between arrangements.
//!
//! For three invocations with two items each, the items' places are:
//!
//! ```text
//! invocation    0      1      2
//! blocked      0 1    2 3    4 5
//! striped      0 3    1 4    2 5
//! ```

use crate::{
    build::{Body, Value},
    plan::{Resources, Routine},
    workgroup::exchange::Exchange,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrangement {
    Blocked,
    Striped,
}

impl Arrangement {
    /// The place in the list of each of the invocation's items.
    pub fn places(self, b: &Body, items: usize) -> Vec<Value> {
        let first = match self {
            Self::Blocked => b.mul(b.index(), items as u32),
            Self::Striped => b.index(),
        };
        let step = match self {
            Self::Blocked => 1.into(),
            Self::Striped => b.invocations(),
        };
        (0..items as u32).map(|item| b.add(first, b.mul(step, item))).collect()
    }
}

/// Whether each item is among the first `valid_items` of the list. With no such count, all are.
pub fn validity(
    b: &Body,
    arrangement: Arrangement,
    items: usize,
    valid_items: Option<Value>,
) -> Vec<Value> {
    let Some(valid_items) = valid_items else { return vec![true.into(); items] };
    arrangement.places(b, items).into_iter().map(|place| b.less(place, valid_items)).collect()
}

/// Moves items from one arrangement to the other.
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
        let places = self.from.places(b, self.items);
        let wanted = self.to.places(b, self.items);
        self.exchange.run(b, inputs, &places, &wanted)
    }
}
