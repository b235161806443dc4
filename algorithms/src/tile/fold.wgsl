// Folds of the module `sum` over a workgroup's invocations. Each is also a barrier for workgroup memory.
import sum::{ADDS_INTEGERS, Sum, combine, identity};

struct Scanned { within: Sum, total: Sum }

// The folds of the earlier tiles, of this tile's earlier invocations, and of this whole tile.
struct Prefix { before: Sum, within: Sum, total: Sum }

fn scan_invocations(sum: Sum) -> Scanned {
    var total: Sum;
    var within: Sum;
    if ADDS_INTEGERS {
        within = workgroupExclusiveAdd(sum, &total);
    } else {
        within = workgroupExclusiveScan(sum, combine, identity(), &total);
    }
    return Scanned(within, total);
}

fn reduce_invocations(sum: Sum) -> Sum {
    if ADDS_INTEGERS {
        return workgroupAdd(sum);
    } else {
        return workgroupReduce(sum, combine, identity());
    }
}
