// extras.inc, in WGSL.
@group(0) @binding(0) var<storage> src: array<u32>;
@group(0) @binding(1) var<storage, read_write> dst: array<u32>;
struct Affine { scale: u32, shift: u32 }
fn compose(a: Affine, b: Affine) -> Affine { return Affine(a.scale * b.scale, a.shift * b.scale + b.shift); }

fn smaller(a: i32, b: i32) -> bool { return a * a < b * b; }

@compute @workgroup_size(70)
fn main(@builtin(local_invocation_index) i: u32) {
    let x = src[i];
    let stride = src[70];
    let at = 48 * i;
    var total: u32;
    dst[at] = workgroupExclusiveAdd(x, &total);
    dst[at + 1] = total;
    var best: f32;
    dst[at + 2] = workgroupArgMax(f32(x % 16) - 20, i, &best);
    dst[at + 3] = u32(i32(best));
    dst[at + 4] = u32(workgroupRowMin(i32(x) - 500, 8));
    dst[at + 5] = workgroupRowExclusiveAdd(x, stride);
    dst[at + 6] = workgroupColumnMax(x, stride);
    dst[at + 7] = workgroupRank(x, 3);
    dst[at + 8] = workgroupHistogram(x % 100);
    var whole: Affine;
    dst[at + 9] = workgroupExclusiveScan(Affine(x | 1, i), compose, Affine(1, 0), &whole).shift;
    dst[at + 10] = whole.shift;
    dst[at + 11] = workgroupReduce(Affine(3, x), compose, Affine(1, 0)).shift;

    let own = array(i32(x) - 500, i32(x % 7) - 3);
    var values = array(2 * i, 2 * i + 1);
    var items = own;
    var sum: i32;
    workgroupInclusiveAddItems(&items, &sum);
    dst[at + 12] = u32(items[0]); dst[at + 13] = u32(items[1]); dst[at + 14] = u32(sum);
    items = own;
    workgroupMaxEach(&items);
    dst[at + 15] = u32(items[0]); dst[at + 16] = u32(items[1]);
    items = own;
    workgroupSort(&items, &values);
    dst[at + 17] = u32(items[0]); dst[at + 18] = u32(items[1]); dst[at + 19] = values[0]; dst[at + 20] = values[1];
    items = own;
    workgroupSortDescending(&items);
    dst[at + 21] = u32(items[0]); dst[at + 22] = u32(items[1]);
    dst[at + 23] = u32(workgroupInclusiveMin(own[0]));

    dst[at + 24] = workgroupSegmentedInclusiveAdd(x, x % 5 == 0);
    dst[at + 25] = workgroupReverseExclusiveMax(x);
    dst[at + 26] = workgroupCompact(x % 3 == 0, &dst[at + 27]);
    dst[at + 28] = workgroupStridedAdd(x, 8, 2);
    dst[at + 29] = workgroupPartialAdd(x, stride);
    dst[at + 30] = workgroupRowReduce(Affine(3, x), compose, Affine(1, 0), stride).shift;
    items = own;
    values = array(2 * i, 2 * i + 1);
    workgroupTopK(&items, &values, stride);
    dst[at + 31] = values[0]; dst[at + 32] = values[1];
    items = own;
    var pair = array(Affine(3, 2 * i), Affine(3, 2 * i + 1));
    workgroupSortBy(&items, &pair, smaller);
    dst[at + 33] = pair[0].shift; dst[at + 34] = pair[1].shift;
    workgroupInclusiveScanItems(&pair, compose, Affine(1, 0));
    dst[at + 35] = pair[1].shift;
    items = own;
    workgroupBlockedToStriped(&items);
    dst[at + 36] = u32(items[1]);
    workgroupRankStriped(items, &values);
    dst[at + 37] = values[1];
    var offset: u32;
    dst[at + 38] = workgroupRunLengthDecode(x, x % 3 + 1, stride, &offset, &total);
    dst[at + 39] = offset; dst[at + 40] = total;
    dst[at + 41] = workgroupWeightedHistogram(x % 100, i);

    dst[at + 42] = workgroupDigitRank(x, &total, &offset, 2, 4);
    dst[at + 43] = total; dst[at + 44] = offset;
    workgroupPartialDigitRankStriped(own, stride * stride, &values, &total, &offset, 2);
    dst[at + 45] = values[1]; dst[at + 46] = total; dst[at + 47] = offset;
}
