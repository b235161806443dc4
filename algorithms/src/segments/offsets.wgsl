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
import element::{Element, to_words};
import parameters::{COALESCES, INVOCATIONS, IS_REVERSED, ITEMS, KEEPS_BOUNDARIES, TILE};
import segmented_tile::{Span};
import tile::blocked::{staging};
import tile::counts::{element_count, other_count};
import tile::places::{aligned_index_for, aligned_place, blocked_place};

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

fn place_in_span(span: Span, index: u32, k: u32) -> u32 {
    if COALESCES {
        return aligned_place(aligned_index_for(span.first, index), k);
    } else {
        return blocked_place(index, k);
    }
}

// A span has as many fewer elements as it has boundaries, so those fit in `staging` after the elements.
fn boundary_slot(span: Span, number: u32) -> u32 {
    return span.valid + (number + 1u - span.first_boundary);
}

// One of the span's boundaries, or the one before them.
fn boundary_of(span: Span, number: u32) -> u32 {
    if KEEPS_BOUNDARIES {
        return to_words(staging[boundary_slot(span, number)])[0];
    } else {
        return boundary(number);
    }
}

fn heads_of(span: Span, index: u32) -> u32 {
    atomicStore(&head_masks[index], 0u);
    workgroupBarrier();
    // The last boundary of the tile before may be at this tile's first element.
    let start = max(span.first_boundary, 1u) - 1u;
    let elements = element_count();
    let segments = other_count();
    for (var first = start + index; first < span.end_boundary; first += BOUNDARIES_AT_ONCE * INVOCATIONS) {
        var positions: array<u32, BOUNDARIES_AT_ONCE>;
        @unroll for (var k = 0u; k < BOUNDARIES_AT_ONCE; k++) {
            positions[k] = boundary_among(min(first + k * INVOCATIONS, span.end_boundary - 1u), elements, segments);
        }
        @unroll for (var k = 0u; k < BOUNDARIES_AT_ONCE; k++) {
            let number = first + k * INVOCATIONS;
            if number < span.end_boundary {
                if KEEPS_BOUNDARIES {
                    staging[boundary_slot(span, number)] = Element(positions[k]);
                }
                // The place of a boundary before the tile has wrapped round, and so is not valid.
                let place = positions[k] - span.first;
                if place < span.valid {
                    atomicOr(&head_masks[place / ITEMS], 1u << (place % ITEMS));
                }
            }
        }
    }
    workgroupBarrier();
    return atomicLoad(&head_masks[index]);
}

fn covered() -> vec2u {
    return vec2u(boundary(0u), boundary(other_count()));
}
