//! The state of a trace, and what it records.

use super::{
    flow::{Flow, Guards},
    values::{Location, Part, Term, Value, Values},
};
use crate::{
    error::Result,
    languages::wgsl::{
        model::{LookBack, Model},
        scopes::Scopes,
        syntax::{Declaration, Text, Tree},
    },
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// The most steps of one trace. An expression is one step, and a branch takes one for each variable.
const MAX_STEPS: usize = 4_000_000;
/// The deepest nesting of statements and expressions, counted through calls. It bounds the stack.
const MAX_DEPTH: usize = 8_000;

/// One way in which a kernel comes to a look-back.
pub struct Visit<'a> {
    pub call: &'a LookBack,
    /// The tokens of the calls that lead there from the entry point. The last is the look-back's.
    pub route: Vec<usize>,
    pub guards: Guards,
}

/// A read or a write of a storage buffer.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Access<'a> {
    /// The token of the name in the buffer's declaration.
    pub buffer: usize,
    /// The members that lead to the accessed part. Indices are left out.
    members: Vec<&'a str>,
    guards: Guards,
}

impl Access<'_> {
    /// Whether one dispatch may make both accesses, and to the same memory.
    pub fn may_overlap(&self, other: &Self) -> bool {
        let mut members = self.members.iter().zip(&other.members);
        self.buffer == other.buffer
            && members.all(|(ours, theirs)| ours == theirs)
            && !self.guards.exclude(&other.guards)
    }
}

/// How one look-back works out a tile that is late.
#[derive(Default)]
pub struct LateTile<'a> {
    /// The token that names the user's function.
    pub recompute: usize,
    pub reads: BTreeSet<Access<'a>>,
}

/// What one entry point does.
#[derive(Default)]
pub struct Trace<'a> {
    pub visits: Vec<Visit<'a>>,
    /// The first two visits, if any, that may use one state for one tile.
    pub repeat: Option<[usize; 2]>,
    /// Each write, with the token at which it is first made.
    pub writes: BTreeMap<Access<'a>, usize>,
    /// The key is the first token of the look-back.
    pub late_tiles: BTreeMap<usize, LateTile<'a>>,
}

/// Where a variable is kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Memory {
    /// Each invocation has a copy.
    Invocation,
    Storage,
    /// Workgroup memory, uniforms and textures.
    OtherShared,
}

/// The paths that have left by a jump, and wait for the end of their switch, loop or function.
#[derive(Default)]
pub struct Jumps {
    pub breaks: Vec<Flow>,
    pub continues: Vec<Flow>,
    pub returns: Vec<Flow>,
}

/// All its maps have the token of a name as their key.
pub struct Tracer<'a> {
    pub text: &'a Text<'a>,
    /// The functions that stand for collectives. Their bodies mean nothing.
    pub stubs: FxHashSet<usize>,
    pub scopes: &'a Scopes,
    pub declarations: FxHashMap<usize, &'a Declaration>,
    pub look_backs: FxHashMap<usize, &'a LookBack>,
    /// Each `var` that has been declared so far.
    pub memories: FxHashMap<usize, Memory>,
    /// The latest value of each `let`, local `const` and parameter.
    pub bindings: FxHashMap<usize, Value>,
    pub values: Values<'a>,
    pub flow: Flow,
    pub jumps: Jumps,
    /// The conditions that the innermost branch, loop or function has tested so far.
    pub conditions: Vec<Value>,
    /// The function that is being followed.
    pub function: usize,
    /// The calls that led to it.
    pub route: Vec<usize>,
    /// The look-back whose late tile is being recomputed.
    pub recomputing: Option<usize>,
    pub trace: Trace<'a>,
    entry_point: usize,
    steps: usize,
    depth: usize,
}

