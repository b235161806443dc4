//! Workgroup scope. Every strategy leaves scratch ready for the next call.

pub(crate) mod atomic;
pub(crate) mod checked_scan;
mod combine;
pub(crate) mod counted;
mod mailbox;
mod partials;
mod shared_memory;

use crate::{
    Collective, Strategy,
    build::{Body, Value},
};

/// Writes the body of a workgroup collective.
pub fn emit(b: &Body, strategy: Strategy, collective: Collective, arguments: &[Value]) -> Value {
    let value = arguments[0];
    let Some(fold) = collective.fold() else {
        return mailbox::broadcast(b, value, b.linearise(&arguments[1..]));
    };
    match strategy {
        Strategy::Atomic => atomic::reduce(b, fold.operator, value),
        Strategy::Counted => counted::reduce(b, fold.operator, value),
        Strategy::Partials => partials::fold(b, &partials::Runs::promised(b, fold), fold, value),
        Strategy::Checked
            if fold.is_scan() && checked_scan::suits(b.setting, b.budget, value.ty) =>
        {
            checked_scan::scan(b, fold, value)
        }
        Strategy::Checked => partials::fold(b, &partials::Runs::checked(b), fold, value),
        _ => shared_memory::fold(b, fold, value),
    }
}

/// The part of a list of items that one pass takes through scratch.
#[derive(Clone, Copy)]
struct Pass {
    /// How many items it takes.
    len: Value,
    /// The slot of the caller's item, if `takes_mine`.
    slot: Value,
    takes_mine: Value,
    /// No other pass comes before or after.
    is_only: bool,
}

/// Takes `count` items, of which the caller's is number `mine`, through `capacity` slots.
fn in_passes<const N: usize>(
    b: &Body,
    (mine, count, max_count): (Value, Value, Option<u32>),
    capacity: u32,
    start: [Value; N],
    pass: impl FnOnce(Pass, [Value; N]) -> [Value; N],
) -> [Value; N] {
    if max_count.is_some_and(|max_count| max_count <= capacity) {
        return pass(
            Pass { len: count, slot: mine, takes_mine: true.into(), is_only: true },
            start,
        );
    }
    b.fold_range(count, capacity, start, |first, state| {
        let (len, slot) = (b.min(capacity, b.sub(count, first)), b.sub(mine, first));
        pass(Pass { len, slot, takes_mine: b.less(slot, capacity), is_only: false }, state)
    })
}
