//! Finds the symbol that some text names, or explains why it names none.

use crate::{
    CType, Signature, Symbol, itanium,
    names::{FAMILIES, Family},
    plain,
};
use spirv_group_builtins::{Class, Scalar};

/// The longest symbol that is read. The catalogue's are under 120 bytes.
pub const MAX_SYMBOL_BYTES: usize = 1024;

/// Why some text is not a collective's symbol.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct Unknown {
    pub reason: String,
    /// The most similar symbol that does exist.
    pub nearest: Option<Box<Symbol>>,
}

/// Recognises the name of an import. `None` means that the function is not ours, and an error means
/// that it has a collective's name but is not one of its overloads.
pub fn recognise(symbol: &str) -> Option<Result<Symbol, Unknown>> {
    let symbol = without_mach_o_prefix(symbol);
    if takes_user_class(symbol) { None } else { read_mangled(symbol) }
}

/// Whether a parameter is a class from outside `__spv`. Such an overload is the user's function.
fn takes_user_class(symbol: &str) -> bool {
    if symbol.len() > MAX_SYMBOL_BYTES {
        return false;
    }
    let Some((_, parameter_text)) = itanium::split_name(symbol) else { return false };
    let Ok(parameters) = itanium::parameters(parameter_text) else { return false };
    parameters.iter().any(|ty| match ty {
        CType::Named(path) => path.first().is_some_and(|namespace| namespace != "__spv"),
        CType::Number(..) => false,
    })
}

/// Removes the underscore that Mach-O adds to every symbol.
fn without_mach_o_prefix(symbol: &str) -> &str {
    symbol.strip_prefix('_').filter(|rest| rest.starts_with("_Z")).unwrap_or(symbol)
}

/// Reads a mangled name. `None` if it does not contain a collective's name.
fn read_mangled(symbol: &str) -> Option<Result<Symbol, Unknown>> {
    match itanium::split_name(symbol) {
        Some((name, parameter_text)) if FAMILIES.contains_key(name) => {
            Some(resolve(symbol, name, parameter_text, itanium::parameters))
        }
        _ => wrong_length_prefix(symbol).map(Err),
    }
}

/// Reads a symbol in any form that a person may give: a mangled name, a line of `nm`'s output, or a
/// plain signature.
pub fn lookup(text: &str) -> Result<Symbol, Unknown> {
    let text = text.trim();
    if let Some((name, parameter_text)) = plain::split_name(text) {
        if FAMILIES.contains_key(name) {
            return resolve(text, name, parameter_text, plain::parameters);
        }
        return Err(unknown_name(text, name));
    }

    // In a line of `nm`'s output, the symbol is the last word.
    let last_word = text.split_whitespace().last().unwrap_or_default();
    if let Some(result) = read_mangled(without_mach_o_prefix(last_word)) {
        return result;
    }
    let name = itanium::split_name(last_word).map_or(last_word, |(name, _)| name);
    Err(unknown_name(text, name))
}

/// The error for a name that is not a collective's, or that was given without its parameters.
fn unknown_name(text: &str, name: &str) -> Unknown {
    if text.len() > MAX_SYMBOL_BYTES {
        return too_long();
    }
    let reason = if FAMILIES.contains_key(name) {
        format!("`{name}` needs its parameter types")
    } else {
        format!("no collective is named `{name}`")
    };
    let closest_name = FAMILIES.keys().min_by_key(|known| strsim::levenshtein(known, name));
    Unknown { reason, nearest: closest_name.and_then(|name| nearest_overload(text, name, None)) }
}

fn too_long() -> Unknown {
    Unknown { reason: format!("it is longer than {MAX_SYMBOL_BYTES} bytes"), nearest: None }
}

/// Finds the overload of the collective `name` that has these parameters. `text` is the whole symbol.
fn resolve(
    text: &str,
    name: &str,
    parameter_text: &str,
    parse: fn(&str) -> Result<Vec<CType>, String>,
) -> Result<Symbol, Unknown> {
    if text.len() > MAX_SYMBOL_BYTES {
        return Err(too_long());
    }
    let unknown = |reason| Unknown { reason, nearest: nearest_overload(text, name, None) };
    let parameters = parse(parameter_text).map_err(unknown)?;
    let signature = Signature { name: name.to_owned(), parameters };
    let families = &FAMILIES[name];
    if let Some(symbol) = families.iter().find_map(|family| family.resolve(&signature)) {
        return Ok(symbol);
    }

    // A common mistake is to write `h` for half, so that gets a hint.
    let reason = format!("there is no {signature}");
    let takes_floats = |family: &Family| {
        family.kind.operator().is_some_and(|operator| operator.row().class == Class::Float)
    };
    match signature.parameters.last() {
        Some(CType::Number(last, _)) if last.code == "h" && families.iter().all(takes_floats) => {
            Err(Unknown {
                reason: reason + ": `h` is uchar; half is `Dh` in OpenCL C and `DF16_` in SYCL",
                nearest: nearest_overload(text, name, Some(Scalar::F16)),
            })
        }
        _ => Err(unknown(reason)),
    }
}

/// The error for a collective's name that is preceded by too small a length. libclc once exported
/// such symbols.
fn wrong_length_prefix(symbol: &str) -> Option<Unknown> {
    let encoding = symbol.strip_prefix("_Z")?;
    let after_digits = encoding.trim_start_matches(|character: char| character.is_ascii_digit());
    let digits = encoding.strip_suffix(after_digits)?;
    let stated: usize = digits.parse().ok()?;
    // A larger length is not a mistake: it belongs to a longer name that starts like one of ours.
    let name =
        FAMILIES.keys().rfind(|name| after_digits.starts_with(*name) && stated < name.len())?;
    let reason = format!("it gives {stated} as the length of `{name}`, which is {}", name.len());
    Some(Unknown { reason, nearest: nearest_overload(symbol, name, None) })
}

/// The overload of `name` that is spelt most like `text`. If `scalar` is given, only overloads on
/// that type are considered.
fn nearest_overload(text: &str, name: &str, scalar: Option<Scalar>) -> Option<Box<Symbol>> {
    let text: String = text.chars().take(MAX_SYMBOL_BYTES).collect();
    let is_plain_signature = text.contains('(');
    let distance = |symbol: &Symbol| {
        let spelling =
            if is_plain_signature { symbol.signature.to_string() } else { symbol.mangled() };
        strsim::levenshtein(&spelling, &text)
    };
    let overloads = FAMILIES.get(name)?.iter().flat_map(|family| family.overloads(name, 1));
    overloads
        .filter(|symbol| scalar.is_none_or(|scalar| symbol.ty.scalar == scalar))
        .min_by_key(distance)
        .map(Box::new)
}
