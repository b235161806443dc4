//! `exchange`: moves elements between invocations through shared memory.
//!
//! 1. Each invocation writes its elements to their places in one list, and there is a barrier.
//! 2. It reads the places that it wants, and a second barrier frees the slots.
//!
//! If three invocations write `a b c` to the places `2 0 1`, the list is `b c a`.
//!
//! - **Preconditions:** the places that are written fill the list exactly. Any layout will do.
//! - **Barriers:** two in each pass.
//! - **Scratch:** a slot for each element. With fewer slots, the list takes several passes.

use super::passes::Passes;
use crate::{
    build::{Body, Region, Slots, Value},
    catalogue::Scalar,
    plan::{Planner, Resources},
};

#[derive(Debug)]
pub struct Exchange {
    /// The number of elements that each invocation has.
    items: u32,
    passes: Passes,
    slots: Slots,
}

impl Exchange {
    fn new(planner: &Planner, region: Region, parts: &[Scalar], items: u32) -> Self {
        let config = planner.config;
        let words = parts.iter().map(|part| part.words()).sum();
        let passes = Passes::for_items(planner, words, items);
        // An array's length can follow an open workgroup size only if a smaller workgroup uses
        // just the start of the array. For pairs, interleaving makes that so.
        let slots = if config.invocations().is_none() && parts.len() == 2 {
            Slots::interleaved(config, region, passes.capacity, parts)
        } else {
            Slots::new(config, region, passes.capacity, parts)
        };
        Self { items, passes, slots }
    }

    /// Plans for one element in each invocation, as a step of a fold whose scratch it shares.
    pub fn for_fold(planner: &Planner, parts: &[Scalar]) -> Self {
        Self::new(planner, Region::Partials, parts, 1)
    }

    /// Plans for `items` elements in each invocation.
    pub fn for_items(planner: &Planner, parts: &[Scalar], items: u32) -> Self {
        Self::new(planner, Region::Items, parts, items)
    }

    pub fn resources(&self) -> Resources {
        Resources::new("exchange")
            .with_step(self.passes.resources())
            .with_slots_per_invocation(&self.slots, self.items)
            .with_barriers(2)
    }

    /// Writes the invocation's elements to `places`, and returns the elements at `wanted`.
    /// `elements` and the result both hold the scalars of one element after another.
    pub fn run(
        &self,
        b: &Body,
        elements: &[Value],
        places: &[Value],
        wanted: &[Value],
    ) -> Vec<Value> {
        let scalars_per_element = elements.len() / places.len();
        let list_len = b.mul(b.invocations(), places.len() as u32);
        // The state is what has been found so far. Its first values are never returned.
        self.passes.run(b, list_len, elements, |tile, found| {
            for (place, element) in places.iter().zip(elements.chunks(scalars_per_element)) {
                let target = tile.locate(b, *place);
                b.when(target.is_inside, || b.write(&self.slots, target.slot, element));
            }
            b.barrier();
            let fetch = |(place, found): (&Value, &[Value])| {
                let source = tile.locate(b, *place);
                b.select_each(source.is_inside, &b.read(&self.slots, source.slot), found)
            };
            let found =
                wanted.iter().zip(found.chunks(scalars_per_element)).flat_map(fetch).collect();
            b.barrier();
            found
        })
    }

    /// Returns the element of invocation `source`.
    pub fn gather(&self, b: &Body, element: &[Value], source: Value) -> Vec<Value> {
        self.run(b, element, &[b.index()], &[source])
    }
}
