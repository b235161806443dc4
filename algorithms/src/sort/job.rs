//! What is to be sorted, whichever method does it.

use crate::{
    column::{Column, Move, Pairs},
    draft::Draft,
    element::Type,
    kernel::Kernel,
    order::Order,
    segments::Segments,
    tuning::Shape,
};

#[derive(Debug)]
pub struct Sort {
    pub order: Order,
    pub value: Option<Type>,
    /// Where the keys and values start, and where they must end.
    pub whole: Move,
    pub segments: Option<Segments>,
}

impl Sort {
    /// A kernel with the order, and the types of the keys and values.
    pub fn kernel(&self, shape: Shape) -> Kernel {
        let kernel = self.order.add_to(shape.kernel()).constant("HAS_VALUES", self.value.is_some());
        self.value.iter().fold(kernel, |kernel, value| kernel.module("value", value.module()))
    }

    /// Divides the whole move among some steps, which write to scratch and to the destination in turn.
    /// If their number is odd, the first writes to the destination.
    pub fn moves(&self, draft: &mut Draft, steps: u32) -> Vec<Move> {
        if steps == 1 {
            return vec![self.whole.clone()];
        }
        let other = Pairs {
            keys: Column::scratch(draft, "other_keys", &self.order.key),
            values: self.value.as_ref().map(|value| Column::scratch(draft, "other_values", value)),
        };
        let mut from = &self.whole.from;
        let mut moves = Vec::new();
        for steps_left in (0..steps).rev() {
            let to = if steps_left % 2 == 0 { &self.whole.to } else { &other };
            moves.push(Move { from: from.clone(), to: to.clone() });
            from = to;
        }
        moves
    }
}
