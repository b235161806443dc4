//! Puts the code that ghosts must skip under `if (live)`, and gives the flag to the workgroup calls.
//!
//! Each block is first cut into *pieces*, so that ghosts run either all of a piece or none of it.
//! Then each edge from a piece that they run into one that they skip gets a guard.

use super::{
    code::{Block, Code, Words, branch, branch_conditional, id_words, selection_merge, view},
    needs::Needs,
    repair::repair,
    slices::is_harmless,
    spine::{Role, Spine, Spines},
    writer::Writer,
};
use crate::{
    analysis::Program,
    find::TRIPWIRE,
    module::{Instruction, encode},
};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_group_builtins::{
    Id, Model, ReturnedInvocations, Scalar, Scope,
    spirv::{GroupOperation, Op},
};
use std::collections::HashMap;

pub struct Guarded {
    pub words: Vec<u32>,
    /// By the result id of each site that ghosts reach, its flag.
    pub live_flags: HashMap<Id, Id>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// Ghosts run it, and may jump to it.
    Anchor,
    /// Ghosts run it. It follows a skipped piece of the same block, so a guard can end there.
    Resumption,
    /// Ghosts skip it, unless it and its neighbours are all harmless.
    Skipped { is_harmless: bool },
}

struct Piece {
    block: Block,
    kind: Kind,
    role: Role,
}

/// One function while it is changed.
struct Guard<'a, 'b> {
    program: &'a Program<'a, 'a>,
    spines: &'a Spines,
    needs: &'a Needs,
    writer: &'b mut Writer<'a>,
    live_flags: &'b mut HashMap<Id, Id>,
    /// The variable `live`.
    live: Id,
    /// How a ghost leaves the function.
    leave: Words,
    pieces: Vec<Piece>,
}

pub fn guard<'a>(program: &'a Program<'a, 'a>, spines: &'a Spines, needs: &'a Needs) -> Guarded {
    let outline = &program.outline;
    let module = outline.module;
    let mut writer = Writer::new(module);
    let mut live_flags = HashMap::new();
    for (number, function) in module.functions.iter().enumerate() {
        let Some(spine) = spines.get(&number) else {
            for call in module.instructions(function.span.clone()) {
                if takes_flag(program, spines, call) {
                    let call_by_all = with_operand(call, writer.boolean(true));
                    writer.edits.replace(call, call_by_all);
                }
            }
            continue;
        };
        let mut code = Code::read(module, number, &outline.blocks[number]);
        let live = declare_flag(&mut writer, &mut code, spine);
        let leave = leave(&mut writer, &code);
        let mut guard = Guard {
            program,
            spines,
            needs,
            writer: &mut writer,
            live_flags: &mut live_flags,
            live: live.variable,
            leave,
            pieces: Vec::new(),
        };
        for (index, block) in std::mem::take(&mut code.blocks).into_iter().enumerate() {
            guard.cut(number, index, block, spine.roles[index]);
        }
        guard.add_guards(&mut code);
        code.blocks[0].code.splice(0..0, live.initialisation);
        repair(&mut writer, &mut code);
        writer.replace_function(code);
    }
    Guarded { words: writer.finish(), live_flags }
}

fn takes_flag(program: &Program, spines: &Spines, call: Instruction) -> bool {
    let callee = program.outline.callee(call).and_then(|callee| spines.get(&callee));
    callee.is_some_and(|spine| spine.takes_flag)
}

fn with_operand(instruction: Instruction, operand: Id) -> Words {
    let op = instruction.op().unwrap_or(Op::Nop);
    encode(op, instruction.from(1).iter().copied().chain([operand.0]))
}

struct Flag {
    variable: Id,
    /// The store of the caller's flag.
    initialisation: Option<Words>,
}

