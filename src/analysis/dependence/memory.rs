//! Loads and stores.
//!
//! An invocation's own variables are followed field by field. What it loads from memory that
//! invocations share depends only on the address, unless others may be writing there.

use super::builder::{Builder, Cell, Target};
use crate::{
    analysis::{
        graph::{Edge, Node, only},
        pointers::{Derivation, derivation, origin, storage_class},
        sources::{self, Source},
    },
    module::Instruction,
};
use spirv_group_builtins::{
    Id,
    spirv::{MemoryAccess, Op, StorageClass},
};
use std::ops::Range;

impl Builder<'_, '_> {
    fn is_input(&self, variable: Id) -> bool {
        let module = self.module;
        let is_variable =
            module.definition(variable).is_some_and(|definition| definition.is(Op::Variable));
        is_variable
            && match storage_class(module, variable) {
                Some(StorageClass::Input) => true,
                Some(StorageClass::Function | StorageClass::Output) | None => false,
                // DPC++ keeps its built-ins in global memory.
                Some(_) => module.builtin(variable).is_some(),
            }
    }

    /// The cells that a pointer leads to. `None` unless it leads into an input, or into a variable
    /// of the invocation's own that does not escape.
    pub fn target(&self, pointer: Id) -> Option<Target> {
        if let Some(target) = self.memory.targets.get(&pointer) {
            return Some(target.clone());
        }
        let variables = &self.program.variables;
        let is_followed =
            variables.root(self.module, pointer) == Some(pointer) && !variables.escapes(pointer);
        if !is_followed && !self.is_input(pointer) {
            return None;
        }
        let pointee = self.module.pointee(self.module.type_of(pointer)?)?;
        Some(Target { variable: pointer, fields: 0..self.fields.count(pointee), ty: Some(pointee) })
    }

    /// The target of a pointer that may lead anywhere in the same variable as `pointer`.
    pub fn anywhere_in(&self, pointer: Id) -> Option<Target> {
        let whole = self.target(self.target(pointer)?.variable)?;
        Some(Target { ty: None, ..whole })
    }

    /// Notes where an access chain or a cast of a pointer leads. Other instructions are ignored.
    pub fn follow_pointer(&mut self, instruction: Instruction) {
        let base = instruction.id(3);
        let target = match derivation(self.module, instruction) {
            None => None,
            Some(Derivation::Anywhere) => self.anywhere_in(base),
            Some(Derivation::Indexed(indices)) => self.target(base).map(|whole| {
                indices.iter().fold(whole, |target, index| self.index(target, Id(*index)))
            }),
        };
        self.memory.targets.extend(target.map(|target| (instruction.id(2), target)));
    }

    fn index(&self, whole: Target, index: Id) -> Target {
        let known = whole.ty.zip(self.module.constant(index));
        match known.and_then(|(ty, index)| self.fields.part(self.module, ty, index, &whole.fields))
        {
            Some((ty, fields)) => Target { fields, ty: Some(ty), ..whole },
            None => Target { ty: None, ..whole },
        }
    }

    fn read_input(&mut self, cell: Cell) -> Node {
        let node = self.graph.add_node();
        let extents = self.program.workgroups.extents[self.instance.function];
        match sources::input(self.module, cell.variable, cell.field, extents, self.among) {
            Ok(value) => {
                let built_in = self.module.builtin(cell.variable).map(Source::BuiltIn);
                self.graph.set_known(node, value, built_in);
            }
            Err(source) => self.mark(only(node), source),
        }
        node
    }

    /// Makes `result` what a target holds now.
    pub fn fetch(&mut self, Target { variable, fields, ty }: Target, result: Range<Node>) {
        let is_input = self.is_input(variable);
        let is_exact = ty.is_some() && fields.len() == result.len();
        let hub = (!is_exact).then(|| self.graph.add_node());
        for (position, field) in fields.enumerate() {
            let cell = Cell { variable, field };
            let held =
                if is_input { self.read_input(cell) } else { self.read_cell(cell, self.block) };
            match hub {
                Some(hub) => self.graph.connect(held, Edge::Use, hub),
                None => self.graph.connect(held, Edge::Copy, result.start + position),
            }
        }
        if let Some(hub) = hub {
            self.graph.connect_all(only(hub), result);
        }
    }

