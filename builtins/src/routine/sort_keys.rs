//! Turns a call's operands into the words by which its items are ordered.

use super::{call_items::CallItems, items::Arrangement, ranking::Ranking};
use crate::{
    build::{Body, PerItem, Value},
    catalogue::{Keys, Operand, Scalar},
    monoid::keys,
    request::Request,
    workgroup::rank_job::RankKeys,
};

#[derive(Debug)]
pub struct SortKeys {
    pub items: CallItems,
    pub arrangement: Arrangement,
    /// How the keys are read. With `None`, the user's comparator orders them.
    keys: Option<Keys>,
    scalar: Scalar,
}

impl SortKeys {
    pub fn new(request: &Request, arrangement: Arrangement) -> Self {
        let collective = request.collective;
        Self {
            items: CallItems::new(request),
            arrangement,
            keys: collective.kind.keys(),
            scalar: collective.ty.scalar,
        }
    }

    pub fn places(&self, b: &Body) -> PerItem {
        self.arrangement.place_of_each(b, self.items.count)
    }

    /// Whether the item at this place counts.
    pub fn is_valid(&self, b: &Body, inputs: &[Value], place: Value) -> Value {
        let valid_items = self.items.operands.word(inputs, Operand::VALID);
        valid_items.map_or(true.into(), |valid_items| b.less(place, valid_items))
    }

    /// What each item is ordered by. Items that are not valid come last, and keep their order.
    pub fn words(&self, b: &Body, inputs: &[Value], places: &PerItem) -> Vec<PerItem> {
        let range = self.items.operands.bit_range(inputs);
        let data = self.items.get(b, inputs, Operand::KEYS);
        let placed: Vec<&PerItem> = [places].into_iter().chain(&data).collect();
        b.map_items(self.items.count, &placed, |_, placed| {
            let is_valid = self.is_valid(b, inputs, placed[0]);
            let item = &placed[1..];
            match self.keys {
                Some(keys) => {
                    let words = keys::in_range(b, item[0], keys, &range);
                    words.into_iter().map(|word| b.select(is_valid, word, u32::MAX)).collect()
                }
                None if self.items.operands.has(Operand::VALID) => [item, &[is_valid]].concat(),
                None => item.to_vec(),
            }
        })
    }

    /// The keys as a ranking takes them, with the range of their bits that can differ.
    pub fn for_ranking(&self, b: &Body, inputs: &[Value], ranking: &Ranking) -> RankKeys {
        let range = self.items.operands.bit_range(inputs);
        let all_bits = keys::bits(self.scalar, !range.is_empty());
        let first = if let [first, _] = range[..] { b.min(first, all_bits) } else { 0.into() };
        let count = match range.last() {
            Some(count) => b.min(*count, b.sub(all_bits, first)),
            None => all_bits.into(),
        };
        // A shift by a key's whole length would be undefined. The count is then 0, so any other will do.
        let first = b.min(first, all_bits - 1);
        let places = self.places(b);
        ranking.keys(b, self.words(b, inputs, &places), places, first, count)
    }

    /// The number of each key's bin in a histogram. With no range of bits that is the key itself,
    /// and so a negative key is in no bin.
    pub fn bins(&self, b: &Body, inputs: &[Value]) -> PerItem {
        let range = self.items.operands.bit_range(inputs);
        let data = self.items.get(b, inputs, Operand::KEYS).remove(0);
        let Some(keys) = self.keys.filter(|_| !range.is_empty()) else { return data };
        b.map_to_one(self.items.count, &[&data], |_, key| {
            let bits = keys::in_range(b, key[0], keys, &range)[0];
            match range[..] {
                [first_bit, _] => b.shift_right(bits, b.bit_and(first_bit, 31)),
                _ => bits,
            }
        })
    }
}
