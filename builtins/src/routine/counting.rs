//! Histograms, and ranks that also count their digits, as whole calls.

use super::{ranking::Ranking, sort_keys::SortKeys};
use crate::{
    build::{Body, PerItem, Value},
    catalogue::Operand,
    plan::{Resources, Routine},
    workgroup::{
        histogram::{Entries, Histogram},
        prefix_sum::PrefixSum,
    },
};

/// What a call's keys add to a histogram.
fn entries(b: &Body, keys: &SortKeys, inputs: &[Value]) -> Entries {
    let count = keys.items.count;
    let is_live = keys.items.operands.is_live(inputs);
    let weights = keys.items.get(b, inputs, Operand::WEIGHTS).pop();
    Entries {
        count,
        bins: keys.bins(b, inputs),
        weights: weights.unwrap_or_else(|| b.map_to_one(count, &[], |_, _| 1.into())),
        are_counted: b.map_to_one(count, &[&keys.places(b)], |_, place| {
            b.both(is_live, keys.is_valid(b, inputs, place[0]))
        }),
    }
}

#[derive(Debug)]
pub struct Counting {
    pub keys: SortKeys,
    pub histogram: Histogram,
    /// Each invocation gets as many counts as it has items, instead of one.
    pub is_wide: bool,
}

impl Routine for Counting {
    fn resources(&self) -> Resources {
        self.histogram.resources()
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let counts = [self.histogram.count(b, &entries(b, &self.keys, inputs))];
        if self.is_wide { self.keys.items.give(b, 0, &counts) } else { PerItem::to_items(&counts) }
    }
}

/// A rank in which invocation i also gets the count and the offset of the digit i.
///
/// One round of `radix` has both numbers in its rows. Any other way to rank is followed by a
/// histogram, and by a scan of that.
#[derive(Debug)]
pub struct DigitRanking {
    pub keys: SortKeys,
    pub ranking: Ranking,
    /// The histogram and its scan. There are none if the ranking is sure to count the digits.
    pub recount: Option<(Histogram, PrefixSum)>,
}

impl Routine for DigitRanking {
    fn resources(&self) -> Resources {
        let resources = self.ranking.resources();
        let Some((histogram, scan)) = &self.recount else { return resources };
        resources.with_part("then", histogram.resources()).with_part("then", scan.resources())
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let items = &self.keys.items;
        let ranked = self.ranking.rank(b, &self.keys.for_ranking(b, inputs, &self.ranking), true);
        let mut counted = vec![ranked.digit.count, ranked.digit.offset];
        if let Some(valid_items) = items.operands.word(inputs, Operand::VALID) {
            // The ranking has counted the items that are not valid too, after all the others.
            let offset = b.min(ranked.digit.offset, valid_items);
            let end = b.min(b.add(ranked.digit.offset, ranked.digit.count), valid_items);
            counted = vec![b.sub(end, offset), offset];
        }
        if let Some((histogram, scan)) = &self.recount {
            counted = b.update_if(b.not(ranked.has_counted), &counted, || {
                let count =
                    PerItem::to_items(&[histogram.count(b, &entries(b, &self.keys, inputs))]);
                vec![count[0], scan.scan(b, &count).before[0]]
            });
        }
        [items.give(b, 0, &[ranked.ranks]), counted].concat()
    }
}
