// Masks with a bit for each of an invocation's blocked items.
import parameters::{ITEMS};
import tile::places::{blocked_place};

fn has_flag(mask: u32, k: u32) -> bool {
    return (mask & (1u << k)) != 0u;
}

// Clears the bits of the items past a tile's `valid` elements.
fn only_valid(mask: u32, valid: u32, index: u32) -> u32 {
    let valid_items = min(valid - min(blocked_place(index, 0u), valid), ITEMS);
    return extractBits(mask, 0u, valid_items);
}
