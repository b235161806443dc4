// The parts of a merge sort when they are the caller's segments, which mark_segments.wgsl has marked.
import parameters::{INVOCATIONS, ITEMS, TILE};
import spans::{Span};
import tile::places::{blocked_place};

// A bit for each element that starts a segment.
var<storage, read_write> state: array<u32>;
// Pairs of a start and an end. The first is that of all the segments together. Then each tile has that
// of the segment which holds its first element.
var<storage, read_write> ranges: array<vec2u>;

// For each invocation, the places where the segment that holds its first item starts and ends.
var<workgroup> extents: array<u32, INVOCATIONS>;
const END_SHIFT = 16u;

// `heads` has a bit for each of an invocation's items that starts a part. The part that holds its
// first item starts at position `start`.
struct Parts { heads: u32, start: u32 }

// A barrier must come between this and `part_in_tile`.
fn find_parts(span: Span, index: u32) -> Parts {
    let place = blocked_place(index, 0u);
    let first = span.first + place;
    let heads = extractBits(state[first / 32u], first % 32u, ITEMS);

    let last_head = select(place + firstLeadingBit(heads) + 1u, 0u, heads == 0u);
    let first_head = select(place + firstTrailingBit(heads), TILE, heads == 0u);
    // It counts from 1, so that 0 can mean that there is none.
    let head_before = select(workgroupExclusiveMax(last_head), place + 1u, (heads & 1u) == 1u);
    let head_after = min(workgroupReverseExclusiveMin(first_head), TILE);

    let later_heads = heads & ~1u;
    let end = select(place + firstTrailingBit(later_heads), head_after, later_heads == 0u);
    extents[index] = (max(head_before, 1u) - 1u) | (end << END_SHIFT);
    return Parts(heads, select(span.first + head_before - 1u, part_at_tile(span).x, head_before == 0u));
}

fn part_in_tile(span: Span, place: u32) -> vec2u {
    let extent = extents[place / ITEMS];
    return vec2u(extractBits(extent, 0u, END_SHIFT), extent >> END_SHIFT);
}

fn part_at_tile(span: Span) -> vec2u {
    return ranges[1u + span.tile];
}

fn is_in_a_part(position: u32) -> bool {
    return (position >= ranges[0].x) & (position < ranges[0].y);
}
