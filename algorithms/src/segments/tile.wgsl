// The part of a chain's job that segmented scans and segmented reductions share.
import element::{Element};
import input::{load};
import parameters::{COALESCES, ITEMS};
import segments::{heads_of, place_in_span, span_of};
import sum::{Sum, fold_segmented};
import tile::blocked::{staging};
import tile::places::{blocked_place};

// A tile has `valid` elements from position `first` on. It finishes the segments that end at the
// boundaries from `first_boundary` up to `end_boundary`, which all lie within or beside its elements.
struct Span { first: u32, valid: u32, first_boundary: u32, end_boundary: u32 }

struct Loaded { span: Span, items: array<Element, ITEMS>, heads: u32 }

fn load_tile(tile: u32, index: u32) -> Loaded {
    let span = span_of(tile);
    var items: array<Element, ITEMS>;
    if span.valid > 0u {
        @unroll for (var k = 0u; k < ITEMS; k++) {
            items[k] = load(min(span.first + place_in_span(span, index, k), span.first + span.valid - 1u));
        }
    }
    if COALESCES {
        @unroll for (var k = 0u; k < ITEMS; k++) {
            staging[place_in_span(span, index, k)] = items[k];
        }
        workgroupBarrier();
        @unroll for (var k = 0u; k < ITEMS; k++) {
            items[k] = staging[blocked_place(index, k)];
        }
    }
    return Loaded(span, items, heads_of(span, index));
}

fn fold_items(loaded: Loaded, tile: u32, index: u32) -> Sum {
    return fold_segmented(loaded.items, loaded.heads, loaded.span.first, loaded.span.valid, index);
}
