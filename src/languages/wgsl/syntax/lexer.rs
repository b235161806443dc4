//! Splits WGSL into words, numbers and punctuation, and finds which `<` and `>` enclose template lists.

use std::ops::Range;

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    /// The offset of its first byte in the source.
    pub start: usize,
    /// Whether it is the `<` or `>` of a template list, as opposed to an operator.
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

/// The length of the number that starts the text. A sign belongs to it only after the exponent's letter.
fn number_len(text: &str) -> usize {
    let bytes = text.as_bytes();
    let exponent = if matches!(bytes, [b'0', b'x' | b'X', ..]) { b'p' } else { b'e' };
    let goes_on = |at: &usize| match bytes[*at] {
        b'+' | b'-' => bytes[at - 1].to_ascii_lowercase() == exponent,
        byte => byte == b'.' || byte.is_ascii_alphanumeric(),
    };
    1 + (1..bytes.len()).take_while(goes_on).count()
}

/// The length of the block comment that starts the text, or `None` if it never ends. Such comments nest.
fn comment_len(text: &str) -> Option<usize> {
    let mut depth = 0;
    let mut at = 0;
    loop {
        match &text.as_bytes()[at..] {
            [] => return None,
            [b'/', b'*', ..] => {
                depth += 1;
                at += 2;
            }
            [b'*', b'/', ..] if depth == 1 => return Some(at + 2),
            [b'*', b'/', ..] => {
                depth -= 1;
                at += 2;
            }
            _ => at += 1,
        }
    }
}

/// What comes next in the text, and its length in bytes.
enum Piece {
    Token(usize),
    Skipped(usize),
}

fn next_piece(rest: &str, first: char) -> Piece {
    let until = |ends: fn(char) -> bool| rest.find(ends).unwrap_or(rest.len());
    match first {
        '/' if rest.starts_with("//") => Piece::Skipped(until(ends_line)),
        // A comment that never ends becomes a token, so that the parser reports it.
        '/' if rest.starts_with("/*") => {
            comment_len(rest).map_or(Piece::Token(rest.len()), Piece::Skipped)
        }
        _ if is_blank(first) => Piece::Skipped(first.len_utf8()),
        _ if starts_number(rest) => Piece::Token(number_len(rest)),
        _ if is_in_word(first) => Piece::Token(until(|c| !is_in_word(c))),
        _ => Piece::Token(1),
    }
}

/// The text's tokens. Each character of punctuation is one, since `>>` may close two template lists.
pub fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut start = 0;
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        match next_piece(rest, first) {
            Piece::Token(len) => {
                tokens.push(Token { text: &rest[..len], start, is_template: false });
                start += len;
            }
            Piece::Skipped(len) => start += len,
        }
    }
    discover_templates(&mut tokens);
    tokens
}

/// A `<` that may open a template list.
struct Candidate {
    token: usize,
    /// How many parentheses and brackets are open around it.
    depth: usize,
}

/// The specification's template list discovery: a `<` after a name opens a list if a `>` closes it
/// within the same brackets and the same expression.
fn discover_templates(tokens: &mut [Token]) {
    let mut candidates: Vec<Candidate> = Vec::new();
    let mut depth = 0;
    for at in 1..tokens.len() {
        let previous = tokens[at - 1];
        let token = tokens[at];
        let touching_next = tokens.get(at + 1).filter(|next| next.start == token.end());
        let next = touching_next.map_or("", |next| next.text);
        let ends_comparison = previous.end() == token.start && "<>!=".contains(previous.text);
        match token.text {
            "<" if previous.is_name() && !matches!(next, "<" | "=") => {
                candidates.push(Candidate { token: at, depth });
            }
            ">" => {
                if let Some(opener) = candidates.pop_if(|candidate| candidate.depth == depth) {
                    tokens[opener.token].is_template = true;
                    tokens[at].is_template = true;
                }
            }
            "(" | "[" => depth += 1,
            ")" | "]" => {
                drop_candidates(&mut candidates, depth);
                depth = depth.saturating_sub(1);
            }
            // In `a < b || c > d` both signs are comparisons.
            "&" | "|" if next == token.text => drop_candidates(&mut candidates, depth),
            "=" if next == "=" || ends_comparison => {}
            // No expression continues past one of these.
            "=" | ";" | "{" | ":" => {
                candidates.clear();
                depth = 0;
            }
            _ => {}
        }
    }
}

/// Forgets the candidates at this depth and deeper, which have turned out to be comparisons.
fn drop_candidates(candidates: &mut Vec<Candidate>, depth: usize) {
    while candidates.pop_if(|candidate| candidate.depth >= depth).is_some() {}
}
