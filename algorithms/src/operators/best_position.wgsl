// `argmin` and `argmax`: the best key, and the first position that has it.
import element::{Element, WORDS, from_words as key_from_words, to_words as key_to_words};
import order::{NO_KEY, element_of, is_better, key_of};

struct Sum { key: Element, position: u32 }
const SUM_WORDS = WORDS + 1u;
const ADDS_INTEGERS = false;
const NO_POSITION = 0xffffffffu;

fn combine(a: Sum, b: Sum) -> Sum {
    let takes_b = select(is_better(b.key, a.key), !is_better(a.key, b.key), b.position < a.position);
    return Sum(select(a.key, b.key, takes_b), select(a.position, b.position, takes_b));
}

fn identity() -> Sum {
    return Sum(Element(NO_KEY), NO_POSITION);
}

fn lift(element: Element, position: u32) -> Sum {
    return Sum(key_of(element), position);
}

fn lower(sum: Sum) -> Element {
    return element_of(sum.key);
}

fn to_words(sum: Sum) -> array<u32, SUM_WORDS> {
    let key_words = key_to_words(sum.key);
    var words: array<u32, SUM_WORDS>;
    @unroll for (var word = 0u; word < WORDS; word++) {
        words[word] = key_words[word];
    }
    words[WORDS] = sum.position;
    return words;
}

fn from_words(words: array<u32, SUM_WORDS>) -> Sum {
    var key_words: array<u32, WORDS>;
    @unroll for (var word = 0u; word < WORDS; word++) {
        key_words[word] = words[word];
    }
    return Sum(key_from_words(key_words), words[WORDS]);
}
