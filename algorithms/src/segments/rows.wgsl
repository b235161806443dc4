// Segments of one length, whose boundaries follow from arithmetic.
import parameters::{IS_REVERSED, ITEMS, ROW_LENGTH, TILE};
import segmented_tile::{Span};
import tile::counts::{element_count, valid_items};
import tile::flags::{only_valid};
import tile::places::{blocked_place, memory_place};

fn span_of(tile: u32) -> Span {
    let first = tile * TILE;
    let valid = valid_items(tile);
    let end = first + valid;
    // The last tile also finishes a short last row.
    let last_boundary = select(end, end + ROW_LENGTH - 1u, end == element_count()) / ROW_LENGTH;
    return Span(first, valid, first / ROW_LENGTH + 1u, last_boundary + 1u);
}

fn place_in_span(span: Span, index: u32, k: u32) -> u32 {
    return memory_place(index, k);
}

fn boundary_of(span: Span, number: u32) -> u32 {
    return min(number * ROW_LENGTH, element_count());
}

fn heads_of(span: Span, index: u32) -> u32 {
    let place = blocked_place(index, 0u);
    var to_next_head = (ROW_LENGTH - (span.first + place) % ROW_LENGTH) % ROW_LENGTH;
    if IS_REVERSED {
        // From the end, the short row comes first.
        to_next_head = (element_count() - (span.first + place)) % ROW_LENGTH;
    }
    // This constant has a bit at each multiple of the length.
    var row_starts = 0u;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        row_starts |= u32(k % ROW_LENGTH == 0u) << k;
    }
    let heads = select(0u, row_starts << (to_next_head & 31u), to_next_head < ITEMS);
    return only_valid(heads, span.valid, index);
}

fn covered() -> vec2u {
    return vec2u(0u, element_count());
}
