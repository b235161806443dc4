//! Writes the functions for one look-back, from the modules that the whole-buffer algorithms use.

use super::reach::Reach;
use crate::{
    error::Result,
    languages::wgsl::{
        compose::compose,
        model::{LookBack, LookBackForm, Model},
        rewrite::workgroup_extents,
        scopes::{Scope, Scopes},
        syntax::{Origin, TextEdits, Tree, parse, tokens},
    },
};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_group_algorithms::{
    for_linker::Kernel,
    look_back::{self, Invocations, STAND_INS},
};

/// For each name in `STAND_INS` that a call needs, the text that takes its place.
type Substitutes = FxHashMap<&'static str, String>;

/// Which size a call's functions are written for, if workgroups of several sizes make the call.
///
/// A fold can leave invocations idle, so it takes the least. Counts need a word for each invocation.
#[derive(Clone, Copy)]
enum Bound {
    Least,
    Greatest,
}

/// The functions for a source's calls.
pub struct Instances<'a> {
    tree: &'a Tree<'a>,
    model: &'a Model<'a>,
    reach: &'a Reach<'a>,
    /// No name in the source starts with this.
    prefix: &'a str,
    /// The variable that holds the invocation's index.
    index: &'a str,
    /// The number of calls that have their functions. It keeps their names apart.
    count: usize,
    /// The text of all those functions, with their constants and types.
    pub declarations: String,
    /// The words in `declarations` that must not be captured by a declaration of the user's.
    pub our_words: String,
}

impl<'a> Instances<'a> {
    pub fn new(
        tree: &'a Tree<'a>,
        model: &'a Model<'a>,
        reach: &'a Reach<'a>,
        prefix: &'a str,
        index: &'a str,
    ) -> Self {
        // The substitutes in `add` and `invocations` use these built-in names.
        let our_words = "arrayLength max min u32 ".to_owned();
        Self { tree, model, reach, prefix, index, count: 0, declarations: String::new(), our_words }
    }

    /// Adds the functions for a call, and gives the name of the one that it should call.
    pub fn add(&mut self, call: &LookBack) -> Result<String> {
        let word = |token: usize| self.tree.text.word(token).to_owned();
        let state = &call.state.spelling;
        let state_words = match call.state.words {
            Some(words) => format!("{words}u"),
            None => format!("arrayLength(&{state})"),
        };
        let mut substitutes = Substitutes::default();
        substitutes.insert("state", state.clone());
        substitutes.insert("state_words", state_words);
        substitutes.insert("index", self.index.to_owned());
        substitutes.extend(call.form.recompute().map(|token| ("recompute", word(token))));

        let kernel = match &call.form {
            LookBackForm::TakeTile => look_back::take_tile(),
            LookBackForm::Fold { ty, scalars, combiner, operator, .. } => {
                substitutes.insert("Sum", ty.clone());
                substitutes.extend(operator.map(|token| ("combine", word(token))));
                self.our_words += &format!("{ty} ");
                let invocations = self.invocations(call, Bound::Least, &mut substitutes);
                look_back::fold(invocations, scalars, *combiner)
            }
            LookBackForm::Counts { .. } => {
                look_back::counts(self.invocations(call, Bound::Greatest, &mut substitutes))
            }
        };
        self.write(&kernel, &substitutes)
    }

    /// The size of the workgroups that make a call.
    ///
    /// If overrides set it, an expression for it is added to the substitutes.
    fn invocations(
        &self,
        call: &LookBack,
        bound: Bound,
        substitutes: &mut Substitutes,
    ) -> Invocations {
        let entry_points = self.reach.entry_points(call.caller);
        let sizes = entry_points.iter().map(|(entry, _)| self.model.fixed_sizes.get(&entry.name));
        if let Some(sizes) = sizes.collect::<Option<Vec<&u32>>>() {
            let size = match bound {
                Bound::Least => sizes.into_iter().min(),
                Bound::Greatest => sizes.into_iter().max(),
            };
            // Any size will do for a call that no entry point reaches.
            return Invocations::Fixed(size.copied().unwrap_or(1));
        }
        let choose = match bound {
            Bound::Least => "min",
            Bound::Greatest => "max",
        };
        let products =
            entry_points.iter().map(|(_, entry)| workgroup_extents(self.tree, entry).join(" * "));
        let size = products.reduce(|so_far, next| format!("{choose}({so_far}, {next})"));
        substitutes.insert("invocations", size.unwrap_or_default());
        Invocations::Open
    }

    /// Composes a kernel, gives its declarations names of their own, and replaces the stand-ins.
    fn write(&mut self, kernel: &Kernel, substitutes: &Substitutes) -> Result<String> {
        let prefix = format!("{}{}_", self.prefix, self.count);
        self.count += 1;
        let composed = compose(kernel, Origin { name: "the stand-ins", source: STAND_INS }, false)?;
        let origin = Origin { name: "a look-back", source: &composed.text };
        let tree = parse(&composed.text, origin)?;
        let scopes = Scopes::new(&tree);

        // Composing may have renamed the stand-ins, so the substitutes are looked up by the new names.
        let mut by_composed_name = FxHashMap::default();
        for (stand_in, composed_name) in &composed.user_names {
            if let Some(substitute) = substitutes.get(&**stand_in) {
                by_composed_name.insert(&**composed_name, substitute);
            }
        }
        let substituted_tokens = substitutes.values().flat_map(|text| tokens(text));
        let substituted_words: FxHashSet<&str> = substituted_tokens.map(|it| it.text).collect();

        let mut edits = TextEdits::new(&composed.text);
        for declaration in &tree.declarations {
            // A stand-in's declaration is dropped, since its substitute takes its place everywhere.
            if by_composed_name.contains_key(tree.text.word(declaration.name)) {
                edits.replace(tree.text.span(&declaration.tokens), "");
                continue;
            }
            for number in declaration.tokens.clone() {
                let token = tree.text.tokens[number];
                let scope = scopes.declaration_of(number).and_then(|it| scopes.scope_of(it));
                match (scope, by_composed_name.get(token.text)) {
                    (Some(Scope::Module), Some(substitute)) => {
                        edits.replace(token.span(), *substitute)
                    }
                    (Some(Scope::Module), None) => edits.insert(token.start, &prefix),
                    // A local keeps its name unless it would hide one of the user's.
                    (Some(_), _) if substituted_words.contains(token.text) => {
                        edits.insert(token.start, format!("{prefix}local_"));
                    }
                    (Some(_), _) => {}
                    // This is a keyword, a built-in name, a member or punctuation.
                    (None, _) => self.our_words += &format!("{} ", token.text),
                }
            }
        }
        for line in edits.finish().lines().filter(|line| !line.is_empty()) {
            self.declarations += line;
            self.declarations.push('\n');
        }
        Ok(format!("{prefix}{}", kernel.name))
    }
}
