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

use crate::{
    build::{Body, Value},
    catalogue::{Class, Operand, Scalar, Type},
    plan::{Planner, Resources, Routine},
    request::{Operands, Request},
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
    operands: Operands,
    scalars_per_item: usize,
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

impl Adjacent {
    pub fn new(planner: &Planner, request: &Request, side: Side, pairing: Pairing) -> Self {
        let mut exchanged = request.element();
        let scalars_per_item = exchanged.len();
        exchanged.extend(request.has_live_flag.then_some(Scalar::Bool));
        let exchange = Exchange::for_fold(planner, &exchanged);
        Self { side, pairing, operands: request.operands(), scalars_per_item, exchange }
    }

    /// Passes `item` to the invocation on one side, and receives that of the one on the other side.
    fn receive(&self, b: &Body, item: &[Value], live_flag: &[Value]) -> Neighbour {
        let index = b.index();
        let source = match self.side {
            Side::Before => b.sub(b.max(index, 1), 1),
            Side::After => b.min(b.add(index, 1), b.sub(b.invocations(), 1)),
        };
        let mut item = self.exchange.gather(b, &[item, live_flag].concat(), source);
        let is_live = item.split_off(self.scalars_per_item).pop().unwrap_or(true.into());
        Neighbour { item, exists: b.both(b.differs(source, index), is_live) }
    }

    /// The neighbour of each of the invocation's items, in their order.
    fn neighbours(&self, b: &Body, inputs: &[Value], items: &[&[Value]]) -> Vec<Neighbour> {
        let (passed_on, kept) = match self.side {
            Side::Before => (items[items.len() - 1], &items[..items.len() - 1]),
            Side::After => (items[0], &items[1..]),
        };
        let mut received = self.receive(b, passed_on, self.operands.get(inputs, Operand::LIVE));
        let edge = match self.side {
            Side::Before => self.operands.get(inputs, Operand::PREDECESSOR),
            Side::After => self.operands.get(inputs, Operand::SUCCESSOR),
        };
        if !edge.is_empty() {
            let item = b.select_each(received.exists, &received.item, edge);
            received = Neighbour { item, exists: true.into() };
        }

        let mut neighbours: Vec<Neighbour> = kept
            .iter()
            .map(|item| Neighbour { item: item.to_vec(), exists: true.into() })
            .collect();
        match self.side {
            Side::Before => neighbours.insert(0, received),
            Side::After => neighbours.push(received),
        }
        neighbours
    }
}

impl Routine for Adjacent {
    fn resources(&self) -> Resources {
        Resources::new("adjacent").with_step(self.exchange.resources())
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let items: Vec<&[Value]> =
            self.operands.get(inputs, Operand::X).chunks(self.scalars_per_item).collect();
        // Only scalars are subtracted and compared.
        let pair = |(item, neighbour): (&&[Value], Neighbour)| match self.pairing {
            Pairing::Neighbour => neighbour.item,
            Pairing::Difference => vec![subtract(b, item[0], neighbour.item[0])],
            Pairing::Flag => {
                vec![b.either(b.not(neighbour.exists), differ(b, item[0], neighbour.item[0]))]
            }
        };
        items.iter().zip(self.neighbours(b, inputs, &items)).flat_map(pair).collect()
    }
}
