//! Gives registers to the results of a program's steps.
//!
//! A modelled GPU has thousands of subgroups alive at once, and a register for every result would
//! take gigabytes. So a result gives its registers back after its last use. Functions never share
//! registers, which lets a caller's values survive a call.

use super::program::{Place, Program};
use rspirv::spirv::Op;
use std::{
    collections::{BTreeMap, HashMap},
    ops::Range,
};

/// `results` has the id that each step defines. `places` has the size of each value, and receives
/// the first register of each result.
pub fn allocate(program: &mut Program, results: &[Option<u32>], places: &mut HashMap<u32, Place>) {
    let starts: Vec<usize> = program.functions.iter().map(|(start, _)| *start).collect();
    let ends = starts.iter().skip(1).copied().chain([program.steps.len()]);
    for (start, end) in starts.iter().copied().zip(ends) {
        allocate_function(program, start..end, results, places);
    }
    for (step, result) in program.steps.iter_mut().zip(results) {
        let place = |id: &u32| places.get(id).copied().unwrap_or_default();
        step.result = result.as_ref().map(place).unwrap_or_default();
        step.operands = step.words.iter().map(place).collect();
    }
}

fn allocate_function(
    program: &mut Program,
    function: Range<usize>,
    results: &[Option<u32>],
    places: &mut HashMap<u32, Place>,
) {
    let last_uses = last_uses(program, function.clone());
    let back_edges = back_edges(program, function.clone());
    // Free registers, by the length of their run.
    let mut free: HashMap<usize, Vec<usize>> = HashMap::new();
    // Registers in use, by the last step that needs them.
    let mut held: BTreeMap<usize, Vec<Place>> = BTreeMap::new();
    for position in function {
        while let Some(expired) = held.first_entry().filter(|entry| *entry.key() < position) {
            for place in expired.remove() {
                free.entry(place.count).or_default().push(place.first);
            }
        }
        let Some(id) = results[position] else { continue };
        let Some(place) = places.get_mut(&id) else { continue };
        // These are written before their own step is reached, so they cannot share.
        let is_permanent = matches!(program.steps[position].op, Op::Phi | Op::FunctionParameter);
        let reused = free.get_mut(&place.count).filter(|_| !is_permanent).and_then(Vec::pop);
        place.first = reused.unwrap_or(program.register_count);
        if reused.is_none() {
            program.register_count += place.count;
        }
        if !is_permanent {
            let last_use = last_uses.get(&id).map_or(position, |last| position.max(*last));
            held.entry(end_of_life(position, last_use, &back_edges)).or_default().push(*place);
        }
    }
}

/// A literal that happens to equal an id counts as a use, which only holds a register for longer.
fn last_uses(program: &Program, function: Range<usize>) -> HashMap<u32, usize> {
    let mut last_uses = HashMap::new();
    for position in function.clone() {
        let step = &program.steps[position];
        // A phi reads its operands at the branches that lead to it, which may come later.
        let until = if step.op == Op::Phi { function.end } else { position };
        for id in &step.words {
            let last = last_uses.entry(*id).or_insert(until);
            *last = until.max(*last);
        }
    }
    last_uses
}

/// Each loop's steps, from its header to the branch that goes back there.
fn back_edges(program: &Program, function: Range<usize>) -> Vec<Range<usize>> {
    let edges = function.flat_map(|position| {
        let labels = program.steps[position].successors().into_iter();
        labels.filter_map(move |label| Some(program.target(label).ok()?..position))
    });
    edges.filter(|edge| !edge.is_empty()).collect()
}

/// A value that is defined before a loop and used inside it must last for the whole loop.
fn end_of_life(definition: usize, last_use: usize, back_edges: &[Range<usize>]) -> usize {
    let mut end = last_use;
    while let Some(edge) =
        back_edges.iter().find(|edge| definition < edge.start && edge.contains(&end))
    {
        end = edge.end;
    }
    end
}
