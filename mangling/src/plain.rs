//! Signatures as people and `c++filt` write them, such as `work_group_reduce_add(half)`.

use crate::{CType, Primitive};
use spirv_group_builtins::Type;

const SYNONYMS: [(&str, &str); 7] = [
    ("unsigned char", "uchar"),
    ("unsigned short", "ushort"),
    ("unsigned int", "uint"),
    ("unsigned", "uint"),
    ("unsigned long", "ulong"),
    ("size_t", "ulong"),
    ("schar", "signed char"),
];

/// The name, without any return type before it, and the text between the parentheses.
pub fn split_name(text: &str) -> Option<(&str, &str)> {
    let (head, parameters) = text.trim_end_matches(';').strip_suffix(')')?.split_once('(')?;
    Some((head.split_whitespace().last()?, parameters))
}

pub fn parameters(text: &str) -> Result<Vec<CType>, String> {
    let parse = |text: &str| {
        let words: Vec<&str> = text.split_whitespace().collect();
        // The last word may be the parameter's name.
        let without_name = || ty(&words.split_last()?.1.join(" "));
        ty(&words.join(" "))
            .or_else(without_name)
            .ok_or_else(|| format!("`{}` is not a type that a collective takes", text.trim()))
    };
    text.split(',').map(parse).collect()
}

fn primitive(name: &str) -> Option<Primitive> {
    let name = SYNONYMS.iter().find(|(synonym, _)| *synonym == name).map_or(name, |pair| pair.1);
    Primitive::ALL.into_iter().find(|primitive| primitive.name == name)
}

fn ty(text: &str) -> Option<CType> {
    if text.contains("::") && !text.contains(' ') {
        return Some(CType::Named(text.split("::").map(str::to_owned).collect()));
    }
    let vector = |size: u8| {
        let suffixes = [format!(" vector[{size}]"), format!(" __vector({size})"), size.to_string()];
        let element = suffixes.iter().find_map(|suffix| text.strip_suffix(suffix))?;
        Some(CType::Number(primitive(element)?, size))
    };
    primitive(text).map(CType::from).or_else(|| Type::VECTOR_SIZES.into_iter().find_map(vector))
}
