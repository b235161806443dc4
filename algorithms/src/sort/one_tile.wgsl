// Sorts up to a tile of keys in one workgroup, with one read and one write of each.
import key::{Element as Key};
import keys::{load as load_key};
import move_keys::{move_keys};
import mover::{move_to_ranks, striped_places};
import parameters::{DIGIT_BITS, HAS_VALUES, INVOCATIONS, ITEMS, ROUNDS};
import sorted_keys::{store as store_key};
import sorted_values::{store as store_value};
import tile::counts::{element_count};
import tile::places::{striped_place};
import tile::radix_key::{LAST_DIGIT, digit_of};
import value::{Element as Value};
import values::{load as load_value};

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(local_invocation_index) index: u32) {
    let count = element_count();
    if count == 0u {
        return;
    }
    let last = count - 1u;
    var items: array<Key, ITEMS>;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        items[k] = load_key(min(striped_place(index, k), last));
    }

    var origins = striped_places(index);
    for (var round_number = 0u; round_number < ROUNDS; round_number++) {
        // The ranks are stable, so the items past the last key stay where they are.
        var digits: array<u32, ITEMS>;
        @unroll for (var k = 0u; k < ITEMS; k++) {
            digits[k] = select(LAST_DIGIT, digit_of(items[k], round_number), striped_place(index, k) < count);
        }
        var ranks: array<u32, ITEMS>;
        workgroupRankStriped(digits, &ranks, DIGIT_BITS);
        items = move_keys(items, ranks, index);
        if HAS_VALUES {
            origins = move_to_ranks(origins, ranks, index);
        }
    }

    if HAS_VALUES {
        var sorted: array<Value, ITEMS>;
        @unroll for (var k = 0u; k < ITEMS; k++) {
            sorted[k] = load_value(min(origins[k], last));
        }
        // Every value must be read before any is overwritten.
        storageBarrier();
        @unroll for (var k = 0u; k < ITEMS; k++) {
            if striped_place(index, k) < count {
                store_value(striped_place(index, k), sorted[k]);
            }
        }
    } else {
        storageBarrier();
    }
    @unroll for (var k = 0u; k < ITEMS; k++) {
        if striped_place(index, k) < count {
            store_key(striped_place(index, k), items[k]);
        }
    }
}
