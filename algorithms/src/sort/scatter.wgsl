// One round of Adinets and Merrill's Onesweep: each workgroup ranks a tile by one digit, learns where
// each digit's keys go from the earlier tiles, and moves its keys and values there.
import key::{Element as Key};
import keys::{load as load_key};
import move_keys::{move_keys};
import parameters::{HAS_VALUES, INVOCATIONS, ITEMS, TILE};
import sorted_keys::{store as store_key};
import sorted_values::{store as store_value};
import team_rank::{TEAM, add_up_column, clear_table, first_team_place, mark_key, move_to_ranks, moved, ranks_of};
import tile::counts::{tile_count, valid_items};
import tile::digit_look_back::{OF_TILE, THROUGH_TILE, count_before, histogram_word, publish_count};
import tile::radix_key::{LAST_DIGIT, digit_at, digit_for};
import tile::state::{state, take_ticket};
import value::{WORDS as VALUE_WORDS, from_words, to_words};
import values::{load as load_value};

// A larger value would take too many registers. It is read in the order of its key, through the cache.
const MOST_MOVED_WORDS = 2u;

// Whether striped item k is a key. Compared this way, no item's place has to stay in a register.
fn is_valid_item(valid: u32, index: u32, k: u32) -> bool {
    return i32(k * INVOCATIONS) < i32(valid - index);
}

fn move_values(tile: u32, ranks: array<u32, ITEMS>, destinations: array<u32, ITEMS>, index: u32) {
    let valid = valid_items(tile);
    let start = tile * TILE + first_team_place(index);
    if VALUE_WORDS <= MOST_MOVED_WORDS {
        var columns: array<array<u32, ITEMS>, VALUE_WORDS>;
        if valid > 0u {
            let last = tile * TILE + valid - 1u;
            @unroll for (var k = 0u; k < ITEMS; k++) {
                let words = to_words(load_value(min(start + k * TEAM, last)));
                @unroll for (var word = 0u; word < VALUE_WORDS; word++) {
                    columns[word][k] = words[word];
                }
            }
        }
        @unroll for (var word = 0u; word < VALUE_WORDS; word++) {
            columns[word] = move_to_ranks(columns[word], ranks, index);
        }
        @unroll for (var k = 0u; k < ITEMS; k++) {
            var words: array<u32, VALUE_WORDS>;
            @unroll for (var word = 0u; word < VALUE_WORDS; word++) {
                words[word] = columns[word][k];
            }
            if is_valid_item(valid, index, k) {
                store_value(destinations[k], from_words(words));
            }
        }
    } else {
        var origins: array<u32, ITEMS>;
        @unroll for (var k = 0u; k < ITEMS; k++) {
            origins[k] = start + k * TEAM;
        }
        origins = move_to_ranks(origins, ranks, index);
        @unroll for (var k = 0u; k < ITEMS; k++) {
            if is_valid_item(valid, index, k) {
                store_value(destinations[k], load_value(origins[k]));
            }
        }
    }
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(local_invocation_index) index: u32) {
    // Every round has a workgroup for each tile, so the ticket also gives the round.
    let ticket = take_ticket(index);
    let round_number = ticket / tile_count();
    let tile = ticket - round_number * tile_count();
    let digit = digit_for(round_number);
    let valid = valid_items(tile);
    let start = tile * TILE + first_team_place(index);
    let end = tile * TILE + valid;

    // Items past the last key repeat it, which keeps the loads free of branches.
    var items: array<Key, ITEMS>;
    if valid > 0u {
        @unroll for (var k = 0u; k < ITEMS; k++) {
            items[k] = load_key(min(start + k * TEAM, end - 1u));
        }
    }
    let in_all_tiles = atomicLoad(&state[histogram_word(round_number, index)]);
    clear_table(index);
    var marks: array<u32, ITEMS>;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        marks[k] = mark_key(select(LAST_DIGIT, digit_at(items[k], digit), i32(k * TEAM) < i32(end - start)), index);
    }

    // From here on invocation d also looks after digit d.
    let column = add_up_column(index);
    publish_count(round_number, tile, index, OF_TILE, column.in_tile);
    let lower = workgroupExclusiveAdd(vec2u(column.in_tile, in_all_tiles));
    let first_rank = lower.x;
    let ranks = ranks_of(marks, column, first_rank, index);
    // In order of rank, neighbouring invocations write neighbouring words.
    items = move_keys(items, ranks, index);

    // A key goes after all the keys with lower digits, and after those of earlier tiles with its own.
    let in_earlier_tiles = count_before(round_number, tile, index);
    publish_count(round_number, tile, index, THROUGH_TILE, in_earlier_tiles + column.in_tile);
    atomicStore(&moved[index], lower.y + in_earlier_tiles - first_rank);
    workgroupBarrier();

    var destinations: array<u32, ITEMS>;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        destinations[k] = atomicLoad(&moved[digit_at(items[k], digit)]) + index + k * INVOCATIONS;
        if is_valid_item(valid, index, k) {
            store_key(destinations[k], items[k]);
        }
    }
    if HAS_VALUES {
        move_values(tile, ranks, destinations, index);
    }
}
