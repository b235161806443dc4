// A scan across workgroups in one pass, by Smith, Levien and Owens's decoupled fallback. Each tile
// publishes its own total, and then the total through itself. A workgroup that finds neither for an
// earlier tile folds that tile itself, so none waits for another.
//
// Atomics order nothing but themselves, so each half of a word is published with its own flag.
@group(0) @binding(2) var<storage, read_write> state: array<atomic<u32>>;

const OWN = 0u;
const THROUGH = 1u;
const READY = 0x10000u;
const NO_TILE = 0xffffffffu;

struct Published { is_ready: bool, total: Sum }
struct Chained { tile: u32, before: Sum, own: Scanned }

fn state_of(tile: u32, which: u32) -> u32 {
    return STATE_HEADER + tile * STATE_PER_TILE + which * 2u * SUM_WORDS;
}

fn publish(tile: u32, which: u32, total: Sum) {
    let words = to_words(total);
    for (var word = 0u; word < SUM_WORDS; word++) {
        atomicStore(&state[state_of(tile, which) + 2u * word], READY | (words[word] & 0xffffu));
        atomicStore(&state[state_of(tile, which) + 2u * word + 1u], READY | (words[word] >> 16u));
    }
}

fn published(tile: u32, which: u32) -> Published {
    var words: vec4u;
    var flags = READY;
    for (var word = 0u; word < SUM_WORDS; word++) {
        let low = atomicLoad(&state[state_of(tile, which) + 2u * word]);
        let high = atomicLoad(&state[state_of(tile, which) + 2u * word + 1u]);
        flags &= low & high;
        words[word] = (low & 0xffffu) | (high << 16u);
    }
    return Published(flags != 0u, from_words(words));
}

// Moves `back` down over tiles that have their own totals, until the one before it has its total
// through. It gives any tile that it must stop at first.
fn look_back(back: ptr<function, u32>) -> u32 {
    var spins = 0u;
    while *back > 0u && !published(*back - 1u, THROUGH).is_ready {
        if published(*back - 1u, OWN).is_ready {
            *back -= 1u;
            spins = 0u;
        } else if spins == SPINS {
            return *back - 1u;
        } else {
            spins++;
        }
    }
    return NO_TILE;
}

// From left to right, so that floats round alike wherever the look-back stopped.
fn total_before(back: u32, tile: u32) -> Sum {
    var total = identity();
    if back > 0u { total = published(back - 1u, THROUGH).total; }
    for (var earlier = back; earlier < tile; earlier++) { total = combine(total, published(earlier, OWN).total); }
    return total;
}

fn scan_next_tile(i: u32) -> Chained {
    // Tickets make the earlier tiles those that have started.
    var ticket = 0u;
    if i == 0u { ticket = atomicAdd(&state[0], 1u); }
    let tile = workgroupBroadcast(ticket, 0u);
    var back = tile;
    var wanted = tile;
    var own: Scanned;
    // One call scans every tile, so that all who publish a total publish the same bits.
    loop {
        own = scan_tile(wanted, i);
        var next = NO_TILE;
        if i == 0u {
            if wanted != tile || !is_stalled(tile) { publish(wanted, OWN, own.total); }
            next = look_back(&back);
            if next == NO_TILE && wanted != tile { next = tile; }
        }
        wanted = workgroupBroadcast(next, 0u);
        if wanted == NO_TILE { break; }
    }
    var before: Sum;
    if i == 0u {
        before = total_before(back, tile);
        if !is_stalled(tile) { publish(tile, THROUGH, combine(before, own.total)); }
    }
    return Chained(tile, workgroupBroadcast(before, 0u), own);
}
