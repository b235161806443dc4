// `min` and `max`. Sums are integer keys, so no driver's treatment of NaNs or infinities can matter.
import element::{Element, WORDS as SUM_WORDS, from_words, to_words};
import order::{NO_KEY, better_key, element_of, key_of};

alias Sum = Element;
const ADDS_INTEGERS = false;

fn combine(a: Sum, b: Sum) -> Sum {
    return better_key(a, b);
}

fn identity() -> Sum {
    return Element(NO_KEY);
}

fn lift(element: Element, position: u32) -> Sum {
    return key_of(element);
}

fn lower(sum: Sum) -> Element {
    return element_of(sum);
}
