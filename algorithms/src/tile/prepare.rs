//! The first step of a plan whose workgroups talk to each other.
//!
//! It clamps the count into `sizes`, clears `state`, and writes the later steps' sizes to `launches`.

use crate::{
    draft::{Draft, Grid, max_count},
    error::Error,
    formula::Formula,
    kernel::Kernel,
    plan::Indirect,
    tuning::Shape,
};

/// The words of `state` that each invocation clears.
const CLEARED_WORDS: u32 = 8;
/// The tiles for each workgroup of a [`batches`] launch.
pub const BATCH: u32 = 4;
/// The arguments of one indirect dispatch.
const LAUNCH_BYTES: u32 = 12;

/// The size of `state`: a header, and then a record for each run of tiles.
#[derive(Clone, Copy, Debug)]
pub struct State {
    pub header_words: u32,
    pub record_words: u32,
    pub tiles_per_record: u32,
}

/// A step that does the usual work through `tile::prepare`, and may do more.
#[derive(Debug)]
pub struct Preparation {
    pub kernel: Kernel,
    /// The most tiles that there can be.
    pub tiles: Formula,
    /// The invocations that any further work needs.
    pub invocations: Option<Formula>,
}

/// The most tiles of `count` elements. There is one even for no elements.
pub fn max_tiles(shape: Shape) -> Formula {
    max_count().div_ceil(shape.tile()).at_least(1)
}

impl Preparation {
    /// The step for tiles of `count` elements.
    pub fn new(shape: Shape) -> Self {
        let kernel = shape.kernel().entry("prepare", include_str!("prepare.wgsl"));
        Self { kernel, tiles: max_tiles(shape), invocations: None }
    }

    /// Adds the step and its scratch. Later kernels must set the constant `IS_PREPARED`.
    pub fn add(self, draft: &mut Draft, state: State) -> Result<(), Error> {
        draft.require_workgroups(&self.tiles)?;
        let records = self.tiles.div_ceil(state.tiles_per_record);
        let words = records * state.record_words + state.header_words;
        draft.scratch("state", words.clone() * 4);
        draft.scratch("launches", 2 * LAUNCH_BYTES);

        let clearers = words.div_ceil(CLEARED_WORDS);
        let invocations = self.invocations.into_iter().fold(clearers, Formula::at_least);
        let workgroups = invocations.div_ceil(self.kernel.invocations);
        let kernel = self
            .kernel
            .constant("BATCH", BATCH)
            .constant("CLEARED_WORDS", CLEARED_WORDS)
            .constant("HEADER_WORDS", state.header_words)
            .constant("RECORD_WORDS", state.record_words)
            .constant("TILES_PER_RECORD", state.tiles_per_record);
        draft.step(kernel, Grid::Direct(workgroups));
        Ok(())
    }
}

fn launch(number: u32) -> Grid {
    Grid::Indirect(Indirect {
        buffer: "launches".to_owned(),
        offset: (number * LAUNCH_BYTES).into(),
    })
}

/// A workgroup for each tile.
pub fn tiles() -> Grid {
    launch(0)
}

/// A workgroup for each [`BATCH`] tiles.
pub fn batches() -> Grid {
    launch(1)
}
