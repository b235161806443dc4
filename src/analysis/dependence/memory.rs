//! Loads and stores. An invocation's own variables are followed field by field; what it reads of
//! shared memory depends only on the address.

use super::builder::{Builder, Cell, Target};
use crate::{
    analysis::{
        blocks::{Blocks, returns},
        graph::{Edge, Node, Port},
        sources::{self, Source},
    },
    module::Instruction,
};
use rustc_hash::FxHashMap;
use spirv_group_builtins::{
    Id,
    spirv::{MemoryAccess, Op, StorageClass},
};
use std::ops::Range;

impl Builder<'_, '_> {
    fn is_input(&self, variable: Id) -> bool {
        let module = self.context.module;
        // DPC++ keeps built-ins in global memory.
        module.definition(variable).is_some_and(|own| {
            own.is(Op::Variable)
                && own.word(3) != StorageClass::Function as u32
                && own.word(3) != StorageClass::Output as u32
                && (own.word(3) == StorageClass::Input as u32 || module.builtin(variable).is_some())
        })
    }

    /// `None` for memory that invocations share.
    pub fn target(&self, pointer: Id) -> Option<Target> {
        let module = self.context.module;
        let Some(root) = module
            .definition(pointer)
            .filter(|root| root.is(Op::Variable) || root.is(Op::FunctionParameter))
        else {
            return self.memory.targets.get(&pointer).cloned();
        };
        let ty = module.definition(root.id(1)).filter(|ty| ty.is(Op::TypePointer))?;
        let is_own = [StorageClass::Function, StorageClass::Private]
            .iter()
            .any(|own| *own as u32 == ty.word(2));
        (is_own || self.is_input(pointer)).then(|| Target {
            variable: pointer,
            fields: 0..self.fields.count(ty.id(3)),
            ty: Some(ty.id(3)),
        })
    }

    /// Notes where an access chain or a cast of a pointer leads.
    pub fn follow_pointer(&mut self, op: Op, instruction: Instruction) {
        let (module, Some(mut target)) = (self.context.module, self.target(instruction.id(3)))
        else {
            return;
        };
        let is_zero = |index: &u32| module.constant(Id(*index)) == Some(0);
        let indices = match (op, instruction.from(4)) {
            (
                Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject | Op::PtrCastToGeneric,
                indices,
            ) => indices,
            (Op::PtrAccessChain | Op::InBoundsPtrAccessChain, [element, indices @ ..])
                if is_zero(element) =>
            {
                indices
            }
            _ => {
                // It may lead anywhere in its variable.
                target = Target { ty: None, ..self.target(target.variable).unwrap_or(target) };
                &[]
            }
        };
        for index in indices {
            let known = target.ty.zip(module.constant(Id(*index)));
            match known.and_then(|(ty, index)| self.fields.part(module, ty, index, &target.fields))
            {
                Some((ty, fields)) => (target.ty, target.fields) = (Some(ty), fields),
                None => target.ty = None,
            }
        }
        self.memory.targets.insert(instruction.id(2), target);
    }

    fn read(&mut self, cell: Cell, block: usize) -> Node {
        let known = self
            .memory
            .latest
            .get(&(cell, block))
            .or_else(|| self.memory.entering.get(&(cell, block)));
        if let Some(node) = known {
            return *node;
        }
        let (context, node) = (self.context, self.graph.add(1).start);
        self.memory.entering.insert((cell, block), node);
        if !self.is_input(cell.0) {
            self.memory.unresolved.push((cell, block, node));
            return node;
        }
        match sources::input(
            context.module,
            cell.0,
            cell.1,
            context.workgroups.extents[self.number],
            context.among,
        ) {
            Ok(value) => {
                self.graph.know(node, value, context.module.builtin(cell.0).map(Source::BuiltIn))
            }
            Err(source) => self.mark(node..node + 1, source),
        }
        node
    }

    /// Makes `result` what a target holds now.
    pub fn fetch(&mut self, Target { variable, fields, ty }: Target, result: Range<Node>) {
        let is_exact = ty.is_some() && fields.len() == result.len();
        let hub = if is_exact { 0..0 } else { self.graph.add(1) };
        for (at, field) in fields.enumerate() {
            let cell = self.read((variable, field), self.block);
            match is_exact {
                true => self.graph.connect(cell, Edge::Copy, result.start + at),
                false => self.graph.connect(cell, Edge::Use, hub.start),
            }
        }
        self.graph.uses(hub, result);
    }