    /// Gives a target this value. `address` has the nodes on which the choice of cells depends.
    pub fn assign(&mut self, target: Target, value: Range<Node>, address: Range<Node>) {
        let Target { variable, fields, ty } = target;
        let is_exact = ty.is_some();
        let stored = self.graph.add_nodes(fields.len());
        if is_exact {
            self.graph.connect_pairs(value, Edge::Copy, stored.clone());
        } else {
            self.graph.connect_all(value, stored.clone());
        }
        self.graph.connect_all(address, stored.clone());
        self.depend_on_block(stored.clone());
        for (field, node) in fields.zip(stored) {
            let cell = Cell { variable, field };
            // The store may miss this cell, which then keeps its old value.
            if !is_exact {
                let old = self.read_cell(cell, self.block);
                self.graph.connect(old, Edge::Use, node);
            }
            self.write_cell(cell, node);
        }
    }

    /// The nodes of a pointer. A variable's own address never diverges, so it needs none.
    pub fn address(&mut self, pointer: Id) -> Range<Node> {
        match self.module.definition(pointer) {
            Some(definition) if definition.is(Op::Variable) => 0..0,
            _ => self.value(pointer),
        }
    }

    pub fn load(&mut self, pointer: Id, access: MemoryAccess, result: Range<Node>) {
        let address = self.address(pointer);
        self.graph.connect_all(address, result.clone());
        if let Some(target) = self.target(pointer) {
            self.fetch(target, result);
        } else if let Some(source) = self.divergence_of_memory(pointer, access) {
            self.mark(result, source);
        }
    }

    /// Why invocations may load different values through the same pointer.
    fn divergence_of_memory(&self, pointer: Id, access: MemoryAccess) -> Option<Source> {
        let module = self.module;
        let class = storage_class(module, origin(module, pointer).root);
        if !class.is_some_and(sources::is_shared) {
            Some(Source::UntracedMemory)
        } else if access.contains(MemoryAccess::VOLATILE) || module.is_volatile(pointer) {
            Some(Source::Volatile)
        } else {
            let is_raced = self.program.races.affects_load(self.instance.function, pointer, access);
            is_raced.then_some(Source::Race)
        }
    }

    /// `value` makes the nodes of what is stored. It is only called if they matter.
    pub fn store(&mut self, pointer: Id, value: impl FnOnce(&mut Self) -> Range<Node>) {
        if let Some(target) = self.target(pointer) {
            let value = value(self);
            let address = self.address(pointer);
            self.assign(target, value, address);
        }
    }

    /// A store that may start at `pointer` and run on past its pointee.
    pub fn store_run(&mut self, pointer: Id, value: Range<Node>) {
        if let Some(target) = self.anywhere_in(pointer) {
            let address = self.address(pointer);
            self.assign(target, value, address);
        }
    }

    pub fn copy_memory(&mut self, copy: Instruction) {
        let destination = copy.id(1);
        let copied = copy.id(2);
        if copy.is(Op::CopyMemory) {
            let count = self.target(copied).map_or(1, |target| target.fields.len());
            let value = self.graph.add_nodes(count);
            self.load(copied, MemoryAccess::from_bits_retain(copy.word(3)), value.clone());
            return self.store(destination, |_| value);
        }
        // A copy of a number of bytes may run past the pointees of both its pointers.
        let value = only(self.graph.add_node());
        let size = self.value(copy.id(3));
        self.graph.connect_all(size, value.clone());
        let loaded = only(self.graph.add_node());
        self.load(copied, MemoryAccess::from_bits_retain(copy.word(4)), loaded.clone());
        self.graph.connect_all(loaded, value.clone());
        if let Some(whole) = self.anywhere_in(copied) {
            self.fetch(whole, value.clone());
        }
        self.store_run(destination, value);
    }
}
