// As CUB and rocPRIM do it: the width is the constant `WIDTH`, and every invocation adds the few
// partial sums. Calls take two banks in turn, so one barrier is enough.
// It is right only for full subgroups of that width that are laid out in invocation order.

const SUBGROUPS = INVOCATIONS / WIDTH;

var<workgroup> partials: array<array<T, SUBGROUPS>, 2>;
var<private> bank = 0u;

fn sum(value: T, index: u32, place: Place) -> T {
    let subgroup = index / WIDTH;
    var within: T;
    if IS_SCAN {
        within = subgroupInclusiveAdd(value);
    } else {
        within = subgroupAdd(value);
    }
    if place.lane == WIDTH - 1u {
        partials[bank][subgroup] = within;
    }
    workgroupBarrier();
    var total = partials[bank][0];
    var before = T();
    for (var slot = 1u; slot < SUBGROUPS; slot++) {
        if slot == subgroup {
            before = total;
        }
        total += partials[bank][slot];
    }
    bank ^= 1u;
    return select(total, before + within, IS_SCAN);
}
