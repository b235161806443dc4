// How a whole buffer is divided among at most MOST_SHARES workgroups. A share is a run of tiles. It
// depends on the count alone, and not on the capacity, so floats round alike in a plan that has grown.
import operator::{SUM_WORDS, Sum, from_words, to_words};
import parameters::{MOST_SHARES};
import tile::counts::{tile_count};

// The words of each share's fold.
var<storage, read_write> partials: array<u32>;

fn tiles_per_share() -> u32 {
    return (tile_count() + MOST_SHARES - 1u) / MOST_SHARES;
}

fn share_count() -> u32 {
    return (tile_count() + tiles_per_share() - 1u) / tiles_per_share();
}

fn store_partial(share: u32, sum: Sum) {
    let words = to_words(sum);
    @unroll for (var word = 0u; word < SUM_WORDS; word++) {
        partials[share * SUM_WORDS + word] = words[word];
    }
}

fn load_partial(share: u32) -> Sum {
    var words: array<u32, SUM_WORDS>;
    @unroll for (var word = 0u; word < SUM_WORDS; word++) {
        words[word] = partials[share * SUM_WORDS + word];
    }
    return from_words(words);
}
