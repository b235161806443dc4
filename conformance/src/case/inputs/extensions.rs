//! Generates the operands of extensions, which are the collectives that SPIR-V has no instruction for.
//!
//! An operand's values depend on its name, so collectives that share an operand share its generator.

use super::columns::{Column, column, pick};
use crate::case::trial::{Pattern, Trial};
use fastrand::Rng;
use spirv_group_builtins::{
    Class, Collective, Family, Holds, Operand, Operator, Port, UserFunction,
};

/// A list that is meant to have many ties draws from this many different values.
const VALUES_AMONG_TIES: usize = 5;
/// A histogram's keys may name this many bins past the last one. Such keys must not be counted.
const BINS_OUT_OF_RANGE: u32 = 3;
/// The top-k of a row or a subgroup picks at most this many keys.
const MOST_PICKS: u32 = 12;

/// Generates the operands of one call, for one pattern.
struct Generator<'a> {
    trial: &'a Trial,
    call: &'a Collective,
    pattern: Pattern,
    invocations: usize,
    rng: &'a mut Rng,
    /// The value generated for `firstBit`. It limits `bits`, which is the next operand.
    first_bit: u32,
    /// The lists that were generated for the call's data.
    data: Vec<Vec<u64>>,
}

pub fn subtracts(call: &Collective) -> bool {
    matches!(call.kind.family(), Some(Family::SubtractLeft | Family::SubtractRight))
}

fn flags_items(call: &Collective) -> bool {
    call.outputs()[0].operand.holds == Holds::Bool
}

pub fn columns(trial: &Trial, call: &Collective, pattern: Pattern, rng: &mut Rng) -> Vec<Column> {
    let invocations = trial.invocations();
    let mut generator =
        Generator { trial, call, pattern, invocations, rng, first_bit: 0, data: Vec::new() };
    let mut columns = Vec::new();
    for port in call.inputs() {
        for values in generator.operand(port) {
            columns.push(Column { scalar: port.ty.scalar, values });
        }
    }
    columns
}

