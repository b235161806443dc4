//! `picks`: the top-k of a row or a subgroup, as k rounds of an argmax.
//!
//! Each key becomes a *candidate*, which is an argmax's element: the key, encoded so that the best
//! is the least, and then its position. No two candidates are equal. In each round:
//!
//! 1. Each invocation finds the least of its candidates that have not been picked yet.
//! 2. A reduction finds the least of those, which is the round's winner.
//! 3. The winner's owner strikes it off, and the next invocation in turn keeps it. Invocations that
//!    have returned, and lanes that are not running, get no turn.
//!
//! Until step 2 a candidate has its key's number within the invocation in place of its position, and
//! the keys that are left are the bits of a mask. So only the keys themselves take up registers.
//!
//! For the keys `5 9 7 9` and k = 3, the invocations receive the positions 1, 3, 2 and none.
//!
//! - **Preconditions:** those of the reduction.
//! - **Barriers:** a reduction's in each round. There are none for a row that fits a subgroup.
//! - **Scratch:** a reduction's.

use super::items::Arrangement;
use crate::{
    build::{
        Body, ItemCount, Slots, Value,
        code::{Expression, ItemArray},
    },
    catalogue::{Operand, Operator, Scalar},
    monoid::{Encoding, Folder, Monoid, keys},
    plan::{FoldPlan, Resources, Routine},
    request::Operands,
    target::MAX_WIDTH,
};

/// Where the number of keys is a specialisation constant, this many are encoded once and held in
/// registers. The driver drops the code for those that do not exist. A loop takes any further keys,
/// and encodes them again in each round.
const HELD_OPEN_KEYS: u32 = 16;
/// The position that an invocation receives if no key is left for it. The identity has it too.
const NO_POSITION: u32 = u32::MAX;

#[derive(Debug)]
pub struct Picking {
    /// An `Encoding::Arg`.
    pub encoding: Encoding,
    pub scalar: Scalar,
    pub operands: Operands,
    pub arrangement: Arrangement,
    pub has_open_items: bool,
    /// The reduction of step 2.
    pub plan: FoldPlan,
    /// The exclusive sum that numbers the invocations which take part, if some may not.
    pub numbering: Option<FoldPlan>,
    pub rounds: Rounds,
}

/// How the number of rounds is found. With barriers in it, the loop must be uniform.
#[derive(Debug)]
pub enum Rounds {
    /// It is k, or the size of the group if that is smaller.
    UpToK,
    /// The same, after a pass through this slot, which proves to WGSL that it is uniform.
    ProvedUniform(Slots),
    /// The lanes may each have their own k. This plan finds the largest.
    LargestK(FoldPlan),
    /// Emulated subgroups of this width share their barriers, so each takes a round for every lane.
    EveryLane(u32),
}

/// The keys of one invocation, and how they are numbered.
struct InvocationKeys {
    count: Value,
    first_position: Value,
    position_step: Value,
    is_live: Value,
}

/// A candidate that stays in registers.
struct Held {
    candidate: Vec<Value>,
    /// Whether the invocation has such a key. The driver knows this when it compiles.
    exists: Value,
}

/// The monoid of `Picking::numbering`.
pub fn counting_monoid() -> Monoid {
    Monoid::built_in(Operator::IAdd, Scalar::I32)
}

/// The monoid of `Rounds::LargestK`.
pub fn maximum_monoid() -> Monoid {
    Monoid::built_in(Operator::UMax, Scalar::I32)
}

/// Clears one bit of a mask of several words. A number beyond the mask changes nothing.
fn without_bit(b: &Body, mask: &[Value], number: Value) -> Vec<Value> {
    let other_bits = b.xor(b.shift_left(1, b.rem(number, u32::BITS)), u32::MAX);
    let clear = |(word_number, word): (u32, &Value)| {
        let has_bit = b.equal(b.div(number, u32::BITS), word_number);
        b.select(has_bit, b.bit_and(*word, other_bits), *word)
    };
    (0..).zip(mask).map(clear).collect()
}

