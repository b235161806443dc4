//! Ranks, sorts and top-k. Each finds where every item goes, and the last two then move it there.

use super::items::{self, Arrangement};
use crate::{
    build::{Body, Value},
    catalogue::{Keys, Operand, Scalar},
    monoid::keys,
    plan::{Planner, Resources, Routine},
    request::{Operands, Request},
    workgroup::{
        exchange::Exchange,
        merge::Merge,
        radix_rank::{Digits, RadixRank},
        radix_select::RadixSelect,
    },
};
use std::rc::Rc;

/// How the items get their places.
#[derive(Debug)]
pub enum Placing {
    /// With an exchange for the keys and one for the ranks, if the items are striped.
    Merge(Merge, Option<[Exchange; 2]>),
    Radix(RadixRank),
    Select(RadixSelect),
}

#[derive(Debug)]
pub struct Sorting {
    operands: Operands,
    /// `None` under the user's comparator.
    keys: Option<Keys>,
    items: usize,
    arrangement: Arrangement,
    placing: Placing,
    /// One for the keys, and one for any values. They take the same slots in turn.
    exchanges: Vec<Exchange>,
}

impl Sorting {
    pub fn new(
        planner: &Planner,
        request: &Request,
        arrangement: Arrangement,
        placing: Placing,
    ) -> Self {
        let (collective, inputs) = (request.collective, request.collective.inputs());
        let is_carried = matches!(&placing, Placing::Radix(radix) if radix.carries_keys);
        let moved =
            collective.outputs().into_iter().filter(|port| inputs.contains(port) && !is_carried);
        Self {
            operands: request.operands(),
            keys: collective.kind.keys(),
            items: collective.items as usize,
            arrangement,
            placing,
            exchanges: moved
                .map(|port| Exchange::of_items(planner, &request.item(&port), collective.items))
                .collect(),
        }
    }

    /// What each item is ordered by. Those that are not valid come last, and keep their order.
    fn keys(&self, b: &Body, inputs: &[Value], range: &[Value]) -> Vec<Vec<Value>> {
        let (data, valid) =
            (self.operands.get(inputs, Operand::KEYS), self.operands.word(inputs, Operand::VALID));
        let key = |(item, is_valid): (&[Value], Value)| match self.keys {
            Some(keys) => keys::within(b, item[0], keys, range)
                .into_iter()
                .map(|word| b.select(is_valid, word, u32::MAX))
                .collect(),
            None => item.iter().copied().chain(valid.map(|_| is_valid)).collect(),
        };
        data.chunks(data.len() / self.items)
            .zip(items::validity(b, self.arrangement, self.items, valid))
            .map(key)
            .collect()
    }

    /// The bits of its keys that can differ.
    fn digits(b: &Body, scalar: Scalar, range: &[Value]) -> Digits {
        let all = keys::bits(scalar, !range.is_empty());
        let first = if let [first, _] = range { b.min(*first, all) } else { 0.into() };
        Digits {
            first: b.min(first, 31),
            bits: range.last().map_or(all.into(), |bits| b.min(*bits, b.sub(all, first))),
        }
    }

    fn places(&self, b: &Body, inputs: &[Value], own: &[Value]) -> Vec<Value> {
        let range = self.operands.bit_range(inputs);
        let (keys, k) = (self.keys(b, inputs, &range), self.operands.word(inputs, Operand::K));
        match &self.placing {
            Placing::Merge(merge, None) => merge.rank(b, &keys),
            Placing::Merge(merge, Some([there, back])) => {
                let blocked = Arrangement::Blocked.places(b, self.items);
                let moved = there.move_all(b, &keys.concat(), own, &blocked);
                let ranks = merge.rank(
                    b,
                    &moved.chunks(keys[0].len()).map(<[Value]>::to_vec).collect::<Vec<_>>(),
                );
                back.move_all(b, &ranks, &blocked, own)
            }
            Placing::Radix(radix) => {
                let layout = (own, &Arrangement::Blocked.places(b, self.items)[..]);
                radix.rank(b, &keys.concat(), layout, Self::digits(b, inputs[0].ty.scalar, &range))
            }
            Placing::Select(select) => select.partition(b, &keys, own, k.unwrap_or(0.into())),
        }
    }
}

impl Routine for Sorting {
    fn resources(&self) -> Resources {
        let placing = match &self.placing {
            Placing::Merge(merge, exchanges) => exchanges
                .iter()
                .flatten()
                .fold(merge.resources(), |all, own| all.with(own.resources())),
            Placing::Radix(radix) => radix.resources(),
            Placing::Select(select) => select.resources(),
        };
        self.exchanges.iter().fold(placing, |all, exchange| all.part("then", exchange.resources()))
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let (own, data) =
            (self.arrangement.places(b, self.items), self.operands.get(inputs, Operand::KEYS));
        if let (Placing::Radix(radix), Some(Keys { sign, order, .. })) = (&self.placing, self.keys)
            && radix.carries_keys
        {
            let scalar = data[0].ty.scalar;
            let sorted = radix.sort(
                b,
                &self.keys(b, inputs, &[]).concat(),
                &own,
                Self::digits(b, scalar, &[]),
            );
            return sorted
                .into_iter()
                .map(|key| keys::value(b, &[key], scalar, sign, order))
                .collect();
        }
        let places = self.places(b, inputs, &own);
        let columns = [data, self.operands.get(inputs, Operand::VALUES)];
        let moved = self
            .exchanges
            .iter()
            .zip(columns)
            .flat_map(|(exchange, column)| exchange.move_all(b, column, &places, &own));
        if self.exchanges.is_empty() { places } else { moved.collect() }
    }
}

/// One plan for workgroups of up to some size whose list is a multiple of 32 items, and another for
/// the rest. The driver drops one.
#[derive(Debug)]
pub struct BySize {
    pub invocations: u32,
    pub items: u32,
    pub within: Rc<dyn Routine>,
    pub above: Rc<dyn Routine>,
}

impl Routine for BySize {
    fn resources(&self) -> Resources {
        self.within.resources().or(self.above.resources())
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let is_whole_words = b.divides(u32::BITS, b.mul(b.invocations(), self.items));
        b.branch(
            b.both(b.at_least(self.invocations, b.invocations()), is_whole_words),
            || self.within.emit(b, inputs),
            || self.above.emit(b, inputs),
        )
    }
}
