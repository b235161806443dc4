//! The `import` statements at the top of a kernel's module.

use crate::languages::wgsl::syntax::tokens;
use rustc_hash::FxHashMap;

/// Where an imported name is declared.
pub struct Import<'a> {
    pub module: String,
    pub name: &'a str,
}

/// By the names that the importing module uses.
pub type Imports<'a> = FxHashMap<&'a str, Import<'a>>;

/// Splits a module into its imports and the WGSL after them. `None` if an import is malformed.
pub fn split(text: &str) -> Option<(Imports<'_>, &str)> {
    let tokens = tokens(text);
    let mut imports = Imports::default();
    for statement in tokens.split_inclusive(|token| token.text == ";") {
        let words: Vec<&str> = statement.iter().map(|token| token.text).collect();
        if words[0] != "import" {
            return Some((imports, &text[statement[0].start..]));
        }
        let brace = words.iter().position(|word| *word == "{")?;
        let module = words[1..brace].concat().strip_suffix("::")?.to_owned();
        let list = words[brace + 1..].strip_suffix(&["}", ";"])?;
        for item in list.split(|word| *word == ",") {
            match *item {
                [] => None,
                [name] => imports.insert(name, Import { module: module.clone(), name }),
                [name, "as", alias] => {
                    imports.insert(alias, Import { module: module.clone(), name })
                }
                _ => return None,
            };
        }
    }
    Some((imports, ""))
}
