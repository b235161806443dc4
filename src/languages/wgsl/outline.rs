//! The declarations and calls of a source, found without understanding it. naga does that later.

use super::lexer::{Token, tokens};
use spirv_group_builtins::MAGIC;
use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

/// A word followed by a list in parentheses: a call, an attribute or a function's head.
#[derive(Clone, Debug)]
pub struct List {
    /// The word's token.
    pub name: usize,
    /// The tokens of each item.
    pub items: Vec<Range<usize>>,
    /// The closing parenthesis.
    pub close: usize,
}

/// Something declared outside functions.
#[derive(Debug)]
pub struct Declaration {
    /// From its first attribute to its end.
    pub tokens: Range<usize>,
    /// `fn`, `var`, `enable` and so on.
    pub keyword: usize,
    pub name: usize,
    /// A function's opening brace.
    pub body: Option<usize>,
}

pub struct Outline<'a> {
    pub text: &'a str,
    pub tokens: Vec<Token<'a>>,
    pub declarations: Vec<Declaration>,
    pub names: HashSet<&'a str>,
    /// By the token of their word.
    pub lists: HashMap<usize, List>,
}

const KEYWORDS: [&str; 10] = [
    "fn",
    "var",
    "const",
    "override",
    "struct",
    "alias",
    "enable",
    "requires",
    "diagnostic",
    "const_assert",
];

/// The commas in `array<T, N>` separate no items.
fn lists(tokens: &[Token]) -> HashMap<usize, List> {
    struct Open {
        at: usize,
        commas: Vec<usize>,
        angles: u32,
    }
    let (mut lists, mut open) = (HashMap::new(), Vec::<Open>::new());
    for (at, token) in tokens.iter().enumerate() {
        let follows = |words: &[&str]| at > 0 && words.contains(&tokens[at - 1].text);
        match (token.text, open.last_mut()) {
            ("(" | "[" | "{", _) => open.push(Open { at, commas: vec![], angles: 0 }),
            ("<", Some(inner)) if inner.angles > 0 || follows(&["array", "ptr"]) => {
                inner.angles += 1
            }
            (">", Some(inner)) => inner.angles = inner.angles.saturating_sub(1),
            (",", Some(inner)) if inner.angles == 0 => inner.commas.push(at),
            (")" | "]" | "}", _) => {
                let Some(Open { at: start @ 1.., commas, .. }) =
                    open.pop().filter(|_| token.text == ")")
                else {
                    continue;
                };
                let bounds: Vec<usize> = [start].into_iter().chain(commas).chain([at]).collect();
                let items = bounds
                    .windows(2)
                    .map(|pair| pair[0] + 1..pair[1])
                    .filter(|item| !item.is_empty())
                    .collect();
                lists.extend(
                    tokens[start - 1]
                        .is_word()
                        .then_some((start - 1, List { name: start - 1, items, close: at })),
                );
            }
            _ => {}
        }
    }
    lists
}

fn declarations(tokens: &[Token]) -> Vec<Declaration> {
    let (mut all, mut start, mut depth) = (Vec::new(), 0, 0u32);
    for (at, token) in tokens.iter().enumerate() {
        depth = match token.text {
            "{" => depth + 1,
            "}" => depth.saturating_sub(1),
            _ => depth,
        };
        if depth > 0 || !matches!(token.text, ";" | "}") {
            continue;
        }
        let own = std::mem::replace(&mut start, at + 1)..at + 1;
        let is_keyword = |at: &usize| {
            KEYWORDS.contains(&tokens[*at].text) && (*at == 0 || tokens[*at - 1].text != "@")
        };
        let Some(keyword) = own.clone().find(is_keyword) else { continue };
        let after = |text: &str| (keyword..at).find(|own| tokens[*own].text == text);
        let name =
            if tokens[keyword + 1].text == "<" { after(">").unwrap_or(keyword) } else { keyword }
                + 1;
        all.push(Declaration {
            tokens: own,
            keyword,
            name,
            body: after("{").filter(|_| tokens[keyword].text == "fn"),
        });
    }
    all
}

impl<'a> Outline<'a> {
    pub fn new(text: &'a str) -> Self {
        let tokens = tokens(text);
        let declarations = declarations(&tokens);
        let names = declarations.iter().map(|own| tokens[own.name].text).collect();
        Self { text, lists: lists(&tokens), tokens, declarations, names }
    }

    pub fn word(&self, token: usize) -> &'a str {
        self.tokens.get(token).map_or("", |token| token.text)
    }

    /// The bytes of some tokens.
    pub fn span(&self, tokens: &Range<usize>) -> Range<usize> {
        self.tokens[tokens.start].start..self.tokens[tokens.end - 1].end()
    }

    /// Some tokens' text on one line, with no comments.
    pub fn spell(&self, tokens: Range<usize>) -> String {
        let gap = |at: usize| {
            if at > tokens.start && self.tokens[at - 1].end() < self.tokens[at].start {
                " "
            } else {
                ""
            }
        };
        tokens.clone().flat_map(|at| [gap(at), self.word(at)]).collect()
    }

    pub fn of_kind(&self, keyword: &'a str) -> impl Iterator<Item = &Declaration> {
        self.declarations.iter().filter(move |own| self.word(own.keyword) == keyword)
    }

    /// The word of an attribute among some tokens.
    pub fn attribute(&self, mut among: Range<usize>, name: &str) -> Option<usize> {
        among.find(|at| self.word(*at) == "@" && self.word(at + 1) == name).map(|at| at + 1)
    }

    pub fn entry_points(&self) -> impl Iterator<Item = &Declaration> {
        let stages = ["compute", "fragment", "vertex", "task", "mesh"];
        self.of_kind("fn").filter(move |own| {
            stages
                .iter()
                .any(|stage| self.attribute(own.tokens.start..own.keyword, stage).is_some())
        })
    }

    /// The functions that have a stub's magic number as the first of a pair.
    pub fn stubs(&self) -> impl Iterator<Item = &Declaration> {
        let spellings = [format!("{MAGIC:#x}u"), format!("{MAGIC}u")];
        let is_magic = move |at: usize| {
            spellings.iter().any(|own| own == self.word(at))
                && self.word(at - 1) == "("
                && self.word(at + 1) == ","
        };
        self.of_kind("fn").filter(move |own| (own.keyword + 1..own.tokens.end).any(&is_magic))
    }

    /// The calls in functions' bodies, in order.
    pub fn calls(&self) -> impl Iterator<Item = &List> {
        let bodies = self.declarations.iter().filter_map(|own| Some(own.body?..own.tokens.end));
        bodies.flatten().filter_map(|at| self.lists.get(&at))
    }
}
