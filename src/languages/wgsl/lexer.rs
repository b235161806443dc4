//! Words and punctuation, and edits to text.

use std::ops::Range;

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn end(self) -> usize {
        self.start + self.text.len()
    }

    pub fn span(self) -> Range<usize> {
        self.start..self.end()
    }

    pub fn is_word(self) -> bool {
        self.text.starts_with(is_in_word)
    }
}

fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200e}' | '\u{200f}' | '\u{feff}')
}

fn is_in_word(c: char) -> bool {
    c == '_' || c.is_ascii_alphanumeric() || !c.is_ascii() && !is_blank(c)
}

fn ends_line(c: char) -> bool {
    matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Block comments nest.
fn comment_len(text: &str) -> usize {
    let (bytes, mut depth, mut at) = (text.as_bytes(), 0, 0);
    while at < bytes.len() {
        (depth, at) = match &bytes[at..] {
            [b'/', b'*', ..] => (depth + 1, at + 2),
            [b'*', b'/', ..] if depth == 1 => return at + 2,
            [b'*', b'/', ..] => (depth - 1, at + 2),
            _ => (depth, at + 1),
        };
    }
    bytes.len()
}

/// A word is a name or a run of a number's digits. Any other token is one character.
pub fn tokens(text: &str) -> Vec<Token<'_>> {
    let (mut all, mut start) = (Vec::new(), 0);
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let until = |ends: &dyn Fn(char) -> bool| rest.find(ends).unwrap_or(rest.len());
        start += match first {
            '/' if rest.starts_with("//") => until(&ends_line),
            '/' if rest.starts_with("/*") => comment_len(rest),
            _ if is_blank(first) => first.len_utf8(),
            _ => {
                let len = if is_in_word(first) { until(&|c| !is_in_word(c)) } else { 1 };
                all.push(Token { text: &rest[..len], start });
                len
            }
        };
    }
    all
}

/// Changes to a text. None moves a line that it keeps, so messages have the user's line numbers.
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

    pub fn finish(self) -> String {
        self.finish_with(|_, _| ())
    }

    /// `moved` gets the start of each replaced span, in the old text and in the new.
    pub fn finish_with(mut self, mut moved: impl FnMut(usize, usize)) -> String {
        self.edits.sort_by_key(|(span, _)| (span.start, span.end));
        let (mut out, mut copied) = (String::with_capacity(self.text.len()), 0);
        for (span, new) in self.edits {
            // An edit inside a removed span goes with it.
            if span.start >= copied {
                out += &self.text[copied..span.start];
                (!span.is_empty()).then(|| moved(span.start, out.len()));
                out += &new;
                copied = span.end;
            }
        }
        out + &self.text[copied..]
    }
}
