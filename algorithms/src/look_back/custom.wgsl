// `workgroupLookBack`.
import fold::{fold_before};
import user::{Sum, combine};

var<private> given_identity: Sum;

fn identity() -> Sum {
    return given_identity;
}

fn main(tile: u32, total: Sum, neutral: Sum) -> Sum {
    given_identity = neutral;
    return fold_before(tile, total);
}
