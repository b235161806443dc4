//! `shared-broadcast`: a broadcast to the whole workgroup.
//!
//! The source writes its value to a slot, and after a barrier every invocation reads it. With the
//! values `5 6 7` and the source 1, all get 6.
//!
//! - **Preconditions:** none. Any layout will do.
//! - **Barriers and scratch:** one barrier and two slots, which calls use in turn. Kernels and
//!   libraries cannot remember whose turn it is, and WGSL must prove the result uniform, so they
//!   take two barriers and one slot.

use crate::{
    build::{Body, Region, Slots, Value},
    catalogue::Scalar,
    plan::{LaneRead, LaneReadPlan, Resources},
    target::Config,
};
use std::rc::Rc;

#[derive(Debug)]
pub struct SharedBroadcast {
    slot: Slots,
}

impl SharedBroadcast {
    pub fn plan(config: &Config, parts: &[Scalar]) -> LaneReadPlan {
        let region = if config.features.demands_uniformity {
            Region::Uniform
        } else if config.keeps_state() {
            Region::DoubleBuffer
        } else {
            Region::Partials
        };
        Rc::new(Self { slot: Slots::new(config, region, 1, parts) })
    }
}

impl LaneRead for SharedBroadcast {
    fn resources(&self) -> Resources {
        Resources::new("shared-broadcast").with_slots(&self.slot)
    }

    fn emit(&self, b: &Body, element: &[Value], source: Value, _: &[Value]) -> Vec<Value> {
        let is_source = b.equal(b.index(), source);
        let slot = match self.slot.region {
            Region::Uniform => return b.uniform_broadcast(&self.slot, is_source, element),
            Region::DoubleBuffer => &b.take_buffer(&self.slot),
            _ => &self.slot,
        };
        b.when(is_source, || b.write(slot, 0, element));
        b.barrier();
        let result = b.read(slot, 0);
        if self.slot.region == Region::Partials {
            b.barrier();
        }
        result
    }
}
