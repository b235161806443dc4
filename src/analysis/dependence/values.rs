//! The edges of constants, and of the instructions that only compute.

use super::builder::Builder;
use crate::{
    analysis::{
        graph::{Arithmetic, Edge, Node, OverBudget, only},
        integers::{Affine, Term},
        sources::{self, Source, Spread},
    },
    module::{Instruction, integers},
};
use spirv_group_builtins::{Class, Id, spirv::Op};
use std::ops::Range;

impl Builder<'_, '_> {
    /// Gives edges to every value that was asked for, and to those that they ask for in turn.
    pub fn expand_values(&mut self) -> Result<(), OverBudget> {
        while let Some(id) = self.unexpanded.pop() {
            self.graph.check_budget()?;
            let result = self.value(id);
            match self.module.definition(id) {
                Some(instruction) => self.expand(instruction, result),
                // Its instruction is newer than our grammar.
                None => self.mark(result, Source::UnknownFunction),
            }
        }
        Ok(())
    }

    fn expand(&mut self, instruction: Instruction, result: Range<Node>) {
        let Some(op) = instruction.op() else { return };
        // What only part of the group computes counts as divergent. That also covers a value from
        // a loop that invocations leave in different iterations.
        let block = self.blocks.containing(instruction).filter(|_| op != Op::Variable);
        if let Some(block) = block {
            self.graph.connect_all(only(self.runs(block)), result.clone());
        }
        match op {
            // The walk over the blocks has given these their edges.
            _ if self.program.outline.found.is_site(instruction) => {}
            Op::Load | Op::FunctionParameter => {}
            Op::FunctionCall if self.program.outline.callee(instruction).is_some() => {}

            Op::Variable | Op::UntypedVariableKHR => {}
            Op::FunctionCall => self.mark(result, Source::UnknownFunction),
            Op::Phi => self.phi(instruction, block, result),
            Op::ImageRead => self.image_read(instruction, result),
            Op::Constant | Op::ConstantNull | Op::SpecConstant | Op::SpecConstantOp => {
                self.constant(instruction, result);
            }
            _ => {
                if !self.follow_values(op, instruction, instruction.from(3), result.clone()) {
                    let operands: Vec<Id> = instruction.operand_ids().collect();
                    self.apply_rule(instruction, &operands, result);
                }
            }
        }
    }

    fn apply_rule(&mut self, instruction: Instruction, operands: &[Id], result: Range<Node>) {
        let rule = sources::instruction(self.module, instruction, self.among);
        let values = self.values_among(instruction, operands);
        self.spread(rule, &values, result);
    }

    /// The values among an instruction's operands, with any image operands added.
    fn values_among(&self, instruction: Instruction, operands: &[Id]) -> Vec<Id> {
        let is_image =
            instruction.grammar.is_some_and(|grammar| grammar.opname.starts_with("Image"));
        // The ids that follow the mask of image operands are not in the grammar's list.
        let after_mask = 3 + operands.len() + 1;
        let image_operands = instruction.from(after_mask).iter().filter(|_| is_image);
        let all = operands.iter().copied().chain(image_operands.copied().map(Id));
        // An instruction set is no value, and an undefined id is the result of an unknown instruction.
        all.filter(|id| self.module.definition(*id).is_none() || self.module.type_of(*id).is_some())
            .collect()
    }

    fn image_read(&mut self, read: Instruction, result: Range<Node>) {
        let is_raced = self.program.races.affects_image_read(self.instance.function, read);
        // A fragment shader may read its own pixel of an attachment, with no coordinate of its own.
        let has_workgroups = self.module.entry_points.iter().all(|entry| entry.has_workgroup());
        let rule = match is_raced || !has_workgroups {
            true => Spread::Always(Source::Race),
            false => Spread::WithOperands,
        };
        let operands = self.values_among(read, &[read.id(3), read.id(4)]);
        self.spread(rule, &operands, result);
    }

    /// A constant is always uniform. This only records what is known of its value.
    fn constant(&mut self, constant: Instruction, result: Range<Node>) {
        let id = constant.id(2);
        let fixed = self.module.signed_constant(id).filter(|_| {
            // `signed_constant` gives only the first component of a vector.
            result.len() == 1 || constant.is(Op::ConstantNull)
        });
        let value = fixed
            .map(Term::number)
            .or_else(|| self.program.workgroups.open_extent(self.module, id));
        if let Some(value) = value {
            for node in result {
                self.graph.set_known(node, Affine::constant(value), None);
            }
        } else if constant.is(Op::SpecConstantOp)
            && let Some(op) = Op::from_u32(constant.word(3))
        {
            self.follow_values(op, constant, constant.from(4), result);
        }
    }

    fn phi(&mut self, phi: Instruction, block: Option<usize>, result: Range<Node>) {
        for [value, label] in phi.from(3).as_chunks().0 {
            let Some(from) = self.blocks.labelled(self.module, Id(*label)) else { continue };
            let successors = &self.instance.flow.successors[from];
            if block.is_none_or(|block| successors.binary_search(&block).is_err()) {
                continue;
            }
            let value = self.value(Id(*value));
            self.graph.connect_pairs(value, Edge::Copy, result.clone());
            for choice in [self.runs(from), self.branch(from)] {
                self.graph.connect_all(only(choice), result.clone());
            }
        }
    }

