// Compares keys, by the source's `less` or in the order that a radix sort gives.
import key::{Element as Key, WORDS as KEY_WORDS, typed};
import parameters::{COUNTED_HIGH, COUNTED_LOW, DESCENDING, HAS_LESS};
import tile::radix_key::{ordered_bits};
import tile::wide::{wide_less};
import user::{less};

// Whether `a` must come before `b`. It is false for keys that tie.
fn precedes(a: Key, b: Key) -> bool {
    if HAS_LESS && DESCENDING {
        return less(typed(b), typed(a));
    } else if HAS_LESS {
        return less(typed(a), typed(b));
    } else if KEY_WORDS == 1u {
        return (ordered_bits(a).y & COUNTED_HIGH) < (ordered_bits(b).y & COUNTED_HIGH);
    } else {
        let counted = vec2u(COUNTED_LOW, COUNTED_HIGH);
        return wide_less(ordered_bits(a) & counted, ordered_bits(b) & counted);
    }
}
