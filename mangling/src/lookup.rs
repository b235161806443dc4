//! From text to a symbol, or to the reason why it is none.

use crate::{CType, Signature, Symbol, itanium, names::FAMILIES, plain};
use spirv_group_builtins::{Class, Scalar};

/// The longest symbol that is read. The catalogue's are under 120 bytes.
pub const MAX_SYMBOL_BYTES: usize = 1024;

/// Text that is not a collective's symbol.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct Unknown {
    pub reason: String,
    pub nearest: Option<Box<Symbol>>,
}

/// Reads the name of an import. `None` means that it is somebody else's function.
pub fn recognise(symbol: &str) -> Option<Result<Symbol, Unknown>> {
    let is_foreign = |ty: &CType| matches!(ty, CType::Named(path) if path.first().is_some_and(|first| first != "__spv"));
    let short = Some(bare(symbol)).filter(|symbol| symbol.len() <= MAX_SYMBOL_BYTES);
    let parameters =
        short.and_then(itanium::split_name).and_then(|(_, rest)| itanium::parameters(rest).ok());
    // An overload for a class of the user's own is the user's function.
    read(symbol).filter(|_| !parameters.is_some_and(|all| all.iter().any(is_foreign)))
}

/// Mach-O adds an underscore to every symbol.
fn bare(symbol: &str) -> &str {
    symbol.strip_prefix('_').filter(|rest| rest.starts_with("_Z")).unwrap_or(symbol)
}

fn read(symbol: &str) -> Option<Result<Symbol, Unknown>> {
    let symbol = bare(symbol);
    match itanium::split_name(symbol) {
        Some((name, rest)) if FAMILIES.contains_key(name) => {
            Some(resolve(symbol, name, rest, itanium::parameters))
        }
        _ => miscounted(symbol).map(Err),
    }
}

/// Reads a symbol as a person may give it: mangled, as a line of `nm`, or as a plain signature.
pub fn lookup(text: &str) -> Result<Symbol, Unknown> {
    let text = text.trim();
    let last_word = text.split_whitespace().last().unwrap_or_default();
    let name = match plain::split_name(text) {
        Some((name, rest)) if FAMILIES.contains_key(name) => {
            return resolve(text, name, rest, plain::parameters);
        }
        Some((name, _)) => name,
        None => match read(last_word) {
            Some(result) => return result,
            None => itanium::split_name(last_word).map_or(last_word, |(name, _)| name),
        },
    };
    if text.len() > MAX_SYMBOL_BYTES {
        return Err(too_long());
    }
    let reason = match FAMILIES.contains_key(name) {
        true => format!("`{name}` needs its parameter types"),
        false => format!("no collective is named `{name}`"),
    };
    let closest = FAMILIES.keys().min_by_key(|known| strsim::levenshtein(known, name));
    Err(Unknown { reason, nearest: closest.and_then(|name| nearest(text, name, None)) })
}

fn too_long() -> Unknown {
    Unknown { reason: format!("it is longer than {MAX_SYMBOL_BYTES} bytes"), nearest: None }
}

fn resolve(
    text: &str,
    name: &str,
    rest: &str,
    parse: fn(&str) -> Result<Vec<CType>, String>,
) -> Result<Symbol, Unknown> {
    if text.len() > MAX_SYMBOL_BYTES {
        return Err(too_long());
    }
    let unknown = |reason| Unknown { reason, nearest: nearest(text, name, None) };
    let signature = Signature { name: name.to_owned(), parameters: parse(rest).map_err(unknown)? };
    let families = &FAMILIES[name];
    if let Some(symbol) = families.iter().find_map(|family| family.resolve(&signature)) {
        return Ok(symbol);
    }
    let reason = format!("there is no {signature}");
    let takes_floats = |family: &crate::names::Family| {
        family.kind.operator().is_some_and(|operator| operator.row().class == Class::Float)
    };
    match signature.parameters.last() {
        Some(CType::Number(last, _)) if last.code == "h" && families.iter().all(takes_floats) => {
            Err(Unknown {
                reason: reason + ": `h` is uchar; half is `Dh` in OpenCL C and `DF16_` in SYCL",
                nearest: nearest(text, name, Some(Scalar::F16)),
            })
        }
        _ => Err(unknown(reason)),
    }
}

/// A collective's name after the wrong length, as libclc once exported.
fn miscounted(symbol: &str) -> Option<Unknown> {
    let digits = symbol.strip_prefix("_Z")?;
    let rest = digits.trim_start_matches(|c: char| c.is_ascii_digit());
    let stated: usize = digits[..digits.len() - rest.len()].parse().ok()?;
    // A longer length is right for a longer name that starts as one of ours does.
    let name = FAMILIES.keys().rfind(|name| rest.starts_with(*name) && stated < name.len())?;
    let reason = format!("it gives {stated} as the length of `{name}`, which is {}", name.len());
    Some(Unknown { reason, nearest: nearest(symbol, name, None) })
}

fn nearest(text: &str, name: &str, scalar: Option<Scalar>) -> Option<Box<Symbol>> {
    let text: String = text.chars().take(MAX_SYMBOL_BYTES).collect();
    let overloads = FAMILIES.get(name)?.iter().flat_map(|family| family.overloads(name, 1));
    let spell = |symbol: &Symbol| match text.contains('(') {
        true => symbol.signature.to_string(),
        false => symbol.mangled(),
    };
    overloads
        .filter(|symbol| scalar.is_none_or(|scalar| symbol.ty.scalar == scalar))
        .min_by_key(|symbol| strsim::levenshtein(&spell(symbol), &text))
        .map(Box::new)
}
