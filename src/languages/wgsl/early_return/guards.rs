//! The last step, which adds the `live` flag, and puts what ghosts must not run under `if live`.

use super::{
    calls::{Calls, append_argument},
    editor::Editor,
    effects::Effects,
    jumps::{Flags, Jumps},
    knowledge::Knowledge,
    outline::{Block, Form, Loop, Node},
    shader::{Callee, Named, Routine, Shader, Symbol},
    spine::{Role, Spine},
    variables::Variables,
};
use crate::error::Result;
use rustc_hash::FxHashSet;

/// Each jump in a guard nests the rest of it one level deeper, and WGSL limits the depth. So a new
/// guard starts after this many.
const MAX_JUMPS_IN_GUARD: usize = 8;

/// What this step made.
pub enum Guarded {
    Done(String),
    /// These declarations would hide something from the added code, so they need new names first.
    Clashes(FxHashSet<Symbol>),
}

struct Guard<'t> {
    shader: &'t Shader<'t>,
    effects: &'t Effects<'t>,
    spine: &'t Spine<'t>,
    knowledge: &'t Knowledge<'t>,
    editor: Editor<'t>,
    calls: Calls<'t>,
    variables: Variables<'t>,
    flags: Flags,
    /// The first tokens of the calls that ghosts make.
    flagged_calls: FxHashSet<usize>,
}

/// What is known on entering a block of the spine.
#[derive(Clone, Copy)]
struct Context<'t> {
    routine: &'t Routine<'t>,
    /// Ghosts must run a statement that follows the block.
    are_ghosts_needed_later: bool,
    /// A vote has shown that some invocation is live, and none has returned since.
    is_some_live: bool,
}

pub fn guard<'t>(
    shader: &'t Shader<'t>,
    effects: &'t Effects<'t>,
    spine: &'t Spine<'t>,
    knowledge: &'t Knowledge<'t>,
) -> Result<Guarded> {
    let mut editor = Editor::new(shader.text);
    let flags = Flags { live: editor.unused_name("live"), resumes: editor.unused_name("resumes") };
    let mut guard = Guard {
        shader,
        effects,
        spine,
        knowledge,
        editor,
        calls: Calls::new(shader, effects, knowledge),
        variables: Variables::new(shader),
        flags,
        flagged_calls: FxHashSet::default(),
    };
    for routine in &spine.routines {
        guard.declare_flag(routine);
        let context = Context { routine, are_ghosts_needed_later: false, is_some_live: false };
        guard.block(&routine.body, context)?;
    }
    Ok(guard.finish())
}

impl<'t> Guard<'t> {
    fn finish(mut self) -> Guarded {
        // A helper that now takes the flag may also be called where nothing has returned.
        for call in self.shader.calls_in(&(0..self.shader.text.tokens.len())) {
            if matches!(call.callee, Callee::Helper(helper) if self.spine.is_called_by_ghosts(helper))
                && !self.flagged_calls.contains(&call.expression.tokens.start)
            {
                append_argument(&mut self.editor, call, "true");
            }
        }
        if self.calls.has_used_max {
            self.variables.rely_on("max");
        }
        let clashes = self.variables.clashes();
        if !clashes.is_empty() {
            return Guarded::Clashes(clashes);
        }
        Guarded::Done(self.editor.finish().unwrap_or_else(|| self.shader.text.source.to_owned()))
    }

    fn declare_flag(&mut self, routine: &Routine<'t>) {
        let live = self.flags.live.clone();
        if routine.is_entry_point {
            self.editor.after(routine.body.open, format!(" var {live} = true;"));
            return;
        }
        // A parameter cannot be assigned to, so a helper that changes the flag has a copy of it.
        let nodes = self.spine.marked(&routine.body);
        let mut parameter = live.clone();
        if nodes.into_iter().any(|node| self.is_guarded(node) && node.may_continue()) {
            parameter = self.editor.numbered_name("live");
            self.editor.after(routine.body.open, format!(" var {live} = {parameter};"));
        }
        self.variables.rely_on("bool");
        match routine.function.parameters.last() {
            Some(last) => self.editor.after(last.tokens.end - 1, format!(", {parameter}: bool")),
            None => self.editor.before(routine.function.close, format!("{parameter}: bool")),
        }
    }

