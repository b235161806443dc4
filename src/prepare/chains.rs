//! Turns each chain that a header has written into one instruction of our own set.
//!
//! `spirv-opt` removes no dead code and forwards few stores in a module that imports a
//! non-semantic set which it does not know. So the GLSL and HLSL headers spell each of our
//! instructions with a set that it does know, and whose instructions it never folds or moves. Those
//! have two operands of any type, so it takes a chain of them:
//!
//! ```text
//! %1 = link(MAGIC, first operand)
//! %2 = link(%1, second operand)
//! %3 = end(%2, the number of our instruction)
//! ```

use crate::{
    error::{Error, Result},
    find::INSTRUCTION_SET,
    module::{Edits, HEADER_WORDS, Instruction, Module, Section, encode, encode_string},
    splice::{FreshIds, NON_SEMANTIC_EXTENSION},
};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_group_builtins::{Id, MAGIC, spirv::Op};

/// The set that chains are written in. It is also the name of the set's extension.
pub const CHAIN_SET: &str = "SPV_AMD_shader_ballot";
/// `SwizzleInvocationsAMD` adds an operand to a chain.
pub const LINK: u32 = 1;
/// `SwizzleInvocationsMaskedAMD` ends a chain.
pub const END: u32 = 2;
/// No call has nearly this many operands. The limit keeps a joined instruction's length in range.
const MAX_OPERANDS: usize = 64;

struct Chain<'a> {
    operands: Vec<u32>,
    end: Instruction<'a>,
    /// Which of our instructions it stands for.
    number: u32,
}

#[derive(Default)]
struct Chains<'a> {
    complete: Vec<Chain<'a>>,
    links: Vec<Instruction<'a>>,
    /// The imports of `CHAIN_SET` that the shader also uses for its real instructions.
    sets_in_use: FxHashSet<Id>,
}

/// The chains of a module. `None` if one is broken.
fn find<'a>(module: &Module<'a>, sets: &[Instruction]) -> Option<Chains<'a>> {
    let mut chains = Chains::default();
    // The operands so far of each chain that has not ended, by the result of its last link.
    let mut unfinished: FxHashMap<Id, Vec<u32>> = FxHashMap::default();
    for instruction in module.all().filter(|instruction| instruction.is(Op::ExtInst)) {
        let set = instruction.id(3);
        if !sets.iter().any(|import| import.id(1) == set) {
            continue;
        }
        let earlier = instruction.id(5);
        let operand = instruction.id(6);
        let is_first_link = instruction.word(4) == LINK && module.constant(earlier) == Some(MAGIC);
        let so_far = if is_first_link { Some(Vec::new()) } else { unfinished.remove(&earlier) };
        let Some(mut operands) = so_far else {
            chains.sets_in_use.insert(set);
            continue;
        };
        match instruction.word(4) {
            LINK if operands.len() < MAX_OPERANDS => {
                operands.push(operand.0);
                unfinished.insert(instruction.id(2), operands);
                chains.links.push(instruction);
            }
            END => {
                let number = module.constant(operand)?;
                chains.complete.push(Chain { operands, end: instruction, number });
            }
            _ => return None,
        }
    }
    unfinished.is_empty().then_some(chains)
}

/// The module with its chains joined. `None` if it has none.
pub fn join(module: &Module) -> Result<Option<Vec<u32>>> {
    let declarations = || module.instructions(HEADER_WORDS..module.end_of(Section::Annotations));
    let sets: Vec<Instruction> = declarations()
        .filter(|import| import.is(Op::ExtInstImport) && import.string(2).0 == CHAIN_SET)
        .collect();
    let chains = find(module, &sets).ok_or_else(|| {
        Error::input("the input has a collective whose marks an optimiser has taken apart")
            .with_help("compile without optimisation, link, and then run spirv-opt on the result")
    })?;
    if chains.complete.is_empty() {
        return Ok(None);
    }

    let mut edits = Edits::new(module);
    let mut ids = FreshIds::new(module);
    let is_our_extension = |extension: Instruction| {
        extension.is(Op::Extension) && extension.string(1).0 == NON_SEMANTIC_EXTENSION
    };
    if !declarations().any(is_our_extension) {
        let extension = encode(Op::Extension, encode_string(NON_SEMANTIC_EXTENSION));
        edits.append(Section::Capabilities, extension);
    }
    let our_set = ids.take();
    let import = [our_set].into_iter().chain(encode_string(INSTRUCTION_SET));
    edits.insert(sets[0].at, encode(Op::ExtInstImport, import));
    for set in sets.iter().filter(|set| !chains.sets_in_use.contains(&set.id(1))) {
        edits.remove(*set);
    }

    // A compiler may decorate any result, as with `RelaxedPrecision`.
    let ends = chains.complete.iter().map(|chain| &chain.end);
    let results: FxHashSet<Id> = chains.links.iter().chain(ends).map(|part| part.id(2)).collect();
    for annotation in declarations().filter(|found| found.is(Op::Decorate) || found.is(Op::Name)) {
        if results.contains(&annotation.id(1)) {
            edits.remove(annotation);
        }
    }
    for link in chains.links {
        edits.remove(link);
    }
    for Chain { operands, end, number } in chains.complete {
        let head = [end.word(1), end.word(2), our_set, number];
        edits.replace(end, encode(Op::ExtInst, head.into_iter().chain(operands)));
    }
    Ok(Some(ids.finish(edits)))
}
