//! Finds shared memory that only a row, column or strided call keeps from a race.
//!
//! Porting a kernel deletes the barriers of its hand-written tree, and those often published other
//! shared data too. A call over the whole workgroup still does that. A row, column or strided call
//! may need no barrier, so this is a race that the original did not have:
//!
//! ```text
//! tile[i] = x;
//! sum = workgroupRowAdd(x, 8);
//! y = tile[63 - i];
//! ```
//!
//! Each function is summed up once, callees first, by following which accesses are still *pending*:
//! no barrier has come since. The result is only a warning, so it aims at few false alarms and not
//! at proof.

use super::{
    blocks::Exit,
    pointers::{origin, storage_class},
    program::Program,
    races::written_pointer,
};
use crate::{
    find::{Position, Site},
    module::Instruction,
};
use rustc_hash::{FxHashMap, FxHasher};
use spirv_group_builtins::{
    Id, Scope,
    spirv::{MemorySemantics, Op, StorageClass},
};
use std::{
    collections::{BTreeMap, BTreeSet},
    hash::{Hash, Hasher},
};

/// A set of the different accesses in a module, with a bit for each. Any further ones are ignored.
type Accesses = u128;
/// How many instructions of an index are compared, to tell whether two indices are the same.
const MAX_COMPARED: usize = 64;

/// A shared variable that is written on one side of `call`, and read on the other.
pub struct LostBarrier<'a> {
    pub variable: Id,
    /// The call that the user wrote, which may lead to the site through a header's function.
    pub call: Position<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Access {
    variable: Id,
    /// A hash of how its indices are computed. `None` if they are all constants.
    element: Option<u64>,
    is_write: bool,
}

impl Access {
    /// An invocation that uses the same index on both sides only reads what it wrote itself.
    fn conflicts_with(self, other: Self) -> bool {
        let is_same_element = self.element.is_some() && self.element == other.element;
        self.variable == other.variable && self.is_write != other.is_write && !is_same_element
    }
}

/// What has happened since the last barrier, on some path to a point in a function.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct State {
    /// The accesses of this function, or of its callees.
    pending: Accesses,
    /// Those of them that a row call has followed.
    separated: Accesses,
    /// The function's start is on such a path, so its caller's accesses are pending too.
    reaches_start: bool,
    /// A row call lies on such a path from the function's start.
    separates_start: bool,
    /// The offset of the latest row call.
    row_call: usize,
}

impl State {
    fn join(self, other: Self) -> Self {
        Self {
            pending: self.pending | other.pending,
            separated: self.separated | other.separated,
            reaches_start: self.reaches_start || other.reaches_start,
            separates_start: self.separates_start || other.separates_start,
            row_call: self.row_call.max(other.row_call),
        }
    }

    /// The state after a call, made at this offset, of a function that leaves the state `callee`.
    fn then(self, callee: Self, offset: usize) -> Self {
        let mut after =
            Self { pending: callee.pending, separated: callee.separated, ..Self::default() };
        if callee.reaches_start {
            after = after.join(self);
        }
        if callee.separates_start {
            after.separated |= self.pending;
            after.separates_start |= self.reaches_start;
        }
        if callee.separates_start || callee.separated != 0 {
            after.row_call = offset;
        }
        after
    }
}

/// What a function, a site, a barrier or an access does.
#[derive(Clone, Copy, Default)]
struct Effect {
    /// The accesses that it may make before any barrier.
    early: Accesses,
    /// Those of them that may come after a row call.
    early_separated: Accesses,
    end: State,
}

struct Search<'a, 'b> {
    program: &'b Program<'a, 'b>,
    accesses: Vec<Access>,
    /// By function number.
    effects: Vec<Effect>,
    /// The calls that may be row calls, by their offsets.
    calls: FxHashMap<usize, Position<'a>>,
    found: BTreeMap<Id, Position<'a>>,
}

fn is_row_call(site: &Site) -> bool {
    site.call.scopes == [Scope::Workgroup] && !site.call.kind.orders_shared_memory()
}

fn members(accesses: Accesses) -> impl Iterator<Item = usize> {
    (0..(Accesses::BITS - accesses.leading_zeros()) as usize)
        .filter(move |bit| accesses >> bit & 1 == 1)
}

impl<'a> LostBarrier<'a> {
    /// Whether a module has the calls without which there can be none.
    pub fn is_possible(sites: &[Site]) -> bool {
        sites.iter().any(is_row_call)
    }

    /// Lists at most one for each variable.
    pub fn find(program: &Program<'a, '_>) -> Vec<Self> {
        let mut search = Search {
            program,
            accesses: Vec::new(),
            effects: vec![Effect::default(); program.outline.blocks.len()],
            calls: FxHashMap::default(),
            found: BTreeMap::new(),
        };
        for &function in &program.outline.functions {
            search.effects[function] = search.summarise(function);
        }
        search.found.into_iter().map(|(variable, call)| Self { variable, call }).collect()
    }
}

