//! Ranks, sorts and top-k as whole calls.
//!
//! Each of them first finds the place where every item belongs. A rank returns those places. A sort
//! or a top-k then moves the keys there, and any values after them.

use super::{ranking::Ranking, sort_keys::SortKeys};
use crate::{
    build::{Body, PerItem, Value},
    catalogue::Operand,
    plan::{Planner, Resources, Routine},
    request::Request,
    workgroup::{exchange::Exchange, radix_select::RadixSelect},
};

/// What finds the items' places.
#[derive(Debug)]
pub enum Placing {
    Rank(Ranking),
    Select(RadixSelect),
}

#[derive(Debug)]
pub struct Sorting {
    keys: SortKeys,
    placing: Placing,
    /// An exchange for the keys and one for any values, which use the same slots in turn. A rank
    /// has none.
    exchanges: Vec<(Operand, Exchange)>,
}

impl Sorting {
    pub fn new(planner: &Planner, request: &Request, keys: SortKeys, placing: Placing) -> Self {
        // What moves is whatever is both an input and an output.
        let inputs = request.collective.inputs();
        let mut exchanges = Vec::new();
        for port in request.collective.outputs().iter().filter(|port| inputs.contains(port)) {
            let exchange = Exchange::new(planner, &request.item(port), keys.items.count);
            exchanges.push((port.operand, exchange));
        }
        Self { keys, placing, exchanges }
    }

    /// The place where each item belongs.
    fn new_places(&self, b: &Body, inputs: &[Value]) -> PerItem {
        match &self.placing {
            Placing::Rank(ranking) => {
                ranking.rank(b, &self.keys.for_ranking(b, inputs, ranking), false).ranks
            }
            Placing::Select(select) => {
                let k = self.keys.items.operands.word(inputs, Operand::K).unwrap_or(0.into());
                let places = self.keys.places(b);
                select.partition(b, &self.keys.words(b, inputs, &places), &places, k)
            }
        }
    }
}

impl Routine for Sorting {
    fn resources(&self) -> Resources {
        let mut resources = match &self.placing {
            Placing::Rank(ranking) => ranking.resources(),
            Placing::Select(select) => select.resources(),
        };
        for (_, exchange) in &self.exchanges {
            resources = resources.with_part("then", exchange.resources());
        }
        resources
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let items = &self.keys.items;
        let new_places = self.new_places(b, inputs);
        if self.exchanges.is_empty() {
            return items.give(b, 0, &[new_places]);
        }
        let places = self.keys.places(b);
        let mut outputs = Vec::new();
        for (position, (operand, exchange)) in self.exchanges.iter().enumerate() {
            let elements = items.get(b, inputs, *operand);
            let moved = exchange.move_items(b, &elements, &new_places, &places);
            outputs.extend(items.give(b, position, &moved));
        }
        outputs
    }
}
