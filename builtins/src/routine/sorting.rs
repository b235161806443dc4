//! Ranks, sorts and top-k as whole calls.
//!
//! Each of them first finds the place where every item belongs. A rank returns those places. A sort
//! or a top-k then moves the keys there, and any values after them.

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
        radix_rank::{KeyBits, Places, RadixRank},
        radix_select::RadixSelect,
    },
};

/// The strategy that finds the items' places.
#[derive(Debug)]
pub enum Placing {
    Merge(Merge),
    /// A merge needs blocked items, so striped keys are rearranged first, and their ranks afterwards.
    StripedMerge {
        merge: Merge,
        keys: Exchange,
        ranks: Exchange,
    },
    Radix(RadixRank),
    Select(RadixSelect),
}

#[derive(Debug)]
pub struct Sorting {
    operands: Operands,
    /// How the keys are read. With `None`, the user's comparator orders them.
    keys: Option<Keys>,
    items: usize,
    arrangement: Arrangement,
    placing: Placing,
    /// One exchange for the keys and one for any values, which use the same slots in turn. A rank
    /// has none.
    exchanges: Vec<Exchange>,
}

/// The bits of the keys that can differ, given the call's operands for a range of bits.
fn key_bits(b: &Body, scalar: Scalar, range: &[Value]) -> KeyBits {
    let all_bits = keys::bits(scalar, !range.is_empty());
    let first = if let [first, _] = range { b.min(*first, all_bits) } else { 0.into() };
    KeyBits {
        // A shift by 32 would be undefined. The count is then 0, so any smaller shift will do.
        first: b.min(first, 31),
        count: range.last().map_or(all_bits.into(), |count| b.min(*count, b.sub(all_bits, first))),
    }
}

impl Sorting {
    pub fn new(
        planner: &Planner,
        request: &Request,
        arrangement: Arrangement,
        placing: Placing,
    ) -> Self {
        let collective = request.collective;
        let mut exchanges = Vec::new();
        let moves_keys_itself = matches!(&placing, Placing::Radix(radix) if radix.returns_keys);
        if !moves_keys_itself {
            // What moves is whatever is both an input and an output.
            let inputs = collective.inputs();
            for port in collective.outputs().iter().filter(|port| inputs.contains(port)) {
                exchanges.push(Exchange::for_items(planner, &request.item(port), collective.items));
            }
        }
        Self {
            operands: request.operands(),
            keys: collective.kind.keys(),
            items: collective.items as usize,
            arrangement,
            placing,
            exchanges,
        }
    }

    /// What each item is ordered by. Items that are not valid come last, and keep their order.
    fn sort_keys(&self, b: &Body, inputs: &[Value], range: &[Value]) -> Vec<Vec<Value>> {
        let data = self.operands.get(inputs, Operand::KEYS);
        let valid_items = self.operands.word(inputs, Operand::VALID);
        let validity = items::validity(b, self.arrangement, self.items, valid_items);
        let sort_key = |(item, is_valid): (&[Value], Value)| match self.keys {
            Some(keys) => {
                let words = keys::in_range(b, item[0], keys, range);
                words.into_iter().map(|word| b.select(is_valid, word, u32::MAX)).collect()
            }
            None if valid_items.is_some() => [item, &[is_valid]].concat(),
            None => item.to_vec(),
        };
        data.chunks(data.len() / self.items).zip(validity).map(sort_key).collect()
    }

    /// The place where each item belongs. `places` says where the items are now.
    fn new_places(&self, b: &Body, inputs: &[Value], places: &[Value]) -> Vec<Value> {
        let range = self.operands.bit_range(inputs);
        let keys = self.sort_keys(b, inputs, &range);
        match &self.placing {
            Placing::Merge(merge) => merge.rank(b, &keys),
            Placing::StripedMerge { merge, keys: key_exchange, ranks: rank_exchange } => {
                let blocked = Arrangement::Blocked.places(b, self.items);
                let moved = key_exchange.run(b, &keys.concat(), places, &blocked);
                let blocked_keys: Vec<Vec<Value>> =
                    moved.chunks(keys[0].len()).map(<[Value]>::to_vec).collect();
                rank_exchange.run(b, &merge.rank(b, &blocked_keys), &blocked, places)
            }
            Placing::Radix(radix) => {
                let blocked = Arrangement::Blocked.places(b, self.items);
                let bits = key_bits(b, inputs[0].ty.scalar, &range);
                radix.rank(b, &keys.concat(), Places { given: places, blocked: &blocked }, bits)
            }
            Placing::Select(select) => {
                let k = self.operands.word(inputs, Operand::K).unwrap_or(0.into());
                select.partition(b, &keys, places, k)
            }
        }
    }
}

impl Routine for Sorting {
    fn resources(&self) -> Resources {
        let mut resources = match &self.placing {
            Placing::Merge(merge) => merge.resources(),
            Placing::StripedMerge { merge, keys, ranks } => {
                merge.resources().with_step(keys.resources()).with_step(ranks.resources())
            }
            Placing::Radix(radix) => radix.resources(),
            Placing::Select(select) => select.resources(),
        };
        for exchange in &self.exchanges {
            resources = resources.with_part("then", exchange.resources());
        }
        resources
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let places = self.arrangement.places(b, self.items);
        let data = self.operands.get(inputs, Operand::KEYS);
        if let (Placing::Radix(radix), Some(Keys { sign, order, .. })) = (&self.placing, self.keys)
            && radix.returns_keys
        {
            let scalar = data[0].ty.scalar;
            let unsorted = self.sort_keys(b, inputs, &[]).concat();
            let sorted = radix.sort(b, &unsorted, &places, key_bits(b, scalar, &[]));
            return sorted
                .into_iter()
                .map(|key| keys::value(b, &[key], scalar, sign, order))
                .collect();
        }

        let new_places = self.new_places(b, inputs, &places);
        if self.exchanges.is_empty() {
            return new_places;
        }
        let columns = [data, self.operands.get(inputs, Operand::VALUES)];
        let move_column = |(exchange, column): (&Exchange, &[Value])| {
            exchange.run(b, column, &new_places, &places)
        };
        self.exchanges.iter().zip(columns).flat_map(move_column).collect()
    }
}
