//! Which structured construct each block of a Shader lies in.

use super::blocks::Blocks;

/// For each block, the header of the innermost construct around it. A header lies outside its own
/// construct, and so does the merge block. A block that nothing names has `None`, as does one at the
/// function's top level.
pub fn enclosing_headers(blocks: &Blocks) -> Vec<Option<usize>> {
    let mut headers = vec![None; blocks.list.len()];
    let mut is_placed = vec![false; blocks.list.len()];
    is_placed[0] = true;
    let mut work = vec![0];
    while let Some(block) = work.pop() {
        let around = headers[block];
        let merge = blocks.list[block].merge;
        let inside = merge.map(|_| block).or(around);
        // A block is placed by the first instruction that names it, so a `break` does not move it.
        let after = merge.map(|merge| (merge.block, around));
        let continue_target = merge.and_then(|merge| merge.continue_target);
        let within =
            continue_target.into_iter().chain(blocks.list[block].successors.iter().copied());
        for (named, header) in after.into_iter().chain(within.map(|named| (named, inside))) {
            if !is_placed[named] {
                is_placed[named] = true;
                headers[named] = header;
                work.push(named);
            }
        }
    }
    headers
}
