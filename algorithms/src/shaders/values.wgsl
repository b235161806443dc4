@group(0) @binding(5) var<storage> values: array<u32>;
@group(0) @binding(6) var<storage, read_write> sorted_values: array<u32>;

fn move_values(tile: u32, i: u32, ranks: Words, places: Words) {
    let end = element_count();
    for (var word = 0u; word < VALUE_WORDS; word++) {
        var words: Words;
        for (var k = 0u; k < ITEMS; k++) { let at = striped(tile, i, k); words[k] = values[select(0u, at, at < end) * VALUE_WORDS + word]; }
        words = gathered(words, ranks, i);
        for (var k = 0u; k < ITEMS; k++) { if striped(tile, i, k) < end { sorted_values[places[k] * VALUE_WORDS + word] = words[k]; } }
    }
}
