//! `search`: run-length decoding. A scan gives each run its start, a binary search of the starts gives
//! each decoded item its run, and an exchange fetches that run's value.

use super::items::Arrangement;
use crate::{
    build::{Body, Region, Slots, Value},
    catalogue::Operand,
    plan::{Planner, Resources, Routine},
    request::{Operands, Request},
    workgroup::{
        counting::Counting,
        exchange::{self, Exchange},
        passes::Passes,
    },
};

#[derive(Debug)]
pub struct Decoding {
    operands: Operands,
    scan: Counting,
    passes: Passes,
    starts: Slots,
    exchange: Exchange,
}

impl Decoding {
    pub fn new(planner: &Planner, request: &Request) -> Self {
        let passes = exchange::passes(planner, 1, request.collective.items);
        Self {
            operands: request.operands(),
            scan: Counting::new(planner, true),
            starts: Slots::words(planner.config, Region::Items, passes.capacity),
            passes,
            exchange: Exchange::of_items(planner, &request.element(), request.collective.items),
        }
    }
}

impl Routine for Decoding {
    fn resources(&self) -> Resources {
        let search =
            Resources::new("search").with(self.passes.resources()).slots(&self.starts).barriers(2);
        search.part("scan", self.scan.resources()).part("then", self.exchange.resources())
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let get = |operand| self.operands.get(inputs, operand);
        let items = get(Operand::RUN_LENGTHS).len();
        let (own, (starts, total)) =
            (Arrangement::Blocked.places(b, items), self.scan.scan(b, get(Operand::RUN_LENGTHS)));
        let wanted: Vec<Value> =
            own.iter().map(|place| b.add(get(Operand::FIRST)[0], *place)).collect();
        // For each, the last run that starts at or before it, and that start. The first run always does.
        let found = self.passes.run(
            b,
            b.mul(b.invocations(), items as u32),
            &vec![0.into(); 2 * items],
            |tile, found| {
                for (place, start) in own.iter().zip(&starts) {
                    let (is_due, slot) = tile.place(b, *place);
                    b.when(is_due, || b.write(&self.starts, slot, &[*start]));
                }
                b.barrier();
                let search = |(wanted, found): (&Value, &[Value])| {
                    let steps = (0..self.starts.len.next_power_of_two().ilog2()).rev();
                    let slot = steps.fold(0.into(), |slot: Value, bit| {
                        let next = b.min(b.add(slot, 1u32 << bit), b.sub(tile.len, 1));
                        b.select(b.at_least(*wanted, b.read(&self.starts, next)[0]), next, slot)
                    });
                    let start = b.read(&self.starts, slot)[0];
                    b.choose(b.at_least(*wanted, start), &[b.add(tile.first, slot), start], found)
                };
                let found = wanted.iter().zip(found.chunks(2)).flat_map(search).collect();
                b.barrier();
                found
            },
        );
        let runs: Vec<Value> = found.iter().copied().step_by(2).collect();
        let offsets = wanted
            .iter()
            .zip(found.chunks(2))
            .map(|(wanted, found)| b.sub(*wanted, found[1]))
            .collect();
        [self.exchange.move_all(b, get(Operand::X), &own, &runs), offsets, total].concat()
    }
}
