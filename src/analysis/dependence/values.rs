//! The edges of instructions that only compute, and of constants.

use super::builder::Builder;
use crate::{
    analysis::{
        affine::Affine,
        blocks::Blocks,
        graph::{Edge, Node, Rule},
        sources::{self, Spread},
    },
    module::{Instruction, Module},
};
use spirv_group_builtins::{Class, Id, spirv::Op};
use std::ops::Range;

/// Whether each component of the result depends on only that component of each vector operand.
fn is_componentwise(module: &Module, op: Op, instruction: Instruction) -> bool {
    use Op::*;
    let within = |first: Op, last: Op| (first as u32..=last as u32).contains(&(op as u32));
    // GLSL.std.450 from Round to InverseSqrt, from FMin to Fma, and from FindILsb to FindUMsb.
    let is_extended = op == ExtInst
        && matches!(instruction.word(4), 1..=32 | 37..=50 | 73..=75)
        && module.imports_set(instruction.id(3), "GLSL.std.450");
    within(ConvertFToU, Bitcast)
        || within(SNegate, VectorTimesScalar)
        || within(IsNan, BitCount)
        || is_extended
}

impl Builder<'_, '_> {
    /// Gives edges to every value that was asked about, and to those that they ask about in turn.
    pub fn expand(&mut self, blocks: &Blocks) {
        let module = self.context.module;
        while let Some(id) = self.pending.pop() {
            let (Some(own), result) = (module.definition(id), self.value(id)) else { continue };
            let Some(op) = own.op().filter(|_| !self.context.found.is_site(own)) else { continue };
            // A variable's address is the same wherever it is declared or used.
            if let Some(block) = blocks.containing(own).filter(|_| op != Op::Variable) {
                self.graph.uses(self.runs(block), result.clone());
            }
            match op {
                Op::Load | Op::Variable | Op::FunctionParameter => {}
                Op::FunctionCall if self.callee(own).is_some() => {}
                Op::Phi => self.phi(own, result, blocks),
                Op::Constant | Op::ConstantNull | Op::SpecConstant => self.constant(own, result),
                Op::SpecConstantOp if self.context.workgroups.stand_in(module, id).is_some() => {
                    self.constant(own, result)
                }
                Op::SpecConstantOp => {
                    Op::from_u32(own.word(3))
                        .inspect(|op| self.compute(*op, own, own.from(4), result));
                }
                _ => self.compute(op, own, own.from(3), result),
            }
        }
    }

    fn constant(&mut self, own: Instruction, result: Range<Node>) {
        let (module, id) = (self.context.module, own.id(2));
        let value =
            module.signed_constant(id).or_else(|| self.context.workgroups.stand_in(module, id));
        value.inspect(|value| {
            result.for_each(|node| self.graph.know(node, Affine::constant(*value), None))
        });
    }

    fn phi(&mut self, own: Instruction, result: Range<Node>, blocks: &Blocks) {
        for [value, from] in own.from(3).as_chunks().0 {
            let value = self.value(Id(*value));
            self.graph.pairs(value, Edge::Copy, result.clone());
            blocks
                .labelled(self.context.module, Id(*from))
                .inspect(|from| self.graph.uses(self.exit(*from), result.clone()));
        }
    }

    /// The fields that literal indices name among those of a value, and whether they name them exactly.
    fn part(&self, whole: Id, mut fields: Range<Node>, indices: &[u32]) -> (Range<Node>, bool) {
        let module = self.context.module;
        let mut ty = module.type_of(whole);
        for index in indices {
            let part = ty.and_then(|ty| self.fields.part(module, ty, *index, &fields));
            (ty, fields) = part.map_or((None, fields), |(ty, own)| (Some(ty), own));
        }
        (fields, ty.is_some())
    }

