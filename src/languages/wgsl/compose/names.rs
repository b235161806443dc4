//! Gives each declaration that a kernel reaches a name of its own in the composed shader.

use super::library::{Library, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_group_algorithms::for_linker::Kernel;

pub struct Names<'a> {
    library: &'a Library<'a>,
    /// The declarations that have been named, in that order.
    pub reached: Vec<Symbol>,
    given: FxHashMap<Symbol, String>,
    taken: FxHashSet<String>,
    /// Every word of our own modules, and of the user's. A new name avoids both, so no local hides it.
    our_words: FxHashSet<&'a str>,
    user_words: FxHashSet<&'a str>,
    /// The names that some module imports under another name, and so may use for something else.
    aliased: FxHashSet<&'a str>,
    /// The user's overrides, which keep their names since hosts set them by those. One that would hide a
    /// function or type of WGSL's that we use is not among them.
    overrides: FxHashSet<&'a str>,
}

fn kept_overrides<'a>(library: &Library<'a>) -> FxHashSet<&'a str> {
    let mut overrides = FxHashSet::default();
    let mut built_ins = FxHashSet::default();
    for (number, unit) in library.units.iter().enumerate() {
        if unit.name == Kernel::USER {
            overrides.extend(unit.tree.variables("override").map(|it| unit.word(it.name)));
        } else {
            let words = unit.global_mentions.iter().map(|token| unit.word(*token));
            built_ins
                .extend(words.filter(|word| matches!(library.resolve(number, word), Ok(None))));
        }
    }
    overrides.retain(|name| !built_ins.contains(name));
    overrides
}

impl<'a> Names<'a> {
    /// Starts with the entry point.
    pub fn new(library: &'a Library<'a>, entry: Symbol, entry_name: &str) -> Self {
        let words = |is_users: bool| {
            let units = library.units.iter().filter(|it| (it.name == Kernel::USER) == is_users);
            units.flat_map(|unit| &unit.tree.text.tokens).map(|token| token.text).collect()
        };
        let imports = library.units.iter().flat_map(|unit| unit.imports);
        let aliased = imports.filter(|(alias, import)| **alias != import.name);
        Self {
            library,
            reached: vec![entry],
            given: [(entry, entry_name.to_owned())].into_iter().collect(),
            taken: [entry_name.to_owned()].into_iter().collect(),
            our_words: words(false),
            user_words: words(true),
            aliased: aliased.map(|(_, import)| import.name).collect(),
            overrides: kept_overrides(library),
        }
    }

    /// A declaration's name. The first call also adds it to `reached`.
    pub fn of(&mut self, symbol: Symbol) -> String {
        if let Some(name) = self.given.get(&symbol) {
            return name.clone();
        }
        let name = self.choose(symbol);
        self.reached.push(symbol);
        self.taken.insert(name.clone());
        self.given.insert(symbol, name.clone());
        name
    }

    fn choose(&self, symbol: Symbol) -> String {
        let unit = &self.library.units[symbol.unit];
        let declaration = self.library.declaration(symbol);
        let name = unit.word(declaration.name);
        let keeps_name = if unit.name == Kernel::USER {
            // Any other name of the user's changes, so that a user's `max` does not hide WGSL's.
            self.overrides.contains(name)
        } else {
            !self.aliased.contains(name) && !self.overrides.contains(name)
        };
        if keeps_name && !self.taken.contains(name) {
            return name.to_owned();
        }

        let module = unit.name.rsplit("::").next().unwrap_or_default();
        let mut prefixed = format!("{module}_{name}");
        while self.taken.contains(&prefixed)
            || self.our_words.contains(&*prefixed)
            || self.user_words.contains(&*prefixed)
        {
            prefixed.push('0');
        }
        prefixed
    }
}
