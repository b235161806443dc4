// Shared memory alone: a doubling scan, or a halving tree.

var<workgroup> slots: array<T, INVOCATIONS>;

fn sum(value: T, index: u32, place: Place) -> T {
    var result = value;
    slots[index] = result;
    workgroupBarrier();
    if IS_SCAN {
        for (var distance = 1u; distance < INVOCATIONS; distance *= 2u) {
            if index >= distance {
                result += slots[index - distance];
            }
            workgroupBarrier();
            slots[index] = result;
            workgroupBarrier();
        }
    } else {
        for (var distance = INVOCATIONS / 2u; distance > 0u; distance /= 2u) {
            if index < distance {
                slots[index] += slots[index + distance];
            }
            workgroupBarrier();
        }
        result = slots[0];
        workgroupBarrier();
    }
    return result;
}
