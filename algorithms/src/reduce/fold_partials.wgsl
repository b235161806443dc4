// One workgroup folds the shares' partial results, in order.
import operator::{Sum, combine, identity};
import parameters::{INVOCATIONS, MOST_SHARES};
import results::{store_whole_result};
import shares::{load_partial, share_count};
import tile::fold::{reduce_invocations};

const PARTIALS_EACH = MOST_SHARES / INVOCATIONS;

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(local_invocation_index) index: u32) {
    let shares = share_count();
    let first = index * PARTIALS_EACH;
    var partial_sums: array<Sum, PARTIALS_EACH>;
    @unroll for (var k = 0u; k < PARTIALS_EACH; k++) {
        partial_sums[k] = load_partial(min(first + k, shares - 1u));
    }
    var sum = identity();
    @unroll for (var k = 0u; k < PARTIALS_EACH; k++) {
        if first + k < shares {
            sum = combine(sum, partial_sums[k]);
        }
    }
    let total = reduce_invocations(sum);
    if index == 0u {
        store_whole_result(total);
    }
}