impl Picking {
    /// The number of words in a candidate before its position.
    fn key_words(&self) -> usize {
        keys::words(self.scalar)
    }

    fn candidate(&self, b: &Body, keys: &InvocationKeys, key: Value, number: Value) -> Vec<Value> {
        // The key of an invocation that has returned is undefined, and must not be compared.
        let key = b.select(keys.is_live, key, Value::constant(self.scalar, 0));
        self.encoding.encode(b, &[key, number])
    }

    fn open_candidate(&self, b: &Body, keys: &InvocationKeys, number: Value) -> Vec<Value> {
        let last = b.sub(b.item_count(ItemCount::Open), 1);
        // A key that does not exist reads the last one instead, which keeps the read in bounds.
        let key = Expression::Item(ItemArray::Input(0), b.min(number, last));
        self.candidate(b, keys, b.evaluate(self.scalar, key), number)
    }

    /// Replaces a candidate's number by its position. The identity stays as it is.
    fn positioned(&self, b: &Body, keys: &InvocationKeys, candidate: &[Value]) -> Vec<Value> {
        let number = candidate[self.key_words()];
        let position = b.add(keys.first_position, b.mul(keys.position_step, number));
        let mut positioned = candidate.to_vec();
        positioned[self.key_words()] = b.select(b.equal(number, NO_POSITION), number, position);
        positioned
    }

    fn held(&self, b: &Body, keys: &InvocationKeys, given: &[Value]) -> Vec<Held> {
        let fixed = |(number, key): (u32, &Value)| Held {
            candidate: self.candidate(b, keys, *key, number.into()),
            exists: true.into(),
        };
        let open = |number: u32| Held {
            candidate: self.open_candidate(b, keys, number.into()),
            exists: b.less(number, keys.count),
        };
        if self.has_open_items {
            (0..HELD_OPEN_KEYS).map(open).collect()
        } else {
            (0..).zip(given).map(fixed).collect()
        }
    }

    /// The better of `best` and a candidate that has an earlier position, and so wins a tie.
    fn challenge(&self, b: &Body, best: &[Value], earlier: &[Value], is_left: Value) -> Vec<Value> {
        let words = self.key_words();
        let is_worse = b.long_less(&best[..words], &earlier[..words]);
        b.select_each(b.both(is_left, b.not(is_worse)), earlier, best)
    }

    /// Step 1, for the open keys that are not held. Winners come in ascending order, so the
    /// candidates that are left are those above the last winner.
    fn best_beyond_held(
        &self,
        b: &Body,
        folder: &Folder,
        keys: &InvocationKeys,
        round: Value,
        last_winner: &[Value],
    ) -> Vec<Value> {
        let words = self.key_words() + 1;
        let best = b.update_if(b.less(HELD_OPEN_KEYS, keys.count), &folder.identity, || {
            b.fold_range(b.sub(keys.count, HELD_OPEN_KEYS), 1, &folder.identity, |step, best| {
                let candidate = self.open_candidate(b, keys, b.sub(b.sub(keys.count, 1), step));
                let positioned = self.positioned(b, keys, &candidate);
                let is_above = b.long_less(&last_winner[..words], &positioned[..words]);
                self.challenge(b, best, &candidate, b.either(b.equal(round, 0), is_above))
            })
        });
        folder.or_identity(b, keys.is_live, &best)
    }

    fn round_count(&self, b: &Body, k: Value, row_length: Option<Value>) -> Value {
        let up_to_k = || b.min(k, row_length.unwrap_or(MAX_WIDTH.into()));
        match &self.rounds {
            Rounds::UpToK => up_to_k(),
            Rounds::ProvedUniform(slot) => b.prove_uniform(slot, &[up_to_k()])[0],
            Rounds::LargestK(maximum) => {
                maximum.emit(b, &Folder::new(maximum_monoid()), &[up_to_k()])[0]
            }
            Rounds::EveryLane(width) => k.known().unwrap_or(*width).min(*width).into(),
        }
    }

