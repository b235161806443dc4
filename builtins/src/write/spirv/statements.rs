//! Turns a body's statements into instructions.

use super::{function::Function, globals::Global, module::encode};
use crate::{
    build::{
        Array, Region, Unrolling, Value, Variable,
        code::{Address, Block, Expression, Loop, Statement},
    },
    call::{Combiner, Id},
    catalogue::{Class, LaneOp, Scope, Type},
    lent::Lent,
    target::{SubgroupOps, Workaround},
};
use rspirv::spirv::{
    Decoration, FPFastMathMode, LoopControl, MemoryAccess, MemorySemantics, Op, StorageClass,
};

impl Function<'_> {
    /// Writes a block's statements, and returns the ids of its values.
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
                let value = self.id(*value);
                let body_type = self.module.ty(address.array.cell);
                let stored_type = self.lent_cell_type(address.array).unwrap_or(body_type);
                let value = self.retype(value, body_type, stored_type);
                let operands = vec![self.pointer(*address), value.0];
                self.statement(Op::Store, &self.with_access(operands));
            }
            Statement::Atomic(op, address, word) => {
                let scope = self.module.word(Scope::Workgroup as u32);
                let relaxed = self.module.word(MemorySemantics::empty().bits());
                let operands = [self.pointer(*address), scope, relaxed, self.id(*word).0];
                match op {
                    Op::AtomicStore => self.statement(*op, &operands),
                    _ => _ = self.typed(*op, Type::WORD, &operands),
                }
            }
            Statement::SetItem(array, index, item) => self.set_item(*array, *index, *item),
            Statement::Barrier(scope) => self.barrier(*scope),
            Statement::ReadUniform(array, cells) => {
                self.barrier(Scope::Workgroup);
                for (value, index) in cells {
                    let address = Address::at(*array, *index);
                    self.lower(&Statement::Let(*value, Expression::Read(address)), None);
                }
                self.barrier(Scope::Workgroup);
            }
            Statement::If { condition, arms, results } => {
                let types: Vec<Id> =
                    results.iter().map(|result| self.module.ty(result.ty)).collect();
                let condition = self.id(*condition);
                let has_else = !arms[1].statements.is_empty();
                let ids = self.fork(condition, &types, has_else, |this, arm| {
                    this.block(&arms[arm], combiner)
                });
                self.bind(results, &ids);
            }
            Statement::Loop(repeated) => self.lower_loop(repeated, combiner),
            Statement::Combine { operands, results } => {
                let operands = self.ids(&operands.concat());
                let mut ids = match combiner {
                    Some(combiner) => self.combine(combiner, operands),
                    None => operands,
                };
                // A Kernel's comparator returns a word.
                if self.module.host.is_kernel && results[0].ty == Type::BOOL {
                    let zero = self.module.word(0);
                    ids = vec![self.typed(Op::INotEqual, Type::BOOL, &[ids[0].0, zero])];
                }
                self.bind(results, &ids);
            }
        }
    }

    fn lower_loop(&mut self, repeated: &Loop, combiner: Option<&Combiner>) {
        let header = self.module.fresh();
        let body = self.module.fresh();
        let latch = self.module.fresh();
        let merge = self.module.fresh();
        let phis: Vec<Id> = repeated.carried.iter().map(|_| self.module.fresh()).collect();
        let start = self.ids(&repeated.start);
        let preheader = self.jump(header);
        self.bind(&repeated.carried, &phis);

        self.begin(header);
        let phi_position = self.code.len();
        let control = match repeated.unrolling {
            Unrolling::Allowed => LoopControl::NONE,
            Unrolling::Forbidden => LoopControl::DONT_UNROLL,
            Unrolling::Requested => LoopControl::UNROLL,
        };
        self.statement(Op::LoopMerge, &[merge.0, latch.0, control.bits()]);
        self.jump(body);
        self.begin(body);
        let end = self.block(&repeated.body, combiner);
        let repeats = self.id(repeated.repeats);
        self.jump(latch);
        self.begin(latch);
        self.statement(Op::BranchConditional, &[repeats.0, header.0, merge.0]);
        self.begin(merge);

        // The phis name the body's values, so they can only be put into the header now.
        let mut phi_words = Vec::new();
        for (index, value) in repeated.carried.iter().enumerate() {
            let ty = self.module.ty(value.ty);
            let operands = [ty, phis[index], start[index], preheader, end[index], latch];
            encode(&mut phi_words, Op::Phi, &operands.map(|id| id.0));
        }
        self.code.splice(phi_position..phi_position, phi_words);
        self.bind(&repeated.results, &end);
    }

    /// Stops the driver from fusing or reordering a floating-point operation.
    fn forbid_contraction(&mut self, id: Id) {
        if self.module.host.is_kernel {
            self.module.decorate(id, Decoration::FPFastMathMode, &[FPFastMathMode::NONE.bits()]);
        } else {
            self.module.decorate(id, Decoration::NoContraction, &[]);
        }
    }

    /// Declares the capability that a subgroup instruction needs.
    fn require_subgroup_op(&mut self, op: Op) {
        let lane_op = LaneOp::instructions().find(|lane_op| lane_op.opcode() == Some(op));
        let needed = lane_op.and_then(LaneOp::class);
        for (class, _, capability) in SubgroupOps::CLASSES {
            if Some(class) == needed {
                self.module.require(capability);
            }
        }
        self.module.out.uses_subgroups = true;
    }

    fn evaluate(&mut self, ty: Type, expression: &Expression) -> Id {
        match expression {
            Expression::Apply(op, operands) => {
                let operands = self.words(operands);
                let id = self.typed(*op, ty, &operands);
                let rounds = ty.scalar.class() == Class::Float
                    && matches!(op, Op::FAdd | Op::FSub | Op::FMul);
                if rounds && self.config.deterministic {
                    self.forbid_contraction(id);
                }
                id
            }
            Expression::Component(vector, index) => {
                let vector = self.id(*vector);
                self.typed(Op::CompositeExtract, ty, &[vector.0, (*index).into()])
            }
            Expression::Subgroup(op, operation, operands) => {
                self.require_subgroup_op(*op);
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
            Expression::Item(array, index) => self.item(*array, *index, ty),
        }
    }

    /// The host's array, if `array` is the one that it has lent.
    fn lent(&self, array: Array) -> Option<&Lent> {
        self.usage.lent.as_ref().filter(|_| array.region == Region::Lent)
    }

    /// The host's own type for the cells of that array.
    fn lent_cell_type(&self, array: Array) -> Option<Id> {
        self.lent(array).map(|lent| lent.scalar_type)
    }

    fn read(&mut self, ty: Type, array: Array, operands: &[u32]) -> Id {
        let body_type = self.module.ty(ty);
        let stored_type = self.lent_cell_type(array).unwrap_or(body_type);
        let value = self.instruction(Op::Load, stored_type, operands);
        self.retype(value, stored_type, body_type)
    }

    /// The variable and the indices that reach word number `index` of the host's nested arrays.
    fn lent_access_chain(&mut self, lent: &Lent, index: u32) -> Vec<u32> {
        let mut chain = vec![lent.variable.0];
        for level in lent.levels() {
            let mut level_index = index;
            for (op, operand) in [(Op::UDiv, level.divisor), (Op::UMod, level.modulus)] {
                if let Some(operand) = operand {
                    let operand = self.module.word(operand);
                    level_index = self.typed(op, Type::WORD, &[level_index, operand]).0;
                }
            }
            chain.push(level_index);
        }
        chain
    }

    /// The id of a pointer to a cell of scratch.
    fn pointer(&mut self, Address { array, index, .. }: Address) -> u32 {
        let body_type = self.module.ty(array.cell);
        let cell_type = self.lent_cell_type(array).unwrap_or(body_type);
        let pointer_type = self.module.pointer(StorageClass::Workgroup, cell_type);
        let index = self.id(index).0;
        let chain = if let Some(lent) = self.lent(array).cloned() {
            self.lent_access_chain(&lent, index)
        } else {
            let home = self.usage.arrays[&array];
            let mut chain = vec![home.variable.0];
            chain.extend(home.member.map(|member| self.module.word(member)));
            chain.push(index);
            chain
        };
        self.usage.globals.insert(Id(chain[0]));
        self.instruction(Op::AccessChain, pointer_type, &chain).0
    }

    /// Adds the memory operands that a load or a store of scratch needs.
    fn with_access(&self, mut operands: Vec<u32>) -> Vec<u32> {
        if self.config.deterministic && self.config.needs(Workaround::VolatileFloatLoops) {
            operands.push(MemoryAccess::VOLATILE.bits());
        }
        // Our barriers make the write available and visible. Asking for that on each access as well
        // gives wrong results on one driver, which `docs/drivers.md` lists.
        if self.module.host.vulkan_memory_model {
            operands.push(MemoryAccess::NON_PRIVATE_POINTER.bits());
        }
        operands
    }

    fn barrier(&mut self, scope: Scope) {
        let host = &self.module.host;
        let mut semantics = MemorySemantics::WORKGROUP_MEMORY;
        semantics |= if host.wants_sequential_barriers {
            MemorySemantics::SEQUENTIALLY_CONSISTENT
        } else {
            MemorySemantics::ACQUIRE_RELEASE
        };
        if host.vulkan_memory_model {
            semantics |= MemorySemantics::MAKE_AVAILABLE | MemorySemantics::MAKE_VISIBLE;
        }
        let operands =
            [scope as u32, scope as u32, semantics.bits()].map(|word| self.module.word(word));
        self.statement(Op::ControlBarrier, &operands);
    }
}
