//! Passes the `live` flag to group calls, and writes the votes.

use super::{
    editor::Editor,
    effects::Effects,
    knowledge::Knowledge,
    shader::{Callee, GroupCall, Shader},
};
use crate::{
    error::Result,
    languages::wgsl::{model::with_live_flag, syntax::Expression},
};
use spirv_group_builtins::{Holds, Operand, ReturnedInvocations};

pub struct Calls<'t> {
    shader: &'t Shader<'t>,
    effects: &'t Effects<'t>,
    knowledge: &'t Knowledge<'t>,
    /// Whether the source has something of its own that is named `workgroupAny`.
    hides_vote: bool,
    /// Whether an edit has called WGSL's `max`.
    pub has_used_max: bool,
}

/// Adds a last argument to a call.
pub fn append_argument(editor: &mut Editor, call: GroupCall, argument: &str) {
    match call.arguments.last() {
        Some(last) => editor.after(last.tokens.end - 1, format!(", {argument}")),
        None => editor.before(call.expression.tokens.end - 1, argument),
    }
}

impl<'t> Calls<'t> {
    pub fn new(
        shader: &'t Shader<'t>,
        effects: &'t Effects<'t>,
        knowledge: &'t Knowledge<'t>,
    ) -> Self {
        let mut declared = shader.scopes.declarations().map(|(name, _)| shader.text.word(name));
        let hides_vote = declared.any(|name| name == "workgroupAny");
        Self { shader, effects, knowledge, hides_vote, has_used_max: false }
    }

    /// The text before and after a condition, that asks whether it holds in any invocation.
    pub fn vote(&self) -> (String, &'static str) {
        match self.hides_vote {
            true => (with_live_flag("workgroupAny") + "(", ", true)"),
            false => ("workgroupAny(".to_owned(), ")"),
        }
    }

    /// Has only the live invocations evaluate a condition, and tell the ghosts.
    pub fn vote_on_condition(&self, editor: &mut Editor, condition: &Expression, live: &str) {
        let (opening, closing) = self.vote();
        // The space keeps the name apart from the keyword in `if(c)`.
        let tokens = &self.shader.text.tokens;
        let start = condition.tokens.start;
        let space = if tokens[start - 1].end() == tokens[start].start { " " } else { "" };
        editor.wrap(
            &condition.tokens,
            format!("{space}{opening}{live} && ("),
            format!("){closing}"),
        );
    }

    /// The live invocations agree on a number, so the largest of theirs is that number.
    pub fn vote_on_number(&self, editor: &mut Editor, number: &Expression, live: &str) {
        let opening = format!(" {}(", with_live_flag("workgroupMax"));
        editor.wrap(&number.tokens, opening, format!(", {live})"));
    }

    /// Whether a call is a broadcast whose id may be out of range once every invocation has returned.
    pub fn needs_live_invocation(&self, call: GroupCall) -> bool {
        call.operands().into_iter().any(|(argument, slot)| {
            slot.is_some_and(|slot| matches!(slot.holds, Holds::Id(_)))
                && !self.knowledge.is_voted(argument)
                && !self.effects.is_constant(&argument.tokens)
        })
    }

    /// Edits a call that ghosts make.
    pub fn pass_flag(&mut self, editor: &mut Editor, call: GroupCall, live: &str) -> Result<()> {
        let Callee::Collective(function) = call.callee else {
            append_argument(editor, call, live);
            return Ok(());
        };
        for (argument, slot) in call.operands() {
            // Once every invocation has returned, nothing says that a length is still valid.
            let divisors = [Operand::LENGTH.name, Operand::STRIDE.name];
            let may_be_zero = slot.is_some_and(|slot| divisors.contains(&slot.name))
                && !self.effects.is_constant(&argument.tokens);
            if may_be_zero {
                editor.before(argument.tokens.start, "max(");
                self.has_used_max = true;
            }
            if self.knowledge.is_voted(argument) {
                self.vote_on_number(editor, argument, live);
            }
            if may_be_zero {
                editor.after(argument.tokens.end - 1, ", 1)");
            }
        }

        let token = call.expression.tokens.start;
        let name = self.shader.text.word(token);
        match function.kind.returned_invocations() {
            ReturnedInvocations::Masked => {
                editor.replace(token..token + 1, with_live_flag(name));
                append_argument(editor, call, live);
            }
            ReturnedInvocations::Ignored => {}
            ReturnedInvocations::Unsupported => {
                let cause = format!("`{name}` needs every invocation, and some may have returned");
                let help = "let every invocation make the call, and return afterwards";
                return Err(self.shader.text.error(token, cause).with_help(help));
            }
        }
        Ok(())
    }
}
