//! `search`: run-length decoding.
//!
//! 1. A scan of the runs' lengths gives each run its start. A call that decodes one window of
//!    many is given the starts instead.
//! 2. The starts and the values go to shared memory, and there is a barrier.
//! 3. For each decoded item, a binary search finds the last run that starts at or before it. A second
//!    barrier frees the slots, so nothing is kept in shared memory from one window to the next.
//!
//! The values `a b c` with the lengths `2 0 3` have the starts `0 2 2`, and decode to `a a c c c`.
//!
//! - **Preconditions:** none. Any layout will do.
//! - **Barriers:** any scan's, and two more.
//! - **Scratch:** any scan's, and for each run a word and a slot.

use super::{call_items::CallItems, items::Arrangement};
use crate::{
    build::{Body, PerItem, Slots, Value, Visit},
    catalogue::{Operand, Scalar},
    plan::{Planner, Resources, Routine},
    request::Request,
    workgroup::{exchange::Exchange, passes::Tile, prefix_sum::PrefixSum},
};

#[derive(Debug)]
pub struct Decoding {
    items: CallItems,
    /// A call that is given the starts needs none.
    scan: Option<PrefixSum>,
    /// Its elements are the runs. Each is a start, and then a value.
    exchange: Exchange,
}

/// Searches one tile of runs for the decoded item `wanted`. `found` is the run from the earlier
/// tiles, and is returned unchanged if this tile starts too late.
fn search_tile(b: &Body, runs: &Slots, tile: Tile, wanted: Value, found: &[Value]) -> Vec<Value> {
    let starts = runs.only(0..1);
    let last_slot = b.sub(tile.len, 1);
    // In a tile whose length is a power of two, no probe can pass the last slot.
    let stays_inside = b.equal(b.bit_and(tile.len, last_slot), 0);
    let mut slot = Value::from(0);
    for step in (0..starts.len.next_power_of_two().ilog2()).rev().map(|bit| 1u32 << bit) {
        slot = b.update_if(b.less(step, tile.len), &[slot], || {
            let probe = b.add(slot, step);
            let probe = b.select(stays_inside, probe, b.min(probe, last_slot));
            vec![b.select(b.at_least(wanted, b.read_word(&starts, probe)), probe, slot)]
        })[0];
    }
    let run = b.read(runs, slot);
    // The first tile always gives a run, even to an item that comes before every start.
    let is_found = b.either(b.equal(tile.first, 0), b.at_least(wanted, run[0]));
    b.select_each(is_found, &run, found)
}

impl Decoding {
    pub fn new(planner: &Planner, request: &Request) -> Self {
        let items = CallItems::new(request);
        let parts = [vec![Scalar::I32], request.element()].concat();
        Self {
            scan: items.operands.has(Operand::RUN_LENGTHS).then(|| PrefixSum::with_total(planner)),
            exchange: Exchange::new(planner, &parts, items.count),
            items,
        }
    }

    /// Step 1. It returns the starts, and the total length if the call was given lengths.
    fn starts(&self, b: &Body, inputs: &[Value]) -> (PerItem, Option<Value>) {
        let Some(scan) = &self.scan else {
            return (self.items.get(b, inputs, Operand::STARTS).remove(0), None);
        };
        let count = self.items.count;
        let lengths = self.items.get(b, inputs, Operand::RUN_LENGTHS);
        let (local_starts, local_sum) =
            b.visit_items(count, &[&lengths[0]], &[0.into()], |_, length, sum| Visit {
                item: sum.to_vec(),
                state: vec![b.add(sum[0], length[0])],
            });
        let sums = scan.scan(b, &local_sum);
        let starts =
            b.map_to_one(count, &[&local_starts[0]], |_, start| b.add(start[0], sums.before[0]));
        (starts, sums.total)
    }
}

impl Routine for Decoding {
    fn resources(&self) -> Resources {
        let resources = Resources::new("search").with_step(self.exchange.resources());
        match &self.scan {
            Some(scan) => resources.with_part("scan", scan.resources()),
            None => resources,
        }
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let count = self.items.count;
        let (starts, total) = self.starts(b, inputs);
        let runs = [vec![starts], self.items.get(b, inputs, Operand::ITEMS)].concat();

        let first_wanted = self.items.operands.get(inputs, Operand::FIRST)[0];
        let places = Arrangement::Blocked.place_of_each(b, count);
        let wanted = b.map_to_one(count, &[&places], |_, place| b.add(first_wanted, place[0]));
        let found =
            self.exchange.look_up(b, &runs, &places, &wanted, |slots, tile, wanted, found| {
                search_tile(b, slots, tile, wanted, found)
            });

        let offsets = b.map_to_one(count, &[&wanted, &found[0]], |_, pair| b.sub(pair[0], pair[1]));
        let mut outputs = self.items.give(b, 0, &found[1..]);
        outputs.extend(self.items.give(b, 1, &[offsets]));
        outputs.extend(total);
        outputs
    }
}
