//! A text as tokens, and errors that quote the user's own line.

use super::lexer::{Token, ends_line, tokens};
use crate::error::{Error, Place};
use std::ops::Range;

/// A range of token numbers.
pub type Tokens = Range<usize>;

/// The file as the user wrote it. Every edited copy has the same line numbers.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub name: &'a str,
    pub source: &'a str,
}

fn line_starts(text: &str) -> Vec<usize> {
    let ends =
        text.char_indices().filter(|(at, c)| ends_line(*c) && !text[*at..].starts_with("\r\n"));
    [0].into_iter().chain(ends.map(|(at, c)| at + c.len_utf8())).collect()
}

impl Origin<'_> {
    /// A message with the place and the cause, and then the line itself.
    pub fn explain(self, line: u32, cause: &str) -> String {
        /// The most characters that are quoted, since a minified shader is one long line.
        const SHOWN: usize = 200;
        let start = line_starts(self.source).get(line as usize - 1).copied();
        let quoted = start.map(|start| {
            let shown = self.source[start..].chars().take_while(|c| !ends_line(*c)).take(SHOWN);
            format!(
                "\n{line:5} | {}",
                shown.collect::<String>().trim_start_matches('\u{feff}').trim()
            )
        });
        format!("{}:{line}: {cause}{}", self.name, quoted.unwrap_or_default())
    }

    pub fn place(self, line: u32) -> Place {
        Place::new(None, Some((self.name.to_owned(), line)))
    }
}

pub struct Text<'a> {
    pub origin: Origin<'a>,
    pub source: &'a str,
    pub tokens: Vec<Token<'a>>,
    line_starts: Vec<usize>,
}

impl<'a> Text<'a> {
    pub fn new(source: &'a str, origin: Origin<'a>) -> Self {
        Self { origin, source, tokens: tokens(source), line_starts: line_starts(source) }
    }

    /// A token's text. It is empty past the last token.
    pub fn word(&self, token: usize) -> &'a str {
        self.tokens.get(token).map_or("", |token| token.text)
    }

    /// The bytes that some tokens cover. There must be at least one token.
    pub fn span(&self, tokens: &Tokens) -> Range<usize> {
        self.tokens[tokens.start].start..self.tokens[tokens.end - 1].end()
    }

    /// Some tokens' text on one line, with no comments.
    pub fn spell(&self, tokens: Tokens) -> String {
        let is_apart =
            |at: usize| at > tokens.start && self.tokens[at - 1].end() < self.tokens[at].start;
        tokens.clone().flat_map(|at| [if is_apart(at) { " " } else { "" }, self.word(at)]).collect()
    }

    /// The line that a byte is on, counted from 1.
    pub fn line_at(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|start| *start <= offset) as u32
    }

    pub fn line(&self, token: usize) -> u32 {
        self.line_at(self.tokens.get(token).or(self.tokens.last()).map_or(0, |token| token.start))
    }

    pub fn error(&self, token: usize, cause: impl AsRef<str>) -> Error {
        let line = self.line(token);
        Error::input(self.origin.explain(line, cause.as_ref())).at(self.origin.place(line))
    }

    pub fn invalid(&self, token: usize, cause: impl AsRef<str>) -> Error {
        self.error(token, format!("the input is not valid WGSL: {}", cause.as_ref()))
    }
}
