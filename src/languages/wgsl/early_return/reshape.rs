//! Gives the spine's branches and loops the few shapes that the later steps handle.
//!
//! None of these edits changes what the shader does. `A` stands for code that returns from the entry
//! point with no group call, and `B` for code that the spine passes through.
//!
//! | Written | Becomes |
//! |---|---|
//! | `if c { A } else { B }` | `if c { A } { B }` |
//! | `if c { B } else { A }` | `if !(c) { A } { B }` |
//! | `if c { B; break; } A` | `if c { B; break; } else { A }`, and then the line above |
//! | `switch s { case 1 { A } default { B } }` | `switch s { case 1 { A } default { } } switch 0 { default { B } }` |
//! | `else if c` | `else { if c ... }`, where that branch needs statements of its own |
//! | a `for` or a `while` | a `loop`, where its header needs statements of its own |
//!
//! A statement is edited once in a round, and what is inside it waits for the next.

use super::{
    editor::Editor,
    effects::Effects,
    outline::{Arm, Block, Form, Loop, Node, may_finish},
    shader::Shader,
    spine::Spine,
};
use crate::languages::wgsl::syntax::Expression;

struct Reshaper<'t> {
    shader: &'t Shader<'t>,
    effects: &'t Effects<'t>,
    spine: &'t Spine<'t>,
    editor: Editor<'t>,
}

/// The source after one round. `None` if every shape is right already.
pub fn reshape<'t>(
    shader: &'t Shader<'t>,
    effects: &'t Effects<'t>,
    spine: &'t Spine<'t>,
) -> Option<String> {
    let mut reshaper = Reshaper { shader, effects, spine, editor: Editor::new(shader.text) };
    for routine in &spine.routines {
        reshaper.block(&routine.body);
    }
    reshaper.editor.finish()
}

impl<'t> Reshaper<'t> {
    fn is_returning(&self, condition: &Expression) -> bool {
        self.spine.branches.has_returning(&condition.tokens)
    }

    fn block(&mut self, block: &Block<'t>) {
        for (index, node) in block.nodes.iter().enumerate() {
            if !self.spine.has(node) {
                continue;
            }
            let is_edited = match &node.form {
                Form::If(arms, otherwise) => {
                    self.split_chain(node, arms, otherwise.as_ref())
                        || self.untangle_if(node, &arms[0], otherwise.as_ref())
                        || self.make_rest_an_else(node, &block.nodes[index + 1..])
                }
                Form::Switch(selector, arms) => self.untangle_switch(node, selector, arms),
                Form::Loop(parts) => self.open_header(node, parts),
                _ => false,
            };
            if !is_edited {
                for inner in node.blocks() {
                    self.block(inner);
                }
            }
        }
    }

    /// Whether an invocation that starts these statements returns, with no group call on the way.
    fn only_return(&self, nodes: &[Node]) -> bool {
        !self.spine.passes_through(nodes)
            && nodes.iter().flat_map(Node::exits).all(Node::is_return)
            && !may_finish(nodes)
    }

    /// Moves the rest of a chain into an `else` block, from the first arm that cannot stay in it.
    fn split_chain(&mut self, node: &Node, arms: &[Arm], otherwise: Option<&Block>) -> bool {
        let blocks = arms.iter().map(|arm| &arm.block).chain(otherwise).enumerate();
        let on_spine = blocks.filter(|(_, block)| self.spine.passes_through(&block.nodes));
        let last_on_spine = on_spine.last().map_or(0, |(index, _)| index);
        let has_ghosts = self.spine.mark(node).has_ghosts;
        let must_split = |index: &usize| {
            let condition = arms[*index].condition;
            let needs_statements =
                self.shader.has_call(&condition.tokens) || *index > last_on_spine;
            self.is_returning(arms[index - 1].condition)
                || self.is_returning(condition)
                || has_ghosts && needs_statements
        };
        let Some(index) = (1..arms.len()).find(must_split) else { return false };
        let keyword = arms[index].condition.tokens.start - 1;
        self.editor.wrap(&(keyword..node.tokens.end), "{ ", " }");
        true
    }

    /// Takes the spine out of an `if` whose other side only returns.
    fn untangle_if(&mut self, node: &Node, arm: &Arm, otherwise: Option<&Block>) -> bool {
        let Some(otherwise) = otherwise.filter(|_| self.is_returning(arm.condition)) else {
            return false;
        };
        if self.only_return(&arm.block.nodes) {
            self.editor.replace(arm.block.close + 1..otherwise.open, "");
            return true;
        }
        if !self.only_return(&otherwise.nodes) {
            return false;
        }
        // What the returning invocations do must come before the calls, so it moves to the `if`.
        let moved = self.shader.text.spell(otherwise.open..otherwise.close + 1);
        self.editor.wrap(&arm.condition.tokens, " !(", format!(") {moved}"));
        self.editor.replace(arm.block.close + 1..node.tokens.end, "");
        true
    }

    /// After an `if` that always jumps, the rest of the block is its other side.
    fn make_rest_an_else(&mut self, node: &Node, rest: &[Node]) -> bool {
        let (Form::If(arms, None), Some(last)) = (&node.form, rest.last()) else { return false };
        let is_wanted = self.is_returning(arms[0].condition)
            && !may_finish(&arms[0].block.nodes)
            && self.only_return(rest);
        if is_wanted {
            self.editor.after(node.tokens.end - 1, " else {");
            self.editor.after(last.tokens.end - 1, " }");
        }
        is_wanted
    }

    /// Takes the spine out of a `switch` whose other arms only return.
    fn untangle_switch(&mut self, node: &Node, selector: &Expression, arms: &[Block]) -> bool {
        let staying: Vec<&Block> =
            arms.iter().filter(|arm| !self.only_return(&arm.nodes)).collect();
        let [staying] = staying[..] else { return false };
        if !self.is_returning(selector) || !self.spine.passes_through(&staying.nodes) {
            return false;
        }
        let before = self.shader.text.spell(node.keyword..staying.open + 1);
        let after = self.shader.text.spell(staying.close..node.tokens.end);
        // The staying arm is still in a `switch`, since it may have a `break`.
        let opening = format!("{before} {after} switch 0 {{ default");
        self.editor.replace(node.keyword..staying.open, opening);
        self.editor.replace(staying.close + 1..node.tokens.end, "}");
        true
    }

    /// Writes a `for` or a `while` as a `loop`, if ghosts cannot run its header as it is.
    fn open_header(&mut self, node: &Node, parts: &Loop) -> bool {
        let is_plain = |clause: &Node| {
            self.effects.is_harmless_statement(clause) && !self.shader.has_call(&clause.tokens)
        };
        let has_plain_test = parts.condition.is_none_or(|test| !self.shader.has_call(&test.tokens));
        let is_plain_header = has_plain_test && parts.clauses().all(is_plain);
        if is_plain_header || !self.spine.mark(node).has_ghosts {
            return false;
        }

        let statement = |clause: &Option<Node>| {
            let text = clause.as_ref().map(|clause| self.shader.text.spell(clause.tokens.clone()));
            text.map_or(String::new(), |text| format!("{text}; "))
        };
        let start = statement(&parts.start);
        let update = statement(&parts.update);
        let test = parts.condition.map_or(String::new(), |condition| {
            format!(" if !({}) {{ break; }}", self.shader.text.spell(condition.tokens.clone()))
        });
        self.editor.before(node.tokens.start, format!("{{ {start}"));
        self.editor.replace(node.keyword..parts.body.open, format!("loop {{{test}"));
        self.editor.after(parts.body.close, format!(" continuing {{ {update}}} }} }}"));
        true
    }
}
