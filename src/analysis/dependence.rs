//! One function's dependence graph: an edge says that if its start differs between invocations,
//! so may its end.
//!
//! A node is a value, a variable at some point, a branch, or whether a block runs. The members of a
//! structure and the components of a vector, both called fields here, have a node each.

use super::{
    blocks::{Blocks, returns},
    sources::{self, Sources},
};
use crate::{
    find::{Position, Site},
    module::{Instruction, Module},
};
use spirv_group_builtins::{
    Id,
    spirv::{Op, StorageClass},
};
use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    ops::Range,
};

pub type Node = usize;
/// Larger structures count as one field.
const MAX_FIELDS: usize = 32;

/// A field of something that a function gets from its caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Input {
    Argument(usize, usize),
    Pointee(usize, usize),
    Global(Id, usize),
}

/// What an output of a function depends on.
#[derive(Clone, Default)]
pub struct Dependence {
    pub inputs: Vec<Input>,
    pub source: Option<String>,
}

/// What a call does, as its caller sees it.
#[derive(Default)]
pub struct Summary {
    pub inputs: Vec<Input>,
    pub result: Vec<Dependence>,
    pub writes: Vec<(Input, Dependence)>,
}

pub struct CallSite<'a> {
    pub callee: usize,
    pub at: Position<'a>,
    /// Whether its block runs.
    pub runs: Node,
    pub given: Vec<(Input, Node)>,
}

#[derive(Default)]
pub struct Graph<'a> {
    pub edges: Vec<Vec<Node>>,
    pub sources: Vec<(Node, String)>,
    pub inputs: BTreeMap<Input, Node>,
    pub branches: HashMap<Node, Position<'a>>,
    pub calls: Vec<CallSite<'a>>,
    /// Each instruction that was asked about, and whether its block runs.
    pub watched: Vec<(Position<'a>, Node)>,
    pub result: Vec<Node>,
    pub writes: Vec<(Input, Node)>,
}

pub struct Context<'a, 'b> {
    pub module: &'b Module<'a>,
    pub sources: Sources,
    /// By offset. `None` for a barrier.
    pub watched: HashMap<usize, Option<&'b Site<'a>>>,
    pub summaries: HashMap<usize, Summary>,
}

/// A field of a variable of one invocation's own.
type Cell = (Id, usize);

/// What a pointer points into.
#[derive(Clone)]
struct Target {
    variable: Id,
    fields: Range<usize>,
    /// It covers those fields whole, and not some part of them.
    is_exact: bool,
}

struct Builder<'a, 'b> {
    context: &'b Context<'a, 'b>,
    graph: Graph<'a>,
    parameters: HashMap<Id, usize>,
    values: HashMap<Id, Range<Node>>,
    targets: HashMap<Id, Target>,
    /// A cell's latest value in a block, and its value on entry to one.
    latest: HashMap<(Cell, usize), Node>,
    entering: HashMap<(Cell, usize), Node>,
    unresolved: Vec<(Cell, usize, Node)>,
    written: BTreeSet<Cell>,
    /// The block being read. Its number is also the node for whether it runs.
    block: usize,
}

fn fields(module: &Module, ty: Id) -> usize {
    let count = module.definition(ty).map_or(1, |ty| match ty.op() {
        Some(Op::TypeStruct) => ty.from(2).len(),
        Some(Op::TypeVector) => ty.word(3) as usize,
        _ => 1,
    });
    if (1..=MAX_FIELDS).contains(&count) { count } else { 1 }
}

pub fn build<'a>(context: &Context<'a, '_>, function: usize) -> Graph<'a> {
    let (module, own) = (context.module, &context.module.functions[function]);
    let (blocks, (result, parameters)) = (Blocks::new(module, own), module.signature(own));
    let count = blocks.list.len();
    let mut builder = Builder {
        context,
        // A node for whether each block runs, and then one for its branch.
        graph: Graph { edges: vec![vec![]; 2 * count], ..Graph::default() },
        parameters: parameters.iter().enumerate().map(|(at, own)| (own.id(2), at)).collect(),
        values: HashMap::new(),
        targets: HashMap::new(),
        latest: HashMap::new(),
        entering: HashMap::new(),
        unresolved: vec![],
        written: BTreeSet::new(),
        block: 0,
    };
    builder.graph.result = builder.nodes(fields(module, result)).collect();
    for (at, parameter) in parameters.iter().enumerate() {
        let nodes = builder.value(parameter.id(2));
        builder
            .graph
            .inputs
            .extend(nodes.enumerate().map(|(field, node)| (Input::Argument(at, field), node)));
    }
    for (number, block) in blocks.list.iter().enumerate() {
        builder.block = number;
        block
            .deciders
            .iter()
            .for_each(|decider| builder.connect([*decider, count + decider], number..number + 1));
        let mut line = None;
        for &instruction in &block.code {
            line = if module.marks_line(instruction) { Some(instruction) } else { line };
            if matches!(instruction.op(), Some(Op::BranchConditional | Op::Switch)) {
                let (condition, branch) = (builder.value(instruction.id(1)), count + number);
                builder.connect(condition, branch..branch + 1);
                builder.graph.branches.insert(branch, Position { function, instruction, line });
            }
            builder.visit(Position { function, instruction, line }, &blocks);
        }
    }
    builder.finish(&blocks)
}

