// Segments that the caller's offsets give.
//
// Think of the elements and the boundaries as one merged list, in which a boundary comes just before
// the element at its position. Each tile takes TILE entries of that list, so every tile has the same
// work, whether the segments are long, short or empty. This is Merrill and Garland's merge path.
//
//     elements a to e, offsets 0 2 2 5, and tiles of 4:    [| a b |]  [| c d e]  [|]
//
// Offsets that do not ascend give meaningless results. But spans are clamped to the counts, and every
// loop is bounded by a span, so nothing is out of bounds and nothing hangs.
import parameters::{INVOCATIONS, IS_REVERSED, ITEMS, TILE};
import segmented_tile::{Span};
import tile::counts::{element_count, other_count};

var<storage> offsets: array<u32>;
// For each tile, and for the end of the last, how many boundaries come before it.
var<storage, read_write> splits: array<u32>;

var<workgroup> head_masks: array<atomic<u32>, INVOCATIONS>;

// How many boundaries an invocation reads at once, so that their loads are in flight together.
const BOUNDARIES_AT_ONCE = 4u;

fn boundary_among(number: u32, elements: u32, segments: u32) -> u32 {
    if IS_REVERSED {
        return elements - min(offsets[segments - number], elements);
    } else {
        return min(offsets[number], elements);
    }
}

fn boundary(number: u32) -> u32 {
    return boundary_among(number, element_count(), other_count());
}

fn span_of(tile: u32) -> Span {
    let start = tile * TILE;
    let entries = min(element_count() + other_count() + 1u - start, TILE);
    let first_boundary = splits[tile];
    let boundaries = min(splits[tile + 1u] - min(first_boundary, splits[tile + 1u]), entries);
    let first = start - first_boundary;
    let valid = min(entries - boundaries, element_count() - first);
    return Span(first, valid, first_boundary, first_boundary + boundaries);
}

fn heads_of(span: Span, index: u32) -> u32 {
    atomicStore(&head_masks[index], 0u);
    workgroupBarrier();
    // The last boundary of the tile before may be at this tile's first element.
    let start = max(span.first_boundary, 1u) - 1u;
    for (var number = start + index; number < span.end_boundary; number += BOUNDARIES_AT_ONCE * INVOCATIONS) {
        var places: array<u32, BOUNDARIES_AT_ONCE>;
        @unroll for (var k = 0u; k < BOUNDARIES_AT_ONCE; k++) {
            places[k] = boundary(min(number + k * INVOCATIONS, span.end_boundary - 1u)) - span.first;
        }
        @unroll for (var k = 0u; k < BOUNDARIES_AT_ONCE; k++) {
            // The place of a boundary before the tile has wrapped round, and so is not valid.
            if number + k * INVOCATIONS < span.end_boundary && places[k] < span.valid {
                atomicOr(&head_masks[places[k] / ITEMS], 1u << (places[k] % ITEMS));
            }
        }
    }
    workgroupBarrier();
    return atomicLoad(&head_masks[index]);
}

fn covered() -> vec2u {
    return vec2u(boundary(0u), boundary(other_count()));
}
