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
    items: u32,
    passes: Passes,
    slots: Slots,
}

/// For `items` elements in each invocation, of this many words each.
pub fn passes(planner: &Planner, words: u32, items: u32) -> Passes {
    let config = planner.config;
    let most = config.max_invocations.map(|size| size.saturating_mul(items));
    let wanted = config.max_invocations.unwrap_or(DEFAULT_INVOCATIONS).saturating_mul(items);
    Passes::new(config, most, wanted.min(planner.budget / words))
}

impl Exchange {
    fn within(planner: &Planner, region: Region, parts: &[Scalar], items: u32) -> Self {
        let passes =
            passes(planner, parts.iter().map(|part| Type::from(*part).words()).sum(), items);
        // Only then does a smaller workgroup use just the start of the array.
        let lay_out = if planner.config.invocations().is_none() && parts.len() == 2 {
            Slots::interleaved
        } else {
            Slots::new
        };
        Self { slots: lay_out(planner.config, region, passes.capacity, parts), passes, items }
    }

    /// For a step of a fold, whose scratch it shares.
    pub fn new(planner: &Planner, parts: &[Scalar], items: u32) -> Self {
        Self::within(planner, Region::Partials, parts, items)
    }

    pub fn of_items(planner: &Planner, parts: &[Scalar], items: u32) -> Self {
        Self::within(planner, Region::Items, parts, items)
    }

    /// `run`, on the scalars of several elements in a row.
    pub fn move_all(
        &self,
        b: &Body,
        scalars: &[Value],
        places: &[Value],
        wanted: &[Value],
    ) -> Vec<Value> {
        let elements = scalars.chunks(scalars.len() / places.len()).map(<[Value]>::to_vec);
        self.run(b, &places.iter().copied().zip(elements).collect::<Vec<_>>(), wanted).concat()
    }

    pub fn resources(&self) -> Resources {
        Resources::new("exchange")
            .with(self.passes.resources())
            .slots_each(&self.slots, self.items)
            .barriers(2)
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
