// The moves of `tile::plane`, for whole elements. packing.rs adds the imports of their type and of `load`.
import parameters::{COALESCES, ITEMS};
import tile::places::{memory_place};
import tile::plane::{Packing, pack_words, words_to_blocked};

struct Words { of_item: array<array<u32, WORDS>, ITEMS> }

fn split(items: array<Element, ITEMS>) -> Words {
    var words: Words;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        words.of_item[k] = to_words(items[k]);
    }
    return words;
}

fn join(words: Words) -> array<Element, ITEMS> {
    var items: array<Element, ITEMS>;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        items[k] = from_words(words.of_item[k]);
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
            var column: array<u32, ITEMS>;
            @unroll for (var k = 0u; k < ITEMS; k++) {
                column[k] = words.of_item[k][word];
            }
            column = words_to_blocked(column, index);
            @unroll for (var k = 0u; k < ITEMS; k++) {
                words.of_item[k][word] = column[k];
            }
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
            var column: array<u32, ITEMS>;
            @unroll for (var k = 0u; k < ITEMS; k++) {
                column[k] = words.of_item[k][word];
            }
            column = pack_words(column, packing);
            @unroll for (var k = 0u; k < ITEMS; k++) {
                words.of_item[k][word] = column[k];
            }
        }
        return join(words);
    } else {
        return items;
    }
}
