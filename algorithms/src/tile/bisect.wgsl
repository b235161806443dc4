// A search through a buffer by one invocation, for kernels that find where each tile starts.
import probe::{Sought, is_before};

// Each step waits for memory, so it makes several probes at once and keeps one part of this many.
const PARTS = 4u;

// The first number from `start` up to `end` that is not before what is sought, or else `end`.
// Even if the probes contradict each other, it ends, and probes and gives only numbers in that range.
fn first_not_before(start: u32, end: u32, sought: Sought) -> u32 {
    var low = start;
    var high = end;
    while low < high {
        let first = low;
        let width = high - low;
        let part = (width + PARTS - 1u) / PARTS;
        // There is no branch between the probes, not even that of `&&`, so their loads are in flight together.
        @unroll for (var k = 1u; k < PARTS; k++) {
            let number = first + min(k * part, width) - 1u;
            let precedes = is_before(number, sought);
            let is_open = (number >= low) & (number < high);
            low = select(low, number + 1u, is_open & precedes);
            high = select(high, number, is_open & !precedes);
        }
    }
    return low;
}