impl<'a> Search<'a, '_> {
    fn summarise(&mut self, function: usize) -> Effect {
        let blocks = &self.program.outline.blocks[function].list;
        let steps: Vec<_> = (0..blocks.len()).map(|block| self.steps(function, block)).collect();
        let mut summary = Effect::default();
        let mut on_entry: Vec<Option<State>> = vec![None; blocks.len()];
        on_entry[0] = Some(State { reaches_start: true, ..State::default() });
        let mut work = BTreeSet::from([0]);
        while let Some(block) = work.pop_first() {
            let mut state = on_entry[block].unwrap_or_default();
            for &(offset, effect) in &steps[block] {
                self.report(state.separated, effect.early, state.row_call);
                self.report(state.pending, effect.early_separated, offset);
                if state.reaches_start {
                    summary.early |= effect.early;
                    summary.early_separated |= effect.early_separated;
                }
                if state.separates_start {
                    summary.early_separated |= effect.early;
                }
                state = state.then(effect.end, offset);
            }
            if blocks[block].exit == Exit::Return {
                summary.end = summary.end.join(state);
            }
            for &successor in &blocks[block].successors {
                let known = on_entry[successor];
                let joined = known.unwrap_or(state).join(state);
                on_entry[successor] = Some(joined);
                // Another row call alone is no reason to go round a loop again.
                if known.is_none_or(|known| State { row_call: known.row_call, ..joined } != known) {
                    work.insert(successor);
                }
            }
        }
        summary
    }

    fn report(&mut self, before: Accesses, after: Accesses, row_call: usize) {
        let Some(call) = self.calls.get(&row_call).filter(|_| after != 0) else { return };
        for first in members(before).map(|bit| self.accesses[bit]) {
            if members(after).any(|bit| first.conflicts_with(self.accesses[bit])) {
                self.found.entry(first.variable).or_insert(*call);
            }
        }
    }

    /// The instructions of a block that have an effect, each by its offset.
    fn steps(&mut self, function: usize, block: usize) -> Vec<(usize, Effect)> {
        let outline = &self.program.outline;
        let mut steps = Vec::new();
        for at in outline.positions(function, block) {
            if let Some(effect) = self.effect(at.instruction) {
                self.calls.insert(at.instruction.at, at);
                steps.push((at.instruction.at, effect));
            }
        }
        steps
    }

    fn effect(&mut self, instruction: Instruction) -> Option<Effect> {
        let outline = &self.program.outline;
        let barrier = Effect::default();
        let passes = State { reaches_start: true, ..State::default() };
        if let Some(site) = outline.found.site(instruction) {
            if is_row_call(site) {
                return Some(Effect { end: State { separates_start: true, ..passes }, ..barrier });
            }
            return site.call.scopes.contains(&Scope::Workgroup).then_some(barrier);
        }
        if instruction.is(Op::ControlBarrier) {
            let semantics = outline.module.constant(instruction.id(3)).unwrap_or(u32::MAX);
            return (semantics & MemorySemantics::WORKGROUP_MEMORY.bits() != 0).then_some(barrier);
        }
        if let Some(callee) = outline.callee(instruction) {
            return Some(self.effects[callee]);
        }
        let access = self.access(instruction)?;
        Some(Effect { early: access, early_separated: 0, end: State { pending: access, ..passes } })
    }

    /// The bit of an instruction's access to shared memory.
    fn access(&mut self, instruction: Instruction) -> Option<Accesses> {
        let module = self.program.outline.module;
        let is_write = !instruction.is(Op::Load) && !instruction.is(Op::AtomicLoad);
        let pointer =
            if is_write { written_pointer(module, instruction)?.0 } else { instruction.id(3) };
        if storage_class(module, pointer)? != StorageClass::Workgroup {
            return None;
        }
        let origin = origin(module, pointer);
        let is_fixed = (origin.indices)
            .is_some_and(|indices| indices.iter().all(|index| module.constant(*index).is_some()));
        let element = (!is_fixed).then(|| self.fingerprint(pointer));
        let access = Access { variable: origin.root, element, is_write };
        let bit =
            self.accesses.iter().position(|known| *known == access).unwrap_or(self.accesses.len());
        if bit == self.accesses.len() && bit < Accesses::BITS as usize {
            self.accesses.push(access);
        }
        Accesses::checked_shl(1, bit as u32)
    }

    /// A hash that is the same for two values that are computed in the same way.
    fn fingerprint(&self, value: Id) -> u64 {
        let module = self.program.outline.module;
        let mut hasher = FxHasher::default();
        let mut work = vec![value];
        for _ in 0..MAX_COMPARED {
            let Some(id) = work.pop() else { break };
            let Some(instruction) = module.definition(id) else { continue };
            let stored = self.program.variables.only_value(instruction.id(3));
            match (instruction.op(), stored) {
                (Some(Op::Load), Some(stored)) => work.push(stored),
                (Some(Op::Bitcast | Op::UConvert | Op::SConvert), _) => {
                    work.push(instruction.id(3))
                }
                (Some(Op::Constant), _) => instruction.from(3).hash(&mut hasher),
                (Some(Op::CompositeExtract), _) => {
                    instruction.from(4).hash(&mut hasher);
                    work.push(instruction.id(3));
                }
                (Some(Op::Variable | Op::Phi | Op::FunctionCall), _) => id.hash(&mut hasher),
                _ if instruction.operand_ids().next().is_none() => id.hash(&mut hasher),
                _ => {
                    instruction.word(0).hash(&mut hasher);
                    work.extend(instruction.operand_ids());
                }
            }
        }
        hasher.finish()
    }
}
