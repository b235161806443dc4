//! The operands of the other collectives. Each is made by its name, whichever row it is in.

use super::columns::{Column, column};
use crate::case::trial::{Pattern, Trial};
use fastrand::Rng;
use spirv_group_builtins::{
    Class, Collective, Family, Holds, Operand, Operator, Port, UserFunction,
};

struct Maker<'a> {
    trial: &'a Trial,
    call: &'a Collective,
    pattern: Pattern,
    count: usize,
    rng: &'a mut Rng,
    first_bit: u32,
}

pub fn columns(trial: &Trial, call: &Collective, pattern: Pattern, rng: &mut Rng) -> Vec<Column> {
    let mut maker = Maker { trial, call, pattern, count: trial.invocations(), rng, first_bit: 0 };
    let of = |port: Port| maker.port(port).into_iter().map(move |own| (port.ty.scalar, own));
    call.inputs().into_iter().flat_map(of).collect()
}

impl Maker<'_> {
    fn port(&mut self, port: Port) -> Vec<Vec<u64>> {
        match port.operand {
            Operand::IDENTITY => vec![vec![1; self.count], vec![0; self.count]],
            operand if operand.holds == Holds::Data => self.data(),
            operand => (0..port.words()).map(|_| self.words(operand)).collect(),
        }
    }

    fn each(&mut self, mut make: impl FnMut(&mut Rng) -> u32) -> Vec<u64> {
        (0..self.count).map(|_| make(self.rng).into()).collect()
    }

    fn words(&mut self, operand: Operand) -> Vec<u64> {
        let (count, bits) = (self.count as u32, self.call.ty.scalar.bits());
        let tile = count * self.call.items;
        let shared = match operand {
            Operand::HEADS => {
                let spacing = [2, 9, tile][self.rng.usize(..3)];
                return self.each(|rng| (rng.u32(..spacing) == 0).into());
            }
            Operand::RUN_LENGTHS => {
                let most = [1, 2, 5, 40][self.rng.usize(..4)];
                return self.each(|rng| rng.u32(..=most) * rng.u32(..2));
            }
            Operand::FIRST if self.pattern == Pattern::Random => 0,
            Operand::FIRST => self.rng.u32(..2 * tile),
            Operand::STRIDE => [0, 1, 2, 3, 4, 8, 32, u32::MAX][self.rng.usize(..8)],
            // Those out of range have documented results too.
            Operand::K | Operand::VALID if self.pattern == Pattern::Random => {
                self.rng.u32(1..=tile)
            }
            Operand::K | Operand::VALID => {
                [0, 1, tile / 2, tile - 1, tile, tile + 1, u32::MAX, self.rng.u32(..tile)]
                    [self.rng.usize(..8)]
            }
            Operand::INDEX if self.pattern == Pattern::Random => {
                return self.each(|rng| rng.u32(..count));
            }
            Operand::INDEX => return (1..=count.into()).rev().collect(),
            Operand::LENGTH => [1, 2, 3, 4, 7, 16, 32, 64, self.trial.shape[0], count, u32::MAX]
                [self.rng.usize(..11)],
            Operand::FIRST_BIT => {
                self.first_bit = self.rng.u32(..bits) / self.rng.u32(1..9);
                self.first_bit
            }
            Operand::BITS => self.rng.u32(..=bits - self.first_bit) / self.rng.u32(1..5),
            _ => return self.each(|rng| rng.u32(..)),
        };
        vec![
            self.trial.program.constant_operand(self.call, operand).unwrap_or(shared).into();
            self.count
        ]
    }

    fn data(&mut self) -> Vec<Vec<u64>> {
        let (Collective { kind, ty, items, .. }, count, pattern) =
            (*self.call, self.count, self.pattern);
        let (items, parts) = (items as usize, usize::from(ty.components));
        if kind.user_function() == Some(UserFunction::Comparator) {
            let most = if self.rng.bool() { 5 } else { u32::MAX };
            return [most, u32::MAX]
                .repeat(items)
                .into_iter()
                .map(|most| self.each(|rng| rng.u32(..=most)))
                .collect();
        }
        if kind.is_custom() {
            // The maps x -> ax + b.
            return [1, 0]
                .repeat(items)
                .into_iter()
                .map(|odd| self.each(|rng| rng.u32(..) | odd))
                .collect();
        }
        if kind.row().noun == Some("histogram") && pattern != Pattern::Extremes {
            let bins = count as u32 * self.call.outputs()[0].count;
            return (0..items).map(|_| self.each(|rng| rng.u32(..bins + 3))).collect();
        }
        let ordering = kind.keys().map(|_| {
            if ty.scalar.class() == Class::Float { Operator::FMax } else { Operator::SMax }
        });
        let mut list = |len: usize| {
            let values = column(kind.operator().or(ordering), ty.scalar, pattern, len, self.rng);
            // Ties show whether an order is stable.
            let compares =
                matches!(kind.family(), Some(Family::Arg | Family::Match | Family::MatchBits));
            match (ordering.is_some() || compares) && self.rng.bool() {
                true => (0..len).map(|_| values[self.rng.usize(..len.min(5))]).collect(),
                false => values,
            }
        };
        if kind.family() == Some(Family::Each) {
            return (0..parts * items).map(|_| list(count)).collect();
        }
        // All the items make one list, whose sums must be exact.
        let lists: Vec<Vec<u64>> = (0..parts).map(|_| list(count * items)).collect();
        let item = |at| {
            lists.iter().map(move |list| list.iter().copied().skip(at).step_by(items).collect())
        };
        (0..items).flat_map(item).collect()
    }
}
