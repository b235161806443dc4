//! Turns the jumps that would leave a guard into changes of the `live` flag.
//!
//! A `return` from the entry point clears the flag. So does a `continue` of a loop on the spine,
//! since WGSL would take the rest of that loop for divergent, and the flag is set again at the end of
//! the iteration. The code that the jump would have skipped is skipped by tests of the flag:
//!
//! ```text
//! for (...) { if c { return; } }      for (...) { if c { live = false; break; } }
//! out[i] = x;                         if live { out[i] = x; }
//! ```

use super::{
    editor::Editor,
    outline::{Form, Node},
};

/// The names of the variables that the pass adds to functions.
pub struct Flags {
    pub live: String,
    /// True in an invocation that is only waiting for the loop's next iteration.
    pub resumes: String,
}

/// The constructs around a statement, counting only those that are off the spine.
#[derive(Clone, Copy, Default)]
struct Enclosing {
    loop_or_switch: bool,
    is_in_loop: bool,
}

pub struct Jumps<'t, 'e> {
    pub editor: &'e mut Editor<'t>,
    pub flags: &'e Flags,
}

impl Jumps<'_, '_> {
    /// Converts the jumps in some consecutive statements, which only live invocations start.
    pub fn convert(&mut self, nodes: &[Node]) {
        self.sequence(nodes, Enclosing::default());
    }

    fn sequence(&mut self, nodes: &[Node], enclosing: Enclosing) {
        let live = &self.flags.live;
        let mut open_guards = 0;
        for (index, node) in nodes.iter().enumerate() {
            let clears_flag = node.may_return() || node.may_continue() && !enclosing.is_in_loop;
            if !clears_flag {
                continue;
            }
            self.statement(node, enclosing);
            let last_token = node.tokens.end - 1;
            if enclosing.loop_or_switch {
                // The `break` that follows the change of the flag has left only the inner construct.
                if matches!(node.form, Form::Loop(_) | Form::Switch(..)) {
                    self.editor.after(last_token, format!(" if !{live} {{ break; }}"));
                }
            } else if index + 1 < nodes.len() {
                self.editor.after(last_token, format!(" if {live} {{"));
                open_guards += 1;
            }
        }
        if let Some(last) = nodes.last().filter(|_| open_guards > 0) {
            self.editor.after(last.tokens.end - 1, " }".repeat(open_guards));
        }
    }

    fn statement(&mut self, node: &Node, enclosing: Enclosing) {
        let Flags { live, resumes } = self.flags;
        let keyword = node.keyword..node.keyword + 1;
        let then_break = if enclosing.loop_or_switch { "; break" } else { "" };
        let inner = match node.form {
            Form::Return(_) => {
                return self.editor.replace(keyword, format!("{live} = false{then_break}"));
            }
            Form::Continue => {
                let pause = format!("{live} = false; {resumes} = true{then_break}");
                return self.editor.replace(keyword, pause);
            }
            Form::Loop(_) => Enclosing { loop_or_switch: true, is_in_loop: true },
            Form::Switch(..) => Enclosing { loop_or_switch: true, ..enclosing },
            _ => enclosing,
        };
        for block in node.blocks() {
            self.sequence(&block.nodes, inner);
        }
    }
}
