//! The pass over each instance's blocks. It takes the instructions whose place in the code matters.

use super::{
    builder::{Builder, Memory, Shared},
    fields::Fields,
};
use crate::{
    analysis::{
        graph::{Branch, Edge, Graph, Node, OverBudget, Part, Port, Watched, only},
        instances::Instance,
        private_variables::result_pointer,
        program::Program,
        sources::{Among, Source, Spread},
    },
    find::Position,
    module::Instruction,
};
use rustc_hash::FxHashMap;
use spirv_group_builtins::{
    Id,
    spirv::{MemoryAccess, Op},
};
use std::ops::Range;

/// Fills an empty graph. `instances` has each instance after those that it calls.
pub fn build<'a>(
    program: &Program<'a, '_>,
    instances: &[Instance],
    among: Among,
    graph: Graph<'a>,
) -> Result<Graph<'a>, OverBudget> {
    let module = program.outline.module;
    let mut shared =
        Shared { graph, fields: Fields::new(module), coarse_cells: FxHashMap::default() };
    for instance in instances {
        let builder = Builder {
            module,
            program,
            instance,
            blocks: &program.outline.blocks[instance.function],
            among,
            graph: &mut shared.graph,
            fields: &shared.fields,
            coarse_cells: &mut shared.coarse_cells,
            part: Part::default(),
            values: FxHashMap::default(),
            unexpanded: Vec::new(),
            memory: Memory::default(),
            block: 0,
        };
        builder.add_part()?;
    }
    Ok(shared.graph)
}

impl<'a> Builder<'a, '_> {
    fn add_part(mut self) -> Result<(), OverBudget> {
        let decides_site = self.add_control();
        let result = self.add_signature();
        for (block, decides_site) in decides_site.into_iter().enumerate() {
            if self.instance.flow.is_live(block) {
                self.block = block;
                self.read_block(&result, decides_site)?;
            }
        }
        self.expand_values()?;
        self.resolve_reads()?;
        if self.instance.is_root {
            // Nothing is known of the values that unseen callers pass, except that they are uniform.
            for (_, input) in &self.part.inputs {
                let passed = self.graph.add_node();
                self.graph.connect(passed, Edge::Copy, *input);
            }
        }
        self.part.nodes.end = self.graph.rules.len();
        self.graph.parts.push(self.part);
        Ok(())
    }

    /// Adds the nodes of blocks and branches. Gives, for each block, whether its branch decides if
    /// a site is reached.
    fn add_control(&mut self) -> Vec<bool> {
        let Instance { function, flow, .. } = self.instance;
        let outline = &self.program.outline;
        let control = outline.control(*function, flow);
        self.part.nodes = self.graph.add_nodes(control.node_count);
        let first = self.part.nodes.start;
        for (from, to) in &control.edges {
            self.graph.connect(first + from, Edge::Use, first + to);
        }
        outline.deciding_branches(*function, flow, &control)
    }

    /// Makes inputs of the parameters, and outputs of the result. Gives the result's nodes.
    fn add_signature(&mut self) -> Range<Node> {
        let module = self.module;
        let (result_type, parameters) = module.signature(&module.functions[self.instance.function]);
        for (parameter, declaration) in parameters.iter().enumerate() {
            self.memory.parameters.insert(declaration.id(2), parameter);
            for (field, node) in self.value(declaration.id(2)).enumerate() {
                self.part.inputs.push((Port::Argument { parameter, field }, node));
            }
        }
        let is_void = module.definition(result_type).is_none_or(|ty| ty.is(Op::TypeVoid));
        let result = self.graph.add_nodes(if is_void { 0 } else { self.fields.count(result_type) });
        for (field, node) in result.clone().enumerate() {
            self.part.outputs.push((Port::Result { field }, node));
        }
        result
    }

    fn read_block(&mut self, result: &Range<Node>, decides_site: bool) -> Result<(), OverBudget> {
        let function = self.instance.function;
        let block = &self.blocks.list[self.block];
        let outline = &self.program.outline;
        let mut terminator = None;
        for at in outline.positions(function, self.block) {
            terminator = Some(at);
            self.visit(at);
            self.graph.check_budget()?;
        }
        let Some(at) = terminator else { return Ok(()) };

        let taken = &self.instance.flow.successors[self.block];
        let is_left_out =
            |to: &usize| outline.is_exit(function, self.block, *to) && !taken.contains(to);
        if block.successors.iter().any(is_left_out) {
            let node = self.graph.add_node();
            let condition = self.value(block.terminator.id(1));
            self.graph.connect_all(condition, only(node));
            self.depend_on_block(only(node));
            self.part.exits.push((at, node));
        }
        if outline.calls_terminator(function, self.block) {
            self.mark(only(self.runs(self.block)), Source::Termination);
        }
        if self.instance.flow.is_conditional[self.block] {
            let condition = self.value(block.terminator.id(1)).start;
            let node = self.branch(self.block);
            self.graph.connect(condition, Edge::Use, node);
            let runs = self.runs(self.block);
            self.part.branches.push(Branch { at, node, condition, runs, decides_site });
        } else if block.terminator.is(Op::ReturnValue) {
            let value = self.value(block.terminator.id(1));
            self.graph.connect_pairs(value, Edge::Copy, result.clone());
            self.depend_on_block(result.clone());
        }
        Ok(())
    }

    fn visit(&mut self, at: Position<'a>) {
        let instruction = at.instruction;
        let found = self.program.outline.found;
        if let Some(site) = found.site(instruction) {
            return self.site(at, site);
        }
        match instruction.op() {
            Some(Op::Load) => {
                let result = self.value(instruction.id(2));
                let access = MemoryAccess::from_bits_retain(instruction.word(4));
                self.load(instruction.id(3), access, result);
            }
            Some(Op::Store) => {
                self.store(instruction.id(1), |builder| builder.value(instruction.id(2)));
            }
            Some(Op::Variable) if instruction.words.len() > 4 => {
                self.store(instruction.id(2), |builder| builder.value(instruction.id(4)));
            }
            Some(Op::CopyMemory | Op::CopyMemorySized) => self.copy_memory(instruction),
            Some(Op::ExtInst) => self.store_second_result(instruction),
            Some(Op::FunctionCall) => {
                if let Some(callee) = self.instance.callees.get(&instruction.at) {
                    self.call(at, *callee);
                }
            }
            _ if found.is_subgroup_barrier(instruction) => {
                let runs = self.runs(self.block);
                self.part.watched.push(Watched { at, runs, operands: vec![] });
            }
            _ => self.follow_pointer(instruction),
        }
    }

    /// `modf` and its like write a second result, which follows from their other operands.
    fn store_second_result(&mut self, instruction: Instruction) {
        let Some(pointer) = result_pointer(self.module, instruction) else { return };
        let operands: Vec<Id> = instruction.from(5).iter().copied().map(Id).collect();
        self.store(pointer, |builder| {
            let second_result = only(builder.graph.add_node());
            builder.spread(Spread::WithOperands, &operands, second_result.clone());
            second_result
        });
    }
}
