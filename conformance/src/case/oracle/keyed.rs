//! The expected results of the collectives that compare keys: argmax, ranks, histograms, sorts and top-k.

use super::{
    expected::Expected,
    group::{Member, Results, distribute},
    moves,
};
use crate::case::number::{from_float, to_float, to_signed};
use spirv_group_builtins::{
    BitRange, Class, Collective, Family, Keys, Operand, Operator, Order, Scalar, Sign, Verb,
};
use std::cmp::Ordering;

/// Compares two keys by their values. NaNs come last in both ascending and descending order.
fn compare(scalar: Scalar, sign: Sign, order: Order, left: u64, right: u64) -> Ordering {
    let ascending = if scalar.class() == Class::Float {
        let left = to_float(scalar, left);
        let right = to_float(scalar, right);
        match left.partial_cmp(&right) {
            Some(ordering) => ordering,
            None => return left.is_nan().cmp(&right.is_nan()),
        }
    } else if sign == Sign::Signed {
        to_signed(scalar, left).cmp(&to_signed(scalar, right))
    } else {
        left.cmp(&right)
    };
    if order == Order::Descending { ascending.reverse() } else { ascending }
}

/// The results of argmax or argmin. Every member receives the best value's index, and that value.
pub fn best(call: &Collective, operator: Operator, members: &[Member]) -> Results {
    let scalar = call.ty.scalar;
    let sign = operator.row().sign.unwrap_or(Sign::Unsigned);
    let order = if operator.row().verb == Verb::Max { Order::Descending } else { Order::Ascending };
    let (best_bits, best_index) = members
        .iter()
        .map(|member| (member.scalar(call, 0), member.coordinates(call)[0]))
        .min_by(|(left, left_index), (right, right_index)| {
            compare(scalar, sign, order, *left, *right).then(left_index.cmp(right_index))
        })
        .unwrap_or_default();
    vec![vec![Expected::Bits(best_index.into()), rebuilt(scalar, best_bits)]; members.len()]
}

/// A value that a call rebuilds from its key, which loses the sign of a zero and a NaN's payload.
fn rebuilt(scalar: Scalar, bits: u64) -> Expected {
    if scalar.class() != Class::Float {
        Expected::Bits(bits)
    } else if to_float(scalar, bits) == 0.0 {
        Expected::Zero
    } else {
        Expected::float(scalar, to_float(scalar, bits))
    }
}

/// The results of the top-k of one row or subgroup. `stripe` is the length of a full row.
pub fn picks(call: &Collective, members: &[Member], stripe: usize) -> Results {
    let scalar = call.ty.scalar;
    let Keys { sign, order, .. } = call.kind.keys().unwrap_or(Keys::PLAIN);
    let family = call.kind.family();
    // A subgroup's lanes may have gaps.
    let first_lane = if family == Some(Family::LaneTopK) { 0 } else { members[0].lane };
    let place = |member: &Member| (member.lane - first_lane) as usize;

    let items = call.items as usize;
    let mut ranked = Vec::new();
    for member in members {
        for item in 0..items {
            let position = match family {
                Some(Family::RowTopKStriped) => item * stripe + place(member),
                _ => place(member) * items + item,
            };
            ranked.push((member.scalar(call, item), position as u64));
        }
    }
    ranked.sort_by(|(left, left_position), (right, right_position)| {
        compare(scalar, sign, order, *left, *right).then(left_position.cmp(right_position))
    });
    ranked.truncate(members[0].word(call, Operand::K).unwrap_or(0) as usize);

    let result = |turn: usize| match ranked.get(turn) {
        Some((key, position)) => vec![Expected::Bits(*position), rebuilt(scalar, *key)],
        None => vec![Expected::Bits(u32::MAX.into()), Expected::Bits(0)],
    };
    (0..members.len()).map(result).collect()
}

/// Converts a key that is not a NaN to an unsigned integer of the same width that sorts in the same order.
fn order_preserving_bits(scalar: Scalar, sign: Sign, key: u64) -> i128 {
    let midpoint = i128::from(scalar.sign_bit());
    if scalar.class() == Class::Float {
        let value = to_float(scalar, key);
        let magnitude = i128::from(from_float(scalar, value.abs()));
        if value < 0.0 { midpoint - 1 - magnitude } else { midpoint + magnitude }
    } else if sign == Sign::Signed {
        midpoint + to_signed(scalar, key)
    } else {
        key.into()
    }
}

/// The digit that a range of bits selects from a key. In descending order the digits are reversed, so
/// that a smaller digit always comes first.
///
/// `range` holds the call's operands: `firstBit` and `bits`, or only `bits`.
fn digit(scalar: Scalar, keys: Keys, range: &[u32], key: u64) -> u128 {
    let has_first_bit = keys.range == BitRange::Range;
    let first_bit = if has_first_bit { range[0] } else { 0 };
    let requested_bits = if has_first_bit { range[1] } else { range[0] };
    let digit_bits = requested_bits.min(scalar.bits().saturating_sub(first_bit));
    let largest_digit = (1u128 << digit_bits) - 1;
    if scalar.class() == Class::Float && to_float(scalar, key).is_nan() {
        return largest_digit;
    }
    let digit =
        (order_preserving_bits(scalar, keys.sign, key) >> first_bit) as u128 & largest_digit;
    if keys.order == Order::Descending { largest_digit - digit } else { digit }
}

/// The keys of a whole workgroup. A key's position counts through the first invocation's items, then
/// through the second's, and so on.
pub struct KeyTile<'a> {
    call: &'a Collective,
    members: &'a [Member<'a>],
    /// How the keys are ordered.
    ordering: Keys,
    /// The first component of each key. That is the only one that the tests' comparator looks at.
    keys: Vec<u64>,
    /// The operands that give a range of bits. This is empty if the call uses whole keys.
    range: Vec<u32>,
    /// How many of the first keys count.
    valid: usize,
}

