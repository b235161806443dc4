//! Finds the code of each user operator that the GLSL header has marked.
//!
//! An optimiser inlines the user's operator, after which no function is left for a body to call.
//! So before each marked call the header shows the operator between two opaque instructions:
//!
//! ```text
//! open(flag, a, b);                  // As far as an optimiser knows, this writes all three.
//! if (flag) close(combine(a, b));    // The blocks of this branch are the region.
//! call(marker, false, ...);
//! ```
//!
//! The optimiser cannot tell whether the branch is taken, or what `a` and `b` are, so the region
//! still computes the whole operator after inlining. The branch is never meant to run.

use crate::{
    find::{CALL, CLOSE, INSTRUCTION_SET, OPEN},
    module::{Instruction, Module},
};
use spirv_group_builtins::{Id, spirv::Op};
use std::ops::Range;

/// The word of `close` that holds the operator's result.
pub const RESULT_WORD: usize = 5;
/// The word of a marked call that names the operator. The header leaves a placeholder there.
pub const OPERATOR_WORD: usize = 6;

/// One marked operator.
pub struct Region<'a, 'b> {
    pub open: Instruction<'a>,
    /// The `OpSelectionMerge` of the `if`.
    pub selection: Instruction<'a>,
    /// The `OpBranchConditional` of the `if`.
    pub branch: Instruction<'a>,
    /// The blocks inside the `if`. A loop's blocks may come after the block that holds `close`.
    pub code: &'b [Instruction<'a>],
    pub close: Instruction<'a>,
    /// The label of the block after the `if`.
    pub merge: Instruction<'a>,
    /// The phis at the start of that block.
    pub merge_phis: Vec<Instruction<'a>>,
    /// The marked call that uses the operator.
    pub call: Instruction<'a>,
}

impl Region<'_, '_> {
    /// The variables `a` and `b`.
    pub fn operands(&self) -> [Id; 2] {
        [self.open.id(6), self.open.id(7)]
    }

    /// The offsets of the words of `code`.
    pub fn span(&self) -> Range<usize> {
        self.code[0].at..self.merge.at
    }
}

/// The regions in one function's code, in order. `None` if one has lost the shape shown above.
pub fn find<'a, 'b>(module: &Module, code: &'b [Instruction<'a>]) -> Option<Vec<Region<'a, 'b>>> {
    let is_mark = |instruction: Instruction, number: u32| {
        instruction.is(Op::ExtInst)
            && instruction.word(4) == number
            && module.imports_set(instruction.id(3), INSTRUCTION_SET)
    };
    // The index of the first instruction from `start` on that is wanted.
    let next = |start: usize, is_wanted: &dyn Fn(Instruction) -> bool| {
        (start..code.len()).find(|index| is_wanted(code[*index]))
    };

    let mut regions = Vec::new();
    let mut searched = 0;
    while let Some(open) = next(searched, &|candidate| is_mark(candidate, OPEN)) {
        let selection = next(open, &|candidate| candidate.is(Op::SelectionMerge))?;
        let merge_label = code[selection].id(1);
        let first_block = next(selection, &|candidate| candidate.is(Op::Label))?;
        let close = next(first_block, &|candidate| is_mark(candidate, CLOSE))?;
        let merge =
            next(close, &|candidate| candidate.is(Op::Label) && candidate.id(1) == merge_label)?;
        let call = next(merge, &|candidate| is_mark(candidate, CALL))?;

        let branch = code[selection + 1];
        let enters_region = branch.id(2) == code[first_block].id(1);
        let has_operands =
            code[call].words.len() > OPERATOR_WORD && code[close].words.len() > RESULT_WORD;
        if !enters_region || !has_operands {
            return None;
        }
        let merge_block = code[merge + 1..].iter().take_while(|candidate| !candidate.is(Op::Label));
        regions.push(Region {
            open: code[open],
            selection: code[selection],
            branch,
            code: &code[first_block..merge],
            close: code[close],
            merge: code[merge],
            merge_phis: merge_block.filter(|candidate| candidate.is(Op::Phi)).copied().collect(),
            call: code[call],
        });
        searched = call;
    }
    Some(regions)
}
