//! Rows and segments, for the folds that take them.
//!
//! A boundary is a position between elements. Segment s lies between boundaries s and s + 1. The
//! module `segments` tells a tile which elements and boundaries are its own:
//!
//! | Name | Meaning |
//! |---|---|
//! | `span_of(tile) -> Span` | the tile's elements, and the boundaries whose segments it finishes |
//! | `place_in_span(span, index, k) -> u32` | where in the span an invocation reads and writes its item k |
//! | `boundary_of(span, number) -> u32` | the position of one of the span's boundaries, or of the one before them |
//! | `heads_of(span, index) -> u32` | a bit for each of the invocation's blocked items that starts a segment |
//! | `covered() -> vec2u` | the positions of the first and the last boundary |

use crate::{
    context::Context,
    draft::{Draft, MAX_CAPACITY, max_count},
    error::{Error, refuse},
    formula::Formula,
    kernel::Kernel,
    operators::{self, Monoid},
    tile::{
        chain::{self, Chain, Published},
        prepare::Preparation,
    },
    tuning::{Family, Footprint, Shape},
};

/// How a request divides its elements.
#[derive(Clone, Copy, Debug)]
pub enum Segments {
    Rows { length: u32 },
    Offsets { max_segments: u32 },
}

impl Segments {
    /// `None` if the request takes the buffer whole.
    pub fn of(context: &Context) -> Result<Option<Self>, Error> {
        match (context.request.row_length, context.request.max_segments) {
            (Some(_), Some(_)) => refuse("give --row-length or --max-segments, and not both"),
            (Some(0), None) => refuse("--row-length must be 1 or more"),
            // No count is larger, so a longer row is the same as this one.
            (Some(length), None) => Ok(Some(Self::Rows { length: length.min(MAX_CAPACITY) })),
            (None, Some(max_segments)) => Ok(Some(Self::Offsets { max_segments })),
            (None, None) => Ok(None),
        }
    }

    /// Adds the caller's buffers, if there are any. Gives the most segments that there can be.
    pub fn add_buffers(self, draft: &mut Draft) -> Formula {
        match self {
            Self::Rows { length } => max_count().div_ceil(length),
            Self::Offsets { max_segments } => {
                let most = draft.second_count("segment_count", "max_segments", max_segments);
                draft.buffer("offsets", (most.clone() + 1) * 4);
                most
            }
        }
    }

    /// The shape for a fold of these segments.
    pub fn shape(self, context: &Context, monoid: &Monoid) -> Result<Shape, Error> {
        let head_bytes = if matches!(self, Self::Offsets { .. }) { 4 } else { 0 };
        let footprint = Footprint {
            held_bytes: monoid.element.bytes,
            staged_bytes: monoid.element.bytes,
            invocation_bytes: chain::scratch_bytes(monoid.sum_words() + 1) + head_bytes,
            prefers_odd_items: true,
        };
        Shape::choose(Family::Segmented, context.device, footprint)
    }

    /// The scan for a kernel that has the monoid's modules, `input`, and a `job` that builds on the
    /// module `segmented_tile`. `most` is what [`add_buffers`](Self::add_buffers) gave.
    pub fn chain(
        self,
        draft: &mut Draft,
        context: &Context,
        mut chain: Chain,
        most: Formula,
    ) -> Chain {
        let is_reversed = context.request.reverse;
        let with_modules = |kernel: Kernel, segments: &'static str| {
            kernel
                .module("segments", segments)
                .module("segmented_tile", include_str!("tile.wgsl"))
                .module("sum", operators::SEGMENTED)
                .constant("IS_REVERSED", is_reversed)
        };
        match self {
            Self::Rows { length } => {
                chain.kernel = with_modules(chain.kernel, include_str!("rows.wgsl"))
                    .constant("ROW_LENGTH", length);
            }
            Self::Offsets { .. } => {
                let offsets = include_str!("offsets.wgsl");
                let tiles = (max_count() + most + 1).div_ceil(chain.shape.tile());
                draft.scratch("splits", (tiles.clone() + 1) * 4);
                let kernel = chain.shape.kernel().entry("split", include_str!("split.wgsl"));
                chain.kernel = with_modules(chain.kernel, offsets);
                chain.preparation = Some(Preparation {
                    kernel: with_modules(kernel, offsets),
                    invocations: Some(tiles.clone() + 1),
                    tiles,
                });
            }
        }
        chain
    }
}

/// What the tiles of a segmented fold publish: the operator's sum, and a count of heads.
pub fn published(monoid: &Monoid) -> Published {
    Published::Words(monoid.sum_words() + 1)
}