impl Generator<'_> {
    /// One list of values for each scalar of an operand.
    fn operand(&mut self, port: Port) -> Vec<Vec<u64>> {
        match port.operand {
            // The test operator composes maps x -> ax + b, and its identity has a = 1 and b = 0.
            Operand::IDENTITY => vec![vec![1; self.invocations], vec![0; self.invocations]],
            Operand::PREDECESSOR | Operand::SUCCESSOR => self.edge(),
            Operand::STARTS => self.run_starts(),
            operand if operand.holds == Holds::Data => {
                self.data = self.data();
                self.data.clone()
            }
            operand => (0..port.words()).map(|_| self.words(operand)).collect(),
        }
    }

    /// An item beyond the tile's edge. It is drawn from the data, so that it may equal its neighbour.
    fn edge(&mut self) -> Vec<Vec<u64>> {
        let mut lists = self.data[..usize::from(self.call.ty.components)].to_vec();
        for list in &mut lists {
            self.rng.shuffle(list);
        }
        lists
    }

    /// The exclusive sum of the lengths of some runs, with one list for each item.
    fn run_starts(&mut self) -> Vec<Vec<u64>> {
        let mut lists: Vec<Vec<u64>> =
            (0..self.call.items).map(|_| self.varying_words(Operand::RUN_LENGTHS)).collect();
        let mut start = 0;
        for invocation in 0..self.invocations {
            for list in &mut lists {
                start += std::mem::replace(&mut list[invocation], start);
            }
        }
        lists
    }

    fn per_invocation(&mut self, mut generate: impl FnMut(&mut Rng) -> u32) -> Vec<u64> {
        (0..self.invocations).map(|_| generate(self.rng).into()).collect()
    }

    /// The number of items in the whole workgroup.
    fn tile_items(&self) -> u32 {
        self.invocations as u32 * self.call.items
    }

    /// The values of one word of an operand that is not the call's data.
    fn words(&mut self, operand: Operand) -> Vec<u64> {
        let Some(random) = self.uniform_word(operand) else {
            return self.varying_words(operand);
        };
        let word = self.trial.program.constant_operand(self.call, operand).unwrap_or(random);
        vec![word.into(); self.invocations]
    }

    /// A value for an operand that every invocation must agree on, or `None` for any other operand.
    fn uniform_word(&mut self, operand: Operand) -> Option<u32> {
        let invocations = self.invocations as u32;
        let key_bits = self.call.ty.scalar.bits();
        let tile = self.tile_items();
        let is_random = self.pattern == Pattern::Random;
        let rng = &mut *self.rng;
        Some(match operand {
            Operand::FIRST if is_random => 0,
            Operand::FIRST => rng.u32(..2 * tile),
            Operand::STRIDE => pick(rng, &[0, 1, 2, 3, 4, 8, 32, u32::MAX]),
            Operand::K if self.call.kind.picks_keys() => {
                // Each key that is picked takes a reduction, so most values of k are small.
                let is_short_row = invocations <= MOST_PICKS;
                pick(rng, &[0, 1, 2, 3, 5, 8, if is_short_row { u32::MAX } else { MOST_PICKS }])
            }
            Operand::K | Operand::VALID if is_random => rng.u32(1..=tile),
            // Counts that are out of range have documented results too.
            Operand::K | Operand::VALID => {
                let within_tile = rng.u32(..tile);
                pick(rng, &[0, 1, tile / 2, tile - 1, tile, tile + 1, u32::MAX, within_tile])
            }
            Operand::LENGTH => {
                let x_extent = self.trial.shape[0];
                pick(rng, &[1, 2, 3, 4, 7, 16, 32, 64, x_extent, invocations, u32::MAX])
            }
            // Dividing by a random number makes small values more likely.
            Operand::FIRST_BIT => {
                self.first_bit = rng.u32(..key_bits) / rng.u32(1..9);
                self.first_bit
            }
            Operand::BITS => rng.u32(..=key_bits - self.first_bit) / rng.u32(1..5),
            _ => return None,
        })
    }

    /// The values of an operand that may differ from one invocation to the next.
    fn varying_words(&mut self, operand: Operand) -> Vec<u64> {
        let invocations = self.invocations as u32;
        match operand {
            Operand::HEADS => {
                let tile = self.tile_items();
                let mean_segment_length = pick(self.rng, &[2, 9, tile]);
                self.per_invocation(|rng| (rng.u32(..mean_segment_length) == 0).into())
            }
            // At least half of the runs are empty.
            Operand::RUN_LENGTHS => {
                let longest = pick(self.rng, &[1, 2, 5, 40]);
                self.per_invocation(|rng| rng.u32(..=longest) * rng.u32(..2))
            }
            Operand::INDEX if self.pattern == Pattern::Random => {
                self.per_invocation(|rng| rng.u32(..invocations))
            }
            // With descending indices, the winner of a tie is not the earliest invocation.
            Operand::INDEX => (1..=u64::from(invocations)).rev().collect(),
            _ => self.per_invocation(|rng| rng.u32(..)),
        }
    }

    /// The values that the call folds, sorts or moves. There is one list for each component of the
    /// first item, then one for each component of the second item, and so on.
    fn data(&mut self) -> Vec<Vec<u64>> {
        let kind = self.call.kind;
        if kind.user_function() == Some(UserFunction::Comparator) {
            self.comparator_keys()
        } else if kind.is_custom() {
            self.affine_maps()
        } else if kind.row().noun == Some("histogram") && self.pattern != Pattern::Extremes {
            self.histogram_keys()
        } else {
            self.numbers()
        }
    }

    /// Pairs of words, of which the test comparator looks only at the first. Half of the time the first
    /// words have many ties, and the second words then show whether the sort is stable.
    fn comparator_keys(&mut self) -> Vec<Vec<u64>> {
        let largest_key = if self.rng.bool() { VALUES_AMONG_TIES as u32 } else { u32::MAX };
        let mut lists = Vec::new();
        for _ in 0..self.call.items {
            lists.push(self.per_invocation(|rng| rng.u32(..=largest_key)));
            lists.push(self.per_invocation(|rng| rng.u32(..=u32::MAX)));
        }
        lists
    }

    /// Pairs (a, b) that stand for the maps x -> ax + b. Each a is odd, so that a long composition does
    /// not wrap to a constant map, which would hide its earlier operands.
    ///
    /// Two maps commute if they have the same fixed point p, which makes each b equal to p - ap.
    fn affine_maps(&mut self) -> Vec<Vec<u64>> {
        let fixed_point = self.rng.u32(..) | 1;
        let commuting_shift = |scale: &u64| {
            u64::from(fixed_point.wrapping_sub(fixed_point.wrapping_mul(*scale as u32)))
        };
        let mut lists = Vec::new();
        for _ in 0..self.call.items {
            let scales = self.per_invocation(|rng| rng.u32(..) | 1);
            let shifts = if self.trial.program.commutes {
                scales.iter().map(commuting_shift).collect()
            } else {
                self.per_invocation(|rng| rng.u32(..))
            };
            lists.extend([scales, shifts]);
        }
        lists
    }

    fn histogram_keys(&mut self) -> Vec<Vec<u64>> {
        let bins = self.invocations as u32 * self.call.outputs()[0].count;
        (0..self.call.items)
            .map(|_| self.per_invocation(|rng| rng.u32(..bins + BINS_OUT_OF_RANGE)))
            .collect()
    }

    /// The data of a call that uses a built-in operator, the built-in order, or neither.
    fn numbers(&mut self) -> Vec<Vec<u64>> {
        let items = self.call.items as usize;
        let components = usize::from(self.call.ty.components);
        if self.call.kind.reduces_each() {
            // Each item is folded separately.
            return (0..components * items).map(|_| self.number_list(self.invocations)).collect();
        }
        // All the items are folded together, so they are generated as one list, whose sums are exact.
        let tiles: Vec<Vec<u64>> =
            (0..components).map(|_| self.number_list(self.invocations * items)).collect();
        let mut lists = Vec::new();
        for item in 0..items {
            for tile in &tiles {
                lists.push(tile.iter().copied().skip(item).step_by(items).collect());
            }
        }
        lists
    }

    fn number_list(&mut self, len: usize) -> Vec<u64> {
        let kind = self.call.kind;
        let scalar = self.call.ty.scalar;
        // The values that test a maximum are also the ones that test a sort.
        let has_keys = kind.keys().is_some() || flags_items(self.call);
        let maximum = if scalar.class() == Class::Float { Operator::FMax } else { Operator::SMax };
        let sum = if scalar.class() == Class::Float { Operator::FAdd } else { Operator::IAdd };
        let operator =
            kind.operator().or(has_keys.then_some(maximum)).or(subtracts(self.call).then_some(sum));
        let values = column(operator, scalar, self.pattern, len, self.rng);

        // If the call compares values, half of the lists have many ties, to test how ties are broken.
        let compares_values = has_keys
            || kind.is_arg()
            || matches!(kind.family(), Some(Family::Match | Family::MatchBits));
        if compares_values && self.rng.bool() {
            let few_values = &values[..len.min(VALUES_AMONG_TIES)];
            return (0..len).map(|_| pick(self.rng, few_values)).collect();
        }
        values
    }
}
