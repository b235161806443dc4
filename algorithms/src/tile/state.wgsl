// The words through which workgroups talk. They start as 0, and the first one counts tickets.
import tile::state_buffer::{state};

// How often to ask for another workgroup's result before working it out here. It covers several
// round trips to memory, so that a workgroup which is running is seldom given up on.
const POLLS = 64u;

// Numbers the workgroups in the order in which they start. A workgroup that takes its tile by ticket
// looks back only at tiles whose workgroups have started, whatever order the device launches them in.
fn take_ticket(index: u32) -> u32 {
    var ticket = 0u;
    if index == 0u {
        ticket = atomicAdd(&state[0], 1u);
    }
    return workgroupBroadcast(ticket, 0u);
}
