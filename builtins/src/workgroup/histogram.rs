//! `bins`: a histogram, by an atomic addition for each key.
//!
//! On any layout. A word per invocation, and three barriers in each pass.

use super::{exchange::DEFAULT_INVOCATIONS, passes::Passes};
use crate::{
    build::{Body, Region, Slots, Value},
    catalogue::{Keys, Operand},
    monoid::keys,
    plan::{Planner, Resources, Routine},
    request::Operands,
};
use rspirv::spirv::Op;
use std::rc::Rc;

#[derive(Debug)]
pub struct Histogram {
    keys: Keys,
    operands: Operands,
    passes: Passes,
    bins: Slots,
}

impl Histogram {
    pub fn plan(planner: &Planner, operands: Operands, keys: Keys) -> Rc<dyn Routine> {
        let config = planner.config;
        let wanted = config.invocations().unwrap_or(DEFAULT_INVOCATIONS);
        let passes = Passes::new(config, config.max_invocations, wanted.min(planner.budget));
        Rc::new(Self {
            keys,
            operands,
            bins: Slots::words(config, Region::Bins, passes.capacity),
            passes,
        })
    }
}

impl Routine for Histogram {
    fn resources(&self) -> Resources {
        Resources::new("bins").with(self.passes.resources()).slots(&self.bins).barriers(3)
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
        self.passes.run(b, b.invocations(), &[0.into()], |tile, count| {
            let (is_mine, own) = tile.place(b, b.index());
            b.when(is_mine, || b.write(&self.bins, own, &[0.into()]));
            b.barrier();
            for bin in &bins {
                let slot = b.sub(*bin, tile.first);
                b.when(b.less(slot, tile.len), || b.atomic(&self.bins, Op::AtomicIAdd, slot, 1));
            }
            b.barrier();
            let count = b.choose(is_mine, &b.read(&self.bins, own), count);
            b.barrier();
            count
        })
    }
}
