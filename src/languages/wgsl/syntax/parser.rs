//! The parser's position in the tokens, and the steps that every rule of the grammar uses.

use super::text::{Text, Tokens};
use crate::error::{Error, Result};

/// The deepest nesting that is accepted, which bounds the recursion. It is twice what WGSL requires.
const MAX_DEPTH: u32 = 510;

pub struct Parser<'a, 'b> {
    pub text: &'b Text<'a>,
    /// The number of the next token.
    pub at: usize,
    pub depth: u32,
    /// The names used so far in the current declaration's expressions and types.
    pub mentions: Vec<usize>,
    pub statement_attributes: Vec<Tokens>,
}

impl<'a> Parser<'a, '_> {
    pub fn peek(&self) -> &'a str {
        self.text.word(self.at)
    }

    /// Whether these characters come next, as operators with no space between them.
    pub fn sees(&self, signs: &str) -> bool {
        let ahead = self.text.tokens.get(self.at..self.at + signs.len()).unwrap_or_default();
        ahead.first().is_some_and(|first| self.text.source[first.start..].starts_with(signs))
            && ahead.iter().all(|token| token.text.len() == 1 && !token.is_template)
    }

    /// Takes the next token if it is this word, and says whether it was.
    pub fn eat(&mut self, word: &str) -> bool {
        let is_there = self.peek() == word;
        self.at += usize::from(is_there);
        is_there
    }

    pub fn expected(&self, what: &str) -> Error {
        let found = match self.peek() {
            "" => "the end".to_owned(),
            comment if comment.starts_with("/*") => "a comment that never ends".to_owned(),
            word => format!("`{}`", word.escape_debug()),
        };
        self.text.invalid(self.at, format!("expected {what}, and found {found}"))
    }

    pub fn expect(&mut self, word: &str) -> Result<()> {
        if self.eat(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    pub fn name(&mut self) -> Result<usize> {
        if !self.text.tokens.get(self.at).is_some_and(|token| token.is_name()) {
            return Err(self.expected("a name"));
        }
        self.at += 1;
        Ok(self.at - 1)
    }

    /// Parses items with commas between them, and then takes `close`.
    pub fn list<T>(&mut self, close: &str, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if self.peek() != close && !self.eat(",") {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
        }
        Ok(items)
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(self
                .text
                .error(self.at, format!("this nests past the limit of {MAX_DEPTH}")));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }
}
