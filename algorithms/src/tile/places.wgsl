// Where in its tile an invocation's item k is.
import parameters::{COALESCES, INVOCATIONS, ITEMS};

// An invocation's items are consecutive.
fn blocked_place(index: u32, k: u32) -> u32 {
    return index * ITEMS + k;
}

// Neighbouring invocations have neighbouring elements.
fn striped_place(index: u32, k: u32) -> u32 {
    return k * INVOCATIONS + index;
}

// The arrangement in which the device reads and writes buffers fastest.
fn memory_place(index: u32, k: u32) -> u32 {
    if COALESCES {
        return striped_place(index, k);
    } else {
        return blocked_place(index, k);
    }
}
