//! Turns a body's statements into instructions.

use super::{function::Function, globals::Global, module::encode};
use crate::{
    build::{
        Array, Region, Unrolling, Value, Variable,
        code::{Address, Block, Expression, Statement},
    },
    call::{Combiner, Id},
    catalogue::{Class, LaneOp, Scope, Type},
    target::{SubgroupOps, Workaround},
};
use rspirv::spirv::{
    Decoration, FPFastMathMode, LoopControl, MemoryAccess, MemorySemantics, Op, StorageClass,
};

impl Function<'_> {
    /// Gives the block's values.
    pub fn block(&mut self, block: &Block, combiner: Option<&Combiner>) -> Vec<Id> {
        block.statements.iter().for_each(|statement| self.lower(statement, combiner));
        self.ids(&block.values)
    }

    fn words(&mut self, values: &[Value]) -> Vec<u32> {
        values.iter().map(|value| self.id(*value).0).collect()
    }

    fn lower(&mut self, statement: &Statement, combiner: Option<&Combiner>) {
        match statement {
            Statement::Let(value, expression) => {
                let id = self.evaluate(value.ty, expression);
                self.bind(&[*value], &[id]);
            }
            Statement::Store(variable, value) => {
                let operands = [self.global(Global::State(*variable)).id.0, self.id(*value).0];
                self.statement(Op::Store, &operands);
            }
            Statement::Write(address, value) => {
                let (mut value, own) = (self.id(*value), self.module.ty(address.array.cell));
                value = self.retype(value, own, self.cell_type(address.array).unwrap_or(own));
                let operands = vec![self.pointer(*address), value.0];
                self.statement(Op::Store, &self.with_access(operands));
            }
            Statement::Atomic(op, address, word) => {
                let (scope, relaxed) =
                    (self.module.word(Scope::Workgroup as u32), self.module.word(0));
                let operands = [self.pointer(*address), scope, relaxed, self.id(*word).0];
                match op {
                    Op::AtomicStore => self.statement(*op, &operands),
                    _ => _ = self.typed(*op, Type::WORD, &operands),
                }
            }
            Statement::SetItem(index, item) => {
                let [index, item] = [index, item].map(|own| self.id(*own));
                self.set_item(index, item);
            }
            Statement::Barrier(scope) => self.barrier(*scope),
            Statement::ReadUniform(array, cells) => {
                self.barrier(Scope::Workgroup);
                for (value, at) in cells {
                    let address = Address::at(*array, *at);
                    self.lower(&Statement::Let(*value, Expression::Read(address)), None);
                }
                self.barrier(Scope::Workgroup);
            }
            Statement::If { condition, arms, results } => {
                let types: Vec<Id> =
                    results.iter().map(|result| self.module.ty(result.ty)).collect();
                let (condition, has_else) = (self.id(*condition), !arms[1].statements.is_empty());
                let ids = self.fork(condition, &types, has_else, |this, arm| {
                    this.block(&arms[arm], combiner)
                });
                self.bind(results, &ids);
            }
            Statement::Loop { carried, start, body, again, results, unrolling } => {
                let end = self.repeat((carried, start), *unrolling, |this| {
                    (this.block(body, combiner), this.id(*again))
                });
                self.bind(results, &end);
            }
            Statement::Combine { operands, results } => {
                let operands = self.ids(&operands.concat());
                let ids =
                    combiner.map_or(operands.clone(), |combiner| self.combine(combiner, operands));
                // A Kernel's comparator gives a word.
                let ids = match self.module.host.is_kernel && results[0].ty == Type::BOOL {
                    true => {
                        let zero = self.module.word(0);
                        vec![self.typed(Op::INotEqual, Type::BOOL, &[ids[0].0, zero])]
                    }
                    false => ids,
                };
                self.bind(results, &ids);
            }
        }
    }

    fn repeat(
        &mut self,
        (carried, start): (&[Value], &[Value]),
        unrolling: Unrolling,
        body: impl FnOnce(&mut Self) -> (Vec<Id>, Id),
    ) -> Vec<Id> {
        let [header, inside, latch, merge] = [(); 4].map(|()| self.module.fresh());
        let phis: Vec<Id> = carried.iter().map(|_| self.module.fresh()).collect();
        let (start, before) = (self.ids(start), self.jump(header));
        self.bind(carried, &phis);
        self.begin(header);
        let phis_at = self.code.len();
        let control = if unrolling == Unrolling::Allowed {
            LoopControl::NONE
        } else {
            LoopControl::DONT_UNROLL
        };
        self.statement(Op::LoopMerge, &[merge.0, latch.0, control.bits()]);
        self.jump(inside);
        self.begin(inside);
        let (end, again) = body(self);
        self.jump(latch);
        self.begin(latch);
        self.statement(Op::BranchConditional, &[again.0, header.0, merge.0]);
        self.begin(merge);

        let mut words = Vec::new();
        for (at, value) in carried.iter().enumerate() {
            let ty = self.module.ty(value.ty);
            encode(
                &mut words,
                Op::Phi,
                &[ty, phis[at], start[at], before, end[at], latch].map(|id| id.0),
            );
        }
        self.code.splice(phis_at..phis_at, words);
        end
    }

    fn evaluate(&mut self, ty: Type, expression: &Expression) -> Id {
        match expression {
            Expression::Apply(op, operands) => {
                let operands = self.words(operands);
                let id = self.typed(*op, ty, &operands);
                let rounds = ty.scalar.class() == Class::Float
                    && matches!(op, Op::FAdd | Op::FSub | Op::FMul);
                match (rounds && self.config.deterministic, self.module.host.is_kernel) {
                    (true, true) => self.module.decorate(
                        id,
                        Decoration::FPFastMathMode,
                        &[FPFastMathMode::NONE.bits()],
                    ),
                    (true, false) => self.module.decorate(id, Decoration::NoContraction, &[]),
                    (false, _) => {}
                }
                id
            }
            Expression::Component(vector, at) => {
                let vector = self.id(*vector);
                self.typed(Op::CompositeExtract, ty, &[vector.0, (*at).into()])
            }
            Expression::Subgroup(op, operation, operands) => {
                let class = LaneOp::instructions()
                    .find(|own| own.opcode() == Some(*op))
                    .and_then(LaneOp::class);
                let classes =
                    SubgroupOps::CLASSES.into_iter().filter(|(ops, ..)| Some(*ops) == class);
                classes.for_each(|(.., capability)| self.module.require(capability));
                self.module.out.uses_subgroups = true;
                let mut words = vec![self.module.word(Scope::Subgroup as u32)];
                words.extend(operation.map(|operation| operation as u32));
                words.extend(self.words(operands));
                self.typed(*op, ty, &words)
            }
            Expression::BuiltIn(builtin) => self.builtin(*builtin),
            Expression::Load(variable) => {
                self.usage.reads_width |= *variable == Variable::Width;
                self.usage.reads_shape |= *variable == Variable::Shape;
                let variable = self.global(Global::State(*variable));
                self.typed(Op::Load, ty, &[variable.id.0])
            }
            Expression::Read(address) => {
                let operands = vec![self.pointer(*address)];
                self.read(ty, address.array, &self.with_access(operands))
            }
            Expression::VolatileRead(address) => {
                let operands = [self.pointer(*address), MemoryAccess::VOLATILE.bits()];
                self.read(ty, address.array, &operands)
            }
            Expression::ItemCount => self.item_count(),
            Expression::Item(index) => {
                let index = self.id(*index);
                self.item(index)
            }
        }
    }

    /// The host's own type for the cells of an array that it lends.
    fn cell_type(&self, array: Array) -> Option<Id> {
        self.usage
            .lent
            .as_ref()
            .filter(|_| array.region == Region::Lent)
            .map(|lent| lent.scalar_type)
    }

    fn read(&mut self, ty: Type, array: Array, operands: &[u32]) -> Id {
        let own = self.module.ty(ty);
        let stored = self.cell_type(array).unwrap_or(own);
        let value = self.instruction(Op::Load, stored, operands);
        self.retype(value, stored, own)
    }

    fn pointer(&mut self, Address { array, index, .. }: Address) -> u32 {
        let cell = self.cell_type(array).unwrap_or(self.module.ty(array.cell));
        let (ty, index) = (self.module.pointer(StorageClass::Workgroup, cell), self.id(index).0);
        let operands: Vec<u32> =
            match self.usage.lent.clone().filter(|_| array.region == Region::Lent) {
                Some(lent) => {
                    let mut step = |index, op, by: Option<u32>| {
                        let by = by.map(|by| self.module.word(by));
                        by.map_or(index, |by| self.typed(op, Type::WORD, &[index, by]).0)
                    };
                    let level = |(stride, len)| {
                        let above = step(index, Op::UDiv, stride);
                        step(above, Op::UMod, len)
                    };
                    [lent.variable.0].into_iter().chain(lent.levels().map(level)).collect()
                }
                None => {
                    let (variable, member) = self.usage.arrays[&array];
                    [variable.0]
                        .into_iter()
                        .chain(member.map(|member| self.module.word(member)))
                        .chain([index])
                        .collect()
                }
            };
        self.usage.globals.insert(Id(operands[0]));
        self.instruction(Op::AccessChain, ty, &operands).0
    }

    fn with_access(&self, mut operands: Vec<u32>) -> Vec<u32> {
        if self.config.deterministic && self.config.needs(Workaround::VolatileFloatLoops) {
            operands.push(MemoryAccess::VOLATILE.bits());
        }
        // The barriers make it available and visible. Asking for that on each access as well gives
        // wrong results on lavapipe 22.3.
        if self.module.host.vulkan_memory_model {
            operands.push(MemoryAccess::NON_PRIVATE_POINTER.bits());
        }
        operands
    }

    fn barrier(&mut self, scope: Scope) {
        let host = &self.module.host;
        let mut semantics = MemorySemantics::WORKGROUP_MEMORY;
        semantics |= match host.wants_sequential_barriers {
            true => MemorySemantics::SEQUENTIALLY_CONSISTENT,
            false => MemorySemantics::ACQUIRE_RELEASE,
        };
        if host.vulkan_memory_model {
            semantics |= MemorySemantics::MAKE_AVAILABLE | MemorySemantics::MAKE_VISIBLE;
        }
        let operands =
            [scope as u32, scope as u32, semantics.bits()].map(|word| self.module.word(word));
        self.statement(Op::ControlBarrier, &operands);
    }
}
