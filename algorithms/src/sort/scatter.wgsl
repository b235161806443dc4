// One round of Adinets and Merrill's Onesweep: each workgroup ranks a tile by one digit, learns where
// each digit's keys go from the earlier tiles, and moves its keys and values there.
import digit_look_back::{OF_TILE, THROUGH_TILE, count_before, histogram_word, publish_count};
import gather::{gather_keys, gather_words, striped_places};
import key::{Element as Key};
import keys::{load as load_key};
import parameters::{COALESCES, DIGIT_BITS, HAS_VALUES, INVOCATIONS, ITEMS, TILE};
import sorted_keys::{store as store_key};
import sorted_values::{store as store_value};
import tile::counts::{tile_count, valid_items};
import tile::places::{striped_place};
import tile::radix_key::{LAST_DIGIT, digit_of};
import tile::state::{state, take_ticket};
import value::{Element as Value, WORDS as VALUE_WORDS, from_words, to_words};
import values::{load as load_value};

// For each digit, what to add to a key's rank in the tile.
var<workgroup> digit_offsets: array<u32, INVOCATIONS>;

// A larger value fills a sector by itself, and so gains nothing by going through workgroup memory.
const MOST_GATHERED_WORDS = 4u;

// Items past the last element repeat it, which keeps the loads free of branches.
fn position_of(tile: u32, place: u32) -> u32 {
    return tile * TILE + min(place, max(valid_items(tile), 1u) - 1u);
}

// The tile is an earlier one, and so is full.
fn count_digit_in_tile(round_number: u32, tile: u32, index: u32) -> u32 {
    var digits: array<u32, ITEMS>;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        digits[k] = digit_of(load_key(tile * TILE + striped_place(index, k)), round_number);
    }
    return workgroupHistogramItems(digits);
}

// Gives each invocation the values whose ranks are its striped places.
fn gather_values(tile: u32, ranks: array<u32, ITEMS>, index: u32) -> array<Value, ITEMS> {
    var words: array<array<u32, VALUE_WORDS>, ITEMS>;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        words[k] = to_words(load_value(position_of(tile, striped_place(index, k))));
    }
    @unroll for (var word = 0u; word < VALUE_WORDS; word++) {
        var column: array<u32, ITEMS>;
        @unroll for (var k = 0u; k < ITEMS; k++) {
            column[k] = words[k][word];
        }
        column = gather_words(column, ranks, index);
        @unroll for (var k = 0u; k < ITEMS; k++) {
            words[k][word] = column[k];
        }
    }
    var gathered: array<Value, ITEMS>;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        gathered[k] = from_words(words[k]);
    }
    return gathered;
}

fn move_values(tile: u32, ranks: array<u32, ITEMS>, destinations: array<u32, ITEMS>, index: u32) {
    let valid = valid_items(tile);
    if COALESCES && VALUE_WORDS <= MOST_GATHERED_WORDS {
        let gathered = gather_values(tile, ranks, index);
        @unroll for (var k = 0u; k < ITEMS; k++) {
            if striped_place(index, k) < valid {
                store_value(destinations[k], gathered[k]);
            }
        }
    } else {
        var origins = striped_places(index);
        if COALESCES {
            origins = gather_words(origins, ranks, index);
        }
        @unroll for (var k = 0u; k < ITEMS; k++) {
            if striped_place(index, k) < valid {
                store_value(destinations[k], load_value(tile * TILE + origins[k]));
            }
        }
    }
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(local_invocation_index) index: u32) {
    // Every round has a workgroup for each tile, so the ticket also gives the round.
    let ticket = take_ticket(index);
    let round_number = ticket / tile_count();
    let tile = ticket % tile_count();
    let valid = valid_items(tile);

    var items: array<Key, ITEMS>;
    // The source's `load` may be called only for an element.
    if valid > 0u {
        @unroll for (var k = 0u; k < ITEMS; k++) {
            items[k] = load_key(position_of(tile, striped_place(index, k)));
        }
    }
    var digits: array<u32, ITEMS>;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        digits[k] = select(LAST_DIGIT, digit_of(items[k], round_number), striped_place(index, k) < valid);
    }
    let in_all_tiles = atomicLoad(&state[histogram_word(round_number, index)]);
    let in_tile = workgroupHistogramItems(digits);
    publish_count(round_number, tile, index, OF_TILE, in_tile);

    var ranks: array<u32, ITEMS>;
    workgroupRankStriped(digits, &ranks, DIGIT_BITS);
    if COALESCES {
        // In order of rank, neighbouring invocations write neighbouring words.
        items = gather_keys(items, ranks, index);
    }

    // A key goes after all the keys with lower digits, and after those of earlier tiles with its own.
    // Its rank already counts the lower digits of this tile.
    let lower_in_other_tiles = workgroupExclusiveAdd(in_all_tiles - in_tile);
    let in_earlier_tiles = count_before(round_number, tile, index);
    publish_count(round_number, tile, index, THROUGH_TILE, in_earlier_tiles + in_tile);
    digit_offsets[index] = lower_in_other_tiles + in_earlier_tiles;
    workgroupBarrier();

    var destinations: array<u32, ITEMS>;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        let place = striped_place(index, k);
        destinations[k] = digit_offsets[digit_of(items[k], round_number)] + select(ranks[k], place, COALESCES);
        if place < valid {
            store_key(destinations[k], items[k]);
        }
    }
    if HAS_VALUES {
        move_values(tile, ranks, destinations, index);
    }
}
