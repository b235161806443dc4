//! The part of the Itanium C++ ABI's name mangling that collectives use. The parser does not
//! recurse, so no symbol can overflow the stack.
//!
//! A vector type, a qualified name, and each prefix of such a name is written in full only once.
//! It then becomes a substitution candidate, and later uses refer to it as `S_`, `S0_`, `S1_` and
//! so on, in order of first appearance. So `f(int4, int4)` is `_Z1fDv4_iS_`.

use crate::{CType, Primitive, Signature};
use spirv_group_builtins::Type;

/// The most components that a qualified name may have. The catalogue's have at most three.
pub const MAX_NESTING: usize = 16;
/// How much of the unparsed text an error quotes.
const QUOTED_CHARACTERS: usize = 24;

/// A name with its length in front, as in `3foo`.
fn source_name(name: &str) -> String {
    format!("{}{name}", name.len())
}

/// The mangled name of a function.
pub fn mangle(signature: &Signature) -> String {
    let mut symbol = format!("_Z{}", source_name(&signature.name));
    let mut candidates = Vec::new();
    for ty in &signature.parameters {
        symbol += &mangle_type(ty, &mut candidates);
    }
    symbol
}

/// The substitution that refers to a type, if the type has appeared before.
fn substitution_for(ty: &CType, candidates: &[CType]) -> Option<String> {
    // The ABI numbers these in base 36, but no collective has enough candidates to pass 9.
    match candidates.iter().position(|candidate| candidate == ty)? {
        0 => Some("S_".to_owned()),
        position => Some(format!("S{}_", position - 1)),
    }
}

/// Mangles one type, and adds the substitution candidates that it introduces.
fn mangle_type(ty: &CType, candidates: &mut Vec<CType>) -> String {
    if let Some(substitution) = substitution_for(ty, candidates) {
        return substitution;
    }
    match ty {
        CType::Number(primitive, 1) => primitive.code.to_owned(),
        CType::Number(primitive, size) => {
            candidates.push(ty.clone());
            format!("Dv{size}_{}", primitive.code)
        }
        CType::Named(path) => {
            let mut text = String::new();
            for (depth, name) in path.iter().enumerate() {
                let prefix = CType::Named(path[..=depth].to_vec());
                if let Some(substitution) = substitution_for(&prefix, candidates) {
                    text = substitution;
                } else {
                    candidates.push(prefix);
                    text += &source_name(name);
                }
            }
            if path.len() > 1 { format!("N{text}E") } else { text }
        }
    }
}

/// Splits a symbol into the function's name and the mangled parameters that follow it.
pub fn split_name(symbol: &str) -> Option<(&str, &str)> {
    let mut parser = Parser::new(symbol.strip_prefix("_Z")?);
    Some((parser.source_name()?, parser.rest))
}

/// Parses the mangled parameters that follow the name. The error says what is wrong with them.
pub fn parameters(text: &str) -> Result<Vec<CType>, String> {
    let mut parser = Parser::new(text);
    if parser.eat("I") {
        // SYCL declares some collectives as templates. Their symbols list the template arguments
        // and the return type. The template's name takes up the first substitution candidate.
        parser.candidates.push(CType::Named(Vec::new()));
        while !parser.eat("E") {
            let argument = parser.ty()?;
            parser.template_arguments.push(argument);
        }
        let _return_type = parser.ty()?;
    }
    let mut parameters = Vec::new();
    while !parser.rest.is_empty() {
        parameters.push(parser.ty()?);
    }
    Ok(parameters)
}

struct Parser<'a> {
    /// The text that has not been parsed yet.
    rest: &'a str,
    /// The substitution candidates so far, in order.
    candidates: Vec<CType>,
    template_arguments: Vec<CType>,
}

impl<'a> Parser<'a> {
    fn new(rest: &'a str) -> Self {
        Self { rest, candidates: Vec::new(), template_arguments: Vec::new() }
    }

    /// Consumes `prefix` if it comes next, and returns whether it did.
    fn eat(&mut self, prefix: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(prefix) else { return false };
        self.rest = rest;
        true
    }

    fn number(&mut self) -> Option<usize> {
        let digits = self.rest.bytes().take_while(u8::is_ascii_digit).count();
        let (number, rest) = self.rest.split_at(digits);
        self.rest = rest;
        number.parse().ok()
    }

    fn source_name(&mut self) -> Option<&'a str> {
        let len = self.number()?;
        let (name, rest) = self.rest.split_at_checked(len)?;
        self.rest = rest;
        Some(name)
    }

    /// Parses the position that follows an `S` or a `T`: `_` is 0, `0_` is 1, `1_` is 2, and so on.
    fn position(&mut self) -> Option<usize> {
        let position =
            if self.rest.starts_with('_') { 0 } else { self.number()?.checked_add(1)? };
        self.eat("_").then_some(position)
    }

    fn substitution(&mut self) -> Option<CType> {
        let position = self.position()?;
        self.candidates.get(position).cloned()
    }

    fn primitive(&mut self) -> Option<Primitive> {
        Primitive::ALL.into_iter().find(|primitive| self.eat(primitive.code))
    }

    fn ty(&mut self) -> Result<CType, String> {
        let start: String = self.rest.chars().take(QUOTED_CHARACTERS).collect();
        let ty = if self.eat("Dv") {
            self.vector()
        } else if self.eat("S") {
            self.substitution()
        } else if self.eat("T") {
            self.template_parameter()
        } else if self.eat("N") {
            self.qualified_name()?
        } else if self.rest.starts_with(|first: char| first.is_ascii_digit()) {
            self.unqualified_name()
        } else {
            self.primitive().map(CType::from)
        };
        ty.ok_or_else(|| match start.as_str() {
            "" => "it ends too early".to_owned(),
            _ => format!("`{start}` does not start with a type that a collective takes"),
        })
    }

    fn template_parameter(&mut self) -> Option<CType> {
        let position = self.position()?;
        let argument = self.template_arguments.get(position)?.clone();
        self.candidates.push(argument.clone());
        Some(argument)
    }

    fn unqualified_name(&mut self) -> Option<CType> {
        let named = CType::Named(vec![self.source_name()?.to_owned()]);
        self.candidates.push(named.clone());
        Some(named)
    }

    /// Parses what follows `Dv`, such as `4_f`.
    fn vector(&mut self) -> Option<CType> {
        let size = u8::try_from(self.number()?).ok()?;
        if !Type::VECTOR_SIZES.contains(&size) || !self.eat("_") {
            return None;
        }
        let vector = CType::Number(self.primitive()?, size);
        self.candidates.push(vector.clone());
        Some(vector)
    }

    /// Parses what follows `N`, up to its `E`. `Ok(None)` means that it is malformed.
    fn qualified_name(&mut self) -> Result<Option<CType>, String> {
        let mut path = Vec::new();
        if self.eat("S") {
            let Some(CType::Named(prefix)) = self.substitution() else { return Ok(None) };
            path = prefix;
        }
        while !self.eat("E") {
            let Some(name) = self.source_name() else { return Ok(None) };
            if path.len() == MAX_NESTING {
                return Err(format!("a name in it is nested more than {MAX_NESTING} deep"));
            }
            path.push(name.to_owned());
            self.candidates.push(CType::Named(path.clone()));
        }
        Ok(Some(CType::Named(path)))
    }
}
