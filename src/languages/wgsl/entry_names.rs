//! Gives entry points their original names back, in text that naga has written.
//!
//! naga adds `_` to any name that ends in a digit, so that it can number names of its own without a
//! clash. The host would then not find `pass1`. The change is safe to undo, unless the language or
//! the text already has a word of that name.

use super::syntax::{TextEdits, tokens};

/// Words of WGSL, MSL and HLSL such as `float4` and `log2` are one of these, followed by a digit.
const NUMBERED_STEMS: [&str; 18] = [
    "bool", "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float",
    "double", "dword", "min1", "vec", "mat", "log", "exp",
];

/// Their other words that end in a digit, apart from Metal's `packed_` types.
const NUMBERED_WORDS: [&str; 8] = ["atan2", "f16", "f32", "f64", "i32", "u32", "i64", "u64"];

/// Renames the entry point from `written` to `original` if that is safe, and returns its final name.
pub fn restore(text: &mut String, original: &str, written: &str) -> String {
    let ends_in_digit = original.ends_with(|last: char| last.is_ascii_digit());
    if !ends_in_digit || written != format!("{original}_") || may_be_reserved(original) {
        return written.to_owned();
    }
    let tokens = tokens(text);
    if tokens.iter().any(|token| token.text == original) {
        return written.to_owned();
    }
    let mut edits = TextEdits::new(text);
    for token in tokens.iter().filter(|token| token.text == written) {
        edits.replace(token.span(), original);
    }
    *text = edits.finish();
    original.to_owned()
}

fn may_be_reserved(name: &str) -> bool {
    let mut endings = NUMBERED_STEMS.iter().filter_map(|stem| name.strip_prefix(stem));
    endings.any(|ending| ending.starts_with(|first: char| first.is_ascii_digit()))
        || name.starts_with("packed_")
        || NUMBERED_WORDS.contains(&name)
}
