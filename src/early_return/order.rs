//! Puts a function's blocks in structured order: each construct before its end, as compilers write them.

use super::code::{Block, view};
use spirv_group_builtins::Id;
use std::collections::{BTreeSet, HashMap};

/// For each block, the blocks that follow it. What is listed first ends up last in the order.
type Followers = Vec<Vec<usize>>;

/// The indices of the blocks, in that order. Unreachable ones come last.
pub fn structured_order(blocks: &[Block]) -> Vec<usize> {
    let indices: HashMap<Id, usize> = blocks.iter().map(|block| block.label).zip(0..).collect();
    let followers_of = |block: &Block| -> Vec<usize> {
        let ends = block.merge.iter().flat_map(|merge| view(merge).operand_ids());
        let mut successors: Vec<Id> = block.successors().collect();
        successors.reverse();
        ends.chain(successors).filter_map(|label| indices.get(&label).copied()).collect()
    };
    let mut followers: Followers = blocks.iter().map(followers_of).collect();
    if blocks.iter().all(|block| block.merge.is_none()) {
        add_ends_of_loops(&mut followers);
    }
    let mut order = reverse_postorder(&followers);
    let reachable: BTreeSet<usize> = order.iter().copied().collect();
    order.extend((0..blocks.len()).filter(|block| !reachable.contains(block)));
    order
}

fn reverse_postorder(followers: &Followers) -> Vec<usize> {
    let mut order = Vec::new();
    let mut is_seen = vec![false; followers.len()];
    is_seen[0] = true;
    let mut path = vec![(0, followers[0].iter())];
    while let Some((block, rest)) = path.last_mut() {
        if let Some(&next) = rest.find(|next| !is_seen[**next]) {
            is_seen[next] = true;
            path.push((next, followers[next].iter()));
        } else {
            order.push(*block);
            path.pop();
        }
    }
    order.reverse();
    order
}

/// A Kernel does not declare its loops. This gives each header what an `OpLoopMerge` would name: the
/// blocks after the loop, and then those that go round again.
fn add_ends_of_loops(followers: &mut Followers) {
    let mut predecessors = vec![Vec::new(); followers.len()];
    let mut latches = vec![Vec::new(); followers.len()];
    let mut is_earlier = vec![false; followers.len()];
    for block in reverse_postorder(followers) {
        is_earlier[block] = true;
        for &next in &followers[block] {
            predecessors[next].push(block);
            latches[next].extend(is_earlier[next].then_some(block));
        }
    }

    let successors = followers.clone();
    for (header, latches) in latches.iter().enumerate().filter(|(_, latches)| !latches.is_empty()) {
        let mut members = BTreeSet::from([header]);
        let mut work = latches.clone();
        while let Some(block) = work.pop() {
            if members.insert(block) {
                work.extend(&predecessors[block]);
            }
        }
        // The walk reaches the function's entry only if the loop can be entered at another block.
        if members.contains(&0) {
            continue;
        }
        let targets = members.iter().flat_map(|member| &successors[*member]);
        let exits = targets.filter(|target| !members.contains(target));
        followers[header].splice(0..0, exits.chain(latches).copied());
    }
}
