//! Estimates machine instructions from steps of SPIR-V.
//!
//! The simulator runs SPIR-V, and a vendor's compiler reports only the length of its code. So each
//! step has a rough weight, and the weights are scaled until the whole module's total is that length.

use super::super::{
    exchange::is_exchange,
    program::{Program, Step},
};
use rspirv::spirv::Op;
use std::collections::{BTreeSet, HashMap};

/// A division by a value that is not a constant is a routine of about this many instructions.
pub const DIVISION: u32 = 20;
/// A subgroup's reduction or scan is taken to be a shuffle for each bit of a lane's number.
const SHUFFLES_PER_FOLD: u32 = 5;
/// Each of those shuffles also needs a test and the operator.
const INSTRUCTIONS_PER_SHUFFLE: u32 = 3;
/// Mesa unrolls a loop with a known number of trips, up to this many trips and instructions.
const MAX_UNROLLED_TRIPS: u64 = 32;
const MAX_UNROLLED_WEIGHT: f64 = 32.0 * 26.0;

/// What one step did in a dispatch, summed over all subgroups.
#[derive(Clone, Copy, Default)]
pub struct StepTally {
    /// The times that it ran. Only labels and steps with a weight are counted.
    pub runs: u64,
    /// The weight of those runs whose operands a compiler could not have known.
    pub weight: u64,
    /// Cycles of the core's unit for shared memory, shuffles and addresses.
    pub passes: u64,
    /// Those of `passes` that bank conflicts caused. A step that ends a wide access may take some back.
    pub conflicts: i64,
    pub sectors: u64,
    /// The time that subgroups waited here for a buffer.
    pub waited_ns: f64,
}

fn is_fold(op: Op) -> bool {
    (Op::GroupNonUniformIAdd as u32..=Op::GroupNonUniformLogicalXor as u32).contains(&(op as u32))
}

pub fn is_division(op: Op) -> bool {
    matches!(op, Op::UDiv | Op::UMod | Op::SDiv | Op::SRem)
}

/// The shuffles that a subgroup operation takes.
pub fn shuffles(step: &Step) -> u32 {
    let moves = Op::GroupNonUniformShuffle as u32..=Op::GroupNonUniformShuffleDown as u32;
    let for_each_scalar = match step.op {
        op if is_fold(op) => SHUFFLES_PER_FOLD,
        op if moves.contains(&(op as u32)) => 1,
        Op::GroupNonUniformBroadcast | Op::GroupNonUniformBroadcastFirst => 1,
        _ => 0,
    };
    for_each_scalar * step.result.count as u32
}

/// The instructions of one step, before scaling. A division is taken to be by a constant.
pub fn weight(step: &Step) -> u32 {
    let scalars = step.result.count as u32;
    match step.op {
        op if is_fold(op) => INSTRUCTIONS_PER_SHUFFLE * shuffles(step),
        op if is_exchange(op) => shuffles(step).max(1),
        _ if step.operation.is_some() => scalars,
        _ => 1,
    }
}

/// The weight of the code that a compiler would emit, given a short run's tallies: with calls
/// inlined, short loops unrolled, and constants folded.
pub fn code_weight(program: &Program, tallies: &[StepTally]) -> f64 {
    Code { program, tallies, functions: HashMap::new() }.function(program.entry)
}

struct Code<'a> {
    program: &'a Program,
    tallies: &'a [StepTally],
    /// The weights found so far, by each function's first step.
    functions: HashMap<usize, f64>,
}

impl Code<'_> {
    fn function(&mut self, start: usize) -> f64 {
        if let Some(weight) = self.functions.get(&start) {
            return *weight;
        }
        let steps = &self.program.steps;
        let first_block = (start..steps.len()).find(|at| steps[*at].op == Op::Label);
        let mut blocks = BTreeSet::new();
        let mut unvisited = Vec::from_iter(first_block);
        while let Some(block) = unvisited.pop() {
            if blocks.insert(block) {
                unvisited.extend(self.live_successors(block));
            }
        }
        // Inner loops come later, so going backwards unrolls them before the loops that hold them.
        let mut weights: Vec<(usize, f64)> = Vec::new();
        for block in blocks.into_iter().rev() {
            let mut weight = self.block(block);
            if let Some((merge, trips)) = self.counted_loop(block) {
                let inside = weights.iter().filter(|(later, _)| *later < merge);
                let body = weight + inside.map(|(_, weight)| weight).sum::<f64>();
                if trips * body <= MAX_UNROLLED_WEIGHT {
                    weight += (trips - 1.0) * body;
                }
            }
            weights.push((block, weight));
        }
        let total = weights.iter().map(|(_, weight)| weight).sum();
        self.functions.insert(start, total);
        total
    }

    /// The positions of a block's steps after its label.
    fn body(&self, block: usize) -> std::ops::Range<usize> {
        let steps = &self.program.steps;
        let end =
            (block + 1..steps.len()).find(|at| matches!(steps[*at].op, Op::Label | Op::Function));
        block + 1..end.unwrap_or(steps.len())
    }

    /// A branch whose condition was always a constant leads only where it went.
    fn live_successors(&self, block: usize) -> Vec<usize> {
        let branch = self.body(block).end - 1;
        let is_folded = self.tallies[branch].runs > 0 && self.tallies[branch].weight == 0;
        let labels = self.program.steps[branch].successors().into_iter();
        let targets = labels.filter_map(|label| self.program.target(label).ok());
        targets.filter(|target| !is_folded || self.tallies[*target].runs > 0).collect()
    }

    /// If a block heads a loop whose few trips a compiler knows: its merge block and those trips.
    fn counted_loop(&self, block: usize) -> Option<(usize, f64)> {
        let merge =
            self.program.steps[self.body(block)].iter().find(|at| at.op == Op::LoopMerge)?;
        let merge = self.program.target(merge.words[0]).ok()?;
        let headers = self.tallies[block].runs;
        let exits = self.tallies[merge].runs;
        // The header runs once more than the body, for the test that ends the loop.
        let trips = headers.checked_div(exits)?.saturating_sub(1);
        let is_regular = headers.is_multiple_of(exits) && (1..=MAX_UNROLLED_TRIPS).contains(&trips);
        let has_constant_test = (block..merge).any(|position| {
            let tally = self.tallies[position];
            let is_branch = self.program.steps[position].op == Op::BranchConditional;
            is_branch && tally.runs == headers && tally.weight == 0
        });
        (is_regular && has_constant_test).then_some((merge, trips as f64))
    }

    fn block(&mut self, block: usize) -> f64 {
        let has_run = self.tallies[block].runs > 0;
        let mut total = 0.0;
        for position in self.body(block) {
            let step = &self.program.steps[position];
            let tally = self.tallies[position];
            total += match step.op {
                Op::FunctionCall => {
                    self.program.target(step.words[0]).map_or(0.0, |callee| self.function(callee))
                }
                _ if has_run => tally.weight as f64 / tally.runs.max(1) as f64,
                // In code that never ran, only arithmetic and branches are known to cost anything.
                Op::BranchConditional => 1.0,
                op if is_exchange(op) || step.operation.is_some() => weight(step).into(),
                _ => 0.0,
            };
        }
        total
    }
}