    /// Whether a statement must be in a guard, unless ghosts have really returned before it.
    fn is_guarded(&self, node: &Node) -> bool {
        let mark = self.spine.mark(node);
        // A constant, a pointer and the like could not be used outside a guard that declared them.
        let must_stay_in_scope = matches!(node.form, Form::Declare(variable)
            if variable.keyword == "const"
                || self.shader.storable_type(variable.name).is_none()
                    && self.effects.is_harmless_statement(node));
        matches!(mark.role, Role::Aside | Role::Tail)
            && mark.has_ghosts
            && !self.knowledge.is_needed(node)
            && !must_stay_in_scope
    }

    /// Whether some invocations may become ghosts in a statement.
    fn makes_ghosts(&self, node: &Node) -> bool {
        if self.spine.has(node) {
            let mut inner = node.blocks().into_iter().flat_map(|block| &block.nodes);
            return inner.any(|inner| self.makes_ghosts(inner));
        }
        let mark = self.spine.mark(node);
        let is_converted = mark.makes_first_ghosts || self.is_guarded(node);
        mark.role == Role::Aside && is_converted && node.may_return()
    }

    fn has_needed_statement(&self, node: &Node) -> bool {
        node.descendants().into_iter().any(|part| self.knowledge.is_needed(part))
    }

    /// The statement by which ghosts leave a function.
    fn ghosts_return(&mut self, routine: &Routine) -> String {
        let Some(result) = &routine.function.result else { return "return;".to_owned() };
        let ty = self.shader.text.spell(result.tokens.clone());
        self.variables.rely_on(&ty);
        format!("return {ty}();")
    }

    fn return_unless_some_live(&mut self, routine: &Routine) -> String {
        let leave = self.ghosts_return(routine);
        let (opening, closing) = self.calls.vote();
        format!("if !{opening}{}{closing} {{ {leave} }}", self.flags.live)
    }

    fn block(&mut self, block: &Block<'t>, mut context: Context<'t>) -> Result<()> {
        let nodes = &block.nodes;
        let last_needed = nodes.iter().rposition(|node| self.has_needed_statement(node));
        let mut guard_start = 0;
        let mut jumps_in_guard = 0;
        for (index, node) in nodes.iter().enumerate() {
            let mark = self.spine.mark(node);
            let is_needed_from = |first: usize| {
                context.are_ghosts_needed_later || last_needed.is_some_and(|last| last >= first)
            };
            if mark.role == Role::Tail && !is_needed_from(index) {
                self.guard(&nodes[guard_start..index])?;
                self.dismiss_ghosts(&nodes[index..], context.routine);
                return Ok(());
            }
            let are_ghosts_needed_later = is_needed_from(index + 1);

            let is_guarded = self.is_guarded(node);
            if !is_guarded || jumps_in_guard == MAX_JUMPS_IN_GUARD {
                self.guard(&nodes[guard_start..index])?;
                guard_start = if is_guarded { index } else { index + 1 };
                jumps_in_guard = 0;
            }
            if is_guarded {
                jumps_in_guard += usize::from(!node.exits().is_empty());
            } else if mark.makes_first_ghosts {
                self.convert_jumps(std::slice::from_ref(node));
            } else if mark.role == Role::Spine {
                self.spine_statement(node, Context { are_ghosts_needed_later, ..context })?;
            }
            context.is_some_live &= !self.makes_ghosts(node);
        }
        self.guard(&nodes[guard_start..])
    }

    /// Lets ghosts really return before a function's last statements, unless those are harmless.
    fn dismiss_ghosts(&mut self, tail: &[Node], routine: &Routine) {
        let is_harmless = |node: &Node| {
            node.descendants().into_iter().all(|part| self.effects.has_harmless_expressions(part))
        };
        if self.spine.mark(&tail[0]).has_ghosts && !tail.iter().all(is_harmless) {
            let leave = self.ghosts_return(routine);
            let live = &self.flags.live;
            self.editor.before(tail[0].tokens.start, format!("if !{live} {{ {leave} }} "));
        }
    }

    /// Puts some consecutive statements under one `if live`.
    fn guard(&mut self, mut nodes: &[Node]) -> Result<()> {
        // A value that no variable can hold is in scope only inside the guard.
        let confined: FxHashSet<usize> = (nodes.iter())
            .filter_map(|node| match node.form {
                Form::Declare(variable) => Some(variable.name),
                _ => None,
            })
            .filter(|symbol| self.shader.storable_type(*symbol).is_none())
            .collect();
        let is_confined = |token| {
            self.shader.scopes.declaration_of(token).is_some_and(|it| confined.contains(&it))
        };
        // Harmless statements at either end stay outside, as a person would leave them.
        let is_free = |node: &Node| {
            matches!(node.form, Form::Declare(_) | Form::Assign(_))
                && self.effects.is_harmless_statement(node)
                && !self.spine.mark(node).is_skippable
                && !node.tokens.clone().any(is_confined)
        };
        while let [first, rest @ ..] = nodes
            && is_free(first)
        {
            nodes = rest;
        }
        while let [rest @ .., last] = nodes
            && is_free(last)
        {
            nodes = rest;
        }
        let (Some(first), Some(last)) = (nodes.first(), nodes.last()) else { return Ok(()) };

        let tokens = first.tokens.start..last.tokens.end;
        let declarations = self.variables.move_out(&mut self.editor, nodes, &tokens)?;
        self.editor.before(tokens.start, format!("{declarations}if {} {{ ", self.flags.live));
        self.convert_jumps(nodes);
        self.editor.after(tokens.end - 1, " }");
        Ok(())
    }

