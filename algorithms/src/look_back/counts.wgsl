// `workgroupLookBackCounts`.
import tile::digit_look_back::{OF_TILE, THROUGH_TILE, count_before, publish_count};
import user::{index};

fn main(round_number: u32, tile: u32, count: u32) -> u32 {
    publish_count(round_number, tile, index, OF_TILE, count);
    let before = count_before(round_number, tile, index);
    publish_count(round_number, tile, index, THROUGH_TILE, before + count);
    return before;
}
