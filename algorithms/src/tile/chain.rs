//! The one scan across workgroups, which scans, compaction, runs and segmented folds all are.
//!
//! Its kernel needs two modules. `sum` is the monoid, as `operators` describes it. `job` has:
//!
//! | Name | Meaning |
//! |---|---|
//! | `Loaded` | what an invocation keeps of a tile |
//! | `load_tile(tile, index) -> Loaded` | reads the tile, and writes no buffer: other workgroups may call it for the same tile |
//! | `fold_items(loaded, tile, index) -> Sum` | the fold of the invocation's consecutive items |
//! | `store_tile(loaded, prefix, tile, index)` | writes the results, given a `tile::fold::Prefix` |

use super::prepare::{self, Preparation, State};
use crate::{
    context::Context,
    draft::{Draft, Grid, max_count},
    error::Error,
    kernel::Kernel,
    operators::Monoid,
    tuning::{self, Family, Footprint, Shape},
};

/// Up to this count, or a whole tile, one workgroup is faster than the dispatches that it saves.
pub const SMALL_COUNT: u32 = 2048;

/// What the tiles publish.
#[derive(Clone, Copy, Debug)]
pub enum Published {
    /// A count, which leaves room in its word for the flag.
    Count,
    /// A sum of this many words.
    Words(u32),
}

/// The steps of one scan.
#[derive(Debug)]
pub struct Chain {
    pub name: &'static str,
    pub shape: Shape,
    /// It has the modules `sum` and `job`, and no entry point yet.
    pub kernel: Kernel,
    pub published: Published,
    /// A first step other than the usual one.
    pub preparation: Option<Preparation>,
    /// The job overwrites what it loads, so no workgroup may load another's tile.
    pub is_in_place: bool,
}

/// The workgroup memory that folding a sum takes for each invocation, on a device with no subgroups.
/// A tree of fourths has a third more slots than leaves.
pub fn scratch_bytes(sum_words: u32) -> u32 {
    (4 * sum_words * 4).div_ceil(3)
}

/// The shape of a fold that has no segments. With `needs_blocked`, each invocation must hold consecutive
/// items, so they are staged in workgroup memory on a device that coalesces its loads.
pub fn whole_shape(
    family: Family,
    context: &Context,
    monoid: &Monoid,
    needs_blocked: bool,
) -> Result<Shape, Error> {
    let is_staged = needs_blocked && tuning::coalesces(context.device);
    let footprint = Footprint {
        held_bytes: monoid.element.bytes,
        staged_bytes: if is_staged { monoid.element.bytes } else { 0 },
        invocation_bytes: scratch_bytes(monoid.sum_words()),
        prefers_odd_items: is_staged,
    };
    Shape::choose(family, context.device, footprint)
}

/// Whether one workgroup should do all the work. If so, the plan is bound to that class of size.
pub fn take_small_class(draft: &mut Draft, context: &Context, shape: Shape) -> Result<bool, Error> {
    let bound = SMALL_COUNT.max(shape.tile());
    let is_small = context.request.max_count <= bound;
    if is_small {
        draft.require(&max_count(), bound)?;
    }
    Ok(is_small)
}

impl Chain {
    pub fn new(name: &'static str, shape: Shape, kernel: Kernel, published: Published) -> Self {
        Self { name, shape, kernel, published, preparation: None, is_in_place: false }
    }

    pub fn add(self, draft: &mut Draft, context: &Context) -> Result<(), Error> {
        if self.preparation.is_none() && take_small_class(draft, context, self.shape)? {
            let kernel = self.kernel.entry(self.name, include_str!("alone.wgsl"));
            draft.step(kernel.constant("IS_PREPARED", false), Grid::one_workgroup());
            return Ok(());
        }

        // `look_back.wgsl` has the layout: a ticket, and for each window an anchor and the tiles' totals.
        let slot_words = match self.published {
            Published::Count => 1,
            Published::Words(words) => words + 1,
        };
        let window = self.shape.window;
        let record_words = (window + 1) * slot_words;
        let state = State { header_words: 1, record_words, tiles_per_record: window };
        self.preparation.unwrap_or_else(|| Preparation::new(self.shape)).add(draft, state)?;

        let kernel = self
            .kernel
            .constant("IS_PREPARED", true)
            .constant("HAS_ONE_READER", false)
            .constant("SLOT_WORDS", slot_words)
            .constant("HAS_TOTALS", self.is_in_place);
        if self.is_in_place {
            let totals = kernel.clone().entry("total_tiles", include_str!("total_tiles.wgsl"));
            draft.step(totals, prepare::tiles());
        }
        draft.step(kernel.entry(self.name, include_str!("chain.wgsl")), prepare::tiles());
        Ok(())
    }
}
