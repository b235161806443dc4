//! Gives entry points their own names back.
//!
//! naga adds `_` to any name that ends in a digit, so that it can number its own. That is safe to
//! undo, unless the language has a word of that name.

use super::syntax::{TextEdits, tokens};

/// The words of WGSL, MSL and HLSL that end in a digit start with one of these.
const TYPE_STEMS: [&str; 19] = [
    "bool", "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float",
    "double", "dword", "min1", "packed_", "vec", "mat", "log", "exp",
];

/// Gives the name that the entry point has in the end.
pub fn restore(text: &mut String, original: &str, written: &str) -> String {
    let is_typelike = |stem: &&str| {
        original.strip_prefix(*stem).is_some_and(|rest| {
            rest.starts_with(|c: char| c.is_ascii_digit()) || stem.ends_with('_')
        })
    };
    let is_reserved = TYPE_STEMS.iter().any(is_typelike)
        || ["atan2", "f16", "f32", "f64", "i32", "u32", "i64", "u64"].contains(&original);
    let is_numbered =
        original.ends_with(|c: char| c.is_ascii_digit()) && written == format!("{original}_");
    if !is_numbered || is_reserved || tokens(text).iter().any(|token| token.text == original) {
        return written.to_owned();
    }
    let mut edits = TextEdits::new(text);
    tokens(text)
        .iter()
        .filter(|token| token.text == written)
        .for_each(|token| edits.replace(token.span(), original));
    *text = edits.finish();
    original.to_owned()
}
