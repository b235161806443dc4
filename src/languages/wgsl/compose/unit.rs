//! One parsed module, indexed by token: which names are global, and where its branches and loops are.

use super::imports::Imports;
use crate::languages::wgsl::syntax::{Declaration, Expression, Item, Statement, Tree, Variable};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// The head of `for (var k = start; condition; k++)`.
pub struct Counting<'a> {
    pub counter: &'a Variable,
    pub condition: &'a Expression,
}

pub struct Unit<'a> {
    pub name: &'a str,
    pub tree: &'a Tree<'a>,
    pub imports: &'a Imports<'a>,
    /// The number of each declaration, by its name.
    pub declared: FxHashMap<&'a str, usize>,
    /// The names in expressions and types that no local declaration hides.
    pub global_mentions: FxHashSet<usize>,
    /// By the token `if`.
    pub conditions: FxHashMap<usize, &'a Expression>,
    /// By the token `for`.
    pub loops: FxHashMap<usize, Counting<'a>>,
    /// For each opening brace or parenthesis, the token that closes it.
    closers: FxHashMap<usize, usize>,
    /// For each token, the innermost brace or parenthesis that is open before it.
    openers: Vec<usize>,
}

/// The tokens over which each local name is in scope.
type Scopes<'a> = FxHashMap<&'a str, Vec<Range<usize>>>;

impl<'a> Unit<'a> {
    pub fn new(name: &'a str, tree: &'a Tree<'a>, imports: &'a Imports<'a>) -> Self {
        let mut unit = Self {
            name,
            tree,
            imports,
            declared: FxHashMap::default(),
            global_mentions: FxHashSet::default(),
            conditions: FxHashMap::default(),
            loops: FxHashMap::default(),
            closers: FxHashMap::default(),
            openers: Vec::new(),
        };
        unit.match_brackets();
        for (number, declaration) in tree.declarations.iter().enumerate() {
            unit.declared.insert(unit.word(declaration.name), number);
            unit.index(declaration);
        }
        unit
    }

    pub fn word(&self, token: usize) -> &'a str {
        self.tree.text.word(token)
    }

    /// The tokens of the first block from `token` on, with its braces. No expression has a brace.
    pub fn block_from(&self, token: usize) -> Range<usize> {
        let end = self.tree.text.tokens.len();
        let brace = (token..end).find(|at| self.word(*at) == "{").unwrap_or(end);
        brace..self.closers.get(&brace).map_or(end, |closer| closer + 1)
    }

    fn match_brackets(&mut self) {
        let mut open = Vec::new();
        for (at, token) in self.tree.text.tokens.iter().enumerate() {
            self.openers.push(open.last().copied().unwrap_or_default());
            match token.text {
                "{" | "(" => open.push(at),
                "}" | ")" => self.closers.extend(open.pop().map(|opener| (opener, at))),
                _ => {}
            }
        }
    }

    fn index(&mut self, declaration: &'a Declaration) {
        let mut scopes = Scopes::default();
        let mut mentions = declaration.mentions.clone();
        match &declaration.item {
            Item::Function(function) => {
                for parameter in &function.parameters {
                    let body = function.brace..declaration.tokens.end;
                    scopes.entry(self.word(parameter.name)).or_default().push(body);
                }
                self.visit(&function.body, &mut scopes);
            }
            // The tree lists no mentions within `@group`, `@binding` and `@id`, which may name constants.
            Item::Variable(variable) => {
                let arguments = variable.attributes.iter().flat_map(|it| &it.arguments);
                mentions.extend(arguments.flat_map(|argument| argument.tokens.clone()));
            }
            Item::Struct(_) => {}
        }
        for mention in mentions {
            let mut ranges = scopes.get(self.word(mention)).into_iter().flatten();
            if !ranges.any(|range| range.contains(&mention)) {
                self.global_mentions.insert(mention);
            }
        }
    }

    fn visit(&mut self, statements: &'a [Statement], scopes: &mut Scopes<'a>) {
        for statement in statements {
            match statement {
                Statement::Declare(variable) => {
                    let scope = variable.tokens.end..self.scope_end(variable);
                    scopes.entry(self.word(variable.name)).or_default().push(scope);
                }
                Statement::Block(inner) => {
                    self.note_counting_loop(inner);
                    self.visit(inner, scopes);
                }
                Statement::If(arms, otherwise) => {
                    for (condition, arm) in arms {
                        self.conditions.insert(condition.tokens.start - 1, condition);
                        self.visit(arm, scopes);
                    }
                    self.visit(otherwise, scopes);
                }
                Statement::Switch(_, arms) => arms.iter().for_each(|arm| self.visit(arm, scopes)),
                Statement::Loop { body, continuing, .. } => {
                    self.visit(body, scopes);
                    self.visit(continuing, scopes);
                }
                _ => {}
            }
        }
    }

    /// A local lasts to the end of its block, or to the end of the `for` whose head declares it.
    fn scope_end(&self, variable: &Variable) -> usize {
        self.block_from(self.openers[variable.tokens.start]).end
    }

    /// The tree has a `for` as a block of its declaration and a loop.
    fn note_counting_loop(&mut self, block: &'a [Statement]) {
        if let [Statement::Declare(counter), Statement::Loop { condition: Some(condition), .. }] =
            block
        {
            let keyword = counter.tokens.start.saturating_sub(2);
            self.loops.insert(keyword, Counting { counter, condition });
        }
    }
}
