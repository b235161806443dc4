// The job of reducing each row or segment. A segment's result is the inclusive scan at its last element.
// The scan goes to workgroup memory, and neighbouring invocations then finish neighbouring segments.
import element::{Element, to_words};
import operator::{combine as combine_values, identity as no_value, lift, lower};
import parameters::{FINDS_POSITION, INVOCATIONS, ITEMS};
import results::{index as positions, output};
import segmented_tile::{Loaded, Span, fold_items, load_tile};
import segments::{boundary_of};
import sum::{carried_into, combine};
import tile::blocked::{staging};
import tile::flags::{has_flag};
import tile::fold::{Prefix};
import tile::places::{blocked_place};

// The slots past the span's elements may hold its boundaries.
fn stage_valid(items: array<Element, ITEMS>, span: Span, index: u32) {
    @unroll for (var k = 0u; k < ITEMS; k++) {
        let place = blocked_place(index, k);
        if place < span.valid {
            staging[place] = items[k];
        }
    }
    workgroupBarrier();
}

// The staged scan at the last element before `end`. That element may be the last of the tile before,
// whose scan is `carried`.
fn scan_before(end: u32, span: Span, carried: Element) -> Element {
    var result = carried;
    let place = end - span.first - 1u;
    if place < span.valid {
        result = staging[place];
    }
    return result;
}

fn store_tile(loaded: Loaded, prefix: Prefix, tile: u32, index: u32) {
    let span = loaded.span;
    var running = combine(prefix.before, prefix.within).value;
    var results: array<Element, ITEMS>;
    var best_positions: array<Element, ITEMS>;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        let carried = carried_into(running, has_flag(loaded.heads, k));
        running = combine_values(carried, lift(loaded.items[k], span.first + blocked_place(index, k)));
        results[k] = lower(running);
        if FINDS_POSITION {
            best_positions[k] = Element(running.position);
        }
    }

    // Boundary 0 ends no segment.
    let first_number = max(span.first_boundary, 1u) + index;
    stage_valid(results, span, index);
    for (var number = first_number; number < span.end_boundary; number += INVOCATIONS) {
        let start = boundary_of(span, number - 1u);
        let end = boundary_of(span, number);
        var result = scan_before(end, span, lower(prefix.before.value));
        if start >= end {
            result = lower(no_value());
        }
        output[number - 1u] = result;
    }

    if FINDS_POSITION {
        workgroupBarrier();
        stage_valid(best_positions, span, index);
        for (var number = first_number; number < span.end_boundary; number += INVOCATIONS) {
            let start = boundary_of(span, number - 1u);
            let end = boundary_of(span, number);
            let best = to_words(scan_before(end, span, Element(prefix.before.value.position)))[0];
            positions[number - 1u] = select(best - start, no_value().position, start >= end);
        }
    }
}
