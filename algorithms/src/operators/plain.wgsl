// An operator whose sums have the elements' own type.
import arithmetic::{combine, identity};
import element::{
    Element, Typed as Sum, WORDS as SUM_WORDS, from_words as element_from_words, stored,
    to_words as element_to_words, typed,
};
import parameters::{ADDS_INTEGERS};

fn lift(element: Element, position: u32) -> Sum {
    return typed(element);
}

fn lower(sum: Sum) -> Element {
    return stored(sum);
}

fn to_words(sum: Sum) -> array<u32, SUM_WORDS> {
    return element_to_words(stored(sum));
}

fn from_words(words: array<u32, SUM_WORDS>) -> Sum {
    return typed(element_from_words(words));
}
