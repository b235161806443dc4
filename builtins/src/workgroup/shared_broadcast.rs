//! `mailbox`: the source writes, and everyone reads.
//!
//! For broadcasts, on any layout. Calls take two slots in turn, so one barrier is enough. Where
//! there is no state to hold the turn, one slot and a second barrier do instead.

use crate::{
    build::{Body, Region, Slots, Value},
    catalogue::Scalar,
    plan::{Pick, PickPlan, Sheet},
    setting::Setting,
};
use std::rc::Rc;

#[derive(Debug)]
pub struct Mailbox {
    slots: Slots,
}

impl Mailbox {
    pub fn plan(setting: &Setting, parts: &[Scalar]) -> PickPlan {
        let (region, len) = match setting.keeps_state() {
            _ if setting.features.demands_uniformity => (Region::Uniform, 1),
            true => (Region::Banks, 1),
            false => (Region::Inbox, 1),
        };
        Rc::new(Self { slots: Slots::new(setting, region, len, parts) })
    }
}

impl Pick for Mailbox {
    fn sheet(&self) -> Sheet {
        let barriers = if self.slots.region == Region::Banks { 1 } else { 2 };
        Sheet::new("mailbox").slots(&self.slots).barriers(barriers)
    }

    fn emit(&self, b: &Body, element: &[Value], source: Value, _: &[Value]) -> Vec<Value> {
        let is_source = b.equal(b.index(), source);
        let slot = match self.slots.region {
            Region::Uniform => return b.announce(&self.slots, is_source, element),
            Region::Banks => b.take_bank(),
            _ => 0.into(),
        };
        b.when(is_source, || b.write(&self.slots, slot, element));
        b.barrier();
        let result = b.read(&self.slots, slot);
        if self.slots.region == Region::Inbox {
            b.barrier();
        }
        result
    }
}
