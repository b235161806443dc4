//! Edits by token, and names that the source does not have.

use crate::languages::wgsl::syntax::{Text, TextEdits, Tokens};
use rustc_hash::FxHashSet;

/// Insertions at one place come out in the order in which they were made. No edit adds or removes a
/// line break.
pub struct Editor<'t> {
    text: &'t Text<'t>,
    edits: TextEdits<'t>,
    has_edits: bool,
    words: FxHashSet<&'t str>,
    last_number: usize,
}

impl<'t> Editor<'t> {
    pub fn new(text: &'t Text<'t>) -> Self {
        let words = text.tokens.iter().map(|token| token.text).collect();
        Self { text, edits: TextEdits::new(text.source), has_edits: false, words, last_number: 0 }
    }

    /// The edited text. `None` if there were no edits.
    pub fn finish(self) -> Option<String> {
        self.has_edits.then(|| self.edits.finish())
    }

    /// A new name such as `value_3`.
    pub fn numbered_name(&mut self, stem: &str) -> String {
        loop {
            self.last_number += 1;
            let name = format!("{stem}_{}", self.last_number);
            if !self.words.contains(name.as_str()) {
                return name;
            }
        }
    }

    /// `wanted` itself, unless the source has that word.
    pub fn unused_name(&mut self, wanted: &str) -> String {
        if self.words.contains(wanted) { self.numbered_name(wanted) } else { wanted.to_owned() }
    }

    pub fn before(&mut self, token: usize, new: impl Into<String>) {
        self.has_edits = true;
        self.edits.insert(self.text.tokens[token].start, new);
    }

    pub fn after(&mut self, token: usize, new: impl Into<String>) {
        self.has_edits = true;
        self.edits.insert(self.text.tokens[token].end(), new);
    }

    pub fn wrap(
        &mut self,
        tokens: &Tokens,
        opening: impl Into<String>,
        closing: impl Into<String>,
    ) {
        self.before(tokens.start, opening);
        self.after(tokens.end - 1, closing);
    }

    /// Replaces one or more tokens. Any comments between them stay.
    pub fn replace(&mut self, tokens: Tokens, new: impl Into<String>) {
        self.has_edits = true;
        let mut new = new.into();
        let mut start = tokens.start;
        for token in tokens.clone() {
            if token + 1 == tokens.end || self.has_comment_after(token) {
                self.edits.replace(self.text.span(&(start..token + 1)), std::mem::take(&mut new));
                start = token + 1;
            }
        }
    }

    fn has_comment_after(&self, token: usize) -> bool {
        let gap = self.text.tokens[token].end()..self.text.tokens[token + 1].start;
        !self.text.source[gap].trim().is_empty()
    }
}
