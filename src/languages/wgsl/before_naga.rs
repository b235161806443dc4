//! Edits a SPIR-V module so that naga can read it, and `after_naga` can put right what it misreads.

use crate::module::{
    Edits, Function, HEADER_WORDS, Instruction, Module, Section, encode, encode_string,
};
use spirv_group_builtins::{
    Id, Scalar,
    spirv::{Decoration, Op, StorageClass},
};
use std::collections::{HashMap, HashSet};

/// The variable that says that a `break` is meant for the loop around a `switch`.
pub const LEAVES_LOOP: &str = "spirv_group_leaves_loop";

/// The branches that leave a loop from inside a `switch`, each with the loop's merge block.
fn loop_exits<'a>(module: &Module<'a>, function: &Function) -> Vec<(Instruction<'a>, Id)> {
    let code: Vec<Instruction> = module.instructions(function.span.clone()).collect();
    let mut blocks = HashMap::new();
    for block in code.chunk_by(|_, next| !next.is(Op::Label)) {
        blocks.insert(block[0].id(1), block);
    }
    let loops = code.iter().filter(|own| own.is(Op::LoopMerge));
    let (merges, latches): (HashSet<Id>, HashSet<Id>) =
        loops.map(|own| (own.id(1), own.id(2))).unzip();
    let targets = |end: Instruction| match end.op() {
        Some(Op::Branch) => vec![end.id(1)],
        Some(Op::BranchConditional) => vec![end.id(2), end.id(3)],
        Some(Op::Switch) => end.from(2).iter().step_by(2).copied().map(Id).collect(),
        _ => vec![],
    };
    let mut exits = Vec::new();
    for pair in code.windows(2).filter(|pair| pair[1].is(Op::Switch)) {
        let (mut work, mut seen, mut inner) =
            (targets(pair[1]), HashSet::from([pair[0].id(1)]), HashSet::new());
        while let Some(block) =
            work.pop().map(|label| blocks.get(&label).filter(|_| seen.insert(label)))
        {
            for own in block.into_iter().flat_map(|block| block.iter()) {
                inner.extend(
                    own.is(Op::LoopMerge).then_some([own.id(1), own.id(2)]).into_iter().flatten(),
                );
                let outer = |label: &Id| {
                    (merges.contains(label) || latches.contains(label)) && !inner.contains(label)
                };
                let (leaving, staying): (Vec<Id>, Vec<Id>) =
                    targets(*own).into_iter().partition(outer);
                exits.extend(
                    leaving
                        .into_iter()
                        .filter(|label| merges.contains(label))
                        .map(|label| (*own, label)),
                );
                work.extend(staying);
            }
        }
    }
    exits.sort_by_key(|(branch, _)| branch.at);
    exits.dedup_by_key(|(branch, _)| branch.at);
    exits
}

/// The words for naga, and the constants that WGSL has no literal for, each with its name and a
/// function that gives it.
pub fn prepare(module: &Module) -> (Vec<u32>, Vec<(String, String)>) {
    let (mut edits, mut bound, mut specials) = (Edits::new(module), module.bound, Vec::new());
    let mut fresh = || {
        bound += 1;
        bound - 1
    };
    let name = |edits: &mut Edits, id: u32, name: &str| {
        edits.append(Section::Names, encode(Op::Name, [vec![id], encode_string(name)].concat()))
    };
    edits.remove_non_semantic();
    for own in module.instructions(HEADER_WORDS..module.end_of(Section::Globals)) {
        let is_buffer = || {
            module.definition(own.id(1)).is_some_and(|target| {
                !target.is(Op::Variable) || target.word(3) != StorageClass::UniformConstant as u32
            })
        };
        let float = match (own.op(), module.scalar(own.id(1))) {
            // WGSL has no write-only buffers.
            (Some(op @ (Op::Decorate | Op::MemberDecorate)), _)
                if own.word(if op == Op::Decorate { 2 } else { 3 })
                    == Decoration::NonReadable as u32
                    && is_buffer() =>
            {
                edits.remove(own);
                continue;
            }
            (Some(Op::SourceContinued), _) => {
                edits.remove(own);
                continue;
            }
            (Some(Op::Constant), Some(Scalar::F32)) => {
                Some((Scalar::F32, f32::from_bits(own.word(3))))
            }
            (Some(Op::Constant), Some(Scalar::F16)) => {
                Some((Scalar::F16, half::f16::from_bits(own.word(3) as u16).to_f32()))
            }
            _ => None,
        };
        if let Some((scalar, value)) = float.filter(|(_, value)| !value.is_finite()) {
            let called = format!("spirv_group_constant_{}_value", own.word(2));
            edits.replace(own, own.with_word(3, 0));
            name(&mut edits, own.word(2), &called);
            let body =
                format!("let bits = {:#x}u; return {scalar}(bitcast<f32>(bits));", value.to_bits());
            specials.push((called.clone(), format!("fn {called}() -> {scalar} {{ {body} }}\n")));
        }
    }
    let flag_type = module.globals().find(|ty| ty.is(Op::TypeBool)).map_or(0, |ty| ty.word(1));
    for function in &module.functions {
        let exits = loop_exits(module, function);
        let Some(start) = function.code_start.filter(|_| !exits.is_empty() && flag_type != 0)
        else {
            continue;
        };
        let [pointer, truth, flag] = [(); 3].map(|()| fresh());
        edits.append(
            Section::Globals,
            encode(Op::TypePointer, [pointer, StorageClass::Function as u32, flag_type]),
        );
        edits.append(Section::Globals, encode(Op::ConstantTrue, [flag_type, truth]));
        edits.insert(start, encode(Op::Variable, [pointer, flag, StorageClass::Function as u32]));
        name(&mut edits, flag, LEAVES_LOOP);
        let merges: HashMap<usize, usize> = module
            .instructions(function.span.clone())
            .filter(|own| own.is(Op::SelectionMerge))
            .map(|own| (own.span().end, own.at))
            .collect();
        for (branch, merge) in exits {
            let (mut words, mut leaves) = (Vec::new(), truth);
            if branch.is(Op::BranchConditional) && branch.id(2) != branch.id(3) {
                leaves = fresh();
                words = encode(
                    if branch.id(2) == merge { Op::CopyObject } else { Op::LogicalNot },
                    [flag_type, leaves, branch.word(1)],
                );
            }
            edits.insert(
                merges.get(&branch.at).copied().unwrap_or(branch.at),
                [words, encode(Op::Store, [flag, leaves])].concat(),
            );
        }
    }
    let mut words = edits.finish();
    words[3] = bound;
    (words, specials)
}
