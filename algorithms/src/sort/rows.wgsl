// The parts of a merge sort when they are rows, whose bounds follow from arithmetic.
import parameters::{ITEMS, ROW_LENGTH};
import spans::{Span};
import tile::places::{blocked_place};

// `heads` has a bit for each of an invocation's items that starts a part. The part that holds its
// first item starts at position `start`.
struct Parts { heads: u32, start: u32 }

fn row_start(position: u32) -> u32 {
    return position - position % ROW_LENGTH;
}

fn find_parts(span: Span, index: u32) -> Parts {
    let first = span.first + blocked_place(index, 0u);
    var heads = 0u;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        heads |= u32((first + k) % ROW_LENGTH == 0u) << k;
    }
    return Parts(heads, row_start(first));
}

fn part_in_tile(span: Span, place: u32) -> vec2u {
    let start = row_start(span.first + place);
    return vec2u(max(start, span.first), start + ROW_LENGTH) - span.first;
}

fn part_at_tile(span: Span) -> vec2u {
    let start = row_start(span.first);
    return vec2u(start, start + ROW_LENGTH);
}

fn is_in_a_part(position: u32) -> bool {
    return true;
}
