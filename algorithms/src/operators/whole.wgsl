// The sum of a fold that has no segments is the operator's own.
import operator::{ADDS_INTEGERS, SUM_WORDS, Sum, combine, from_words, identity, to_words};
