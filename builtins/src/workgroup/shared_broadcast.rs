//! `shared-broadcast`: the source writes, and everyone reads.
//!
//! For broadcasts, on any layout. Calls take two slots in turn, so one barrier is enough. Where
//! there is no state to hold the turn, one slot and a second barrier do instead.

use crate::{
    build::{Body, Region, Slots, Value},
    catalogue::Scalar,
    plan::{Pick, PickPlan, Resources},
    target::Config,
};
use std::rc::Rc;

#[derive(Debug)]
pub struct SharedBroadcast {
    slots: Slots,
}

impl SharedBroadcast {
    pub fn plan(config: &Config, parts: &[Scalar]) -> PickPlan {
        let (region, len) = match config.keeps_state() {
            _ if config.features.demands_uniformity => (Region::Uniform, 1),
            true => (Region::DoubleBuffer, 1),
            false => (Region::Partials, 1),
        };
        Rc::new(Self { slots: Slots::new(config, region, len, parts) })
    }
}

impl Pick for SharedBroadcast {
    fn resources(&self) -> Resources {
        let barriers = if self.slots.region == Region::DoubleBuffer { 1 } else { 2 };
        Resources::new("shared-broadcast").slots(&self.slots).barriers(barriers)
    }

    fn emit(&self, b: &Body, element: &[Value], source: Value, _: &[Value]) -> Vec<Value> {
        let is_source = b.equal(b.index(), source);
        let slots = match self.slots.region {
            Region::Uniform => return b.announce(&self.slots, is_source, element),
            Region::DoubleBuffer => &b.take_buffer(&self.slots),
            _ => &self.slots,
        };
        b.when(is_source, || b.write(slots, 0, element));
        b.barrier();
        let result = b.read(slots, 0);
        if self.slots.region == Region::Partials {
            b.barrier();
        }
        result
    }
}
