//! Words, numbers and punctuation.

use std::ops::Range;

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
    /// It is a `<` or a `>` of a template list, and no operator.
    pub is_template: bool,
}

impl Token<'_> {
    pub fn end(self) -> usize {
        self.start + self.text.len()
    }

    pub fn span(self) -> Range<usize> {
        self.start..self.end()
    }

    pub fn is_name(self) -> bool {
        self.text.starts_with(is_in_word) && !starts_number(self.text)
    }

    pub fn is_number(self) -> bool {
        starts_number(self.text)
    }
}

fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200e}' | '\u{200f}' | '\u{feff}')
}

fn is_in_word(c: char) -> bool {
    c == '_' || c.is_ascii_alphanumeric() || !c.is_ascii() && !is_blank(c)
}

pub fn ends_line(c: char) -> bool {
    matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn starts_number(text: &str) -> bool {
    matches!(text.as_bytes(), [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..])
}

fn number_len(text: &str) -> usize {
    let bytes = text.as_bytes();
    let exponent = if matches!(bytes, [b'0', b'x' | b'X', ..]) { b'p' } else { b'e' };
    let goes_on = |at: &usize| match bytes[*at] {
        b'+' | b'-' => bytes[at - 1].to_ascii_lowercase() == exponent,
        byte => byte == b'.' || byte.is_ascii_alphanumeric(),
    };
    1 + (1..bytes.len()).take_while(goes_on).count()
}

/// Block comments nest. `None` if it never ends.
fn comment_len(text: &str) -> Option<usize> {
    let (bytes, mut depth, mut at) = (text.as_bytes(), 0, 0);
    loop {
        (depth, at) = match &bytes[at..] {
            [] => return None,
            [b'/', b'*', ..] => (depth + 1, at + 2),
            [b'*', b'/', ..] if depth == 1 => return Some(at + 2),
            [b'*', b'/', ..] => (depth - 1, at + 2),
            _ => (depth, at + 1),
        };
    }
}

/// Punctuation is one character to a token, since `>>` may close two template lists.
pub fn tokens(text: &str) -> Vec<Token<'_>> {
    let (mut all, mut start) = (Vec::new(), 0);
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let until = |ends: &dyn Fn(char) -> bool| rest.find(ends).unwrap_or(rest.len());
        let (len, is_token) = match first {
            '/' if rest.starts_with("//") => (until(&ends_line), false),
            '/' if rest.starts_with("/*") => {
                comment_len(rest).map_or((rest.len(), true), |len| (len, false))
            }
            _ if is_blank(first) => (first.len_utf8(), false),
            _ if starts_number(rest) => (number_len(rest), true),
            _ if is_in_word(first) => (until(&|c| !is_in_word(c)), true),
            _ => (1, true),
        };
        all.extend(is_token.then(|| Token { text: &rest[..len], start, is_template: false }));
        start += len;
    }
    discover_templates(&mut all);
    all
}

/// A `<` after a name opens a list if a `>` closes it within the same brackets and expression.
fn discover_templates(tokens: &mut [Token]) {
    let (mut open, mut depth) = (Vec::<(usize, usize)>::new(), 0);
    for at in 1..tokens.len() {
        let (before, own) = (tokens[at - 1], tokens[at]);
        let next =
            tokens.get(at + 1).filter(|next| next.start == own.end()).map_or("", |next| next.text);
        let joins = |signs: &str| before.end() == own.start && signs.contains(before.text);
        match own.text {
            "<" if before.is_name() && !matches!(next, "<" | "=") => open.push((at, depth)),
            ">" => {
                if let Some((start, _)) = open.pop_if(|(_, inside)| *inside == depth) {
                    (tokens[start].is_template, tokens[at].is_template) = (true, true);
                }
            }
            "(" | "[" => depth += 1,
            ")" | "]" | "&" | "|" if matches!(own.text, ")" | "]") || next == own.text => {
                while open.pop_if(|(_, inside)| *inside >= depth).is_some() {}
                depth = depth.saturating_sub(matches!(own.text, ")" | "]").into());
            }
            "=" if next == "=" || joins("<>!=") => {}
            "=" | ";" | "{" | ":" => (open, depth) = (Vec::new(), 0),
            _ => {}
        }
    }
}
