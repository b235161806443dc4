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

use super::items::Arrangement;
use crate::{
    build::{Body, Region, Slots, Value},
    catalogue::{Operand, Scalar},
    plan::{Planner, Resources, Routine},
    request::{Operands, Request},
    workgroup::{
        passes::{Passes, Tile},
        prefix_sum::PrefixSum,
    },
};

#[derive(Debug)]
pub struct Decoding {
    operands: Operands,
    /// A call that is given the starts needs none.
    scan: Option<PrefixSum>,
    passes: Passes,
    /// Each slot holds a run: its start, and then its value.
    runs: Slots,
}

impl Decoding {
    pub fn new(planner: &Planner, request: &Request) -> Self {
        let operands = request.operands();
        let parts = [vec![Scalar::I32], request.element()].concat();
        let words = parts.iter().map(|part| part.words()).sum();
        let passes = Passes::for_items(planner, words, request.collective.items);
        Self {
            scan: operands.has(Operand::RUN_LENGTHS).then(|| PrefixSum::with_total(planner)),
            operands,
            runs: Slots::new(planner.config, Region::Items, passes.capacity, &parts),
            passes,
        }
    }

    /// Searches one tile of runs for the decoded item `wanted`. `found` is the run from the earlier
    /// tiles, and is returned unchanged if this tile starts too late.
    fn search_tile(&self, b: &Body, tile: Tile, wanted: Value, found: &[Value]) -> Vec<Value> {
        let starts = self.runs.only(0..1);
        let searched_slots = starts.len.next_power_of_two();
        let may_overshoot = tile.len.known() != Some(searched_slots);
        let mut slot = Value::from(0);
        for bit in (0..searched_slots.ilog2()).rev() {
            let mut probe = b.add(slot, 1u32 << bit);
            if may_overshoot {
                probe = b.min(probe, b.sub(tile.len, 1));
            }
            slot = b.select(b.at_least(wanted, b.read_word(&starts, probe)), probe, slot);
        }
        let run = b.read(&self.runs, slot);
        // The first tile always gives a run, even to an item that comes before every start.
        let is_found = b.either(b.equal(tile.first, 0), b.at_least(wanted, run[0]));
        b.select_each(is_found, &run, found)
    }

    /// Steps 2 and 3. It returns the scalars of one run for each wanted item.
    fn find_runs(
        &self,
        b: &Body,
        runs: &[Value],
        places: &[Value],
        wanted: &[Value],
    ) -> Vec<Value> {
        let scalars_per_run = runs.len() / places.len();
        let run_count = b.mul(b.invocations(), places.len() as u32);
        // The state is what has been found so far. Its first values are never returned.
        self.passes.run(b, run_count, runs, |tile, found| {
            for (place, run) in places.iter().zip(runs.chunks(scalars_per_run)) {
                let location = tile.locate(b, *place);
                b.when(location.is_inside, || b.write(&self.runs, location.slot, run));
            }
            b.barrier();
            let search =
                |(wanted, found): (&Value, &[Value])| self.search_tile(b, tile, *wanted, found);
            let found = wanted.iter().zip(found.chunks(scalars_per_run)).flat_map(search).collect();
            b.barrier();
            found
        })
    }
}

impl Routine for Decoding {
    fn resources(&self) -> Resources {
        let resources = Resources::new("search")
            .with_step(self.passes.resources())
            .with_slots(&self.runs)
            .with_barriers(2);
        match &self.scan {
            Some(scan) => resources.with_part("scan", scan.resources()),
            None => resources,
        }
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let operand = |operand| self.operands.get(inputs, operand);
        let sums = self.scan.as_ref().map(|scan| scan.scan(b, operand(Operand::RUN_LENGTHS)));
        let starts = sums.as_ref().map_or(operand(Operand::STARTS), |sums| &sums.before);
        let values = operand(Operand::X);
        let scalars_per_value = values.len() / starts.len();
        let run_of = |(start, value): (&Value, &[Value])| [&[*start], value].concat();
        let runs: Vec<Value> =
            starts.iter().zip(values.chunks(scalars_per_value)).flat_map(run_of).collect();

        let first_wanted = operand(Operand::FIRST)[0];
        let places = Arrangement::Blocked.places(b, starts.len());
        let wanted: Vec<Value> = places.iter().map(|place| b.add(first_wanted, *place)).collect();
        let found = self.find_runs(b, &runs, &places, &wanted);

        let found_runs = || found.chunks(1 + scalars_per_value);
        let mut outputs: Vec<Value> = found_runs().flat_map(|run| run[1..].to_vec()).collect();
        outputs.extend(wanted.iter().zip(found_runs()).map(|(wanted, run)| b.sub(*wanted, run[0])));
        outputs.extend(sums.and_then(|sums| sums.total));
        outputs
    }
}