/// Gives a function the variable `live`, and a last parameter for it if ghosts call the function.
fn declare_flag(writer: &mut Writer, code: &mut Code, spine: &Spine) -> Flag {
    let bool_type = writer.bool_type();
    let variable = spine.flag.unwrap_or_else(|| writer.variable(code, bool_type, None));
    if !spine.takes_flag {
        return Flag { variable, initialisation: None };
    }
    let old_type = writer.module.definition(view(&code.head[0]).id(4));
    let types = [old_type.map_or(&[][..], |ty| ty.from(2)), &[bool_type.0]].concat();
    code.head[0][4] = writer.declare(Op::TypeFunction, None, &types).0;
    let parameter = writer.compute(&mut code.head, Op::FunctionParameter, bool_type, &[]);
    Flag { variable, initialisation: Some(encode(Op::Store, [variable.0, parameter.0])) }
}

fn leave(writer: &mut Writer, code: &Code) -> Words {
    let result_type = view(&code.head[0]).id(1);
    if writer.module.definition(result_type).is_some_and(|ty| ty.is(Op::TypeVoid)) {
        return encode(Op::Return, []);
    }
    let result = writer
        .zero(result_type)
        .unwrap_or_else(|| writer.declare(Op::Undef, Some(result_type), &[]));
    encode(Op::ReturnValue, [result.0])
}

impl Guard<'_, '_> {
    fn last(&mut self) -> &mut Piece {
        let last = self.pieces.len() - 1;
        &mut self.pieces[last]
    }

    /// Ends the current piece, and starts another of the same block.
    fn start_piece(&mut self, kind: Kind) {
        let label = self.writer.fresh();
        let previous = self.last();
        let piece = Piece { block: previous.block.split_end(label), kind, role: previous.role };
        self.pieces.push(piece);
    }

    /// Makes the current piece one that ghosts run, and gives its code.
    fn shared_code(&mut self) -> &mut Vec<Words> {
        if matches!(self.last().kind, Kind::Skipped { .. }) {
            self.start_piece(Kind::Resumption);
        }
        &mut self.last().block.code
    }

    /// Makes the current piece one that ghosts skip, for something that may not be harmless.
    fn skipped_code(&mut self, is_harmless: bool) -> &mut Vec<Words> {
        match &mut self.last().kind {
            Kind::Skipped { is_harmless: so_far } => *so_far &= is_harmless,
            Kind::Anchor | Kind::Resumption => self.start_piece(Kind::Skipped { is_harmless }),
        }
        &mut self.last().block.code
    }

    fn compute(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let result = self.writer.fresh();
        self.shared_code().push(encode(op, [&[ty.0, result.0], operands].concat()));
        result
    }

    fn load_flag(&mut self) -> Id {
        let bool_type = self.writer.bool_type();
        self.compute(Op::Load, bool_type, &[self.live.0])
    }

    /// Gives every invocation a value that the live ones agree on. If none is live, the value is 0,
    /// which is in range for every operand.
    fn vote(&mut self, value: Id) -> Id {
        let module = self.writer.module;
        let ty = module.type_of(value).unwrap_or(Id(0));
        let flag = self.load_flag();
        if module.scalar(ty) == Some(Scalar::Bool) {
            return self.any(value, Some(flag));
        }
        let scope = self.writer.word(Scope::Workgroup as u32);
        let greatest =
            self.compute(Op::GroupUMax, ty, &[scope.0, GroupOperation::Reduce as u32, value.0]);
        self.live_flags.insert(greatest, flag);
        greatest
    }

    /// Whether a condition holds in any invocation, of those that have `flag` if that is given.
    fn any(&mut self, condition: Id, flag: Option<Id>) -> Id {
        let bool_type = self.writer.bool_type();
        let scope = self.writer.word(Scope::Workgroup as u32);
        let any = self.compute(Op::GroupAny, bool_type, &[scope.0, condition.0]);
        self.live_flags.extend(flag.map(|flag| (any, flag)));
        if !self.needs.shows_votes_uniform {
            return any;
        }
        let scope = self.writer.word(Scope::Subgroup as u32);
        self.compute(Op::GroupAny, bool_type, &[scope.0, any.0])
    }

