// An operator for elements that come from the last to the first. Its operands stay in index order.
import forward::{ADDS_INTEGERS, SUM_WORDS, Sum, combine as combine_forward, from_words, identity, lift, lower, to_words};

fn combine(later: Sum, earlier: Sum) -> Sum {
    return combine_forward(earlier, later);
}
