//! Writes out the returns that are implied when an `if` is the last thing that an entry point does.
//!
//! ```text
//! if i < n { out[i] = workgroupAdd(x); }    becomes    if i < n { ... } else { return; }
//! ```
//!
//! The invocations that do not make the call have nothing left to do, so this changes no result.

use super::{
    editor::Editor,
    outline::{Block, Form, may_finish},
    shader::Shader,
};

/// The source with those returns. `None` if no entry point ends with an `if` that has a group call.
pub fn add_returns(shader: &Shader) -> Option<String> {
    let mut editor = Editor::new(shader.text);
    for routine in shader.routines.iter().filter(|routine| routine.is_entry_point) {
        end_block(shader, &mut editor, &routine.body);
    }
    editor.finish()
}

/// The entry point returns when this block ends.
fn end_block(shader: &Shader, editor: &mut Editor, block: &Block) {
    let mut statements = block.nodes.iter().filter(|node| !matches!(node.form, Form::Return(None)));
    let Some(last) = statements.next_back().filter(|last| shader.has_call(&last.tokens)) else {
        return;
    };
    match &last.form {
        Form::Block(inner) => end_block(shader, editor, inner),
        Form::If(_, otherwise) => {
            for side in last.blocks() {
                if shader.has_call(&(side.open..side.close)) {
                    end_block(shader, editor, side);
                } else if may_finish(&side.nodes) {
                    editor.before(side.close, " return; ");
                }
            }
            if otherwise.is_none() {
                editor.after(last.tokens.end - 1, " else { return; }");
            }
        }
        _ => {}
    }
}