    /// Runs the rounds, and returns the winner of the round numbered `turn`, or else the identity.
    fn pick(
        &self,
        b: &Body,
        folder: &Folder,
        keys: &InvocationKeys,
        held: &[Held],
        rounds: Value,
        turn: Value,
    ) -> Vec<Value> {
        let scalars = folder.identity.len();
        let position = self.key_words();
        // The state is the kept winner, the last winner, and the mask of the candidates that are left.
        let mask =
            vec![b.select(keys.is_live, u32::MAX, 0); held.len().div_ceil(u32::BITS as usize)];
        let start = [folder.identity.repeat(2), mask].concat();
        let mut end = b.fold_range(rounds, 1, &start, |round, state| {
            let (kept, rest) = state.split_at(scalars);
            let (last_winner, mask) = rest.split_at(scalars);
            let mut best = if self.has_open_items {
                self.best_beyond_held(b, folder, keys, round, last_winner)
            } else {
                folder.identity.clone()
            };
            for (number, held) in held.iter().enumerate().rev() {
                let bit = 1u32 << (number % u32::BITS as usize);
                let is_left = b.differs(b.bit_and(mask[number / u32::BITS as usize], bit), 0);
                best = self.challenge(b, &best, &held.candidate, b.both(held.exists, is_left));
            }

            let entrant = self.positioned(b, keys, &best);
            let winner = self.plan.emit(b, folder, &entrant);

            let has_won = b.equal(entrant[position], winner[position]);
            let mask = b.select_each(has_won, &without_bit(b, mask, best[position]), mask);
            [b.select_each(b.equal(round, turn), &winner, kept), winner, mask].concat()
        });
        end.truncate(scalars);
        end
    }
}

impl Routine for Picking {
    fn resources(&self) -> Resources {
        let mut resources = Resources::new("picks").with_part("each", self.plan.resources());
        if let Some(numbering) = &self.numbering {
            resources = resources.with_part("numbering", numbering.resources());
        }
        match &self.rounds {
            Rounds::ProvedUniform(slot) => resources.with_slots(slot),
            Rounds::LargestK(maximum) => resources.with_step(maximum.resources()),
            Rounds::UpToK | Rounds::EveryLane(_) => resources,
        }
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let given_keys = self.operands.get(inputs, Operand::KEYS);
        let k = self.operands.get(inputs, Operand::K)[0];
        let length = self.operands.word(inputs, Operand::LENGTH).map(|length| b.max(length, 1));
        let folder = Folder { length, ..Folder::new(self.encoding.monoid(1)) };

        let row_length = length.map(|length| b.min(length, b.invocations()));
        let place = length.map_or_else(|| b.lane(), |length| b.rem(b.index(), length));
        let count = if self.has_open_items {
            b.item_count(ItemCount::Open)
        } else {
            (given_keys.len() as u32).into()
        };
        let stripe = row_length.filter(|_| self.arrangement == Arrangement::Striped);
        let keys = InvocationKeys {
            count,
            first_position: if stripe.is_some() { place } else { b.mul(place, count) },
            position_step: stripe.unwrap_or(1.into()),
            is_live: self.operands.is_live(inputs),
        };

        let turn = match &self.numbering {
            Some(numbering) => {
                let counter = Folder { length, ..Folder::new(counting_monoid()) };
                numbering.emit(b, &counter, &[b.select(keys.is_live, 1, 0)])[0]
            }
            None => place,
        };

        let held = self.held(b, &keys, given_keys);
        let rounds = self.round_count(b, k, row_length);
        let winner = self.pick(b, &folder, &keys, &held, rounds, turn);

        // The first round runs even if k is 0, and an emulated subgroup may run more than k.
        let decoded = self.encoding.decode(b, &winner);
        let has_winner = b.both(b.less(turn, k), b.differs(decoded[0], NO_POSITION));
        b.select_each(has_winner, &decoded, &[NO_POSITION.into(), Value::constant(self.scalar, 0)])
    }
}
