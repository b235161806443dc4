//! The steps of a radix sort: one that counts every digit, and one for each digit that moves the keys.

use super::job::Sort;
use crate::{
    context::Context,
    draft::{Draft, Grid, max_count},
    error::Error,
    kernel::Kernel,
    tile::{
        chain::SMALL_COUNT,
        prepare::{self, Preparation, State},
    },
    tuning::{Family, Footprint, Shape},
};

/// A count shares its word with a status. `digit_look_back.wgsl` has the layout.
const MAX_COUNT: u32 = (1 << 27) - 1;
/// The workgroup memory that a scatter takes for each invocation, beside the tile: its digit's offset,
/// and room for the collectives' scratch that cannot be lent.
const SCATTER_BYTES_EACH: u32 = 28;

pub fn add_steps(draft: &mut Draft, context: &Context, sort: &Sort) -> Result<(), Error> {
    let footprint = Footprint {
        held_bytes: sort.order.key.bytes,
        staged_bytes: 4,
        invocation_bytes: SCATTER_BYTES_EACH,
        prefers_odd_items: false,
    };
    let mut shape = Shape::choose(Family::RadixSort, context.device, footprint)?;
    let fits_small_tile = 4 * SMALL_COUNT <= context.device.shared_bytes / 2;
    let is_small = context.request.max_count <= SMALL_COUNT && fits_small_tile;
    if is_small {
        shape.items = SMALL_COUNT / shape.invocations;
    }
    draft.tile = shape.tile();
    if is_small {
        add_small_step(draft, sort, shape)
    } else {
        add_onesweep_steps(draft, sort, shape)
    }
}

/// The fewest rounds, given that each invocation looks after one value of a digit.
fn least_rounds(sort: &Sort, shape: Shape) -> u32 {
    sort.order.bits.div_ceil(shape.invocations.ilog2())
}

fn kernel(sort: &Sort, shape: Shape, rounds: u32) -> Kernel {
    sort.kernel(shape)
        .module("gather", include_str!("gather.wgsl"))
        .constant("ROUNDS", rounds)
        .constant("DIGIT_BITS", sort.order.bits.div_ceil(rounds))
}

fn add_small_step(draft: &mut Draft, sort: &Sort, shape: Shape) -> Result<(), Error> {
    draft.require(&max_count(), shape.tile())?;
    let mut kernel = kernel(sort, shape, least_rounds(sort, shape))
        .entry("sort", include_str!("one_tile.wgsl"))
        .constant("IS_PREPARED", false);
    kernel.scratch_in = Some("moved");
    sort.whole.attach(draft.step(kernel, Grid::one_workgroup()));
    Ok(())
}

fn add_onesweep_steps(draft: &mut Draft, sort: &Sort, shape: Shape) -> Result<(), Error> {
    draft.require(&max_count(), MAX_COUNT)?;
    let mut rounds = least_rounds(sort, shape);
    if sort.whole.is_in_place() {
        // An even number of rounds ends where it began, and a round costs no more than a copy back.
        rounds = rounds.next_multiple_of(2);
    }
    // The ticket and each round's histogram, and then a word for each tile and digit.
    let state = State {
        header_words: (1 + rounds) * shape.invocations,
        record_words: shape.invocations,
        tiles_per_record: 1,
    };
    Preparation::new(shape).add(draft, state)?;

    let kernel = kernel(sort, shape, rounds)
        .module("digit_look_back", include_str!("digit_look_back.wgsl"))
        .constant("IS_PREPARED", true)
        .constant("BATCH", prepare::BATCH);
    let count_digits = kernel.clone().entry("count_digits", include_str!("count_digits.wgsl"));
    sort.whole.from.keys.attach(draft.step(count_digits, prepare::batches()), "keys", "key");

    let mut scatter = kernel.entry("scatter", include_str!("scatter.wgsl"));
    scatter.scratch_in = shape.coalesces.then_some("moved");
    for round in sort.moves(draft, rounds) {
        round.attach(draft.step(scatter.clone(), prepare::tiles()));
    }
    Ok(())
}
