//! Takes the result of `atomicCompareExchangeWeak` apart.
//!
//! A value that outlives its guard needs a variable, and no variable can be declared with that type.
//!
//! ```text
//! let r = atomicCompareExchangeWeak(...);    is followed by    let exchanged_1 = r.exchanged;
//! ```

use super::{editor::Editor, outline::Form, shader::Shader, spine::Spine};
use crate::languages::wgsl::model::Ty;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The source with a copy of each member that is used. `None` if it has no such result.
pub fn split(shader: &Shader, spine: &Spine) -> Option<String> {
    let text = shader.text;
    // By the name of each such result, the semicolon after its declaration.
    let mut results = FxHashMap::default();
    for node in spine.routines.iter().flat_map(|routine| routine.body.descendants()) {
        let last = node.tokens.end - 1;
        // The declaration in the header of a `for` has no semicolon, and no room for copies.
        if let Form::Declare(variable) = node.form
            && let Some(Ty::Struct(structure)) = shader.model.local_types.get(&variable.name)
            && structure.is_builtin()
            && structure.members.iter().any(|(member, _)| member == "exchanged")
            && text.word(last) == ";"
        {
            results.insert(variable.name, (variable.keyword, last));
        }
    }
    let mut uses = BTreeMap::<usize, Vec<usize>>::new();
    for token in 0..text.tokens.len() {
        let symbol = shader.scopes.declaration_of(token).filter(|symbol| *symbol != token);
        if let Some(symbol) = symbol.filter(|symbol| results.contains_key(symbol)) {
            uses.entry(symbol).or_default().push(token);
        }
    }

    let mut editor = Editor::new(text);
    for (symbol, tokens) in uses {
        if tokens.iter().any(|token| text.word(token + 1) != ".") {
            continue;
        }
        let (keyword, semicolon) = results[&symbol];
        let mut copies = FxHashMap::default();
        for token in tokens {
            let member = text.word(token + 2);
            let copy = copies.entry(member).or_insert_with(|| {
                let copy = editor.numbered_name(member);
                let result = text.word(symbol);
                editor.after(semicolon, format!(" {keyword} {copy} = {result}.{member};"));
                copy
            });
            editor.replace(token..token + 3, copy.clone());
        }
    }
    editor.finish()
}
