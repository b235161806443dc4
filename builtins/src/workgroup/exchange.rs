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

use super::{passes::Tile, tile_slots::TileSlots};
use crate::{
    build::{Body, Carrier, ItemCount, PerItem, Region, Slots, Value},
    catalogue::Scalar,
    plan::{Planner, Resources},
};

#[derive(Debug)]
pub struct Exchange {
    tile: TileSlots,
}

impl Exchange {
    /// Plans for one element in each invocation, as a step of a fold whose scratch it shares.
    pub fn for_fold(planner: &Planner, parts: &[Scalar]) -> Self {
        let planner = Planner { item_budget: planner.budget, ..*planner };
        Self { tile: TileSlots::new(&planner, Region::Partials, parts, ItemCount::Known(1)) }
    }

    /// Plans for `items` elements in each invocation.
    pub fn for_items(planner: &Planner, parts: &[Scalar], items: u32) -> Self {
        Self::new(planner, parts, ItemCount::Known(items))
    }

    /// `for_items`, for a number that may be a specialisation constant.
    pub fn new(planner: &Planner, parts: &[Scalar], count: ItemCount) -> Self {
        Self { tile: TileSlots::new(planner, Region::Items, parts, count) }
    }

    pub fn resources(&self) -> Resources {
        self.tile.resources("exchange")
    }

    /// Writes the invocation's elements to `places`, and returns the elements at `wanted`.
    pub fn move_items(
        &self,
        b: &Body,
        elements: &[PerItem],
        places: &PerItem,
        wanted: &PerItem,
    ) -> Vec<PerItem> {
        self.look_up(b, elements, places, wanted, |slots, tile, place, found| {
            let source = tile.locate(b, place);
            b.select_each(source.is_inside, &b.read(slots, source.slot), found)
        })
    }

    /// `move_items`, where `fetch` finds the element for each of `wanted`. In each pass it is given
    /// the slots, the tile that they hold, what is wanted, and what it returned in the pass before.
    pub fn look_up(
        &self,
        b: &Body,
        elements: &[PerItem],
        places: &PerItem,
        wanted: &PerItem,
        fetch: impl Fn(&Slots, Tile, Value, &[Value]) -> Vec<Value>,
    ) -> Vec<PerItem> {
        let TileSlots { count, ref passes, ref slots } = self.tile;
        let found = Carrier::new(b, count, elements.iter().map(PerItem::ty));
        // The state is what has been found so far. Its first values are never returned.
        let start = found.put(b, elements);
        let end = passes.run(b, b.tile_items(count), &start, |tile, state| {
            let placed: Vec<&PerItem> = [places].into_iter().chain(elements).collect();
            b.for_each_item(count, &placed, |item| {
                let target = tile.locate(b, item[0]);
                b.when(target.is_inside, || b.write(slots, target.slot, &item[1..]));
            });
            b.barrier();
            let found_earlier = found.get(state);
            let sought: Vec<&PerItem> = [wanted].into_iter().chain(&found_earlier).collect();
            let found_now =
                b.map_items(count, &sought, |_, item| fetch(slots, tile, item[0], &item[1..]));
            b.barrier();
            found.put(b, &found_now)
        });
        found.get(&end)
    }

    /// `move_items`, for a known number of items. `elements` and the result both hold the scalars
    /// of one element after another.
    pub fn run(
        &self,
        b: &Body,
        elements: &[Value],
        places: &[Value],
        wanted: &[Value],
    ) -> Vec<Value> {
        let elements = PerItem::from_items(elements, places.len());
        let places = PerItem::Values(places.to_vec());
        let wanted = PerItem::Values(wanted.to_vec());
        PerItem::to_items(&self.move_items(b, &elements, &places, &wanted))
    }

    /// Returns the element of invocation `source`.
    pub fn gather(&self, b: &Body, element: &[Value], source: Value) -> Vec<Value> {
        self.run(b, element, &[b.index()], &[source])
    }
}
