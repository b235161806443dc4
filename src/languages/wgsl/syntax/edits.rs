//! Changes to a text. They keep every line break, so later messages have the user's line numbers.

use super::lexer::ends_line;
use std::ops::Range;

pub struct TextEdits<'a> {
    text: &'a str,
    edits: Vec<(Range<usize>, String)>,
}

impl<'a> TextEdits<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, edits: Vec::new() }
    }

    pub fn replace(&mut self, span: Range<usize>, new: impl Into<String>) {
        let mut new = new.into();
        new.extend(self.text[span.clone()].chars().filter(|c| ends_line(*c)));
        self.edits.push((span, new));
    }

    pub fn insert(&mut self, at: usize, new: impl Into<String>) {
        self.edits.push((at..at, new.into()));
    }

    pub fn finish(mut self) -> String {
        self.edits.sort_by_key(|(span, _)| (span.start, span.end));
        let mut out = String::with_capacity(self.text.len());
        let mut copied = 0;
        for (span, new) in self.edits {
            // An edit inside a span that was replaced is dropped.
            if span.start >= copied {
                out += &self.text[copied..span.start];
                out += &new;
                copied = span.end;
            }
        }
        out + &self.text[copied..]
    }
}