    fn compute(&mut self, op: Op, own: Instruction, operands: &[u32], result: Range<Node>) {
        let module = self.context.module;
        let (id, rest) = (
            |at: usize| Id(operands.get(at).copied().unwrap_or(0)),
            |at: usize| operands.get(at..).unwrap_or_default(),
        );
        let is_word = |value: Id| {
            let ty = module.type_of(value).and_then(|ty| module.ty(ty));
            ty.is_some_and(|ty| ty.scalar.class() == Class::Integer && ty.scalar.bits() >= 32)
        };
        match op {
            Op::CompositeExtract => {
                let whole = self.value(id(0));
                let (part, is_exact) = self.part(id(0), whole, rest(1));
                self.graph.pairs(part, if is_exact { Edge::Copy } else { Edge::Use }, result);
            }
            Op::CompositeInsert => {
                let (new, old) = (self.value(id(0)), self.value(id(1)));
                let (part, is_exact) = self.part(id(1), result.clone(), rest(2));
                let edge = if is_exact { Edge::Copy } else { Edge::Use };
                self.graph.pairs(new, edge, part.clone());
                for (from, to) in old.zip(result).filter(|(_, to)| !is_exact || !part.contains(to))
                {
                    self.graph.connect(from, edge, to);
                }
            }
            Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite => {
                let parts: Vec<Node> =
                    operands.iter().flat_map(|part| self.value(Id(*part))).collect();
                match parts.len() == result.len() {
                    true => parts
                        .into_iter()
                        .zip(result)
                        .for_each(|(from, to)| self.graph.connect(from, Edge::Copy, to)),
                    false => parts
                        .into_iter()
                        .for_each(|from| self.graph.uses(from..from + 1, result.clone())),
                }
            }
            Op::VectorShuffle => {
                let both: Vec<Node> = self.value(id(0)).chain(self.value(id(1))).collect();
                for (component, to) in rest(2).iter().zip(result) {
                    both.get(*component as usize)
                        .inspect(|from| self.graph.connect(**from, Edge::Copy, to));
                }
            }
            Op::Select => {
                for (at, edge) in [Edge::Use, Edge::Copy, Edge::Copy].into_iter().enumerate() {
                    let operand = self.value(id(at));
                    self.graph.pairs(operand, edge, result.clone());
                }
            }
            Op::CopyObject | Op::CopyLogical | Op::Bitcast | Op::UConvert | Op::SConvert => {
                let keeps = matches!(op, Op::CopyObject | Op::CopyLogical)
                    || is_word(id(0)) && is_word(own.id(2));
                let operand = self.value(id(0));
                self.graph.pairs(operand, if keeps { Edge::Copy } else { Edge::Use }, result);
            }
            _ if Affine::follows(op) && is_word(id(0)) => {
                for ((a, b), to) in self.value(id(0)).zip(self.value(id(1))).zip(result) {
                    self.graph.rules[to] = Rule::Binary(op, a as u32, b as u32);
                    [a, b].into_iter().for_each(|from| self.graph.connect(from, Edge::Operand, to));
                }
            }
            _ if own.is(Op::SpecConstantOp) => {}
            _ if is_componentwise(module, op, own) => {
                for operand in own.operand_ids() {
                    let operand = self.value(operand);
                    self.graph.pairs(operand, Edge::Use, result.clone());
                }
            }
            _ => self.spread(
                sources::instruction(module, own, self.context.among),
                own.operand_ids(),
                result,
            ),
        }
    }

    pub fn spread(
        &mut self,
        spread: Spread,
        operands: impl Iterator<Item = Id>,
        result: Range<Node>,
    ) {
        let operands: Vec<Id> = match spread {
            Spread::Never => return,
            Spread::Always(source) => return self.mark(result, source),
            Spread::WithOperands => operands.collect(),
            Spread::WithLastOperand => operands.last().into_iter().collect(),
        };
        for operand in operands {
            let operand = self.value(operand);
            self.graph.uses(operand, result.clone());
        }
    }
}
