//! Where an invocation's items are in the workgroup's list, and how to move between arrangements.
//!
//! For three invocations with two items each, the items' places are:
//!
//! ```text
//! invocation    0      1      2
//! blocked      0 1    2 3    4 5
//! striped      0 3    1 4    2 5
//! ```

use super::call_items::CallItems;
use crate::{
    build::{Body, ItemCount, PerItem, Value},
    catalogue::Operand,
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
    pub fn place_of_each(self, b: &Body, count: ItemCount) -> PerItem {
        let first = match self {
            Self::Blocked => b.mul(b.index(), b.item_count(count)),
            Self::Striped => b.index(),
        };
        let step = match self {
            Self::Blocked => 1.into(),
            Self::Striped => b.invocations(),
        };
        b.map_to_one(count, &[], |number, _| b.add(first, b.mul(step, number)))
    }

    /// `place_of_each`, for a known number of items.
    pub fn places(self, b: &Body, items: usize) -> Vec<Value> {
        PerItem::to_items(&[self.place_of_each(b, ItemCount::Known(items as u32))])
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
    pub items: CallItems,
    pub from: Arrangement,
    pub to: Arrangement,
}

impl Routine for Rearranging {
    fn resources(&self) -> Resources {
        self.exchange.resources()
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let places = self.from.place_of_each(b, self.items.count);
        let wanted = self.to.place_of_each(b, self.items.count);
        let elements = self.items.get(b, inputs, Operand::ITEMS);
        self.items.give(b, 0, &self.exchange.move_items(b, &elements, &places, &wanted))
    }
}