impl<'a> Builder<'a, '_> {
    fn nodes(&mut self, count: usize) -> Range<Node> {
        let first = self.graph.edges.len();
        self.graph.edges.resize(first + count, vec![]);
        first..first + count
    }

    /// Each of `from` to each of `to`.
    fn connect(&mut self, from: impl IntoIterator<Item = Node>, to: Range<Node>) {
        from.into_iter().for_each(|from| self.graph.edges[from].extend(to.clone()));
    }

    /// Field to field if they have as many, and else each to each.
    fn copy(&mut self, from: &[Node], to: Range<Node>) {
        match from.len() == to.len() {
            true => from.iter().zip(to).for_each(|(from, to)| self.graph.edges[*from].push(to)),
            false => self.connect(from.iter().copied(), to),
        }
    }

    fn value(&mut self, id: Id) -> Range<Node> {
        if let Some(nodes) = self.values.get(&id) {
            return nodes.clone();
        }
        let module = self.context.module;
        let nodes = self.nodes(module.type_of(id).map_or(1, |ty| fields(module, ty)));
        self.values.insert(id, nodes.clone());
        nodes
    }

    fn list(&mut self, id: Id) -> Vec<Node> {
        self.value(id).collect()
    }

    /// `None` for memory that invocations share.
    fn target(&self, pointer: Id) -> Option<Target> {
        let module = self.context.module;
        let whole = || {
            let root = module
                .definition(pointer)
                .filter(|root| root.is(Op::Variable) || root.is(Op::FunctionParameter))?;
            let ty = module.definition(root.id(1)).filter(|ty| ty.is(Op::TypePointer))?;
            let is_own = [StorageClass::Function, StorageClass::Private, StorageClass::Input]
                .iter()
                .any(|own| *own as u32 == ty.word(2));
            is_own.then(|| Target {
                variable: pointer,
                fields: 0..fields(module, ty.id(3)),
                is_exact: true,
            })
        };
        self.targets.get(&pointer).cloned().or_else(whole)
    }

    fn read(&mut self, cell: Cell, block: usize) -> Node {
        if let Some(node) = self.latest.get(&(cell, block)).or(self.entering.get(&(cell, block))) {
            return *node;
        }
        let (module, node) = (self.context.module, self.nodes(1).start);
        self.entering.insert((cell, block), node);
        if module
            .definition(cell.0)
            .is_some_and(|own| own.is(Op::Variable) && own.word(3) == StorageClass::Input as u32)
        {
            self.graph.sources.extend(
                self.context.sources.input(module, cell.0, cell.1).map(|name| (node, name)),
            );
        } else {
            self.unresolved.push((cell, block, node));
        }
        node
    }

    fn load(&mut self, pointer: Id) -> Vec<Node> {
        let Some(Target { variable, fields, .. }) = self.target(pointer) else { return vec![] };
        fields.map(|field| self.read((variable, field), self.block)).collect()
    }

    /// Gives the cells new values, and gives their nodes.
    fn overwrite(
        &mut self,
        Target { variable, fields, is_exact }: Target,
        address: Vec<Node>,
    ) -> Range<Node> {
        let nodes = self.nodes(fields.len());
        self.connect(address.into_iter().chain([self.block]), nodes.clone());
        for (field, node) in fields.zip(nodes.clone()) {
            if !is_exact {
                let old = self.read((variable, field), self.block);
                self.graph.edges[old].push(node);
            }
            self.latest.insert(((variable, field), self.block), node);
            self.written.insert((variable, field));
        }
        nodes
    }

    fn store(&mut self, pointer: Id) -> Range<Node> {
        let address = self.list(pointer);
        self.target(pointer).map_or(0..0, |target| self.overwrite(target, address))
    }

    fn mark(&mut self, nodes: Range<Node>, source: Option<String>) {
        self.graph.sources.extend(
            source.iter().flat_map(|source| nodes.clone().map(|node| (node, source.clone()))),
        );
    }

    fn visit(&mut self, at: Position<'a>, blocks: &Blocks) {
        let instruction = at.instruction;
        let (module, Some(op)) = (self.context.module, instruction.op()) else { return };
        if let Some(site) = self.context.watched.get(&instruction.at) {
            self.graph.watched.push((at, self.block));
            return site.map_or((), |site| self.site(site));
        }
        let result =
            instruction.result_type().and(instruction.result()).map_or(0..0, |id| self.value(id));
        // A variable's address is the same wherever it is declared or used.
        if op != Op::Variable {
            self.connect([self.block], result.clone());
        }
        match op {
            Op::Load => {
                let (address, cells) = (self.list(instruction.id(3)), self.load(instruction.id(3)));
                self.copy(&cells, result.clone());
                self.connect(address, result);
            }
            Op::Store | Op::CopyMemory | Op::CopyMemorySized => {
                let value = if op == Op::Store {
                    self.list(instruction.id(2))
                } else {
                    self.load(instruction.id(2))
                };
                let cells = self.store(instruction.id(1));
                self.copy(&value, cells);
            }
            Op::CompositeExtract => {
                let (whole, field) = (self.list(instruction.id(3)), instruction.word(4) as usize);
                self.connect(
                    whole.get(field..=field).filter(|_| whole.len() > 1).unwrap_or(&whole).to_vec(),
                    result,
                );
            }
            Op::CompositeConstruct => {
                let parts: Vec<Node> =
                    instruction.from(3).iter().flat_map(|id| self.value(Id(*id))).collect();
                self.copy(&parts, result);
            }
            Op::Phi => {
                for edge in instruction.from(3).as_chunks::<2>().0 {
                    let (value, from) = (self.list(Id(edge[0])), blocks.numbers.get(&Id(edge[1])));
                    self.copy(&value, result.clone());
                    self.connect(
                        from.into_iter().flat_map(|from| [*from, blocks.list.len() + from]),
                        result.clone(),
                    );
                }
            }
            Op::ReturnValue => {
                let (value, all) = (self.list(instruction.id(1)), &self.graph.result);
                let result = all[0]..all[0] + all.len();
                self.copy(&value, result.clone());
                self.connect([self.block], result);
            }
            Op::FunctionCall
                if module
                    .function_number(instruction.id(3))
                    .is_some_and(|n| self.context.summaries.contains_key(&n)) =>
            {
                self.call(at, result);
            }
            _ if !result.is_empty() => self.compute(op, instruction, result),
            _ => {}
        }
    }

    fn compute(&mut self, op: Op, instruction: Instruction, result: Range<Node>) {
        // These keep each component to itself.
        let is_piecewise = matches!(
            op,
            Op::CopyObject | Op::Bitcast | Op::IAdd | Op::ISub | Op::IMul | Op::UDiv | Op::UConvert
        );
        for operand in instruction.operand_ids() {
            let operand = self.list(operand);
            if is_piecewise {
                self.copy(&operand, result.clone())
            } else {
                self.connect(operand, result.clone())
            }
        }
        self.mark(result, sources::instruction(instruction));
        let is_chain = matches!(op, Op::AccessChain | Op::InBoundsAccessChain);
        let is_cast = matches!(
            op,
            Op::Bitcast
                | Op::PtrAccessChain
                | Op::InBoundsPtrAccessChain
                | Op::PtrCastToGeneric
                | Op::CopyObject
        );
        let Some(base) = self.target(instruction.id(3)).filter(|_| is_chain || is_cast) else {
            return;
        };
        let field = self.context.module.constant(instruction.id(4)).map(|field| field as usize);
        let target = match field.filter(|field| {
            is_chain && base.is_exact && base.fields.len() > 1 && base.fields.contains(field)
        }) {
            Some(field) => {
                Target { fields: field..field + 1, is_exact: instruction.words.len() == 5, ..base }
            }
            None => Target { is_exact: false, ..base },
        };
        self.targets.insert(instruction.id(2), target);
    }

    fn site(&mut self, site: &Site) {
        let signature = &site.call.signature;
        let mut outputs: Vec<Range<Node>> =
            signature.result.iter().map(|_| self.value(site.at.instruction.id(2))).collect();
        for (parameter, argument) in signature.parameters.iter().zip(&site.arguments) {
            outputs.extend(parameter.role.is_output().then(|| self.store(*argument)));
        }
        for (number, nodes) in outputs.into_iter().enumerate() {
            self.connect([self.block], nodes.clone());
            self.mark(nodes, sources::output(site, number));
        }
    }

    /// The cells that stand for a callee's input, at a call.
    fn behind(&self, call: Instruction, input: Input) -> Option<Target> {
        let (whole, field) = match input {
            Input::Argument(..) => return None,
            Input::Pointee(at, field) => (self.target(call.id(4 + at))?, field),
            Input::Global(variable, field) => (self.target(variable)?, field),
        };
        Some(match whole.is_exact && whole.fields.len() > 1 && whole.fields.contains(&field) {
            true => Target { fields: field..field + 1, ..whole },
            false => Target { is_exact: whole.is_exact && field == 0, ..whole },
        })
    }

    fn call(&mut self, at: Position<'a>, result: Range<Node>) {
        let call = at.instruction;
        let callee = self.context.module.function_number(call.id(3)).unwrap_or_default();
        let (summary, mut given) = (&self.context.summaries[&callee], BTreeMap::new());
        for &input in &summary.inputs {
            let from: Vec<Node> = match (input, self.behind(call, input)) {
                (Input::Argument(at, field), _) => {
                    self.value(call.id(4 + at)).nth(field).into_iter().collect()
                }
                (_, Some(Target { variable, fields, .. })) => {
                    fields.map(|own| self.read((variable, own), self.block)).collect()
                }
                (_, None) => vec![],
            };
            let node = self.nodes(1);
            self.connect(from, node.clone());
            given.insert(input, node.start);
        }
        let mut outputs: Vec<(Range<Node>, &Dependence)> =
            result.map(|node| node..node + 1).zip(&summary.result).collect();
        for (input, dependence) in &summary.writes {
            outputs.extend(
                self.behind(call, *input)
                    .map(|target| (self.overwrite(target, vec![]), dependence)),
            );
        }
        for (nodes, dependence) in outputs {
            self.connect(
                dependence.inputs.iter().filter_map(|input| given.get(input).copied()),
                nodes.clone(),
            );
            self.mark(nodes, dependence.source.clone());
        }
        self.graph.calls.push(CallSite {
            callee,
            at,
            runs: self.block,
            given: given.into_iter().collect(),
        });
    }

    fn as_input(&self, (variable, field): Cell) -> Option<Input> {
        let is_global =
            |own: Instruction| own.is(Op::Variable) && own.word(3) == StorageClass::Private as u32;
        let global = self
            .context
            .module
            .definition(variable)
            .is_some_and(is_global)
            .then_some(Input::Global(variable, field));
        self.parameters.get(&variable).map(|at| Input::Pointee(*at, field)).or(global)
    }

    /// Joins each read of a variable to the writes that reach it.
    fn finish(mut self, blocks: &Blocks) -> Graph<'a> {
        let exits: Vec<usize> = (0..blocks.list.len())
            .filter(|at| blocks.list[*at].code.iter().copied().any(returns))
            .collect();
        for cell in std::mem::take(&mut self.written) {
            let Some(input) = self.as_input(cell) else { continue };
            let (ends, node) = (
                exits.iter().map(|exit| self.read(cell, *exit)).collect::<Vec<_>>(),
                self.nodes(1),
            );
            self.graph.writes.push((input, node.start));
            self.connect(ends, node);
        }
        // Most variables get their values in one block, and then no path needs following.
        let mut writers = HashMap::<Cell, Vec<Node>>::new();
        self.latest
            .iter()
            .for_each(|((cell, _), node)| writers.entry(*cell).or_default().push(*node));
        while let Some((cell, block, node)) = self.unresolved.pop() {
            let (input, writers) =
                (self.as_input(cell), writers.get(&cell).map_or(&[][..], Vec::as_slice));
            let is_simple = writers.len() + usize::from(input.is_some()) <= 1;
            let mut from: Vec<Node> = match is_simple {
                true => writers.to_vec(),
                false => blocks.list[block]
                    .predecessors
                    .iter()
                    .map(|before| self.read(cell, *before))
                    .collect(),
            };
            if let Some(input) = input.filter(|_| is_simple || block == 0) {
                let new = self.nodes(1).start;
                from.push(*self.graph.inputs.entry(input).or_insert(new));
            }
            self.connect(from, node..node + 1);
        }
        self.graph
    }
}
