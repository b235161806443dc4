// One round of Adinets and Merrill's Onesweep. Invocation d looks back over the earlier tiles' counts
// of digit d. Where one is missing the workgroup counts that tile itself, so none waits for another.
@group(0) @binding(3) var<storage> round_number: u32;
@group(0) @binding(4) var<storage, read_write> sorted_keys: array<u32>;

// It is also lent to the collectives.
var<workgroup> moved: array<u32, TILE>;
// For each digit, what to add to a key's rank in the tile.
var<workgroup> offsets: array<u32, INVOCATIONS>;

alias Words = array<u32, ITEMS>;

// A count has a status above it, which only ever grows, so the rounds share their words.
const STATUS_SHIFT = 27u;
const OWN = 1u;
const THROUGH = 2u;
// Keys past the end have this digit, so they rank last.
const LAST_DIGIT = (1u << DIGIT_BITS) - 1u;

fn status(which: u32) -> u32 { return (2u * round_number + which) << STATUS_SHIFT; }
fn state_of(tile: u32, digit: u32) -> u32 { return STATE_HEADER + tile * STATE_PER_TILE + digit; }
fn publish(tile: u32, digit: u32, which: u32, count: u32) { atomicMax(&state[state_of(tile, digit)], status(which) | count); }

fn count_tile(tile: u32, i: u32) -> u32 {
    var digits: Words;
    for (var k = 0u; k < ITEMS; k++) { digits[k] = digit_of(key_at(striped(tile, i, k)), round_number); }
    return workgroupHistogramItems(digits);
}

// The place of the tile's first key with this digit.
fn look_back(tile: u32, digit: u32) -> u32 {
    var back = tile;
    var place = 0u;
    var has_start = false;
    loop {
        var spins = 0u;
        while back > 0u && spins < SPINS {
            let word = atomicLoad(&state[state_of(back - 1u, digit)]);
            if word < status(OWN) { spins++; continue; }
            place += word & ((1u << STATUS_SHIFT) - 1u);
            has_start = word >= status(THROUGH);
            back = select(back - 1u, 0u, has_start);
        }
        let stuck = workgroupMax(back);
        if stuck == 0u { break; }
        let count = count_tile(stuck - 1u, digit);
        if back == stuck { publish(stuck - 1u, digit, OWN, count); }
    }
    if !has_start { place += atomicLoad(&state[ROUNDS + round_number * INVOCATIONS + digit]); }
    return place;
}

// Puts the tile in order, so that neighbouring invocations write neighbouring words.
fn gathered(words: Words, ranks: Words, i: u32) -> Words {
    if !GATHERS { return words; }
    for (var k = 0u; k < ITEMS; k++) { moved[ranks[k]] = words[k]; }
    workgroupBarrier();
    var own: Words;
    for (var k = 0u; k < ITEMS; k++) { own[k] = moved[k * INVOCATIONS + i]; }
    workgroupBarrier();
    return own;
}

@compute @workgroup_size(INVOCATIONS)
fn scatter(@builtin(local_invocation_index) index: u32) {
    let i = pinned(index);
    // Tickets make the earlier tiles those that have started.
    var ticket = 0u;
    if i == 0u { ticket = atomicAdd(&state[round_number], 1u); }
    let tile = workgroupBroadcast(ticket, 0u);
    let end = element_count();
    var low: Words;
    var high: Words;
    var digits: Words;
    for (var k = 0u; k < ITEMS; k++) { let at = striped(tile, i, k); let key = key_at(select(0u, at, at < end)); low[k] = key.x; high[k] = key.y; digits[k] = select(LAST_DIGIT, digit_of(key, round_number), at < end); }

    let count = workgroupHistogramItems(digits);
    let is_awaited = tile + 1u < tile_count() && !is_stalled(tile);
    if is_awaited { publish(tile, i, OWN, count); }
    var ranks: Words;
    workgroupRankStriped(digits, &ranks, DIGIT_BITS);
    let first_rank = workgroupExclusiveAdd(count);
    let first_place = look_back(tile, i);
    if is_awaited { publish(tile, i, THROUGH, first_place + count); }
    offsets[i] = first_place - first_rank;
    workgroupBarrier();

    if KEY_WORDS == 2u { low = gathered(low, ranks, i); }
    high = gathered(high, ranks, i);
    var places: Words;
    for (var k = 0u; k < ITEMS; k++) { places[k] = offsets[digit_of(vec2u(low[k], high[k]), round_number)] + select(ranks[k], k * INVOCATIONS + i, GATHERS); }
    for (var k = 0u; k < ITEMS; k++) { if striped(tile, i, k) < end { if KEY_WORDS == 2u { sorted_keys[2u * places[k]] = low[k]; } sorted_keys[KEY_WORDS * places[k] + KEY_WORDS - 1u] = high[k]; } }
    move_values(tile, i, ranks, places);
}
