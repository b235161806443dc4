//! `bins`: a histogram, by an atomic addition for each key.
//!
//! On any layout. A word per bin, and three barriers in each pass.

use super::{exchange, passes::Passes};
use crate::{
    build::{Body, Region, Slots, Value},
    catalogue::{Keys, Operand},
    monoid::keys,
    plan::{Planner, Resources, Routine},
    request::{Operands, Request},
};
use rspirv::spirv::Op;
use std::rc::Rc;

#[derive(Debug)]
pub struct Histogram {
    keys: Keys,
    operands: Operands,
    /// The bins that each invocation takes the counts of.
    share: u32,
    passes: Passes,
    bins: Slots,
}

impl Histogram {
    pub fn plan(planner: &Planner, request: &Request, keys: Keys) -> Rc<dyn Routine> {
        let (config, operands, share) =
            (planner.config, request.operands(), request.outputs().len() as u32);
        let passes = exchange::passes(planner, 1, share);
        Rc::new(Self {
            share,
            keys,
            operands,
            bins: Slots::words(config, Region::Bins, passes.capacity),
            passes,
        })
    }
}

impl Routine for Histogram {
    fn resources(&self) -> Resources {
        Resources::new("bins")
            .with(self.passes.resources())
            .slots_each(&self.bins, self.share)
            .barriers(3)
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let (items, range) =
            (self.operands.get(inputs, Operand::KEYS), &self.operands.bit_range(inputs)[..]);
        // With no range of bits, a key is a bin as it stands, and a negative one names nobody.
        let bin = |item: &Value| {
            let key = || keys::within(b, *item, self.keys, range)[0];
            match *range {
                [first, _] => b.shift_right(key(), b.mask(first, 31)),
                [_] => key(),
                _ => *item,
            }
        };
        let bins: Vec<Value> = items.iter().map(bin).collect();
        let (weights, valid) = (
            self.operands.get(inputs, Operand::WEIGHTS),
            self.operands.word(inputs, Operand::VALID),
        );
        let is_valid = |item: u32| {
            valid.map_or(true.into(), |valid| {
                b.less(b.add(b.mul(b.index(), items.len() as u32), item), valid)
            })
        };
        self.passes.run(
            b,
            b.mul(b.invocations(), self.share),
            &vec![0.into(); self.share as usize],
            |tile, counts| {
                let own: Vec<_> = (0..self.share)
                    .map(|at| tile.place(b, b.add(b.mul(b.index(), self.share), at)))
                    .collect();
                own.iter().for_each(|(is_mine, slot)| {
                    b.when(*is_mine, || b.write(&self.bins, *slot, &[0.into()]))
                });
                b.barrier();
                for (item, bin) in bins.iter().enumerate() {
                    let (slot, weight) =
                        (b.sub(*bin, tile.first), weights.get(item).copied().unwrap_or(1.into()));
                    b.when(b.both(is_valid(item as u32), b.less(slot, tile.len)), || {
                        b.atomic(&self.bins, Op::AtomicIAdd, slot, weight)
                    });
                }
                b.barrier();
                let read = |((is_mine, slot), count): (&(Value, Value), &Value)| {
                    b.select(*is_mine, b.read(&self.bins, *slot)[0], *count)
                };
                let counts = own.iter().zip(counts).map(read).collect();
                b.barrier();
                counts
            },
        )
    }
}
