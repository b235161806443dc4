//! Finds the spine: the statements that returned invocations must follow to reach each group call.
//!
//! A statement is on the spine if it has a group call, or a jump that skips part of the spine. A
//! `return` from the entry point never counts as such a jump, since it is what this pass removes.

use super::{
    outline::{Block, Form, Node},
    shader::{Callee, Routine, Shader, Symbol},
};
use crate::languages::wgsl::syntax::Tokens;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// What the divergence analysis says about the source's branches, each given by its condition.
pub struct Branches {
    /// The first tokens of the conditions by which only some invocations go on to return.
    pub returning: BTreeSet<usize>,
    /// The conditions on which the remaining invocations agree.
    pub uniform: FxHashSet<Tokens>,
}

impl Branches {
    pub fn has_returning(&self, tokens: &Tokens) -> bool {
        self.returning.range(tokens.clone()).next().is_some()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Spine,
    /// A jump off the spine that every invocation that gets there takes, so it can stay as it is.
    CommonJump,
    /// Any other statement that comes before some group call.
    Aside,
    /// A statement after the function's last group call.
    Tail,
}

/// What is known of one statement whose block ghosts may enter.
#[derive(Clone, Copy)]
pub struct Mark {
    pub role: Role,
    /// Whether ghosts may arrive at it.
    pub has_ghosts: bool,
    /// Whether it makes ghosts where there were none.
    pub makes_first_ghosts: bool,
    /// Whether a jump that ghosts do not follow may take live invocations past it.
    pub is_skippable: bool,
}

/// For each kind of jump from some point, whether it would skip part of the spine.
#[derive(Clone, Copy, Default)]
struct Skips {
    on_break: bool,
    on_continue: bool,
    on_return: bool,
}

impl Skips {
    const ALWAYS: Self = Self { on_break: true, on_continue: true, on_return: true };
}

/// What may have happened before some point.
#[derive(Clone, Copy, Default)]
struct History {
    has_ghosts: bool,
    /// These three say that live invocations may have jumped past the point, from off the spine.
    broke: bool,
    continued: bool,
    left_helper: bool,
}

impl History {
    fn or(self, other: Self) -> Self {
        Self {
            has_ghosts: self.has_ghosts || other.has_ghosts,
            broke: self.broke || other.broke,
            continued: self.continued || other.continued,
            left_helper: self.left_helper || other.left_helper,
        }
    }

    fn is_skippable(self) -> bool {
        self.broke || self.continued || self.left_helper
    }
}

pub struct Spine<'t> {
    shader: &'t Shader<'t>,
    pub branches: &'t Branches,
    /// The entry points that have early returns, and the helpers that their ghosts call.
    pub routines: Vec<&'t Routine<'t>>,
    roles: FxHashMap<usize, Role>,
    marks: FxHashMap<usize, Mark>,
    called_by_ghosts: FxHashSet<Symbol>,
}

impl<'t> Spine<'t> {
    pub fn new(shader: &'t Shader<'t>, branches: &'t Branches) -> Self {
        let mut spine = Self {
            shader,
            branches,
            routines: Vec::new(),
            roles: FxHashMap::default(),
            marks: FxHashMap::default(),
            called_by_ghosts: FxHashSet::default(),
        };
        for routine in shader.routines.iter().rev() {
            let is_wanted = match routine.is_entry_point {
                true => branches.has_returning(&routine.declaration.tokens),
                false => spine.called_by_ghosts.contains(&routine.symbol()),
            };
            if is_wanted {
                spine.assign_roles(routine, &routine.body, Skips::default());
                let history = History { has_ghosts: !routine.is_entry_point, ..History::default() };
                spine.mark_block(routine, &routine.body, history);
                spine.routines.push(routine);
            }
        }
        spine
    }

    /// The mark of a statement in a function's body, or directly inside a statement of the spine.
    pub fn mark(&self, node: &Node) -> Mark {
        self.marks.get(&node.id()).copied().unwrap_or(Mark {
            role: Role::Aside,
            has_ghosts: false,
            makes_first_ghosts: false,
            is_skippable: false,
        })
    }

    pub fn has(&self, node: &Node) -> bool {
        self.roles.get(&node.id()) == Some(&Role::Spine)
    }

    pub fn passes_through(&self, nodes: &[Node]) -> bool {
        nodes.iter().any(|node| self.has(node))
    }

