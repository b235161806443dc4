//! A call's operands and results that have a value for each item, whether or not the number of items
//! is a specialisation constant.

use crate::{
    build::{Body, ItemCount, PerItem, Value, code::ItemArray},
    catalogue::{Operand, Port},
    request::{Operands, Request},
};

#[derive(Debug)]
pub struct CallItems {
    pub count: ItemCount,
    pub operands: Operands,
    /// The inputs that have a value for each item, in order.
    ports: Vec<Port>,
}

impl CallItems {
    pub fn new(request: &Request) -> Self {
        let collective = request.collective;
        let count = if request.has_open_items {
            ItemCount::Open
        } else {
            ItemCount::Known(collective.items)
        };
        let mut ports = collective.inputs();
        ports.retain(|port| port.operand.is_per_item);
        Self { count, operands: request.operands(), ports }
    }

    /// Each scalar of an operand's items. There are none if the call has no such operand.
    pub fn get(&self, b: &Body, inputs: &[Value], operand: Operand) -> Vec<PerItem> {
        if let ItemCount::Known(count) = self.count {
            return PerItem::from_items(self.operands.get(inputs, operand), count as usize);
        }
        let position = self.ports.iter().position(|port| port.operand.name == operand.name);
        let Some(position) = position else { return Vec::new() };
        let ty = self.ports[position].ty;
        let items = PerItem::Array(ItemArray::Input(position), ty);
        if ty.components == 1 {
            return vec![items];
        }
        b.map_items(self.count, &[&items], |_, vector| b.components(vector[0]))
    }

    /// The scalars to return for the call's output number `position`, counting only the outputs
    /// that have a value for each item.
    pub fn give(&self, b: &Body, position: usize, parts: &[PerItem]) -> Vec<Value> {
        if self.count != ItemCount::Open {
            return PerItem::to_items(parts);
        }
        let items = match parts {
            [scalars] => scalars.clone(),
            _ => b.map_to_one(self.count, &Vec::from_iter(parts), |_, scalars| b.vector(scalars)),
        };
        b.copy_items(&items, ItemArray::Output(position));
        // Among the outputs, an open array is represented by one item that nobody reads.
        parts.iter().map(|part| Value::constant(part.ty().scalar, 0)).collect()
    }
}
