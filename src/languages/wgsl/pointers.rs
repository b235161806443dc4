//! Looks through a `let` that holds a pointer, where a collective is given that pointer.
//!
//! naga cannot pass a function a pointer to part of a variable, or to a buffer. A call that spells
//! such a pointer out gets an adapter (see `model/passing.rs`), but a `let` hides what it points
//! to. So the call is made to spell it out. The indices are saved first, since they may change:
//!
//! ```text
//! let p = &totals[k];       becomes     let index_0 = k; let p = &totals[index_0];
//! workgroupAdd(x, p);                   workgroupAdd(x, (&totals[index_0]));
//! ```

use super::{
    clashes,
    model::Model,
    scopes::{Scope, Scopes},
    syntax::{TextEdits, Tokens, Tree},
};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

/// The value of a `let` that holds a pointer.
struct PointerLet {
    /// The token of the variable or the other pointer that it starts from.
    root: usize,
    /// The members and indices that follow, with each index as the name that saves it.
    steps: String,
    /// Each index expression, with that name.
    indices: Vec<(Tokens, String)>,
}

struct Expander<'a> {
    tree: &'a Tree<'a>,
    scopes: Scopes,
    /// How the names of saved indices start.
    prefix: String,
}

/// The source with such pointers spelled out in the calls. `None` if no call has one.
///
/// The result may need another round, which the caller makes.
pub fn spell_out(tree: &Tree, model: &Model) -> Option<String> {
    if model.named_pointers.is_empty() {
        return None;
    }
    let text = &tree.text;
    let prefix = clashes::unused_prefix(text, "index");
    let expander = Expander { tree, scopes: Scopes::new(tree), prefix };
    let mut edits = TextEdits::new(text.source);
    let mut expanded_lets = BTreeSet::new();

    for &mention in &model.named_pointers {
        // Follow the chain of `let`s back to a variable or a parameter.
        let mut root = mention;
        let mut steps = String::new();
        let mut chain = Vec::new();
        while let Some(declaration) = expander.scopes.declaration_of(root)
            && let Some(pointer) = expander.pointer_let(declaration)
        {
            root = pointer.root;
            steps.insert_str(0, &pointer.steps);
            chain.push(declaration);
        }
        let Some(variable) = expander.scopes.declaration_of(root) else { continue };
        let scope = expander.scopes.scope_of(variable);
        // A pointer to a whole local variable can be passed as it is.
        if steps.is_empty() && scope != Some(Scope::Module) {
            continue;
        }
        // A later local of the same name may hide the variable from the call. It is renamed first.
        let name = text.word(root);
        let hides =
            |token: &usize| text.word(*token) == name && expander.scopes.scope_of(*token).is_some();
        let hiding: FxHashSet<usize> = (root..mention).filter(hides).collect();
        if !hiding.is_empty() {
            return Some(clashes::rename(tree, &expander.scopes, &hiding));
        }
        let is_variable = scope == Some(Scope::Module) || expander.is_declared_by("var", variable);
        let place = if is_variable { name.to_owned() } else { format!("(*{name})") };
        edits.replace(text.tokens[mention].span(), format!("(&{place}{steps})"));
        expanded_lets.extend(chain);
    }
    for declaration in &expanded_lets {
        expander.save_indices(&mut edits, *declaration);
    }
    (!expanded_lets.is_empty()).then(|| edits.finish())
}

impl Expander<'_> {
    fn is_declared_by(&self, keyword: &str, declaration: usize) -> bool {
        let before = self.tree.text.word(declaration.wrapping_sub(1));
        // Only a `var` can have a template list before its name.
        before == keyword || keyword == "var" && before == ">"
    }

    /// Reads the `let` with this name. `None` for any other declaration, and for a pointer that
    /// comes from a call.
    fn pointer_let(&self, declaration: usize) -> Option<PointerLet> {
        if !self.is_declared_by("let", declaration) {
            return None;
        }
        let text = &self.tree.text;
        let mut rest = declaration..text.tokens.len();
        rest.find(|token| text.word(*token) == "=")?;
        let root = rest.find(|token| text.tokens[*token].is_name())?;
        self.scopes.declaration_of(root)?;

        // Only `)`, `.member` and `[index]` can follow the root.
        let mut pointer = PointerLet { root, steps: String::new(), indices: Vec::new() };
        loop {
            let token = rest.next()?;
            match text.word(token) {
                ";" => return Some(pointer),
                ")" => {}
                "." => pointer.steps += &format!(".{}", text.word(rest.next()?)),
                "[" => {
                    let mut depth = 1;
                    let close = rest.find(|inner| {
                        depth += i32::from(text.word(*inner) == "[");
                        depth -= i32::from(text.word(*inner) == "]");
                        depth == 0
                    })?;
                    let name = format!("{}{token}", self.prefix);
                    pointer.steps += &format!("[{name}]");
                    pointer.indices.push((token + 1..close, name));
                }
                _ => return None,
            }
        }
    }

    /// Moves each index of a `let` into a `let` of its own, just before.
    fn save_indices(&self, edits: &mut TextEdits, declaration: usize) {
        let Some(pointer) = self.pointer_let(declaration) else { return };
        let text = &self.tree.text;
        // The header of a `for` has room for one declaration, so there they go before the loop.
        let keyword = declaration - 1;
        let is_in_for_header = text.word(keyword.wrapping_sub(2)) == "for";
        let statement = if is_in_for_header { keyword - 2 } else { keyword };
        for (index, name) in pointer.indices {
            let saved = format!("let {name} = {}; ", text.spell(index.clone()));
            edits.insert(text.tokens[statement].start, saved);
            edits.replace(text.span(&index), name);
        }
    }
}
