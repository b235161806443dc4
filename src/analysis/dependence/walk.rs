//! The pass over each function's blocks. It takes the instructions whose place matters.

use super::{
    builder::{Builder, Context, Memory},
    fields::Fields,
};
use crate::{
    analysis::{
        blocks::Blocks,
        graph::{Edge, Function, Graph, Port, Watched},
    },
    find::Position,
};
use spirv_group_builtins::spirv::Op;

/// `order` has each function after those that it calls.
pub fn build<'a>(context: &Context<'a, '_>, order: &[usize]) -> Graph<'a> {
    let module = context.module;
    let mut builder = Builder {
        context,
        fields: Fields::new(module),
        graph: Graph::default(),
        first_nodes: vec![0; module.bound as usize],
        pending: vec![],
        number: 0,
        function: Function::default(),
        memory: Memory::default(),
        block: 0,
    };
    builder.graph.functions.resize_with(module.functions.len(), Function::default);
    order.iter().for_each(|number| builder.read_function(*number));
    builder.graph
}

impl<'a> Builder<'a, '_> {
    fn read_function(&mut self, number: usize) {
        let (module, own) = (self.context.module, &self.context.module.functions[number]);
        let (blocks, (result, parameters)) = (Blocks::new(module, own), module.signature(own));
        (self.number, self.memory) = (number, Memory::default());
        self.function.nodes = self.graph.add(2 * blocks.list.len());
        let has_result = module.definition(result).is_some_and(|ty| !ty.is(Op::TypeVoid));
        let result = self.graph.add(if has_result { self.fields.count(result) } else { 0 });
        self.function.outputs.extend(result.enumerate().map(|(at, node)| (Port::Result(at), node)));
        for (at, parameter) in parameters.iter().enumerate() {
            self.memory.parameters.insert(parameter.id(2), at);
            let nodes = self.value(parameter.id(2)).enumerate();
            self.function
                .inputs
                .extend(nodes.map(|(field, node)| (Port::Argument(at, field), node)));
        }
        for (at, block) in blocks.list.iter().enumerate() {
            self.block = at;
            block
                .deciders
                .iter()
                .for_each(|decider| self.graph.uses(self.exit(*decider), self.runs(at)));
            let mut line = None;
            for instruction in module.instructions(block.span.clone()) {
                line = if module.marks_line(instruction) { Some(instruction) } else { line };
                self.visit(Position { function: number, instruction, line });
            }
        }
        self.expand(&blocks);
        self.resolve(&blocks);
        self.note_deciding_branches(&blocks);
        self.function.nodes.end = self.graph.rules.len();
        self.graph.functions[number] = std::mem::take(&mut self.function);
    }

    fn visit(&mut self, at: Position<'a>) {
        let (own, found, runs) = (at.instruction, self.context.found, self.runs(self.block));
        let Some(op) = own.op() else { return };
        if let Some(site) = found.site(own) {
            return self.site(at, site);
        }
        match op {
            Op::Load => {
                let result = self.value(own.id(2));
                self.load(own.id(3), own.word(4), result);
            }
            Op::Store => self.store(own.id(1), |this| this.value(own.id(2))),
            Op::Variable if own.words.len() > 4 => {
                self.store(own.id(2), |this| this.value(own.id(4)))
            }
            Op::CopyMemory | Op::CopyMemorySized => {
                let count = self
                    .target(own.id(2))
                    .filter(|_| op == Op::CopyMemory)
                    .map_or(1, |from| from.fields.len());
                let value = self.graph.add(count);
                self.load(own.id(2), 0, value.clone());
                self.store(own.id(1), |_| value);
            }
            Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain
            | Op::Bitcast
            | Op::PtrCastToGeneric
            | Op::CopyObject => self.follow_pointer(op, own),
            Op::BranchConditional | Op::Switch => {
                let condition = self.value(own.id(1));
                self.graph.uses(condition, runs.end..runs.end + 1);
                self.function.branches.push((runs.end, at, false));
            }
            Op::ReturnValue => {
                let first = self.function.outputs.first().map_or(0, |(_, node)| *node);
                let (value, result) =
                    (self.value(own.id(1)), first..first + self.function.outputs.len());
                self.graph.pairs(value, Edge::Copy, result.clone());
                self.graph.uses(runs, result);
            }
            Op::FunctionCall => self.callee(own).map_or((), |callee| self.call(at, callee)),
            Op::ControlBarrier | Op::MemoryBarrier if found.is_subgroup_barrier(own) => {
                self.function.watched.push(Watched { at, runs: runs.start, operands: vec![] })
            }
            _ => {}
        }
    }

    fn note_deciding_branches(&mut self, blocks: &Blocks) {
        let Function { nodes, branches, calls, watched, .. } = &mut self.function;
        let calls =
            calls.iter().filter(|call| self.context.reaches[call.callee]).map(|call| call.runs);
        let mut work: Vec<usize> = calls
            .chain(watched.iter().map(|own| own.runs))
            .map(|runs| (runs - nodes.start) / 2)
            .collect();
        while let Some(block) = work.pop() {
            for &decider in &blocks.list[block].deciders {
                let found =
                    branches.binary_search_by_key(&(nodes.start + 2 * decider + 1), |own| own.0);
                if found.is_ok_and(|at| !std::mem::replace(&mut branches[at].2, true)) {
                    work.push(decider);
                }
            }
        }
    }
}