    /// No guard in a helper has a `return`. One that skips a call is on the spine, and ghosts are
    /// dismissed before any other.
    fn convert_jumps(&mut self, nodes: &[Node]) {
        Jumps { editor: &mut self.editor, flags: &self.flags }.convert(nodes);
    }

    fn spine_statement(&mut self, node: &Node<'t>, context: Context<'t>) -> Result<()> {
        let has_ghosts = self.spine.mark(node).has_ghosts;
        let calls = self.shader.calls_of(node);
        let needs_live = calls.iter().any(|call| self.calls.needs_live_invocation(*call));
        if has_ghosts && needs_live && !context.is_some_live {
            let check = self.return_unless_some_live(context.routine);
            self.editor.before(node.tokens.start, format!("{check} "));
        }
        let live = &self.flags.live;
        for call in calls.into_iter().filter(|_| has_ghosts) {
            self.calls.pass_flag(&mut self.editor, call, live)?;
            self.flagged_calls.insert(call.expression.tokens.start);
        }
        for condition in node.conditions().into_iter().filter(|test| self.knowledge.is_voted(test))
        {
            match node.form {
                Form::Switch(..) => self.calls.vote_on_number(&mut self.editor, condition, live),
                _ => self.calls.vote_on_condition(&mut self.editor, condition, live),
            }
        }
        match &node.form {
            Form::Loop(parts) if has_ghosts => self.spine_loop(node, parts, context),
            _ => node.blocks().into_iter().try_for_each(|block| self.block(block, context)),
        }
    }

    /// Ghosts must not keep a loop running, so a loop ends the function once nothing is live.
    fn spine_loop(
        &mut self,
        node: &Node,
        parts: &Loop<'t>,
        mut context: Context<'t>,
    ) -> Result<()> {
        let check = self.return_unless_some_live(context.routine);
        let live = self.flags.live.clone();
        let resumes = self.flags.resumes.clone();
        if parts.condition.is_some_and(|condition| self.knowledge.is_voted(condition)) {
            // The vote on the condition fails when nothing is live.
            context.is_some_live = true;
        } else if self.makes_ghosts(node) {
            self.editor.after(parts.body.open, format!(" {check}"));
            context.is_some_live = true;
        } else if !context.is_some_live && !self.has_constant_trip_count(parts) {
            self.editor.before(node.tokens.start, format!("{check} "));
            context.is_some_live = true;
        }

        let mut inner = self.spine.marked(&parts.body).into_iter();
        let has_pauses = inner.any(|inner| self.is_guarded(inner) && inner.may_continue());
        if has_pauses {
            self.editor.after(parts.body.open, format!(" var {resumes} = false;"));
        }
        self.block(&parts.body, context)?;
        if has_pauses {
            self.editor.before(parts.body.close, format!(" {live} = {live} || {resumes}; "));
        }
        context.is_some_live &= !self.makes_ghosts(node);
        parts.continuing.iter().try_for_each(|block| self.block(block, context))
    }

    /// Whether a loop is a `for` whose header alone decides how often it runs, from constants.
    fn has_constant_trip_count(&self, parts: &Loop) -> bool {
        let (Some(start), Some(_), Some(update)) = (&parts.start, parts.condition, &parts.update)
        else {
            return false;
        };
        let Form::Declare(counter) = start.form else { return false };
        let is_counter =
            |token: usize| self.shader.scopes.declaration_of(token) == Some(counter.name);
        let mut header = start.tokens.start..update.tokens.end;
        let sets_counter = |node: &Node| {
            matches!(&node.form, Form::Assign(assignment)
                if assignment.target.and_then(|target| self.effects.place(target).root).is_some_and(is_counter))
        };
        header.all(|token| is_counter(token) || self.shader.named(token) == Named::Constant)
            && !parts.body.descendants().into_iter().any(sets_counter)
    }
}
