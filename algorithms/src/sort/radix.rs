//! The steps of a radix sort: one that counts every digit, and one for each digit that moves the keys.

use super::job::Sort;
use crate::{
    context::{Context, Device},
    draft::{Draft, Grid, max_count},
    error::Error,
    kernel::Kernel,
    tile::{
        chain::SMALL_COUNT,
        prepare::{self, Preparation, State},
    },
    tuning::{self, Family, Footprint, Shape},
};

/// A count shares its word with a status. `digit_look_back.wgsl` has the layout.
const MAX_COUNT: u32 = (1 << 27) - 1;
/// The invocations in a team of `team_rank.wgsl`.
const TEAM: u32 = 16;
/// The invocations that move keys in `scatter_serially.wgsl`. They fill a vector of 256 bits.
const WORKERS: u32 = 8;

/// On a GPU one array holds the ranking's table, then the tile, and the collectives' scratch between them.
fn scatter_shape(device: Device, sort: &Sort) -> Result<Shape, Error> {
    if !tuning::coalesces(device) {
        // A counter for each worker, one for a late tile, and a word and a half for the collectives.
        let footprint =
            Footprint { invocation_bytes: 4 * (WORKERS + 1) + 6, ..Footprint::default() };
        return Shape::choose(Family::RadixSort, device, footprint);
    }
    // The table has a word for each team and digit, and there is a digit for each invocation.
    let table_invocations = (device.shared_bytes / 4).saturating_mul(TEAM).isqrt();
    let device = Device { invocations: device.invocations.min(table_invocations), ..device };
    let footprint =
        Footprint { held_bytes: sort.order.key.bytes, staged_bytes: 4, ..Footprint::default() };
    Shape::choose_lending(Family::RadixSort, device, footprint)
}

pub fn add_steps(draft: &mut Draft, context: &Context, sort: &Sort) -> Result<(), Error> {
    let mut shape = scatter_shape(context.device, sort)?;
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
        .module("move_keys", include_str!("move_keys.wgsl"))
        .constant("ROUNDS", rounds)
        .constant("DIGIT_BITS", sort.order.bits.div_ceil(rounds))
}

fn add_small_step(draft: &mut Draft, sort: &Sort, shape: Shape) -> Result<(), Error> {
    draft.require(&max_count(), shape.tile())?;
    let mut kernel = kernel(sort, shape, least_rounds(sort, shape))
        .entry("sort", include_str!("one_tile.wgsl"))
        .module("mover", include_str!("gather.wgsl"))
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
        .module("late_tile", include_str!("late_tile.wgsl"))
        .constant("HISTOGRAMS", rounds)
        .constant("IS_PREPARED", true)
        .constant("BATCH", prepare::BATCH);
    let count_digits = kernel.clone().entry("count_digits", include_str!("count_digits.wgsl"));
    sort.whole.from.keys.attach(draft.step(count_digits, prepare::batches()), "keys", "key");

    let scatter = if shape.coalesces {
        let mut scatter = kernel.entry("scatter", include_str!("scatter.wgsl"));
        scatter.scratch_in = Some("moved");
        scatter
            .module("team_rank", include_str!("team_rank.wgsl"))
            .module("mover", "import team_rank::{move_to_ranks};")
            .module("tally", "import team_rank::{moved};")
            .constant("TEAM", TEAM)
    } else {
        kernel
            .entry("scatter", include_str!("scatter_serially.wgsl"))
            .module("tally", "import main::{late_counts as moved};")
            .constant("WORKERS", WORKERS)
    };
    for round in sort.moves(draft, rounds) {
        round.attach(draft.step(scatter.clone(), prepare::tiles()));
    }
    Ok(())
}