impl<'a> KeyTile<'a> {
    pub fn new(call: &'a Collective, ordering: Keys, members: &'a [Member]) -> Self {
        let components = usize::from(call.ty.components);
        let mut keys = Vec::new();
        for member in members {
            keys.extend(
                (0..call.items as usize).map(|item| member.scalar(call, item * components)),
            );
        }
        let first = &members[0];
        let range =
            [first.operand(call, Operand::FIRST_BIT), first.operand(call, Operand::BITS)].concat();
        let valid = first.word(call, Operand::VALID).map_or(usize::MAX, |valid| valid as usize);
        let valid = valid.min(keys.len());
        Self { call, members, ordering, keys, range, valid }
    }

    pub fn ranks(&self) -> Results {
        self.ranks_of(self.blocked_positions())
    }

    pub fn striped_ranks(&self) -> Results {
        self.ranks_of(moves::striped_positions(self.call, self.members))
    }

    pub fn digit_ranks(&self) -> Results {
        self.digit_ranks_of(self.blocked_positions())
    }

    pub fn striped_digit_ranks(&self) -> Results {
        self.digit_ranks_of(moves::striped_positions(self.call, self.members))
    }

    /// The ranks, and for member i the numbers of valid keys whose digit is i and is less than i.
    fn digit_ranks_of(&self, positions: Vec<usize>) -> Results {
        let digits: Vec<u128> =
            positions[..self.valid].iter().map(|position| self.digit_at(*position)).collect();
        let mut results = self.ranks_of(positions);
        for (member, results) in (0..).zip(&mut results) {
            let count = digits.iter().filter(|digit| **digit == member).count();
            let offset = digits.iter().filter(|digit| **digit < member).count();
            results.extend([count, offset].map(|keys| Expected::Bits(keys as u64)));
        }
        results
    }

    /// The results of a histogram. A key that names no bin is ignored, and the counts wrap at 32 bits.
    pub fn histogram(&self) -> Results {
        let bins_per_member = self.call.outputs()[0].count as usize;
        let mut counts = vec![0u32; self.members.len() * bins_per_member];
        let weights = moves::items(self.call, self.members, Operand::WEIGHTS);
        for position in 0..self.valid {
            let weight = weights.get(position).map_or(1, |weight| weight[0] as u32);
            if let Some(count) = counts.get_mut(self.digit_at(position) as usize) {
                *count = count.wrapping_add(weight);
            }
        }
        distribute(self.members.len(), &[counts.into_iter().map(u64::from).collect()])
    }

    pub fn sorted(&self) -> Results {
        moves::gathered(self.call, self.members, &self.sort(self.blocked_positions()))
    }

    /// The results of top-k: the `k` best pairs and then the others, each in their original order.
    pub fn top_k(&self) -> Results {
        let k = self.members[0].word(self.call, Operand::K).unwrap_or(0) as usize;
        let mut positions = self.sort(self.blocked_positions());
        let (best, others) = positions.split_at_mut(k.min(self.keys.len()));
        best.sort_unstable();
        others.sort_unstable();
        moves::gathered(self.call, self.members, &positions)
    }

    fn digit_at(&self, position: usize) -> u128 {
        let key = self.keys[position];
        if self.range.is_empty() {
            key.into()
        } else {
            digit(self.call.ty.scalar, self.ordering, &self.range, key)
        }
    }

    fn blocked_positions(&self) -> Vec<usize> {
        (0..self.keys.len()).collect()
    }

    /// Sorts a list of positions by their keys, stably. Positions past the valid count stay at the end.
    fn sort(&self, mut positions: Vec<usize>) -> Vec<usize> {
        let Keys { sign, order, .. } = self.ordering;
        let valid_positions = &mut positions[..self.valid];
        if self.range.is_empty() {
            valid_positions.sort_by(|left, right| {
                compare(self.call.ty.scalar, sign, order, self.keys[*left], self.keys[*right])
            });
        } else {
            valid_positions.sort_by_key(|position| self.digit_at(*position));
        }
        positions
    }

    /// The rank of each key, where ties are broken by the order of `positions`.
    fn ranks_of(&self, positions: Vec<usize>) -> Results {
        let mut ranks = vec![0; self.keys.len()];
        for (rank, position) in self.sort(positions).into_iter().enumerate() {
            ranks[position] = rank as u64;
        }
        distribute(self.members.len(), &[ranks])
    }
}

#[test]
fn a_digit_made_of_all_of_a_keys_bits_sorts_as_the_key_does() {
    let mut rng = fastrand::Rng::with_seed(1);
    for scalar in Scalar::ALL.into_iter().filter(|scalar| scalar.class() != Class::Bool) {
        let mut keys: Vec<u64> = (0..60).map(|_| rng.u64(..) & scalar.ones()).collect();
        keys.extend([0, 1, scalar.sign_bit(), scalar.ones(), scalar.ones() >> 1]);
        for order in Order::ALL {
            for sign in [Sign::Signed, Sign::Unsigned] {
                let ordering = Keys { order, sign, range: BitRange::Low };
                let whole_digit = |key| digit(scalar, ordering, &[scalar.bits()], key);
                for &left in &keys {
                    for &right in &keys {
                        assert_eq!(
                            whole_digit(left).cmp(&whole_digit(right)),
                            compare(scalar, sign, order, left, right),
                            "{scalar} {left:#x} {right:#x}"
                        );
                    }
                }
            }
        }
    }
}
