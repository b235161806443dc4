//! Reconvergence in Shaders and WGSL, by the rules of `SPV_KHR_maximal_reconvergence`.
//!
//! Invocations that split inside a construct meet again only at its end:
//!
//! | Construct | Its end |
//! |---|---|
//! | a selection or a switch | its merge block |
//! | one iteration of a loop's body | the continue target |
//! | a whole loop | its merge block |
//!
//! The end of a construct is uniform if its start is, unless some invocations *escape*: they leave
//! by a `break`, a `continue` or a `return` that skips the end. Every other block is divergent as
//! soon as one edge into it is. That holds even for a block that every invocation must reach:
//!
//! ```text
//! for (;;) { if (c) { call(); break; } }
//! ```
//!
//! Here `call()` runs once for each iteration in which some invocation finds `c` true. The same
//! goes for a case that other cases fall through to.

use super::{
    flow::Flow,
    graph::{Control, runs},
};
use crate::analysis::blocks::{Blocks, Exit};
use rustc_hash::FxHashMap;

/// The construct that stands for the whole function. A return escapes every other.
const FUNCTION: usize = 0;

struct Construct {
    parent: usize,
    /// How many constructs are around it.
    depth: usize,
    /// The node that diverges if only part of the group arrives at its end.
    end: Option<usize>,
}

/// What is known of a block once a branch or a merge instruction has named it.
#[derive(Clone, Copy)]
struct Placement {
    /// The innermost construct around it.
    construct: usize,
    /// The construct whose end it is.
    ends: Option<usize>,
}

struct Walk<'a> {
    blocks: &'a Blocks<'a>,
    control: Control,
    constructs: Vec<Construct>,
    placements: Vec<Option<Placement>>,
    /// For each block, the node that diverges if only part of the group arrives there. It is the
    /// block's `runs`, except at a loop's header, where it leaves out the later iterations.
    arrivals: Vec<usize>,
    /// For the header of each loop that has been entered, the construct of the whole loop.
    loops: FxHashMap<usize, usize>,
    /// By a construct and a depth, the node that diverges if part of the group escapes the
    /// construct and goes on outwards to that depth.
    escapes: FxHashMap<(usize, usize), usize>,
}

/// `may_terminate` says whether a block calls a function that may end the invocation.
pub fn control(blocks: &Blocks, flow: &Flow, may_terminate: impl Fn(usize) -> bool) -> Control {
    let mut walk = Walk::new(blocks);
    for &block in &flow.live_blocks {
        let construct = walk.open_constructs(block);
        for &successor in &flow.successors[block] {
            walk.follow_edge(block, construct, successor);
        }
        let leaves = matches!(blocks.list[block].exit, Exit::Return | Exit::Terminate);
        if leaves || may_terminate(block) {
            walk.escape(block, construct, FUNCTION);
        }
    }
    walk.control
}

impl<'a> Walk<'a> {
    fn new(blocks: &'a Blocks<'a>) -> Self {
        let mut control = Control::new(blocks.list.len());
        let mut arrivals = Vec::new();
        for (number, block) in blocks.list.iter().enumerate() {
            if block.merge.is_some_and(|merge| merge.continue_target.is_some()) {
                let arrival = control.add_node();
                control.connect(arrival, runs(number));
                arrivals.push(arrival);
            } else {
                arrivals.push(runs(number));
            }
        }
        Self {
            blocks,
            control,
            constructs: vec![Construct { parent: FUNCTION, depth: 0, end: None }],
            placements: vec![None; blocks.list.len()],
            arrivals,
            loops: FxHashMap::default(),
            escapes: FxHashMap::default(),
        }
    }

    /// Opens the constructs that a block heads. Gives the construct in which its terminator lies.
    fn open_constructs(&mut self, header: usize) -> usize {
        let outside = Placement { construct: FUNCTION, ends: None };
        let around = self.placements[header].get_or_insert(outside).construct;
        let Some(merge) = self.blocks.list[header].merge else { return around };
        let whole = self.open(around, self.arrivals[header], merge.block);
        let Some(continue_target) = merge.continue_target else { return whole };
        self.loops.insert(header, whole);
        self.open(whole, runs(header), continue_target)
    }

    /// Opens a construct whose start diverges with the node `start`.
    fn open(&mut self, parent: usize, start: usize, end_block: usize) -> usize {
        let construct = self.constructs.len();
        let depth = self.constructs[parent].depth + 1;
        let mut end = None;
        // A block that already has a place is a loop's header, or the end of an outer construct.
        if self.placements[end_block].is_none() {
            self.placements[end_block] =
                Some(Placement { construct: parent, ends: Some(construct) });
            self.control.connect(start, self.arrivals[end_block]);
            end = Some(self.arrivals[end_block]);
        }
        self.constructs.push(Construct { parent, depth, end });
        construct
    }

    fn follow_edge(&mut self, from: usize, construct: usize, to: usize) {
        let same_construct = Placement { construct, ends: None };
        let placement = *self.placements[to].get_or_insert(same_construct);
        let repeated_loop =
            self.loops.get(&to).copied().filter(|whole| self.lies_within(construct, *whole));
        if let Some(whole_loop) = repeated_loop {
            self.control.connect_exit(from, runs(to));
            self.escape(from, construct, whole_loop);
        } else if let Some(ended) = placement.ends {
            self.escape(from, construct, ended);
        } else {
            self.control.connect_exit(from, self.arrivals[to]);
            self.escape(from, construct, placement.construct);
        }
    }

    /// Whether `inner` is `outer`, or is nested in it.
    fn lies_within(&self, mut inner: usize, outer: usize) -> bool {
        while self.constructs[inner].depth > self.constructs[outer].depth {
            inner = self.constructs[inner].parent;
        }
        inner == outer
    }

    /// Records that leaving `block` skips the end of every construct from `innermost` outwards,
    /// up to but not including `stop`.
    fn escape(&mut self, block: usize, innermost: usize, stop: usize) {
        let stop_depth = self.constructs[stop].depth;
        let mut construct = innermost;
        let mut inner_node = None;
        while self.constructs[construct].depth > stop_depth {
            let known_node = self.escapes.get(&(construct, stop_depth)).copied();
            let node = known_node.unwrap_or_else(|| self.control.add_node());
            match inner_node {
                Some(inner_node) => self.control.connect(inner_node, node),
                None => self.control.connect_exit(block, node),
            }
            // An earlier escape has already joined this node to the constructs further out.
            if known_node.is_some() {
                return;
            }
            self.escapes.insert((construct, stop_depth), node);
            if let Some(end) = self.constructs[construct].end {
                self.control.connect(node, end);
            }
            inner_node = Some(node);
            construct = self.constructs[construct].parent;
        }
    }
}
