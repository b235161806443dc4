//! One source as this pass reads it: its functions, what each name stands for, and where the calls
//! are that returned invocations must still make.

use super::outline::{Block, Form, Node, Reader};
use crate::{
    header::functions::{Function as Collective, Slot},
    languages::wgsl::{
        model::{Meaning, Model, Space, Ty, argument_slots, overload},
        scopes::Scopes,
        syntax::{Declaration, Expression, Function, Item, Shape, Text, Tokens, Tree},
    },
};
use petgraph::{algo::toposort, graph::DiGraph};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_group_builtins::Scope;
use std::collections::BTreeMap;

/// A function, a variable or a constant, identified by the token that declares its name.
pub type Symbol = usize;

/// What a name stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Named {
    /// A `const`, an `override`, a type, or anything that WGSL predeclares.
    Constant,
    /// A `let` or a parameter that is not a pointer, or else a texture or a sampler.
    Value,
    Pointer,
    /// A `var` inside a function.
    Local,
    Private,
    Uniform,
    ReadOnlyStorage,
    /// Workgroup memory, or storage that can be written.
    Shared,
    Function,
}

/// A function of the source.
pub struct Routine<'t> {
    pub declaration: &'t Declaration,
    pub function: &'t Function,
    pub body: Block<'t>,
    pub is_entry_point: bool,
}

impl Routine<'_> {
    pub fn symbol(&self) -> Symbol {
        self.declaration.name
    }
}

#[derive(Clone, Copy)]
pub enum Callee {
    Collective(&'static Collective),
    /// A function that leads to a workgroup collective.
    Helper(Symbol),
}

/// A call of a workgroup collective, or of a helper that leads to one.
#[derive(Clone, Copy)]
pub struct GroupCall<'t> {
    pub expression: &'t Expression,
    pub arguments: &'t [Expression],
    pub callee: Callee,
}

impl<'t> GroupCall<'t> {
    /// A collective's arguments, each with its parameter. The name of an operator has none.
    pub fn operands(self) -> Vec<(&'t Expression, Option<Slot>)> {
        match self.callee {
            Callee::Collective(function) => {
                self.arguments.iter().zip(argument_slots(function)).collect()
            }
            Callee::Helper(_) => Vec::new(),
        }
    }

    /// The pointers through which a collective gives results.
    pub fn outputs(self) -> impl Iterator<Item = &'t Expression> {
        let operands = self.operands().into_iter();
        operands.filter_map(|(argument, slot)| slot?.is_output.then_some(argument))
    }
}

pub struct Shader<'t> {
    pub tree: &'t Tree<'t>,
    pub text: &'t Text<'t>,
    pub model: &'t Model<'t>,
    pub scopes: Scopes,
    /// Each comes after those that it calls.
    pub routines: Vec<Routine<'t>>,
    places: FxHashMap<Symbol, usize>,
    names: FxHashMap<Symbol, Named>,
    /// By their first tokens.
    calls: BTreeMap<usize, GroupCall<'t>>,
}

impl<'t> Shader<'t> {
    /// `None` if a function calls itself, which WGSL does not allow.
    pub fn new(tree: &'t Tree<'t>, model: &'t Model<'t>) -> Option<Self> {
        let mut shader = Self {
            tree,
            text: &tree.text,
            model,
            scopes: Scopes::new(tree),
            routines: Vec::new(),
            places: FxHashMap::default(),
            names: FxHashMap::default(),
            calls: BTreeMap::new(),
        };
        shader.name_globals();
        shader.read_routines()?;
        shader.name_locals();
        shader.find_calls();
        Some(shader)
    }

    fn name_globals(&mut self) {
        for declaration in &self.tree.declarations {
            let named = match &declaration.item {
                Item::Function(_) => Named::Function,
                Item::Variable(variable) if variable.keyword == "var" => {
                    let word = |part: &Expression| self.text.word(part.tokens.start);
                    let template: Vec<&str> = variable.template.iter().map(word).collect();
                    match template[..] {
                        [] => Named::Value,
                        ["private"] => Named::Private,
                        ["uniform" | "immediate" | "push_constant"] => Named::Uniform,
                        ["storage"] | ["storage", "read"] => Named::ReadOnlyStorage,
                        _ => Named::Shared,
                    }
                }
                Item::Variable(_) | Item::Struct(_) => Named::Constant,
            };
            self.names.insert(declaration.name, named);
        }
    }

    fn read_routines(&mut self) -> Option<()> {
        let tree = self.tree;
        let mut graph = DiGraph::<Symbol, ()>::new();
        let symbols = tree.functions().map(|(declaration, _)| declaration.name);
        let nodes: FxHashMap<_, _> =
            symbols.map(|symbol| (symbol, graph.add_node(symbol))).collect();
        for (declaration, function) in tree.functions() {
            for callee in self.mentioned(function.brace..declaration.tokens.end, Named::Function) {
                graph.add_edge(nodes[&callee], nodes[&declaration.name], ());
            }
        }
        let order = toposort(&graph, None).ok()?;
        self.places = order.into_iter().map(|node| graph[node]).zip(0..).collect();

        let mut reader = Reader::new(tree);
        for (declaration, function) in tree.functions() {
            let is_entry_point = tree.stage(function).is_some();
            let body = reader.body(function);
            self.routines.push(Routine { declaration, function, body, is_entry_point });
        }
        self.routines.sort_by_key(|routine| self.places[&routine.symbol()]);
        Some(())
    }