    /// An instruction, with a vote in place of each operand that needs one.
    fn with_votes(&mut self, instruction: Instruction) -> Words {
        let mut words = instruction.words.to_vec();
        for &operand in self.needs.votes.get(&instruction.at).into_iter().flatten() {
            let voted = self.vote(operand);
            for word in
                id_words(instruction).into_iter().filter(|word| instruction.id(*word) == operand)
            {
                words[word] = voted.0;
            }
        }
        words
    }

    /// Returns for real if every invocation is a ghost.
    fn leave_unless_any_is_live(&mut self) {
        let flag = self.load_flag();
        let any = self.any(flag, None);
        let leaving = Block::new(self.writer.fresh(), self.leave.clone());
        self.start_piece(Kind::Anchor);

        let going_on = self.pieces.len() - 1;
        let label = self.pieces[going_on].block.label;
        let merge = self.merge_at(label);
        self.pieces[going_on - 1]
            .block
            .end_with(merge, branch_conditional(any, label, leaving.label));
        let role = self.pieces[going_on].role;
        self.pieces.insert(going_on, Piece { block: leaving, kind: Kind::Anchor, role });
    }

    fn merge_at(&self, label: Id) -> Option<Words> {
        (self.writer.module.model() == Model::Shader).then(|| selection_merge(label))
    }

    /// Adds the pieces of the block with this index.
    fn cut(&mut self, function: usize, index: usize, block: Block, role: Role) {
        let outline = &self.program.outline;
        let terminator = outline.blocks[function].list[index].terminator;
        let is_cut = role.has_ghosts && role.is_on_spine;
        let kind =
            if role.is_anchor { Kind::Anchor } else { Kind::Skipped { is_harmless: is_cut } };
        self.pieces.push(Piece { block: block.clone_end(), kind, role });
        if is_cut && self.needs.checks.contains(&block.label) {
            self.leave_unless_any_is_live();
        }
        let is_code = |instruction: &Instruction| {
            let is_structure = matches!(
                instruction.op(),
                Some(
                    Op::Label
                        | Op::Variable
                        | Op::UntypedVariableKHR
                        | Op::SelectionMerge
                        | Op::LoopMerge
                )
            );
            !is_structure && instruction.at != terminator.at
        };
        for instruction in outline.code(function, index).filter(is_code) {
            if is_cut {
                self.place(instruction);
            } else if takes_flag(self.program, self.spines, instruction) {
                let call_by_all = with_operand(instruction, self.writer.boolean(true));
                self.last().block.code.push(call_by_all);
            } else {
                self.last().block.code.push(instruction.words.to_vec());
            }
        }
        if is_cut {
            self.place_terminator(function, index, terminator);
        }
    }

    fn place(&mut self, instruction: Instruction) {
        let outline = &self.program.outline;
        if let Some(site) =
            outline.found.site(instruction).filter(|_| outline.is_workgroup_call(instruction))
        {
            let words = self.with_votes(instruction);
            if site.call.kind.returned_invocations() == ReturnedInvocations::Masked {
                let flag = self.load_flag();
                self.live_flags.insert(instruction.id(2), flag);
            }
            self.shared_code().push(words);
        } else if outline.is_workgroup_call(instruction) {
            let flag = self.load_flag();
            self.shared_code().push(with_operand(instruction, flag));
        } else if self.needs.kept.contains(&instruction.at) {
            self.shared_code().push(instruction.words.to_vec());
        } else if is_harmless(self.program, instruction) || instruction.is(TRIPWIRE) {
            // Outside a guard it can stay where it is. Inside one it does not end the guard.
            self.last().block.code.push(instruction.words.to_vec());
        } else {
            self.skipped_code(false).push(instruction.words.to_vec());
        }
    }

