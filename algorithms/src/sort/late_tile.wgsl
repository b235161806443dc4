// Counts the digits of an earlier tile whose workgroup is late.
//
// The module `tally` gives it a workgroup array of atomics that is free meanwhile. That is called `moved`
// because scatter.wgsl lends its array to the collectives by name, and an alias would rename it.
import keys::{load as load_key};
import parameters::{INVOCATIONS, TILE};
import tally::{moved};
import tile::radix_key::{digit_at, digit_for};

// The tile is an earlier one, and so is full. This path is rare, so it is a loop that takes few registers.
fn count_digit_in_tile(round_number: u32, tile: u32, index: u32) -> u32 {
    let digit = digit_for(round_number);
    atomicStore(&moved[index], 0u);
    workgroupBarrier();
    for (var at = tile * TILE + index; at < (tile + 1u) * TILE; at += INVOCATIONS) {
        atomicAdd(&moved[digit_at(load_key(at), digit)], 1u);
    }
    workgroupBarrier();
    return atomicLoad(&moved[index]);
}
