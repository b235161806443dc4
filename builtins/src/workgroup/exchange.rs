//! Moves elements between invocations through shared memory. Two barriers in each pass.

use super::passes::Passes;
use crate::{
    build::{Body, Region, Slots, Value},
    catalogue::{Scalar, Type},
    plan::{Planner, Resources},
};

/// The invocations that have slots where the workgroup's size is open.
pub const DEFAULT_INVOCATIONS: u32 = 256;

#[derive(Debug)]
pub struct Exchange {
    passes: Passes,
    slots: Slots,
}

impl Exchange {
    /// For `items` elements in each invocation.
    pub fn new(planner: &Planner, parts: &[Scalar], items: u32) -> Self {
        let config = planner.config;
        let words: u32 = parts.iter().map(|part| Type::from(*part).words()).sum();
        let most = config.max_invocations.map(|size| size.saturating_mul(items));
        let wanted = config.invocations().unwrap_or(DEFAULT_INVOCATIONS).saturating_mul(items);
        let passes = Passes::new(config, most, wanted.min(planner.budget / words));
        Self { slots: Slots::new(config, Region::Partials, passes.capacity, parts), passes }
    }

    pub fn resources(&self) -> Resources {
        Resources::new("exchange").with(self.passes.resources()).slots(&self.slots).barriers(2)
    }

    /// Puts each element at its place in a list, and gives those at the places `wanted`. The
    /// workgroup's places must fill the list.
    pub fn run(
        &self,
        b: &Body,
        given: &[(Value, Vec<Value>)],
        wanted: &[Value],
    ) -> Vec<Vec<Value>> {
        let (parts, count) = (given[0].1.len(), b.mul(b.invocations(), given.len() as u32));
        let start: Vec<Value> = given.iter().flat_map(|(_, element)| element.clone()).collect();
        let end = self.passes.run(b, count, &start, |tile, found| {
            for (place, element) in given {
                let (is_due, slot) = tile.place(b, *place);
                b.when(is_due, || b.write(&self.slots, slot, element));
            }
            b.barrier();
            let fetch = |(place, found): (&Value, &[Value])| {
                let (is_due, slot) = tile.place(b, *place);
                b.choose(is_due, &b.read(&self.slots, slot), found)
            };
            let found = wanted.iter().zip(found.chunks(parts)).flat_map(fetch).collect();
            b.barrier();
            found
        });
        end.chunks(parts).map(<[Value]>::to_vec).collect()
    }

    /// The element of invocation `source`.
    pub fn gather(&self, b: &Body, element: &[Value], source: Value) -> Vec<Value> {
        self.run(b, &[(b.index(), element.to_vec())], &[source]).concat()
    }
}