    fn name_locals(&mut self) {
        for routine in &self.routines {
            let declared =
                routine.body.descendants().into_iter().filter_map(|node| match node.form {
                    Form::Declare(variable) => Some(variable),
                    _ => None,
                });
            for variable in routine.function.parameters.iter().chain(declared) {
                let named = match (variable.keyword, self.model.local_types.get(&variable.name)) {
                    ("const", _) => Named::Constant,
                    ("var", _) => Named::Local,
                    (_, Some(Ty::Pointer(..))) => Named::Pointer,
                    _ => Named::Value,
                };
                self.names.insert(variable.name, named);
            }
        }
    }

    fn find_calls(&mut self) {
        let ours =
            self.model.uses.iter().filter(|call| !matches!(call.meaning, Meaning::Polyfill(_)));
        let collective_tokens: FxHashSet<usize> = ours.map(|call| call.tokens.start).collect();
        let mut helpers = FxHashSet::default();
        for routine in &self.routines {
            let nodes = routine.body.descendants();
            for expression in nodes.into_iter().flat_map(Node::subexpressions) {
                let Shape::Call(_, arguments) = &expression.shape else { continue };
                let token = expression.tokens.start;
                let callee = if collective_tokens.contains(&token) {
                    overload(self.text.word(token), arguments.len())
                        .filter(|function| function.marker.scope() == Some(Scope::Workgroup))
                        .map(Callee::Collective)
                } else {
                    let symbol = self.scopes.declaration_of(token);
                    symbol.filter(|symbol| helpers.contains(symbol)).map(Callee::Helper)
                };
                if let Some(callee) = callee {
                    self.calls.insert(token, GroupCall { expression, arguments, callee });
                    helpers.insert(routine.symbol());
                }
            }
        }
    }

    pub fn routine(&self, symbol: Symbol) -> Option<&Routine<'t>> {
        self.routines.get(*self.places.get(&symbol)?)
    }

    /// What the name at a token stands for.
    pub fn named(&self, token: usize) -> Named {
        let symbol = self.scopes.declaration_of(token);
        symbol.and_then(|symbol| self.names.get(&symbol)).copied().unwrap_or(Named::Constant)
    }

    /// The declarations of one kind to which some tokens refer.
    pub fn mentioned(&self, tokens: Tokens, kind: Named) -> impl Iterator<Item = Symbol> {
        let wanted = tokens.filter(move |token| self.named(*token) == kind);
        wanted.filter_map(|token| self.scopes.declaration_of(token))
    }

    /// These functions, and all those that they call.
    pub fn with_callees(&self, mut pending: Vec<Symbol>) -> Vec<&Routine<'t>> {
        let mut seen = FxHashSet::default();
        let mut found = Vec::new();
        while let Some(symbol) = pending.pop() {
            let Some(routine) = self.routine(symbol).filter(|_| seen.insert(symbol)) else {
                continue;
            };
            pending.extend(self.mentioned(routine.body.open..routine.body.close, Named::Function));
            found.push(routine);
        }
        found
    }

    /// Whether a name is a variable that only one invocation can reach, or a pointer to one.
    pub fn is_per_invocation(&self, token: usize) -> bool {
        let symbol = self.scopes.declaration_of(token);
        let ty = symbol.and_then(|symbol| self.model.local_types.get(&symbol));
        matches!(self.named(token), Named::Local | Named::Private)
            || matches!(ty, Some(Ty::Pointer(Space::Function | Space::Private, _)))
    }

    /// The type of a local declaration, if a `var` can be declared with it.
    pub fn storable_type(&self, symbol: Symbol) -> Option<String> {
        let ty = self.model.local_types.get(&symbol)?;
        let spelling = ty.to_string();
        // The structures that built-in functions return have names that no source may write.
        let is_builtin_result = spelling.starts_with("__") || spelling.contains("<__");
        let is_storable = ty.is_spelled() && !matches!(ty, Ty::Pointer(..)) && !is_builtin_result;
        is_storable.then_some(spelling)
    }

    /// The group call that starts at a token.
    pub fn call_at(&self, token: usize) -> Option<GroupCall<'t>> {
        self.calls.get(&token).copied()
    }

    /// The group call that an expression is, and not one that it merely starts with.
    pub fn as_call(&self, expression: &Expression) -> Option<GroupCall<'t>> {
        let call = self.call_at(expression.tokens.start);
        call.filter(|call| call.expression.tokens == expression.tokens)
    }

    pub fn calls_in(&self, tokens: &Tokens) -> impl Iterator<Item = GroupCall<'t>> {
        self.calls.range(tokens.clone()).map(|(_, call)| *call)
    }

    pub fn has_call(&self, tokens: &Tokens) -> bool {
        self.calls_in(tokens).next().is_some()
    }

    /// The group calls in a statement, apart from those in the statements inside it.
    pub fn calls_of(&self, node: &Node<'t>) -> Vec<GroupCall<'t>> {
        let expressions = node.expressions();
        expressions.iter().flat_map(|expression| self.calls_in(&expression.tokens)).collect()
    }
}