    /// Gives a target this value.
    pub fn assign(
        &mut self,
        Target { variable, fields, ty }: Target,
        value: Range<Node>,
        address: Range<Node>,
    ) {
        let nodes = self.graph.add(fields.len());
        match ty {
            Some(_) => self.graph.pairs(value, Edge::Copy, nodes.clone()),
            None => self.graph.uses(value, nodes.clone()),
        }
        self.graph.uses(address, nodes.clone());
        self.graph.uses(self.runs(self.block), nodes.clone());
        for (field, node) in fields.zip(nodes) {
            if ty.is_none() {
                let old = self.read((variable, field), self.block);
                self.graph.connect(old, Edge::Use, node);
            }
            self.memory.latest.insert(((variable, field), self.block), node);
        }
    }

    /// The nodes of a pointer. A variable's own are of no interest.
    fn address(&mut self, pointer: Id) -> Range<Node> {
        let is_variable =
            self.context.module.definition(pointer).is_some_and(|own| own.is(Op::Variable));
        if is_variable { 0..0 } else { self.value(pointer) }
    }

    pub fn load(&mut self, pointer: Id, access: u32, result: Range<Node>) {
        let address = self.address(pointer);
        self.graph.uses(address, result.clone());
        match self.target(pointer) {
            Some(target) => self.fetch(target, result),
            None if access & MemoryAccess::VOLATILE.bits() != 0
                || self.context.module.is_volatile(pointer) =>
            {
                self.mark(result, Source::Volatile)
            }
            None => {}
        }
    }

    pub fn store(&mut self, pointer: Id, value: impl FnOnce(&mut Self) -> Range<Node>) {
        if let Some(target) = self.target(pointer) {
            let (value, address) = (value(self), self.address(pointer));
            self.assign(target, value, address);
        }
    }

    fn as_port(&self, (variable, field): Cell) -> Option<Port> {
        let is_global =
            |own: Instruction| own.is(Op::Variable) && own.word(3) == StorageClass::Private as u32;
        let global = self
            .context
            .module
            .definition(variable)
            .is_some_and(is_global)
            .then_some(Port::Global(variable, field));
        self.memory.parameters.get(&variable).map(|at| Port::Pointee(*at, field)).or(global)
    }

    /// Joins each read of a variable to the writes that reach it, and lists what callers give and get.
    pub fn resolve(&mut self, blocks: &Blocks) {
        // Most variables get their values in one block, and then no path needs following.
        let mut writers = FxHashMap::<Cell, Option<Node>>::default();
        for ((cell, _), node) in &self.memory.latest {
            writers.entry(*cell).and_modify(|only| *only = None).or_insert(Some(*node));
        }
        let mut written: Vec<(Port, Cell)> =
            writers.keys().filter_map(|cell| Some((self.as_port(*cell)?, *cell))).collect();
        written.sort_unstable();
        let exits: Vec<usize> = (0..blocks.list.len())
            .filter(|at| !written.is_empty() && returns(blocks.list[*at].end))
            .collect();
        for (port, cell) in written {
            let node = self.graph.add(1).start;
            for exit in &exits {
                let end = self.read(cell, *exit);
                self.graph.connect(end, Edge::Copy, node);
            }
            self.function.outputs.push((port, node));
        }
        let mut inputs = FxHashMap::<Port, Node>::default();
        while let Some((cell, block, node)) = self.memory.unresolved.pop() {
            let (port, writer) = (self.as_port(cell), writers.get(&cell).copied());
            match (port, writer) {
                (None, Some(Some(only))) => self.graph.connect(only, Edge::Copy, node),
                (_, None) => {}
                _ => {
                    for before in &blocks.list[block].predecessors {
                        let earlier = self.read(cell, *before);
                        self.graph.connect(earlier, Edge::Copy, node);
                    }
                }
            }
            if let Some(port) = port.filter(|_| writer.is_none() || block == 0) {
                let input = *inputs.entry(port).or_insert_with(|| {
                    self.function.inputs.push((port, self.graph.rules.len()));
                    self.graph.add(1).start
                });
                self.graph.connect(input, Edge::Copy, node);
            }
        }
    }
}
