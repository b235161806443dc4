//! Calls: of the module's own functions, and of collectives.

use super::builder::{Builder, Target};
use crate::{
    analysis::{
        graph::{CallSite, Edge, Port, Watched},
        sources,
    },
    find::{Position, Site},
    module::Instruction,
};

impl<'a> Builder<'a, '_> {
    /// The number of the function that a call calls, if that has a graph.
    pub fn callee(&self, call: Instruction) -> Option<usize> {
        let number = self.context.module.function_number(call.id(3))?;
        (!self.graph.functions[number].nodes.is_empty()).then_some(number)
    }

    /// The cells that stand for a callee's port, at a call.
    fn behind(&self, call: Instruction, port: Port) -> Option<Target> {
        let (whole, field) = match port {
            Port::Argument(..) | Port::Result(_) => return None,
            Port::Pointee(at, field) => (self.target(call.id(4 + at))?, field),
            Port::Global(variable, field) => (self.target(variable)?, field),
        };
        let own = whole.fields.start + field;
        Some(match whole.ty.is_some() && own < whole.fields.end {
            true => Target { fields: own..own + 1, ..whole },
            false => Target { ty: None, ..whole },
        })
    }

    pub fn call(&mut self, at: Position<'a>, callee: usize) {
        let (call, functions) = (at.instruction, &self.graph.functions);
        let (inputs, outputs) =
            (functions[callee].inputs.clone(), functions[callee].outputs.clone());
        let (given, taken) = (self.graph.add(inputs.len()), self.graph.add(outputs.len()));
        for ((port, inside), node) in inputs.into_iter().zip(given.clone()) {
            if let Port::Argument(at, field) = port {
                self.value(call.id(4 + at))
                    .nth(field)
                    .inspect(|from| self.graph.connect(*from, Edge::Copy, node));
            } else if let Some(target) = self.behind(call, port) {
                self.fetch(target, node..node + 1);
            }
            self.graph.connect(node, Edge::Enter, inside);
        }
        for ((port, inside), node) in outputs.into_iter().zip(taken.clone()) {
            self.graph.connect(inside, Edge::Leave, node);
            if let Port::Result(field) = port {
                self.value(call.id(2))
                    .nth(field)
                    .inspect(|to| self.graph.connect(node, Edge::Copy, *to));
            } else if let Some(target) = self.behind(call, port) {
                self.assign(target, node..node + 1, 0..0);
            }
        }
        self.function.calls.push(CallSite {
            callee,
            at,
            runs: self.runs(self.block).start,
            given,
            taken,
        });
    }

    pub fn site(&mut self, at: Position<'a>, site: &Site) {
        let (signature, runs) = (&site.call.signature, self.runs(self.block));
        let mut watched = Watched { at, runs: runs.start, operands: vec![] };
        for (name, argument) in site.uniform_arguments() {
            let (value, node) = (self.value(argument), self.graph.add(1));
            watched.operands.push((name, node.start));
            self.graph.uses(value, node);
        }
        self.function.watched.push(watched);
        let arguments = || signature.parameters.iter().zip(site.arguments.iter().copied());
        let pointers = arguments().filter(|(own, _)| own.role.is_output()).map(|(_, id)| Some(id));
        for (number, pointer) in signature.result.iter().map(|_| None).chain(pointers).enumerate() {
            let nodes = if pointer.is_some() {
                self.graph.add(1)
            } else {
                self.value(at.instruction.id(2))
            };
            self.graph.uses(runs.clone(), nodes.clone());
            let inputs = arguments().filter(|(own, _)| own.role.is_input()).map(|(_, id)| id);
            self.spread(sources::output(site, number, self.context.among), inputs, nodes.clone());
            pointer.inspect(|pointer| self.store(*pointer, |_| nodes));
        }
    }
}
