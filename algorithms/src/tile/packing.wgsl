// The moves of `tile::plane`, for whole elements. packing.rs adds the imports of their type and of `load`.
import parameters::{COALESCES, ITEMS};
import tile::places::{memory_place};
import tile::plane::{Packing, pack_words, words_to_blocked};

// For each word of an element, that word of every item.
struct Words { columns: array<array<u32, ITEMS>, WORDS> }

fn split(items: array<Element, ITEMS>) -> Words {
    var words: Words;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        let of_item = to_words(items[k]);
        @unroll for (var word = 0u; word < WORDS; word++) {
            words.columns[word][k] = of_item[word];
        }
    }
    return words;
}

fn join(words: Words) -> array<Element, ITEMS> {
    var items: array<Element, ITEMS>;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        var of_item: array<u32, WORDS>;
        @unroll for (var word = 0u; word < WORDS; word++) {
            of_item[word] = words.columns[word][k];
        }
        items[k] = from_words(of_item);
    }
    return items;
}

// The `valid` elements from `first` on, at their `blocked_place`. The items past them repeat the last.
fn load_consecutive(first: u32, valid: u32, index: u32) -> array<Element, ITEMS> {
    var items: array<Element, ITEMS>;
    if valid > 0u {
        @unroll for (var k = 0u; k < ITEMS; k++) {
            items[k] = load(min(first + memory_place(index, k), first + valid - 1u));
        }
    }
    if COALESCES {
        var words = split(items);
        @unroll for (var word = 0u; word < WORDS; word++) {
            words.columns[word] = words_to_blocked(words.columns[word], index);
        }
        items = join(words);
    }
    return items;
}

// Moves blocked items to their `packed_places`.
fn pack(items: array<Element, ITEMS>, packing: Packing) -> array<Element, ITEMS> {
    if COALESCES {
        var words = split(items);
        @unroll for (var word = 0u; word < WORDS; word++) {
            words.columns[word] = pack_words(words.columns[word], packing);
        }
        return join(words);
    } else {
        return items;
    }
}
