//! Signatures as people and `c++filt` write them, such as `work_group_reduce_add(half)`.

use crate::{CType, Primitive};
use spirv_group_builtins::Type;

/// Other spellings of primitive types, each with the name that `Primitive` uses.
const SYNONYMS: [(&str, &str); 7] = [
    ("unsigned char", "uchar"),
    ("unsigned short", "ushort"),
    ("unsigned int", "uint"),
    ("unsigned", "uint"),
    ("unsigned long", "ulong"),
    ("size_t", "ulong"),
    ("schar", "signed char"),
];

/// Splits a signature into the function's name and the text between its parentheses. Any return
/// type is dropped.
pub fn split_name(text: &str) -> Option<(&str, &str)> {
    let (head, parameters) = text.trim_end_matches(';').strip_suffix(')')?.split_once('(')?;
    Some((head.split_whitespace().last()?, parameters))
}

/// Parses a comma-separated list of parameters. The error says which one is wrong.
pub fn parameters(text: &str) -> Result<Vec<CType>, String> {
    text.split(',').map(parameter).collect()
}

/// Parses a type, which may be followed by the parameter's name.
fn parameter(text: &str) -> Result<CType, String> {
    let words: Vec<&str> = text.split_whitespace().collect();
    if let Some(ty) = parse_type(&words.join(" ")) {
        return Ok(ty);
    }
    if let [type_words @ .., _name] = &words[..]
        && let Some(ty) = parse_type(&type_words.join(" "))
    {
        return Ok(ty);
    }
    Err(format!("`{}` is not a type that a collective takes", text.trim()))
}

fn parse_primitive(text: &str) -> Option<Primitive> {
    let synonym = SYNONYMS.iter().find(|(synonym, _)| *synonym == text);
    let name = synonym.map_or(text, |(_, name)| name);
    Primitive::ALL.into_iter().find(|primitive| primitive.name == name)
}

/// Parses a vector of `size` components, as the demanglers or OpenCL C write it.
fn parse_vector(text: &str, size: u8) -> Option<CType> {
    let suffixes = [format!(" vector[{size}]"), format!(" __vector({size})"), size.to_string()];
    let component = suffixes.iter().find_map(|suffix| text.strip_suffix(suffix))?;
    Some(CType::Number(parse_primitive(component)?, size))
}

fn parse_type(text: &str) -> Option<CType> {
    if text.contains("::") && !text.contains(' ') {
        return Some(CType::Named(text.split("::").map(str::to_owned).collect()));
    }
    if let Some(primitive) = parse_primitive(text) {
        return Some(primitive.into());
    }
    Type::VECTOR_SIZES.into_iter().find_map(|size| parse_vector(text, size))
}
