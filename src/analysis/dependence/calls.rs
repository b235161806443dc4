//! Calls of the module's own functions, and of collectives.

use super::builder::{Builder, Cell, Target};
use crate::{
    analysis::{
        graph::{CallSite, Edge, Node, Port, Precision, Watched, only},
        sources::{self, Source},
    },
    find::{Position, Site},
    module::Instruction,
};
use spirv_group_builtins::{Form, Id};

/// The id that a call passes for the parameter at this position.
fn argument(call: Instruction, parameter: usize) -> Id {
    call.id(4 + parameter)
}

/// The variable or the pointer through which a callee reaches a port, with the port's field.
fn pointer_behind(call: Instruction, port: Port) -> Option<(Id, usize)> {
    match port {
        Port::Pointee { parameter, field } => Some((argument(call, parameter), field)),
        Port::Global { variable, field } => Some((variable, field)),
        Port::Argument { .. } | Port::Result { .. } => None,
    }
}

impl<'a> Builder<'a, '_> {
    /// The caller's cells for one field of what a pointer leads to.
    fn field_target(&self, pointer: Id, field: usize) -> Option<Target> {
        let whole = self.target(pointer)?;
        let field = whole.fields.start + field;
        Some(match whole.ty {
            Some(_) if field < whole.fields.end => Target { fields: field..field + 1, ..whole },
            _ => Target { ty: None, ..whole },
        })
    }

    /// `callee` is the index of an instance.
    pub fn call(&mut self, at: Position<'a>, callee: usize) {
        let inputs = self.graph.parts[callee].inputs.clone();
        let outputs = self.graph.parts[callee].outputs.clone();
        let arguments = self.graph.add_nodes(inputs.len());
        let results = self.graph.add_nodes(outputs.len());
        for ((port, input), node) in inputs.into_iter().zip(arguments.clone()) {
            self.pass_argument(at.instruction, port, node);
            self.graph.connect(node, Edge::Enter, input);
        }
        for ((port, output), node) in outputs.into_iter().zip(results.clone()) {
            self.graph.connect(output, Edge::Leave, node);
            self.take_result(at.instruction, port, node);
        }
        if self.graph.precision == Precision::Coarse {
            self.share_pointees(at.instruction);
        }
        let runs = self.runs(self.block);
        self.part.calls.push(CallSite { callee, at, runs, arguments, results });
    }

    fn pass_argument(&mut self, call: Instruction, port: Port, node: Node) {
        if let Port::Argument { parameter, field } = port {
            if let Some(value) = self.value(argument(call, parameter)).nth(field) {
                self.graph.connect(value, Edge::Copy, node);
            }
        } else if let Some((pointer, field)) = pointer_behind(call, port) {
            match self.field_target(pointer, field) {
                Some(target) => self.fetch(target, only(node)),
                None => self.mark(only(node), Source::UntracedMemory),
            }
        }
    }

    fn take_result(&mut self, call: Instruction, port: Port, node: Node) {
        if let Port::Result { field } = port {
            if let Some(value) = self.value(call.id(2)).nth(field) {
                self.graph.connect(node, Edge::Copy, value);
            }
        } else if let Some((pointer, field)) = pointer_behind(call, port)
            && let Some(target) = self.field_target(pointer, field)
        {
            let address = self.address(pointer);
            self.assign(target, only(node), address);
        }
    }

    /// In the coarse analysis, a parameter's cells and the cells passed for it see all of each
    /// other's stores.
    fn share_pointees(&mut self, call: Instruction) {
        let module = self.module;
        let Some(callee) = module.function_number(call.id(3)) else { return };
        let (_, parameters) = module.signature(&module.functions[callee]);
        for (position, parameter) in parameters.iter().enumerate() {
            let variable = parameter.id(2);
            let Some(pointee) = self.target(variable) else { continue };
            let pointer = argument(call, position);
            for field in pointee.fields {
                let inside = only(self.coarse_cell(Cell { variable, field }));
                let Some(outside) = self.field_target(pointer, field) else {
                    self.mark(inside, Source::UntracedMemory);
                    continue;
                };
                let passed = only(self.graph.add_node());
                self.fetch(outside.clone(), passed.clone());
                self.graph.connect_pairs(passed, Edge::Copy, inside.clone());
                if !self.program.variables.is_never_written(variable) {
                    let address = self.address(pointer);
                    self.assign(outside, inside, address);
                }
            }
        }
    }

    pub fn site(&mut self, at: Position<'a>, site: &Site) {
        let mut watched = Watched { at, runs: self.runs(self.block), operands: vec![] };
        for (name, operand) in site.uniform_arguments() {
            for scalar in self.value(operand) {
                // The copy lets the operand's value be worked out, and the use makes any id diverge.
                let node = self.graph.add_node();
                self.graph.connect(scalar, Edge::Copy, node);
                self.graph.connect(scalar, Edge::Use, node);
                watched.operands.push((name, node));
            }
        }
        self.part.watched.push(watched);

        let signature = &site.call.signature;
        let arguments = || signature.parameters.iter().zip(site.arguments.iter().copied());
        let inputs: Vec<Id> = arguments()
            .filter(|(parameter, _)| parameter.role.is_input())
            .map(|(_, id)| id)
            .collect();
        if signature.result.is_some() {
            let result = self.value(at.instruction.id(2));
            self.spread(sources::output(site, 0, self.among), &inputs, result);
        }
        let pointers = arguments().filter(|(parameter, _)| parameter.role.is_output());
        let numbers = usize::from(signature.result.is_some())..;
        for (number, (parameter, pointer)) in numbers.zip(pointers) {
            let output = only(self.graph.add_node());
            self.spread(sources::output(site, number, self.among), &inputs, output.clone());
            match parameter.form {
                Form::Elements { count: 2.., .. } => self.store_run(pointer, output),
                _ => self.store(pointer, |_| output),
            }
        }
    }
}
