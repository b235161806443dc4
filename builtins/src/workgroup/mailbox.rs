//! `mailbox`: the source writes, and everyone reads.
//!
//! For broadcasts, on any layout. Calls take two slots in turn, so one barrier is enough. Where
//! there is no state to hold the turn, one slot and a second barrier do instead.

use crate::{
    Scope,
    build::{Body, Region, Value, Variable},
};

pub fn broadcast(b: &Body, value: Value, source: Value) -> Value {
    let takes_turns = b.setting.keeps_state();
    let (slots, slot) = match takes_turns {
        true => (b.slots(Region::Banks, 2), b.load(Variable::Turn(Region::Banks))),
        false => (b.slots(Region::Inbox, 1), 0.into()),
    };
    b.when(b.equal(b.index(), source), || slots.write(slot, value));
    b.barrier(Scope::Workgroup);
    let result = slots.read(value.ty, slot);
    match takes_turns {
        true => b.store(Variable::Turn(Region::Banks), b.xor(slot, 1)),
        false => b.barrier(Scope::Workgroup),
    }
    result
}
