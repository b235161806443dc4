// tiles.inc, in WGSL.
@group(0) @binding(0) var<storage> src: array<u32>;
@group(0) @binding(1) var<storage, read_write> dst: array<u32>;
struct Span { low: u32, high: u32 }
fn cover(a: Span, b: Span) -> Span { return Span(min(a.low, b.low), max(a.high, b.high)); }
fn firstOf(a: u32, b: u32) -> u32 { return select(b, a, a != 0); }

@compute @workgroup_size(70)
fn main(@builtin(local_invocation_index) i: u32) {
    let x = src[i];
    let stride = src[70];
    let at = 28 * i;
    var total: u32;
    var offset: u32;
    let start = workgroupExclusiveAdd(x % 4, &total);
    dst[at] = workgroupRunLengthWindow(x, start, 0, &offset);
    var greatest: u32;
    var top: u32;
    let winner = subgroupArgMax(x, i, &greatest);
    let lane = subgroupTopK(x, 1, &top);
    dst[at + 1] = u32(src[winner] == greatest && greatest >= x && top == select(greatest, 0, lane == ~0u));
    var pair = array(i32(x), -i32(x));
    var offsets: array<u32, 2>;
    workgroupRunLengthWindowItems(&pair, array(start, start + min(x % 4, 1)), stride, &offsets);
    dst[at + 2] = u32(pair[1]); dst[at + 3] = offsets[1];
    if i >= src[71] { return; }

    dst[at + 4] = workgroupRowReduce(Span(x, x), commutative(cover), Span(1000, 0), 8).low;
    var spans = array(Span(x, x), Span(i, i));
    workgroupRowReduceEach(&spans, commutative(cover), Span(1000, 0), stride);
    dst[at + 5] = spans[0].high; dst[at + 6] = spans[1].low;
    var few = array(x, x + 1, x + 2, x + 3, x + 4);
    workgroupRowAddEach(&few, 8);
    dst[at + 7] = few[4];
    few = array(x, x + 1, x + 2, x + 3, x + 4);
    workgroupStridedMaxEach(&few, 16, 2);
    dst[at + 8] = few[1];
    pair = array(i32(x), -i32(x));
    workgroupColumnMinEach(&pair, stride);
    dst[at + 9] = u32(pair[0]); dst[at + 10] = u32(pair[1]);

    var least: i32;
    dst[at + 11] = workgroupRowArgMin(i32(x % 4) - 2, i, stride, &least);
    dst[at + 12] = u32(least);
    dst[at + 13] = workgroupRowBottomK(x, 3, 8, &top);
    var many: array<f32, 34>;
    var best: f32;
    for (var c = 0u; c < 34; c++) { many[c] = f32((x + 7 * c) % 23); }
    dst[at + 14] = workgroupRowTopKItems(many, stride, 16, &best);
    dst[at + 15] = u32(best);
    dst[at + 16] = workgroupRowTopKStriped(many, 4, stride, &best);

    dst[at + 17] = workgroupReverseExclusiveScan(x % 3 * x, firstOf, 0, &total);
    dst[at + 18] = total;
    dst[at + 19] = workgroupReverseInclusiveAdd(x, &total);
    dst[at + 20] = total;

    dst[at + 21] = workgroupPrevious(x, stride);
    dst[at + 22] = workgroupSubtractRight(x, stride);
    dst[at + 23] = u32(workgroupFlagHeads(x % 2));
    dst[at + 24] = u32(workgroupFlagTails(x % 2, 1));
    var isTail: array<bool, 2>;
    pair = array(i32(x % 2), i32(x % 3));
    workgroupFlagTailsItems(pair, &isTail);
    dst[at + 25] = u32(isTail[0]) + 2 * u32(isTail[1]);
    workgroupSubtractLeftItems(&pair, 5);
    dst[at + 26] = u32(pair[0]);
    workgroupNextItems(&pair, 5);
    dst[at + 27] = u32(pair[0]);
}
