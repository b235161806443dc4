//! Branches that leave a loop from inside a `switch`.
//!
//! SPIR-V can branch from a case straight to the end of the loop around the `switch`. naga reads
//! that as `break`, which in WGSL leaves only the `switch`. The repair has two halves:
//!
//! 1. Before naga reads the module, `set_flags` makes each such branch set a flag.
//! 2. Afterwards, `test_flags` adds `if flag { break; }` after each `switch` that is inside a loop.

use super::statements::inner_blocks;
use crate::{
    module::{Edits, Function, Instruction, Module, Section, encode, encode_string},
    splice::FreshIds,
};
use naga::{Arena, Block, Expression, Handle, Literal, Span, Statement};
use spirv_group_builtins::{
    Id,
    spirv::{Op, StorageClass},
};
use std::collections::{HashMap, HashSet};

/// A branch from inside a `switch` to the merge block of a loop around it.
struct LoopExit<'a> {
    branch: Instruction<'a>,
    loop_merge: Id,
}

/// Gives each function that has such branches a variable named `flag_name`, which they set.
pub fn set_flags(module: &Module, edits: &mut Edits, ids: &mut FreshIds, flag_name: &str) {
    // A module with no `bool` type has no conditional branch, and so no loop that repeats and ends.
    let Some(bool_type) = module.globals().find(|ty| ty.is(Op::TypeBool)).map(|ty| ty.word(1))
    else {
        return;
    };
    for function in &module.functions {
        let exits = loop_exits(module, function);
        let Some(code_start) = function.code_start.filter(|_| !exits.is_empty()) else { continue };

        let class = StorageClass::Function as u32;
        let pointer_type = ids.take();
        let always = ids.take();
        let flag = ids.take();
        edits.append(Section::Globals, encode(Op::TypePointer, [pointer_type, class, bool_type]));
        edits.append(Section::Globals, encode(Op::ConstantTrue, [bool_type, always]));
        edits.insert(code_start, encode(Op::Variable, [pointer_type, flag, class]));
        edits.append(
            Section::Names,
            encode(Op::Name, [vec![flag], encode_string(flag_name)].concat()),
        );

        // Nothing may come between a merge instruction and its branch, so the store goes before both.
        let merge_before: HashMap<usize, usize> = module
            .instructions(function.span.clone())
            .filter(|instruction| instruction.is(Op::SelectionMerge))
            .map(|merge| (merge.span().end, merge.at))
            .collect();
        for LoopExit { branch, loop_merge } in exits {
            let mut code = Vec::new();
            let mut leaves_loop = always;
            if branch.is(Op::BranchConditional) && branch.id(2) != branch.id(3) {
                let op = if branch.id(2) == loop_merge { Op::CopyObject } else { Op::LogicalNot };
                leaves_loop = ids.take();
                code = encode(op, [bool_type, leaves_loop, branch.word(1)]);
            }
            code.extend(encode(Op::Store, [flag, leaves_loop]));
            edits.insert(merge_before.get(&branch.at).copied().unwrap_or(branch.at), code);
        }
    }
}

/// The labels that an instruction can branch to.
fn branch_targets(instruction: Instruction) -> Vec<Id> {
    match instruction.op() {
        Some(Op::Branch) => vec![instruction.id(1)],
        Some(Op::BranchConditional) => vec![instruction.id(2), instruction.id(3)],
        // The default label is followed by pairs of a value and a label.
        Some(Op::Switch) => instruction.from(2).iter().step_by(2).copied().map(Id).collect(),
        _ => vec![],
    }
}

/// Finds those branches, by walking the blocks of each `switch` as far as its merge block.
fn loop_exits<'a>(module: &Module<'a>, function: &Function) -> Vec<LoopExit<'a>> {
    let code: Vec<Instruction> = module.instructions(function.span.clone()).collect();
    let blocks: HashMap<Id, &[Instruction]> =
        code.chunk_by(|_, next| !next.is(Op::Label)).map(|block| (block[0].id(1), block)).collect();
    let loop_headers = || code.iter().filter(|instruction| instruction.is(Op::LoopMerge));
    let loop_merges: HashSet<Id> = loop_headers().map(|header| header.id(1)).collect();
    let continue_targets: HashSet<Id> = loop_headers().map(|header| header.id(2)).collect();

    let mut exits = Vec::new();
    for pair in code.windows(2).filter(|pair| pair[1].is(Op::Switch)) {
        let switch_merge = pair[0].id(1);
        let mut pending = branch_targets(pair[1]);
        let mut visited = HashSet::from([switch_merge]);
        // The merge blocks and continue targets of the loops that are inside this `switch`.
        let mut of_inner_loops = HashSet::new();
        while let Some(label) = pending.pop() {
            let Some(block) = blocks.get(&label).filter(|_| visited.insert(label)) else {
                continue;
            };
            for &instruction in *block {
                if instruction.is(Op::LoopMerge) {
                    of_inner_loops.extend([instruction.id(1), instruction.id(2)]);
                }
                for target in branch_targets(instruction) {
                    let is_inner = of_inner_loops.contains(&target);
                    if !is_inner && loop_merges.contains(&target) {
                        exits.push(LoopExit { branch: instruction, loop_merge: target });
                    } else if is_inner || !continue_targets.contains(&target) {
                        pending.push(target);
                    }
                }
            }
        }
    }
    // A branch inside nested switches is found once for each.
    exits.sort_by_key(|exit| exit.branch.at);
    exits.dedup_by_key(|exit| exit.branch.at);
    exits
}

/// What a `break` would leave.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Enclosing {
    /// Nothing that matters, since there is no loop around it.
    NoLoop,
    Loop,
    SwitchInLoop,
}

/// Makes each function that has a flag pass a `break` on, from a `switch` to the loop around it.
pub fn test_flags(module: &mut naga::Module, flag_name: &str) {
    for (_, function) in module.functions.iter_mut() {
        let variable = function
            .local_variables
            .fetch_if(|variable| variable.name.as_deref() == Some(flag_name));
        let Some(variable) = variable else { continue };
        let flag =
            function.expressions.append(Expression::LocalVariable(variable), Span::UNDEFINED);
        test_flag_in(&mut function.body, Enclosing::NoLoop, &mut function.expressions, flag);
    }
}

fn test_flag_in(
    block: &mut Block,
    enclosing: Enclosing,
    expressions: &mut Arena<Expression>,
    flag: Handle<Expression>,
) {
    for (mut statement, span) in std::mem::take(block).span_into_iter() {
        let is_switch_in_loop =
            matches!(statement, Statement::Switch { .. }) && enclosing != Enclosing::NoLoop;
        let inside = match statement {
            Statement::Loop { .. } => Enclosing::Loop,
            _ if is_switch_in_loop => Enclosing::SwitchInLoop,
            _ => enclosing,
        };
        for inner in inner_blocks(&mut statement) {
            test_flag_in(inner, inside, expressions, flag);
        }
        block.push(statement, span);
        if !is_switch_in_loop {
            continue;
        }

        let cleared = expressions.append(Expression::Literal(Literal::Bool(false)), span);
        let condition = expressions.append(Expression::Load { pointer: flag }, span);
        let mut accept = Block::new();
        // The `break` that really leaves the loop also clears the flag, for the function's other loops.
        if enclosing == Enclosing::Loop {
            accept.push(Statement::Store { pointer: flag, value: cleared }, span);
        }
        accept.push(Statement::Break, span);
        block.push(Statement::Emit(expressions.range_from(condition.index())), span);
        block.push(Statement::If { condition, accept, reject: Block::new() }, span);
    }
}
