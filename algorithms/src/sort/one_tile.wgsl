// Sorts up to a tile of keys in one workgroup, with one read and one write of each.
import gather::{gather_keys, gather_words, striped_places};
import key::{Element as Key};
import parameters::{DIGIT_BITS, HAS_VALUES, INVOCATIONS, ITEMS, ROUNDS};
import tile::counts::{element_count};
import tile::places::{striped_place};
import tile::radix_key::{LAST_DIGIT, digit_of};
import value::{Element as Value};

var<storage, read_write> keys: array<Key>;
var<storage, read_write> values: array<Value>;

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(local_invocation_index) index: u32) {
    let count = element_count();
    let last = max(count, 1u) - 1u;
    var items: array<Key, ITEMS>;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        items[k] = keys[min(striped_place(index, k), last)];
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
        items = gather_keys(items, ranks, index);
        if HAS_VALUES {
            origins = gather_words(origins, ranks, index);
        }
    }

    if HAS_VALUES {
        var sorted: array<Value, ITEMS>;
        @unroll for (var k = 0u; k < ITEMS; k++) {
            sorted[k] = values[min(origins[k], last)];
        }
        // Every value must be read before any is overwritten.
        storageBarrier();
        @unroll for (var k = 0u; k < ITEMS; k++) {
            if striped_place(index, k) < count {
                values[striped_place(index, k)] = sorted[k];
            }
        }
    } else {
        storageBarrier();
    }
    @unroll for (var k = 0u; k < ITEMS; k++) {
        if striped_place(index, k) < count {
            keys[striped_place(index, k)] = items[k];
        }
    }
}
