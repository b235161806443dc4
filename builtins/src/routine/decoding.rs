//! `search`: run-length decoding.
//!
//! 1. A scan of the runs' lengths gives each run its start.
//! 2. The starts go to shared memory. For each decoded item, a binary search finds the last run that
//!    starts at or before it.
//! 3. An exchange fetches that run's value.
//!
//! The values `a b c` with the lengths `2 0 3` have the starts `0 2 2`, and decode to `a a c c c`.
//!
//! - **Preconditions:** none. Any layout will do.
//! - **Barriers:** a scan's, two for the search and two for the exchange.
//! - **Scratch:** a scan's, and a slot for each run.

use super::items::Arrangement;
use crate::{
    build::{Body, Region, Slots, Value},
    catalogue::Operand,
    plan::{Planner, Resources, Routine},
    request::{Operands, Request},
    workgroup::{
        exchange::Exchange,
        passes::{Passes, Tile},
        prefix_sum::PrefixSum,
    },
};

#[derive(Debug)]
pub struct Decoding {
    operands: Operands,
    scan: PrefixSum,
    passes: Passes,
    starts: Slots,
    exchange: Exchange,
}

impl Decoding {
    pub fn new(planner: &Planner, request: &Request) -> Self {
        let items = request.collective.items;
        let passes = Passes::for_items(planner, 1, items);
        Self {
            operands: request.operands(),
            scan: PrefixSum::with_total(planner),
            starts: Slots::words(planner.config, Region::Items, passes.capacity),
            passes,
            exchange: Exchange::for_items(planner, &request.element(), items),
        }
    }

    /// Searches one tile of runs for the decoded item `wanted`. `found` is the run's number and its
    /// start from the earlier tiles, and is returned unchanged if this tile starts too late.
    fn search_tile(&self, b: &Body, tile: Tile, wanted: Value, found: &[Value]) -> Vec<Value> {
        let mut slot = Value::from(0);
        for bit in (0..self.starts.len.next_power_of_two().ilog2()).rev() {
            let probe = b.min(b.add(slot, 1u32 << bit), b.sub(tile.len, 1));
            slot = b.select(b.at_least(wanted, b.read_word(&self.starts, probe)), probe, slot);
        }
        let start = b.read_word(&self.starts, slot);
        b.select_each(b.at_least(wanted, start), &[b.add(tile.first, slot), start], found)
    }

    /// Step 2. For each wanted item, it returns two words: the run's number and the run's start.
    /// The first run starts at 0, so some run is always found.
    fn find_runs(
        &self,
        b: &Body,
        places: &[Value],
        starts: &[Value],
        wanted: &[Value],
    ) -> Vec<Value> {
        let run_count = b.mul(b.invocations(), places.len() as u32);
        self.passes.run(b, run_count, &vec![0.into(); 2 * wanted.len()], |tile, found| {
            for (place, start) in places.iter().zip(starts) {
                let location = tile.locate(b, *place);
                b.when(location.is_inside, || b.write(&self.starts, location.slot, &[*start]));
            }
            b.barrier();
            let search =
                |(wanted, found): (&Value, &[Value])| self.search_tile(b, tile, *wanted, found);
            let found = wanted.iter().zip(found.chunks(2)).flat_map(search).collect();
            b.barrier();
            found
        })
    }
}

impl Routine for Decoding {
    fn resources(&self) -> Resources {
        Resources::new("search")
            .with_step(self.passes.resources())
            .with_slots(&self.starts)
            .with_barriers(2)
            .with_part("scan", self.scan.resources())
            .with_part("then", self.exchange.resources())
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let values = self.operands.get(inputs, Operand::X);
        let lengths = self.operands.get(inputs, Operand::RUN_LENGTHS);
        let first_wanted = self.operands.get(inputs, Operand::FIRST)[0];

        let places = Arrangement::Blocked.places(b, lengths.len());
        let starts = self.scan.scan(b, lengths);
        let wanted: Vec<Value> = places.iter().map(|place| b.add(first_wanted, *place)).collect();
        let found = self.find_runs(b, &places, &starts.before, &wanted);

        let runs: Vec<Value> = found.chunks(2).map(|found| found[0]).collect();
        let offset_in_run = |(wanted, found): (&Value, &[Value])| b.sub(*wanted, found[1]);
        let offsets: Vec<Value> = wanted.iter().zip(found.chunks(2)).map(offset_in_run).collect();
        let mut outputs = self.exchange.run(b, values, &places, &runs);
        outputs.extend(offsets);
        outputs.extend(starts.total);
        outputs
    }
}