impl<'a> Tracer<'a> {
    pub fn new(
        tree: &'a Tree<'a>,
        model: &'a Model,
        scopes: &'a Scopes,
        entry_point: usize,
    ) -> Self {
        let text = &tree.text;
        let mut memories = FxHashMap::default();
        for variable in tree.variables("var") {
            let space = variable.template.first().map(|space| text.word(space.tokens.start));
            let memory = match space {
                Some("private") => Memory::Invocation,
                Some("storage") => Memory::Storage,
                _ => Memory::OtherShared,
            };
            memories.insert(variable.name, memory);
        }
        let stubs = tree.functions().filter(|(function, _)| tree.is_stub(function));
        Self {
            text,
            stubs: stubs.map(|(stub, _)| stub.name).collect(),
            scopes,
            declarations: tree.declarations.iter().map(|item| (item.name, item)).collect(),
            look_backs: model.look_backs.iter().map(|call| (call.tokens.start, call)).collect(),
            memories,
            bindings: FxHashMap::default(),
            values: Values::default(),
            flow: Flow { is_reached: true, ..Flow::default() },
            jumps: Jumps::default(),
            conditions: Vec::new(),
            function: entry_point,
            route: Vec::new(),
            recomputing: None,
            trace: Trace::default(),
            entry_point,
            steps: 0,
            depth: 0,
        }
    }

    /// Takes a step into a statement or an expression, unless that would pass a limit.
    pub fn nested<T>(&mut self, follow: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.steps += 1;
        if self.steps > MAX_STEPS || self.depth == MAX_DEPTH {
            let name = self.text.word(self.entry_point);
            let cause = format!(
                "`{name}` is too large for its look-backs to be checked: with its calls written out, \
                it takes over {MAX_STEPS} steps or nests over {MAX_DEPTH} deep"
            );
            let help = "turn repeated calls into loops, or split the kernel";
            return Err(self.text.error(self.entry_point, cause).with_help(help));
        }
        self.depth += 1;
        let result = follow(self);
        self.depth -= 1;
        result
    }

    /// A copy of what is known here, for a path that is followed separately.
    pub fn fork(&mut self) -> Flow {
        self.steps += self.flow.size();
        self.flow.clone()
    }

    /// Notes a look-back, and whether an earlier one may have used its state for the same tile.
    pub fn visit(&mut self, call: &'a LookBack, tile: Value) {
        let route = [&self.route[..], &[call.tokens.start]].concat();
        let visit = Visit { call, route, guards: self.flow.guards.clone() };
        let visits = &mut self.trace.visits;
        let earlier_visits = self.flow.used_tiles.entry(tile).or_default();
        self.steps += earlier_visits.len();
        let repeated = earlier_visits.iter().find(|earlier| {
            let earlier = &visits[**earlier];
            earlier.call.state.spelling == call.state.spelling
                && !earlier.guards.exclude(&visit.guards)
        });
        if let Some(earlier) = repeated {
            self.trace.repeat.get_or_insert([*earlier, visits.len()]);
        }
        earlier_visits.insert(visits.len());
        visits.push(visit);
    }

    pub fn load(&mut self, location: &Location<'a>) -> Value {
        if let Some(look_back) = self.recomputing
            && let Some(access) = self.access(location)
        {
            self.trace.late_tiles.entry(look_back).or_default().reads.insert(access);
        }
        let mut value = self.flow.value_of(location.variable, &mut self.values);
        for part in &location.parts {
            value = self.values.part_of(value, *part);
        }
        if self.memories.get(&location.variable) == Some(&Memory::Invocation) {
            value
        } else {
            // One invocation's store changes shared memory for those that took another branch too.
            // So the result is kept apart from the values that this invocation has seen there.
            self.values.operation("shared", &[value])
        }
    }

    /// `token` is where the source makes the store.
    pub fn store(&mut self, location: &Location<'a>, mut value: Value, token: usize) {
        if let Some(access) = self.access(location) {
            self.trace.writes.entry(access).or_insert(token);
        }
        // Only a loop's first passes are followed, so its counter's first value must decide no branch.
        if let Term::Literal(_) = self.values.term(value) {
            value = self.values.operation("stored", &[value]);
        }
        let before = self.flow.value_of(location.variable, &mut self.values);
        let after = self.values.replace(before, &location.parts, value);
        self.flow.variables.insert(location.variable, after);
    }

    /// `None` if the location is not in a storage buffer.
    fn access(&self, location: &Location<'a>) -> Option<Access<'a>> {
        let members = location.parts.iter().filter_map(|part| match part {
            Part::Member(member) => Some(*member),
            Part::Index(_) => None,
        });
        (self.memories.get(&location.variable) == Some(&Memory::Storage)).then(|| Access {
            buffer: location.variable,
            members: members.collect(),
            guards: self.flow.guards.clone(),
        })
    }
}