    /// The fields that literal indices name among those of a composite. The edge is a copy if they
    /// name them exactly, and a use if they name some part of them.
    fn part_of(
        &self,
        composite: Id,
        mut fields: Range<Node>,
        indices: &[u32],
    ) -> (Range<Node>, Edge) {
        let mut ty = self.module.type_of(composite);
        for index in indices {
            let part = ty.and_then(|ty| self.fields.part(self.module, ty, *index, &fields));
            let Some((part_type, part_fields)) = part else { return (fields, Edge::Use) };
            ty = Some(part_type);
            fields = part_fields;
        }
        (fields, Edge::Copy)
    }

    /// The width of a boolean, or of an integer that can hold an id. A boolean counts as a word.
    fn followed_bits(&self, value: Id) -> Option<u32> {
        let scalar = self.module.ty(self.module.type_of(value)?)?.scalar;
        match scalar.class() {
            Class::Bool => Some(u32::BITS),
            Class::Integer => Some(scalar.bits()).filter(|bits| *bits >= u32::BITS),
            Class::Float => None,
        }
    }

    /// Adds the edges of an instruction through which values can be followed, and says whether it
    /// is one. `operands` are its words after the result id, or after a constant's own opcode.
    fn follow_values(
        &mut self,
        op: Op,
        instruction: Instruction,
        operands: &[u32],
        result: Range<Node>,
    ) -> bool {
        let operand = |position: usize| Id(operands.get(position).copied().unwrap_or(0));
        let literals = |position: usize| operands.get(position..).unwrap_or_default();
        let bits = self.followed_bits(operand(0));
        let result_bits = self.followed_bits(instruction.id(2));
        match (op, bits.zip(result_bits)) {
            (Op::CompositeExtract, _) => {
                let whole = self.value(operand(0));
                let (part, edge) = self.part_of(operand(0), whole, literals(1));
                self.graph.connect_pairs(part, edge, result);
            }
            (Op::CompositeInsert, _) => self.insert(operand(0), operand(1), literals(2), result),
            (Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite, _) => {
                self.construct(operands, result);
            }
            (Op::VectorShuffle, _) => {
                let both: Vec<Node> =
                    self.value(operand(0)).chain(self.value(operand(1))).collect();
                for (component, node) in literals(2).iter().zip(result) {
                    if let Some(chosen) = both.get(*component as usize) {
                        self.graph.connect(*chosen, Edge::Copy, node);
                    }
                }
            }
            (Op::Select, _) => {
                for (position, edge) in [Edge::Use, Edge::Copy, Edge::Copy].into_iter().enumerate()
                {
                    let nodes = self.value(operand(position));
                    self.graph.connect_pairs(nodes, edge, result.clone());
                }
            }
            (Op::CopyObject | Op::CopyLogical, _) => self.copy(operand(0), result),
            (Op::Bitcast, Some((from, to))) if from == to => self.copy(operand(0), result),
            (_, Some((bits, _))) if integers::is_arithmetic(op) => {
                let left = self.value(operand(0));
                let right = self.value(operand(operands.len().clamp(1, 2) - 1));
                for ((left, right), node) in left.zip(right).zip(result) {
                    self.graph
                        .set_arithmetic(node, Arithmetic { op, bits, operands: [left, right] });
                }
            }
            _ => return false,
        }
        true
    }

    fn copy(&mut self, original: Id, result: Range<Node>) {
        let original = self.value(original);
        self.graph.connect_pairs(original, Edge::Copy, result);
    }

    fn insert(&mut self, part: Id, composite: Id, indices: &[u32], result: Range<Node>) {
        let new = self.value(part);
        let old = self.value(composite);
        let (replaced, edge) = self.part_of(composite, result.clone(), indices);
        self.graph.connect_pairs(new, edge, replaced.clone());
        for (from, to) in old.zip(result) {
            if !replaced.contains(&to) {
                self.graph.connect(from, Edge::Copy, to);
            } else if edge == Edge::Use {
                self.graph.connect(from, Edge::Use, to);
            }
        }
    }

    fn construct(&mut self, parts: &[u32], result: Range<Node>) {
        let scalars: Vec<Node> = parts.iter().flat_map(|part| self.value(Id(*part))).collect();
        let is_exact = scalars.len() == result.len();
        for (position, scalar) in scalars.into_iter().enumerate() {
            if is_exact {
                self.graph.connect(scalar, Edge::Copy, result.start + position);
            } else {
                self.graph.connect_all(only(scalar), result.clone());
            }
        }
    }

    pub fn spread(&mut self, rule: Spread, operands: &[Id], result: Range<Node>) {
        let used = match rule {
            Spread::Never => return,
            Spread::Always(source) => return self.mark(result, source),
            Spread::WithComponents | Spread::WithOperands => operands,
            Spread::WithLastOperand => &operands[operands.len().saturating_sub(1)..],
        };
        for operand in used {
            let nodes = self.value(*operand);
            match rule {
                Spread::WithComponents => {
                    self.graph.connect_pairs(nodes, Edge::Use, result.clone())
                }
                _ => self.graph.connect_all(nodes, result.clone()),
            }
        }
    }
}
