//! Moves a declaration out of its guard when later code uses it, and keeps names from being captured.
//!
//! ```text
//! let x = data[i];        becomes        var x: f32; if live { x = data[i]; }
//! ```

use super::{
    editor::Editor,
    outline::{Form, Node},
    shader::{Shader, Symbol},
};
use crate::{
    error::Result,
    languages::wgsl::{
        model::is_predeclared,
        scopes::Scope,
        syntax::{Tokens, tokens},
    },
};
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Variables<'t> {
    shader: &'t Shader<'t>,
    /// The last token that refers to each declaration.
    last_uses: FxHashMap<Symbol, usize>,
    /// The types and built-in functions that the added code names.
    relied_on: FxHashSet<String>,
    /// The declarations that would hide another if they moved up.
    hiding: FxHashSet<Symbol>,
}

impl<'t> Variables<'t> {
    pub fn new(shader: &'t Shader<'t>) -> Self {
        let all_tokens = 0..shader.text.tokens.len();
        let uses =
            all_tokens.filter_map(|token| Some((shader.scopes.declaration_of(token)?, token)));
        Self {
            shader,
            last_uses: uses.collect(),
            relied_on: FxHashSet::default(),
            hiding: FxHashSet::default(),
        }
    }

    /// Records that the names in some added text must have their module-scope meanings.
    pub fn rely_on(&mut self, text: &str) {
        let names = tokens(text).into_iter().filter(|token| token.is_name());
        self.relied_on.extend(names.map(|token| token.text.to_owned()));
    }

    /// The declarations that need new names before the edits can be right.
    pub fn clashes(&self) -> FxHashSet<Symbol> {
        let tree = self.shader.tree;
        let entry_points = tree.entry_points().map(|(declaration, _)| declaration.name);
        let overrides = tree.variables("override").map(|variable| variable.name);
        let known_to_host: FxHashSet<Symbol> = entry_points.chain(overrides).collect();

        let mut clashes = self.hiding.clone();
        for (symbol, scope) in self.shader.scopes.declarations() {
            let name = tree.text.word(symbol);
            let hides_something = scope != Scope::Module || is_predeclared(name);
            if self.relied_on.contains(name) && hides_something && !known_to_host.contains(&symbol)
            {
                clashes.insert(symbol);
            }
        }
        clashes
    }

    /// Turns the declarations that outlive a guard into assignments, and returns the declarations
    /// that must go before the guard.
    pub fn move_out(
        &mut self,
        editor: &mut Editor,
        nodes: &[Node],
        guard: &Tokens,
    ) -> Result<String> {
        let text = self.shader.text;
        let mut declarations = String::new();
        // The declarations that each name has referred to so far in the guard.
        let mut meanings = FxHashMap::<&str, FxHashSet<Option<Symbol>>>::default();
        for node in nodes {
            for token in node.tokens.clone().filter(|token| text.word(token - 1) != ".") {
                let symbol = self.shader.scopes.declaration_of(token);
                meanings.entry(text.word(token)).or_default().insert(symbol);
            }
            let Form::Declare(variable) = node.form else { continue };
            if self.last_uses.get(&variable.name).is_none_or(|last| *last < guard.end) {
                continue;
            }

            let name = text.word(variable.name);
            let Some(ty) = self.shader.storable_type(variable.name) else {
                let cause = format!(
                    "`{name}` is computed after an early return and used in or after a workgroup call, \
                     but it has a type that no variable can be declared with"
                );
                let help = "copy the parts that are used later into values of their own";
                return Err(text.error(variable.name, cause).with_help(help));
            };
            if meanings[name].len() > 1 {
                self.hiding.insert(variable.name);
            }
            self.rely_on(&ty);
            declarations += &format!("var {name}: {ty}; ");
            match &variable.value {
                Some(value) => editor.replace(node.keyword..value.tokens.start - 1, name),
                None => editor.replace(node.tokens.clone(), ""),
            }
        }
        Ok(declarations)
    }
}
