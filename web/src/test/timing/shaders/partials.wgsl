// Subgroup arithmetic, after which every subgroup combines the partial sums.
// It is right only for full subgroups that are laid out in invocation order.

// A subgroup has at least four lanes.
var<workgroup> partials: array<T, INVOCATIONS / 4u>;

fn sum(value: T, index: u32, place: Place) -> T {
    let subgroup = index / place.width;
    var within: T;
    if IS_SCAN {
        within = subgroupInclusiveAdd(value);
    } else {
        within = subgroupAdd(value);
    }
    if place.lane == place.width - 1u {
        partials[subgroup] = within;
    }
    workgroupBarrier();
    let count = select(INVOCATIONS / place.width, subgroup, IS_SCAN);
    var share = T();
    for (var slot = place.lane; slot < count; slot += place.width) {
        share += partials[slot];
    }
    let across = subgroupAdd(share);
    workgroupBarrier();
    return select(across, across + within, IS_SCAN);
}
