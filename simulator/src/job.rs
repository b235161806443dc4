//! Runs a dispatch whose workgroups do not talk to each other.

use super::{
    buffers::Buffers,
    counts::Counts,
    layout::{Launch, Layouts, Promises},
    program::Program,
    workgroup::{Checks, Workgroup},
};

/// The first workgroup takes one of this many turns among the layouts, which reaches them all.
const FIRST_TURNS: usize = 64;

/// Runs the workgroups one after another, each with the next layout that the promises allow.
pub fn run_in_turn(
    program: &Program,
    launch: Launch,
    promises: Promises,
    buffers: &mut Buffers,
    seed: u64,
) -> Result<Counts, String> {
    let layouts = Layouts { launch, promises, is_kernel: program.is_kernel };
    buffers.takes_undefined = promises.stores_undefined;
    let mut counts = Counts::default();
    let mut rng = fastrand::Rng::with_seed(seed);
    let first_turn = rng.usize(..FIRST_TURNS);
    for number in 0..launch.workgroup_count() {
        let layout = layouts.choose(first_turn + number as usize, &mut rng);
        let mut workgroup = Workgroup::new(program, &launch, &layout, number, Checks::Strict);
        workgroup.counts = counts;
        while workgroup.advance(buffers, &mut rng)? {}
        counts = workgroup.counts;
    }
    Ok(counts)
}
