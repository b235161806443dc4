// Chooses a tile's best entries by a radix selection, while they stay in their invocations' registers.
//
// Each round counts one digit of the entries that are still undecided, and finds the digit at which the
// count passes the number still wanted. Entries with a lower digit are in, and those with a higher one
// are out. It ends as soon as all those with that digit are wanted, which seldom takes over 3 rounds.
//
//     2 wanted of 31 17 35 52:    first digits 3 1 3 5 take 17;    second digits 1 5 take 31
import entries::{ENTRY_WORDS, Entry};
import parameters::{DIGIT_BITS, INVOCATIONS, ITEMS, MAX_K};
import tile::flags::{has_flag};
import tile::places::{striped_place};

var<workgroup> digit_counts: array<atomic<u32>, INVOCATIONS>;
var<workgroup> chosen_count: atomic<u32>;
// The chosen entries, in no order.
var<workgroup> chosen: array<Entry, MAX_K>;

// The deciding digit travels with how many of its entries are wanted, and whether that is all of them.
const WANTED_SHIFT = 8u;
const IS_SETTLED = 0x80000000u;

// The masks have a bit for each of an invocation's items.
struct Choice { taken: u32, undecided: u32, wanted: u32 }

// Gives the verdict, which is the same in all invocations.
fn find_deciding_digit(digits: array<u32, ITEMS>, choice: Choice, index: u32) -> u32 {
    let undecided = choice.undecided;
    if undecided != 0u {
        @unroll for (var k = 0u; k < ITEMS; k++) {
            if has_flag(undecided, k) {
                atomicAdd(&digit_counts[digits[k]], 1u);
            }
        }
    }
    workgroupBarrier();
    let with_digit = atomicLoad(&digit_counts[index]);
    atomicStore(&digit_counts[index], 0u);
    let with_lower = workgroupExclusiveAdd(with_digit);

    let wanted_here = choice.wanted - with_lower;
    let is_deciding = with_lower < choice.wanted && wanted_here <= with_digit;
    let offer = index | (wanted_here << WANTED_SHIFT) | select(0u, IS_SETTLED, wanted_here == with_digit);
    return workgroupOr(select(0u, offer, is_deciding));
}

fn narrowed(choice: Choice, digits: array<u32, ITEMS>, verdict: u32) -> Choice {
    let deciding_digit = extractBits(verdict, 0u, WANTED_SHIFT);
    var lower = 0u;
    var equal = 0u;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        lower |= select(0u, 1u << k, digits[k] < deciding_digit);
        equal |= select(0u, 1u << k, digits[k] == deciding_digit);
    }
    let wanted = (verdict & ~IS_SETTLED) >> WANTED_SHIFT;
    return Choice(choice.taken | (choice.undecided & lower), choice.undecided & equal, wanted);
}

// Puts the best `wanted` of the first `valid` striped items in `chosen`, or all if there are no more.
// Until its first barrier, other invocations may still read what was chosen before.
fn choose(items: array<Entry, ITEMS>, valid: u32, wanted: u32, index: u32) {
    atomicStore(&digit_counts[index], 0u);
    if index == 0u {
        atomicStore(&chosen_count, 0u);
    }
    workgroupBarrier();

    var choice = Choice(0u, 0u, wanted);
    @unroll for (var k = 0u; k < ITEMS; k++) {
        choice.undecided |= select(0u, 1u << k, striped_place(index, k) < valid);
    }
    var is_open = valid > wanted;
    for (var word = 0u; word < ENTRY_WORDS && is_open; word++) {
        var words: array<u32, ITEMS>;
        @unroll for (var k = 0u; k < ITEMS; k++) {
            @unroll for (var other = 0u; other < ENTRY_WORDS; other++) {
                words[k] = select(words[k], items[k].words[other], other == word);
            }
        }
        for (var done = 0u; done < 32u && is_open; done += DIGIT_BITS) {
            var digits: array<u32, ITEMS>;
            @unroll for (var k = 0u; k < ITEMS; k++) {
                digits[k] = (words[k] << done) >> (32u - DIGIT_BITS);
            }
            let verdict = find_deciding_digit(digits, choice, index);
            choice = narrowed(choice, digits, verdict);
            is_open = verdict < IS_SETTLED;
        }
    }

    let taken = choice.taken | choice.undecided;
    if taken != 0u {
        var slot = atomicAdd(&chosen_count, countOneBits(taken));
        @unroll for (var k = 0u; k < ITEMS; k++) {
            if has_flag(taken, k) {
                chosen[slot] = items[k];
                slot++;
            }
        }
    }
    workgroupBarrier();
}
