//! `adjacent`: pairs each item with the one before it, or with the one after it.
//!
//! Most neighbours are in the same invocation. Only an invocation's last item, or its first, goes
//! through an exchange. For `3 3 5` and the predecessor 1, the neighbours before are `1 3 3`, the
//! differences are `2 0 2`, and the head flags are `true false true`.
//!
//! An item whose neighbour is in an invocation that has returned counts as being at the tile's edge.
//!
//! - **Preconditions:** none. Any layout will do.
//! - **Barriers:** two.
//! - **Scratch:** a slot for each invocation.

use super::call_items::CallItems;
use crate::{
    build::{Body, PerItem, Value},
    catalogue::{Class, Operand, Scalar, Type},
    plan::{Planner, Resources, Routine},
    request::Request,
    workgroup::exchange::Exchange,
};
use rspirv::spirv::Op;

/// Which neighbour an item is paired with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
}

/// What an item receives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pairing {
    /// The neighbour itself.
    Neighbour,
    /// The item minus its neighbour.
    Difference,
    /// Whether the item differs from its neighbour, or has none.
    Flag,
}

#[derive(Debug)]
pub struct Adjacent {
    side: Side,
    pairing: Pairing,
    items: CallItems,
    exchange: Exchange,
}

/// An item's neighbour.
struct Neighbour {
    /// Where the neighbour does not exist, this holds some other item.
    item: Vec<Value>,
    exists: Value,
}

fn subtract(b: &Body, left: Value, right: Value) -> Value {
    let op = if left.ty.scalar.class() == Class::Float { Op::FSub } else { Op::ISub };
    b.apply(op, left.ty, &[left, right])
}

/// As with `!=`, the two zeros are equal, and a NaN differs from everything.
fn differ(b: &Body, left: Value, right: Value) -> Value {
    let op = if left.ty.scalar.class() == Class::Float { Op::FOrdEqual } else { Op::IEqual };
    b.not(b.apply(op, Type::BOOL, &[left, right]))
}

fn item_at(b: &Body, parts: &[PerItem], number: Value) -> Vec<Value> {
    parts.iter().map(|part| part.get(b, number)).collect()
}

impl Side {
    /// The neighbour of `number` among `count` things. At the edge, that is `number` itself.
    fn neighbour(self, b: &Body, number: Value, count: Value) -> Value {
        match self {
            Self::Before => b.sub(b.max(number, 1), 1),
            Self::After => b.min(b.add(number, 1), b.sub(count, 1)),
        }
    }
}

impl Adjacent {
    pub fn new(planner: &Planner, request: &Request, side: Side, pairing: Pairing) -> Self {
        let mut exchanged = request.element();
        exchanged.extend(request.has_live_flag.then_some(Scalar::Bool));
        let exchange = Exchange::for_fold(planner, &exchanged);
        Self { side, pairing, items: CallItems::new(request), exchange }
    }

    /// The neighbour of the one item whose neighbour is outside the invocation.
    fn outer_neighbour(&self, b: &Body, inputs: &[Value], parts: &[PerItem]) -> Neighbour {
        let operand = |operand| self.items.operands.get(inputs, operand);
        let (passed_on, beyond_edge) = match self.side {
            Side::Before => {
                (b.sub(b.item_count(self.items.count), 1), operand(Operand::PREDECESSOR))
            }
            Side::After => (0.into(), operand(Operand::SUCCESSOR)),
        };
        let index = b.index();
        let source = self.side.neighbour(b, index, b.invocations());
        let element = [&item_at(b, parts, passed_on), operand(Operand::LIVE)].concat();
        let mut item = self.exchange.gather(b, &element, source);
        let is_live = item.split_off(parts.len()).pop().unwrap_or(true.into());
        let exists = b.both(b.differs(source, index), is_live);
        if beyond_edge.is_empty() {
            return Neighbour { item, exists };
        }
        Neighbour { item: b.select_each(exists, &item, beyond_edge), exists: true.into() }
    }

    /// Only scalars are subtracted and compared.
    fn pair(&self, b: &Body, item: &[Value], neighbour: Neighbour) -> Vec<Value> {
        match self.pairing {
            Pairing::Neighbour => neighbour.item,
            Pairing::Difference => vec![subtract(b, item[0], neighbour.item[0])],
            Pairing::Flag => {
                // A returned neighbour's item is undefined, so it must not reach an `or`.
                vec![b.select(neighbour.exists, differ(b, item[0], neighbour.item[0]), true)]
            }
        }
    }
}

impl Routine for Adjacent {
    fn resources(&self) -> Resources {
        Resources::new("adjacent").with_step(self.exchange.resources())
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let count = self.items.count;
        let parts = self.items.get(b, inputs, Operand::ITEMS);
        let outer = self.outer_neighbour(b, inputs, &parts);
        let results = b.map_items(count, &Vec::from_iter(&parts), |number, item| {
            let inner = self.side.neighbour(b, number, b.item_count(count));
            let is_inner = b.differs(inner, number);
            let neighbour = Neighbour {
                item: b.select_each(is_inner, &item_at(b, &parts, inner), &outer.item),
                exists: b.either(is_inner, outer.exists),
            };
            self.pair(b, item, neighbour)
        });
        self.items.give(b, 0, &results)
    }
}
