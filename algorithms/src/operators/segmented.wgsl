// A sum that starts again at each head, which is the first element of a row, a segment or a run.
import element::{Element};
import operator::{
    SUM_WORDS as VALUE_WORDS, Sum as Value, combine as combine_values, from_words as value_from_words,
    identity as no_value, lift, to_words as value_to_words,
};
import parameters::{ITEMS};
import tile::flags::{has_flag};
import tile::places::{blocked_place};

// For a stretch of elements: how many are heads, and the fold of those from the last head on.
struct Sum { heads: u32, value: Value }
const SUM_WORDS = VALUE_WORDS + 1u;
const ADDS_INTEGERS = false;

fn combine(a: Sum, b: Sum) -> Sum {
    var value = b.value;
    if b.heads == 0u {
        value = combine_values(a.value, b.value);
    }
    return Sum(a.heads + b.heads, value);
}

fn identity() -> Sum {
    return Sum(0u, no_value());
}

// What an element is added to: the fold so far, or nothing if the element is a head.
fn carried_into(value: Value, is_head: bool) -> Value {
    var carried = value;
    if is_head {
        carried = no_value();
    }
    return carried;
}

// Folds an invocation's blocked items, of a tile with `valid` elements from position `first` on.
// `heads` has a bit for each valid item that is a head.
fn fold_segmented(items: array<Element, ITEMS>, heads: u32, first: u32, valid: u32, index: u32) -> Sum {
    var value = no_value();
    @unroll for (var k = 0u; k < ITEMS; k++) {
        let place = blocked_place(index, k);
        if place < valid {
            value = combine_values(carried_into(value, has_flag(heads, k)), lift(items[k], first + place));
        }
    }
    return Sum(countOneBits(heads), value);
}

fn to_words(sum: Sum) -> array<u32, SUM_WORDS> {
    let value_words = value_to_words(sum.value);
    var words: array<u32, SUM_WORDS>;
    @unroll for (var word = 0u; word < VALUE_WORDS; word++) {
        words[word] = value_words[word];
    }
    words[VALUE_WORDS] = sum.heads;
    return words;
}

fn from_words(words: array<u32, SUM_WORDS>) -> Sum {
    var value_words: array<u32, VALUE_WORDS>;
    @unroll for (var word = 0u; word < VALUE_WORDS; word++) {
        value_words[word] = words[word];
    }
    return Sum(words[VALUE_WORDS], value_from_words(value_words));
}
