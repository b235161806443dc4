// `workgroupLookBackAdd`.
import fold::{fold_before as main};
import user::{Sum};

fn combine(a: Sum, b: Sum) -> Sum {
    return a + b;
}

fn identity() -> Sum {
    return Sum();
}
