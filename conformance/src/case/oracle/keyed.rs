//! Argmax, ranks, histograms, sorts and top-k.

use super::{
    expected::Expected,
    group::{Member, Results, share},
    moves,
};
use crate::case::number::{from_float, to_float, to_signed};
use spirv_group_builtins::{
    BitRange, Class, Collective, Keys, Operand, Operator, Order, Scalar, Sign, Verb,
};
use std::cmp::Ordering;

/// NaNs come last in either order.
fn compare(scalar: Scalar, sign: Sign, order: Order, [a, b]: [u64; 2]) -> Ordering {
    let [x, y] = [a, b].map(|bits| to_float(scalar, bits));
    let ascending = match (scalar.class(), sign) {
        (Class::Float, _) if x.is_nan() || y.is_nan() => return x.is_nan().cmp(&y.is_nan()),
        (Class::Float, _) => x.partial_cmp(&y).unwrap_or(Ordering::Equal),
        (_, Sign::Signed) => to_signed(scalar, a).cmp(&to_signed(scalar, b)),
        (_, Sign::Unsigned) => a.cmp(&b),
    };
    if order == Order::Descending { ascending.reverse() } else { ascending }
}

pub fn best(call: &Collective, operator: Operator, members: &[Member]) -> Results {
    let (scalar, row) = (call.ty.scalar, operator.row());
    let order = if row.verb == Verb::Max { Order::Descending } else { Order::Ascending };
    let pairs = members.iter().map(|member| (member.scalar(call, 0), member.words(call)[0]));
    let best = pairs.min_by(|a, b| {
        compare(scalar, row.sign.unwrap_or(Sign::Unsigned), order, [a.0, b.0]).then(a.1.cmp(&b.1))
    });
    let (bits, index) = best.unwrap_or_default();
    let value = match to_float(scalar, bits) {
        _ if scalar.class() != Class::Float => Expected::Bits(bits),
        0.0 => Expected::Zero,
        number => Expected::float(scalar, number),
    };
    vec![vec![Expected::Bits(index.into()), value]; members.len()]
}

/// The digit that a range of bits names: counted up from the type's lowest value, or in descending
/// order down from its highest.
fn digit(scalar: Scalar, keys: Keys, range: &[u32], bits: u64) -> u128 {
    let (first, count) =
        if keys.range == BitRange::Range { (range[0], range[1]) } else { (0, range[0]) };
    let count = count.min(scalar.bits().saturating_sub(first));
    let (number, half) = (to_float(scalar, bits), i128::from(scalar.sign_bit()));
    let place = match scalar.class() {
        Class::Float if number.is_nan() => return (1 << count) - 1,
        Class::Float => {
            let magnitude = from_float(scalar, number.abs());
            if number < 0.0 {
                half - 1 - i128::from(magnitude)
            } else {
                half + i128::from(magnitude)
            }
        }
        _ if keys.sign == Sign::Signed => to_signed(scalar, bits) + i128::from(scalar.sign_bit()),
        _ => bits.into(),
    };
    let digit = (place >> first) as u128 % (1 << count);
    if keys.order == Order::Descending { (1 << count) - 1 - digit } else { digit }
}

/// Every invocation's keys, in order.
pub struct List<'a> {
    call: &'a Collective,
    members: &'a [Member<'a>],
    keys: Keys,
    /// Under the cases' comparator, the word of each key that it looks at.
    all: Vec<u64>,
    range: Vec<u32>,
    valid: usize,
}

impl<'a> List<'a> {
    pub fn new(call: &'a Collective, keys: Keys, members: &'a [Member]) -> Self {
        let all = members
            .iter()
            .flat_map(|own| {
                (0..call.items as usize)
                    .map(|item| own.scalar(call, item * usize::from(call.ty.components)))
            })
            .collect();
        let range =
            [Operand::FIRST_BIT, Operand::BITS].map(|own| members[0].operand(call, own)).concat();
        let valid = members[0]
            .word(call, Operand::VALID)
            .unwrap_or(u32::MAX)
            .min(members.len() as u32 * call.items);
        Self { call, members, keys, all, range, valid: valid as usize }
    }

    fn digit(&self, at: usize) -> u128 {
        if self.range.is_empty() {
            self.all[at].into()
        } else {
            digit(self.call.ty.scalar, self.keys, &self.range, self.all[at])
        }
    }

    fn blocked(&self) -> Vec<usize> {
        (0..self.all.len()).collect()
    }

    /// Sorts the valid ones of these items, stably.
    fn order(&self, mut order: Vec<usize>) -> Vec<usize> {
        let (valid, Keys { sign, order: way, .. }) = (&mut order[..self.valid], self.keys);
        match self.range.is_empty() {
            true => valid.sort_by(|a, b| {
                compare(self.call.ty.scalar, sign, way, [self.all[*a], self.all[*b]])
            }),
            false => valid.sort_by_key(|at| self.digit(*at)),
        }
        order
    }

    fn ranks_of(&self, list: Vec<usize>) -> Results {
        let mut ranks = vec![0; self.all.len()];
        self.order(list).into_iter().zip(0..).for_each(|(from, rank)| ranks[from] = rank);
        share(self.members.len(), &[ranks])
    }

    pub fn ranks(&self) -> Results {
        self.ranks_of(self.blocked())
    }

    pub fn striped_ranks(&self) -> Results {
        self.ranks_of(moves::striped(self.call, self.members))
    }

    pub fn counts(&self) -> Results {
        let mut counts = vec![0; self.members.len() * self.call.outputs()[0].count as usize];
        let weights = moves::items(self.call, self.members, Operand::WEIGHTS);
        for at in 0..self.valid {
            if let Some(count) = counts.get_mut(self.digit(at) as usize) {
                *count = (*count + weights.get(at).map_or(1, |weight| weight[0])) % (1 << 32);
            }
        }
        share(self.members.len(), &[counts])
    }

    pub fn sorted(&self) -> Results {
        moves::gathered(self.call, self.members, &self.order(self.blocked()))
    }

    pub fn best_first(&self) -> Results {
        let (mut order, k) =
            (self.order(self.blocked()), self.members[0].word(self.call, Operand::K).unwrap_or(0));
        let (best, rest) = order.split_at_mut(self.all.len().min(k as usize));
        best.sort_unstable();
        rest.sort_unstable();
        moves::gathered(self.call, self.members, &order)
    }
}

#[test]
fn the_digit_of_every_bit_is_in_the_order_of_plain_comparisons() {
    let mut rng = fastrand::Rng::with_seed(1);
    for scalar in Scalar::ALL.into_iter().filter(|own| own.class() != Class::Bool) {
        let mut values: Vec<u64> = (0..60).map(|_| rng.u64(..) & scalar.ones()).collect();
        values.extend([0, 1, scalar.sign_bit(), scalar.ones(), scalar.ones() >> 1]);
        for (order, sign) in Order::ALL
            .into_iter()
            .flat_map(|order| [(order, Sign::Signed), (order, Sign::Unsigned)])
        {
            let digit = |bits| {
                digit(scalar, Keys { order, sign, range: BitRange::Low }, &[scalar.bits()], bits)
            };
            for pair in values.iter().flat_map(|a| values.iter().map(|b| [*a, *b])) {
                assert_eq!(
                    digit(pair[0]).cmp(&digit(pair[1])),
                    compare(scalar, sign, order, pair),
                    "{scalar} {pair:x?}"
                );
            }
        }
    }
}
