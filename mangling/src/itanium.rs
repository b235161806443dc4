//! The part of the Itanium C++ ABI's mangling that collectives use. Nothing here recurses.
//!
//! A vector, a qualified name and each of its prefixes is spelled out once. After that it is a
//! substitution: `S_`, `S0_`, `S1_` and so on, in order of first appearance.

use crate::{CType, Primitive, Signature};
use spirv_group_builtins::Type;

/// The most names in one qualified name. The catalogue's have three.
pub const MAX_NESTING: usize = 16;

fn source_name(name: &str) -> String {
    format!("{}{name}", name.len())
}

pub fn mangle(signature: &Signature) -> String {
    let mut symbol = format!("_Z{}", source_name(&signature.name));
    let mut seen: Vec<CType> = Vec::new();
    // No collective has enough candidates to need the digits past 9.
    let substitute = |seen: &[CType], ty: &CType| match seen.iter().position(|old| old == ty)? {
        0 => Some("S_".to_owned()),
        n => Some(format!("S{}_", n - 1)),
    };
    for ty in &signature.parameters {
        symbol += &match (substitute(&seen, ty), ty) {
            (Some(substitution), _) => substitution,
            (None, CType::Number(primitive, 1)) => primitive.code.to_owned(),
            (None, CType::Number(primitive, size)) => {
                seen.push(ty.clone());
                format!("Dv{size}_{}", primitive.code)
            }
            (None, CType::Named(path)) => {
                let mut text = String::new();
                for (depth, name) in path.iter().enumerate() {
                    let prefix = CType::Named(path[..=depth].to_vec());
                    text = substitute(&seen, &prefix).unwrap_or_else(|| {
                        seen.push(prefix);
                        text + &source_name(name)
                    });
                }
                if path.len() > 1 { format!("N{text}E") } else { text }
            }
        };
    }
    symbol
}

/// The name of the function that a symbol stands for, and the rest of the symbol.
pub fn split_name(symbol: &str) -> Option<(&str, &str)> {
    let mut parser = Parser::new(symbol.strip_prefix("_Z")?);
    Some((parser.source_name()?, parser.rest))
}

/// Reads what follows the name. The error says what is wrong with it.
pub fn parameters(text: &str) -> Result<Vec<CType>, String> {
    let mut parser = Parser::new(text);
    if parser.eat("I") {
        // SYCL declares some collectives as templates. Their symbols list the template's
        // arguments and the return type, and the template's own name is a candidate.
        parser.seen.push(CType::Named(Vec::new()));
        while !parser.eat("E") {
            let argument = parser.ty()?;
            parser.template_arguments.push(argument);
        }
        parser.ty()?;
    }
    let mut parameters = Vec::new();
    while !parser.rest.is_empty() {
        parameters.push(parser.ty()?);
    }
    Ok(parameters)
}

struct Parser<'a> {
    rest: &'a str,
    seen: Vec<CType>,
    template_arguments: Vec<CType>,
}

impl<'a> Parser<'a> {
    fn new(rest: &'a str) -> Self {
        Self { rest, seen: Vec::new(), template_arguments: Vec::new() }
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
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

    /// The position that `_`, `0_`, `1_` ... stands for.
    fn position(&mut self) -> Option<usize> {
        let position =
            if self.rest.starts_with('_') { 0 } else { self.number()?.checked_add(1)? };
        self.eat("_").then_some(position)
    }

    fn substitution(&mut self) -> Option<CType> {
        let position = self.position()?;
        self.seen.get(position).cloned()
    }

    fn primitive(&mut self) -> Option<Primitive> {
        Primitive::ALL.into_iter().find(|primitive| self.eat(primitive.code))
    }

    fn ty(&mut self) -> Result<CType, String> {
        let start: String = self.rest.chars().take(24).collect();
        let ty = if self.eat("Dv") {
            self.vector()
        } else if self.eat("S") {
            self.substitution()
        } else if self.eat("T") {
            let position = self.position();
            let argument = position.and_then(|at| self.template_arguments.get(at).cloned());
            argument.inspect(|argument| self.seen.push(argument.clone()))
        } else if self.eat("N") {
            self.qualified_name()?
        } else if self.rest.starts_with(|first: char| first.is_ascii_digit()) {
            let named = self.source_name().map(|name| CType::Named(vec![name.to_owned()]));
            named.inspect(|named| self.seen.push(named.clone()))
        } else {
            self.primitive().map(CType::from)
        };
        ty.ok_or_else(|| match start.as_str() {
            "" => "it ends too early".to_owned(),
            _ => format!("`{start}` does not start with a type that a collective takes"),
        })
    }

    fn vector(&mut self) -> Option<CType> {
        let size = self.number()?.try_into().ok().filter(|n| Type::VECTOR_SIZES.contains(n))?;
        let vector = CType::Number(self.eat("_").then(|| self.primitive())??, size);
        self.seen.push(vector.clone());
        Some(vector)
    }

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
            self.seen.push(CType::Named(path.clone()));
        }
        Ok(Some(CType::Named(path)))
    }
}