    pub fn is_called_by_ghosts(&self, helper: Symbol) -> bool {
        self.called_by_ghosts.contains(&helper)
    }

    /// The statements of a block that have marks, in the order of the source.
    pub fn marked<'n>(&self, block: &'n Block<'t>) -> Vec<&'n Node<'t>> {
        let nodes = block.descendants().into_iter();
        nodes.filter(|node| self.marks.contains_key(&node.id())).collect()
    }

    /// Works backwards, since a jump is on the spine if it skips a later statement that is.
    /// Returns whether the spine passes through the block.
    fn assign_roles(&mut self, routine: &Routine, block: &Block, mut skips: Skips) -> bool {
        let mut has_spine = false;
        for node in block.nodes.iter().rev() {
            let role = if self.is_on_spine(routine, node, skips) {
                has_spine = true;
                skips = Skips::ALWAYS;
                Role::Spine
            } else if skips.on_return {
                Role::Aside
            } else {
                Role::Tail
            };
            self.roles.insert(node.id(), role);
        }
        has_spine
    }

    fn is_on_spine(&mut self, routine: &Routine, node: &Node, skips: Skips) -> bool {
        let has_call = self.shader.has_call(&node.tokens);
        let return_skips_spine = skips.on_return && !routine.is_entry_point;
        let inside = match node.form {
            Form::Break | Form::BreakIf(_) => return has_call || skips.on_break,
            Form::Continue => return skips.on_continue,
            Form::Return(_) => return has_call || return_skips_spine,
            Form::Loop(_) if has_call || return_skips_spine && node.may_return() => {
                Skips { on_continue: false, ..Skips::ALWAYS }
            }
            Form::Loop(_) => return false,
            Form::Switch(..) => Skips { on_break: false, ..skips },
            _ => skips,
        };
        let mut has_spine = has_call;
        for block in node.blocks() {
            has_spine |= self.assign_roles(routine, block, inside);
        }
        has_spine
    }

    fn mark_block(
        &mut self,
        routine: &Routine,
        block: &Block<'t>,
        mut history: History,
    ) -> History {
        for node in &block.nodes {
            let mut role = self.roles.get(&node.id()).copied().unwrap_or(Role::Aside);
            let is_jump = matches!(node.form, Form::Break | Form::Continue | Form::Return(None));
            if role == Role::Aside && is_jump && !history.is_skippable() {
                role = Role::CommonJump;
            }
            let has_returning = routine.is_entry_point && self.branches.has_returning(&node.tokens);
            // The ghosts of one iteration are there from the start of the next.
            history.has_ghosts |=
                role == Role::Spine && has_returning && matches!(node.form, Form::Loop(_));
            let makes_first_ghosts = role == Role::Aside
                && has_returning
                && !history.has_ghosts
                && !node.exits().is_empty();
            let mark = Mark {
                role,
                has_ghosts: history.has_ghosts,
                makes_first_ghosts,
                is_skippable: history.is_skippable(),
            };
            self.marks.insert(node.id(), mark);
            history.has_ghosts |= makes_first_ghosts;
            history = match role {
                Role::Spine => self.follow(routine, node, history),
                Role::CommonJump if node.is_return() => History::default(),
                // What this jump skips is skipped by ghosts too, but it is simpler not to rely on that.
                Role::CommonJump | Role::Aside | Role::Tail => history.or(History {
                    has_ghosts: false,
                    broke: node.may_break(),
                    continued: node.may_continue(),
                    left_helper: !routine.is_entry_point && node.may_return(),
                }),
            };
        }
        history
    }

    /// Marks what is inside a statement of the spine, and returns the history after it.
    fn follow(&mut self, routine: &Routine, node: &Node<'t>, before: History) -> History {
        if before.has_ghosts {
            let mut calls = self.shader.calls_of(node);
            if let Form::Loop(parts) = &node.form {
                calls.extend(parts.clauses().flat_map(|clause| self.shader.calls_of(clause)));
            }
            for call in calls {
                if let Callee::Helper(helper) = call.callee {
                    self.called_by_ghosts.insert(helper);
                }
            }
        }

        let mut after = before;
        for block in node.blocks() {
            after = after.or(self.mark_block(routine, block, before));
        }
        match node.form {
            Form::Loop(_) => History { has_ghosts: after.has_ghosts, ..before },
            Form::Switch(..) => History { broke: before.broke, ..after },
            _ => after,
        }
    }
}