    fn place_terminator(&mut self, function: usize, index: usize, terminator: Instruction) {
        let blocks = &self.program.outline.blocks[function].list;
        let roles = &self.spines[&function].roles;
        // A guard must not end where no invocation goes, since ghosts would then go there.
        if !roles[index].shares_terminator || terminator.is(Op::Unreachable) {
            self.skipped_code(false);
            return;
        }
        // A guard may run on through a plain branch.
        if terminator.is(Op::Branch)
            && blocks[index].successors.iter().all(|to| !roles[*to].is_anchor)
        {
            return;
        }
        self.shared_code();
        let words = self.with_votes(terminator);
        self.last().block.terminator = words;
        if let Some(merge) =
            blocks[index].merge.filter(|_| self.needs.skipped_loops.contains(&blocks[index].label))
        {
            let flag = self.load_flag();
            let header = &mut self.last().block;
            let terminator = branch_conditional(flag, terminator.id(1), blocks[merge.block].label);
            header.end_with(header.merge.clone(), terminator);
        }
    }

    /// The skipped pieces that follow from one, and the pieces that ghosts run after them.
    fn stretch(&self, indices: &FxHashMap<Id, usize>, start: usize) -> (Vec<usize>, Vec<usize>) {
        let mut skipped = Vec::new();
        let mut ends = Vec::new();
        let mut seen = FxHashSet::default();
        let mut work = vec![start];
        while let Some(piece) = work.pop() {
            if !seen.insert(piece) {
                continue;
            }
            if matches!(self.pieces[piece].kind, Kind::Skipped { .. }) {
                skipped.push(piece);
                work.extend(
                    self.pieces[piece].block.successors().filter_map(|to| indices.get(&to)),
                );
            } else {
                ends.push(piece);
            }
        }
        (skipped, ends)
    }

    /// Makes the pieces, with their guards, the function's new blocks.
    fn add_guards(mut self, code: &mut Code) {
        let labels = self.pieces.iter().map(|piece| piece.block.label);
        let indices: FxHashMap<Id, usize> = labels.zip(0..).collect();
        let mut added = Vec::new();
        for from in 0..self.pieces.len() {
            let Piece { kind, role, .. } = self.pieces[from];
            let is_skipped = matches!(kind, Kind::Skipped { .. });
            // A Kernel's invocation may become a ghost among skipped pieces, and must leave them.
            let makes_ghosts = role.clears_flag && !role.is_on_spine;
            if !makes_ghosts && (is_skipped || !role.has_ghosts) {
                continue;
            }
            let mut targets: Vec<Id> = self.pieces[from].block.successors().collect();
            targets.sort_unstable();
            targets.dedup();
            for start in targets.into_iter().filter_map(|target| indices.get(&target)) {
                added.extend(self.guard_edge(&indices, from, *start));
            }
        }
        code.blocks = self.pieces.into_iter().map(|piece| piece.block).collect();
        code.blocks.extend(added);
    }

    /// Guards the edge between two pieces, if it needs that. Gives the new blocks.
    fn guard_edge(
        &mut self,
        indices: &FxHashMap<Id, usize>,
        from: usize,
        start: usize,
    ) -> Vec<Block> {
        let (skipped, ends) = self.stretch(indices, start);
        if skipped
            .iter()
            .all(|piece| self.pieces[*piece].kind == Kind::Skipped { is_harmless: true })
        {
            return Vec::new();
        }
        let mut added = Vec::new();
        let resumption = ends.iter().find(|end| self.pieces[**end].kind == Kind::Resumption);
        let end = match resumption {
            Some(resumption) => self.pieces[*resumption].block.label,
            // Every path jumps away, and no call depends on which, so a ghost may follow any.
            None => {
                let onward = ends.first().map(|end| branch(self.pieces[*end].block.label));
                let block =
                    Block::new(self.writer.fresh(), onward.unwrap_or_else(|| self.leave.clone()));
                let label = block.label;
                added.push(block);
                label
            }
        };
        let start = self.pieces[start].block.label;
        let mut test = Block::new(self.writer.fresh(), branch(start));
        let bool_type = self.writer.bool_type();
        let flag = self.writer.compute(&mut test.code, Op::Load, bool_type, &[self.live.0]);
        test.end_with(self.merge_at(end), branch_conditional(flag, start, end));
        self.pieces[from].block.replace_target(start, test.label);
        added.push(test);
        added
    }
}
