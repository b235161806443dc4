// One workgroup folds the shares' partial results, in order.
import operator::{Sum, combine, identity};
import parameters::{COMMUTES, INVOCATIONS, MOST_SHARES};
import results::{store_whole_result};
import shares::{load_partial, share_count};
import tile::fold::{reduce_invocations};

const PARTIALS_EACH = MOST_SHARES / INVOCATIONS;

fn share_of(index: u32, k: u32) -> u32 {
    return select(index * PARTIALS_EACH + k, k * INVOCATIONS + index, COMMUTES);
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(local_invocation_index) index: u32) {
    // The loads do not wait for the count. What they give past the last share is not used.
    var partial_sums: array<Sum, PARTIALS_EACH>;
    @unroll for (var k = 0u; k < PARTIALS_EACH; k++) {
        partial_sums[k] = load_partial(share_of(index, k));
    }
    let shares = share_count();
    var sum = identity();
    @unroll for (var k = 0u; k < PARTIALS_EACH; k++) {
        if share_of(index, k) < shares {
            sum = combine(sum, partial_sums[k]);
        }
    }
    let total = reduce_invocations(sum);
    if index == 0u {
        store_whole_result(total);
    }
}
