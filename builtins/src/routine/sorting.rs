//! Ranks and sorts. A sort is a rank, and then a move of each item to its place.

use crate::{
    build::{Body, Value},
    catalogue::{Collective, Keys, Port, Scalar},
    monoid::keys,
    plan::{Planner, Resources, Routine},
    workgroup::{exchange::Exchange, merge::Merge},
};
use std::rc::Rc;

#[derive(Debug)]
pub struct Sorting {
    keys: Keys,
    items: usize,
    merge: Merge,
    /// One for the keys, and one for any values. They take the same slots in turn.
    exchanges: Vec<Exchange>,
}

impl Sorting {
    pub fn plan(planner: &Planner, collective: Collective, keys: Keys) -> Rc<dyn Routine> {
        let (scalar, items) = (collective.ty.scalar, collective.items);
        let moves = |port: &&Port| collective.inputs().contains(port);
        let moved: Vec<Scalar> =
            collective.outputs().iter().filter(moves).map(|port| port.ty.scalar).collect();
        Rc::new(Self {
            keys,
            items: items as usize,
            merge: Merge::new(planner, keys::words(scalar), items),
            exchanges: moved
                .into_iter()
                .map(|scalar| Exchange::new(planner, &[scalar], items))
                .collect(),
        })
    }
}

impl Routine for Sorting {
    fn resources(&self) -> Resources {
        self.exchanges.iter().fold(self.merge.resources(), |resources, exchange| {
            resources.part("then", exchange.resources())
        })
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let (data, range) = inputs.split_at(inputs.len() - self.keys.range as usize);
        let key = |item: &Value| keys::within(b, *item, self.keys, range);
        let ranks = self.merge.rank(b, &data[..self.items].iter().map(key).collect::<Vec<_>>());
        if self.exchanges.is_empty() {
            return ranks;
        }
        let first = b.mul(b.index(), self.items as u32);
        let own: Vec<Value> = (0..self.items as u32).map(|item| b.add(first, item)).collect();
        let sort = |(exchange, column): (&Exchange, &[Value])| {
            let given: Vec<_> =
                ranks.iter().zip(column).map(|(rank, item)| (*rank, vec![*item])).collect();
            exchange.run(b, &given, &own).concat()
        };
        self.exchanges.iter().zip(data.chunks(self.items)).flat_map(sort).collect()
    }
}
