//! Works out which declaration each name in a source refers to.
//!
//! This walks the tokens and not the syntax tree, because the tree leaves out expressions that the
//! analysis has no use for, such as `case` selectors and `const_assert`s.

use super::syntax::{Item, Tree};
use rustc_hash::{FxHashMap, FxHashSet};

/// The attributes whose arguments are fixed words, which never refer to a declaration.
const ATTRIBUTES_OF_WORDS: [&str; 3] = ["builtin", "diagnostic", "interpolate"];

/// Where a name is declared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Module,
    Parameter,
    /// By a `let`, a `var` or a `const` inside a function.
    Local,
}

/// The names of one source. A declaration is identified by the number of its name's token.
pub struct Scopes {
    /// For each token that names something of the user's, its declaration.
    declaration_of: Vec<Option<usize>>,
    scope_of: FxHashMap<usize, Scope>,
}

impl Scopes {
    pub fn new(tree: &Tree) -> Self {
        let mut resolver = Resolver::new(tree);
        for token in 0..tree.text.tokens.len() {
            resolver.visit(token);
        }
        resolver.scopes
    }

    /// The declaration that a token refers to, or that it is. `None` for a member, a predeclared
    /// name and anything that is not a name.
    pub fn declaration_of(&self, token: usize) -> Option<usize> {
        self.declaration_of.get(token).copied().flatten()
    }

    /// `None` if the token is not a declaration.
    pub fn scope_of(&self, declaration: usize) -> Option<Scope> {
        self.scope_of.get(&declaration).copied()
    }

    /// Every declaration, in the order of the source.
    pub fn declarations(&self) -> impl Iterator<Item = (usize, Scope)> {
        (0..self.declaration_of.len()).filter_map(|token| Some((token, self.scope_of(token)?)))
    }

    fn declare(&mut self, token: usize, scope: Scope) {
        self.declaration_of[token] = Some(token);
        self.scope_of.insert(token, scope);
    }
}

/// A block that the resolver is inside.
#[derive(Default)]
struct Block<'a> {
    names: Vec<&'a str>,
    /// The header of a `for` has no braces. Its names last until the end of the loop's body.
    is_for_header: bool,
}

struct Resolver<'a> {
    tree: &'a Tree<'a>,
    scopes: Scopes,
    /// The declarations in scope for each name, with the innermost last.
    visible: FxHashMap<&'a str, Vec<usize>>,
    blocks: Vec<Block<'a>>,
    /// The parameters of each function, by the brace that opens its body.
    parameters: FxHashMap<usize, Vec<usize>>,
    /// The names that are not looked up: those in directives, members and fixed attribute arguments.
    ignored: FxHashSet<usize>,
    /// A local declaration that is being read. It comes into scope only after its semicolon.
    pending: Option<usize>,
}

impl<'a> Resolver<'a> {
    /// Module-scope names are visible everywhere, even before their declarations.
    fn new(tree: &'a Tree<'a>) -> Self {
        let mut resolver = Self {
            tree,
            scopes: Scopes {
                declaration_of: vec![None; tree.text.tokens.len()],
                scope_of: FxHashMap::default(),
            },
            visible: FxHashMap::default(),
            blocks: Vec::new(),
            parameters: FxHashMap::default(),
            ignored: tree.directives.iter().cloned().flatten().collect(),
            pending: None,
        };
        for declaration in &tree.declarations {
            resolver.scopes.declare(declaration.name, Scope::Module);
            resolver.visible.insert(tree.text.word(declaration.name), vec![declaration.name]);
            match &declaration.item {
                Item::Struct(members) => {
                    resolver.ignored.extend(members.iter().map(|member| member.name));
                }
                Item::Function(function) => {
                    let names: Vec<usize> =
                        function.parameters.iter().map(|parameter| parameter.name).collect();
                    for name in &names {
                        resolver.scopes.declare(*name, Scope::Parameter);
                    }
                    resolver.parameters.insert(function.brace, names);
                }
                Item::Variable(_) => {}
            }
        }
        resolver
    }

    fn visit(&mut self, token: usize) {
        let text = &self.tree.text;
        match text.word(token) {
            "for" => self.blocks.push(Block { names: Vec::new(), is_for_header: true }),
            "{" => {
                self.blocks.push(Block::default());
                for parameter in self.parameters.remove(&token).unwrap_or_default() {
                    self.bring_into_scope(parameter);
                }
            }
            "}" => {
                self.leave_block();
                if self.blocks.last().is_some_and(|block| block.is_for_header) {
                    self.leave_block();
                }
            }
            "let" | "var" | "const" if !self.blocks.is_empty() => {
                // The name follows the keyword, or the address space in `var<function> name`.
                let has_template = text.word(token + 1) == "<";
                let name = 1 + if has_template { self.next(">", token) } else { token };
                if name < text.tokens.len() {
                    self.scopes.declare(name, Scope::Local);
                    self.pending = Some(name);
                }
            }
            ";" => {
                if let Some(declaration) = self.pending.take() {
                    self.bring_into_scope(declaration);
                }
            }
            "@" if ATTRIBUTES_OF_WORDS.contains(&text.word(token + 1)) => {
                self.ignored.extend(token..self.next(")", token));
            }
            "." | "@" => {
                self.ignored.insert(token + 1);
            }
            _ if self.ignored.contains(&token) || self.scopes.scope_of(token).is_some() => {}
            name => {
                let innermost = self.visible.get(name).and_then(|declarations| declarations.last());
                self.scopes.declaration_of[token] = innermost.copied();
            }
        }
    }

    /// The first token from `start` on that is this word, or else the end of the source.
    fn next(&self, word: &str, start: usize) -> usize {
        let end = self.tree.text.tokens.len();
        (start..end).find(|token| self.tree.text.word(*token) == word).unwrap_or(end)
    }

    fn bring_into_scope(&mut self, declaration: usize) {
        let name = self.tree.text.word(declaration);
        if let Some(block) = self.blocks.last_mut() {
            block.names.push(name);
            self.visible.entry(name).or_default().push(declaration);
        }
    }

    fn leave_block(&mut self) {
        for name in self.blocks.pop().unwrap_or_default().names {
            self.visible.get_mut(name).and_then(Vec::pop);
        }
    }
}
