// A sum of lengths that stops at SATURATION, which no capacity is above. So it cannot wrap round.
import parameters::{SATURATION};

alias Sum = u32;
const SUM_WORDS = 1u;
const ADDS_INTEGERS = false;

fn combine(a: Sum, b: Sum) -> Sum {
    return min(a + b, SATURATION);
}

fn identity() -> Sum {
    return 0u;
}

fn to_words(sum: Sum) -> array<u32, 1> {
    return array<u32, 1>(sum);
}

fn from_words(words: array<u32, 1>) -> Sum {
    return words[0];
}
