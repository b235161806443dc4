//! A kernel's modules together: what a name refers to, and the value of a constant expression.

use super::unit::Unit;
use crate::{
    error::{Error, ErrorKind, Result},
    languages::wgsl::syntax::{Declaration, Expression, Item, Shape},
};

/// A declaration, by the numbers of its unit and of itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol {
    pub unit: usize,
    pub declaration: usize,
}

/// Where an expression stands.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub unit: usize,
    /// The counters of the unrolled loops around it, from the outermost.
    pub counters: &'a [(&'a str, u32)],
}

pub struct Library<'a> {
    pub units: Vec<Unit<'a>>,
}

/// A fault in one of our own shaders. No request should be able to cause one.
pub fn defect(cause: String) -> Error {
    Error::new(ErrorKind::Linker, format!("our own WGSL cannot be composed: {cause}"))
}

impl<'a> Library<'a> {
    pub fn declaration(&self, symbol: Symbol) -> &'a Declaration {
        &self.units[symbol.unit].tree.declarations[symbol.declaration]
    }

    /// What a module declares or imports under a name.
    pub fn find(&self, module: &str, name: &str) -> Result<Symbol> {
        let unit = self.units.iter().position(|unit| unit.name == module);
        let unit =
            unit.ok_or_else(|| defect(format!("it has no module `{module}` for `{name}`")))?;
        self.resolve(unit, name)?.ok_or_else(|| defect(format!("`{module}` has no `{name}`")))
    }

    /// `None` if the unit neither declares nor imports the name, which is then one of WGSL's own.
    pub fn resolve(&self, unit: usize, name: &str) -> Result<Option<Symbol>> {
        if let Some(&declaration) = self.units[unit].declared.get(name) {
            return Ok(Some(Symbol { unit, declaration }));
        }
        let import = self.units[unit].imports.get(name);
        import.map(|import| self.find(&import.module, import.name)).transpose()
    }

    /// The value of an expression of `u32` and `bool` constants, with `true` as 1. `&&` and `||` need
    /// only their first operand to be constant, if that decides them.
    pub fn evaluate(&self, scope: Scope, expression: &Expression) -> Option<u32> {
        let first = expression.tokens.start;
        let word = self.units[scope.unit].word(first);
        match &expression.shape {
            Shape::Literal => literal(word),
            Shape::Name(_) => self.value_of_name(scope, first),
            Shape::Group(inner) => self.evaluate(scope, inner),
            Shape::Unary(operand) if word == "!" => Some(self.evaluate(scope, operand)? ^ 1),
            Shape::Chain(head, rest) => {
                let mut value = self.evaluate(scope, head)?;
                for (operator, operand) in rest {
                    if !matches!((*operator, value), ("&&", 0) | ("||", 1)) {
                        value = apply(operator, value, self.evaluate(scope, operand)?)?;
                    }
                }
                Some(value)
            }
            _ => None,
        }
    }

    fn value_of_name(&self, scope: Scope, token: usize) -> Option<u32> {
        let unit = &self.units[scope.unit];
        let name = unit.word(token);
        if !unit.global_mentions.contains(&token) {
            let counter = scope.counters.iter().rfind(|(counter, _)| *counter == name);
            return counter.map(|(_, value)| *value);
        }
        let symbol = self.resolve(scope.unit, name).ok()??;
        match &self.declaration(symbol).item {
            Item::Variable(variable) if variable.keyword == "const" => {
                self.evaluate(Scope { unit: symbol.unit, counters: &[] }, variable.value.as_ref()?)
            }
            _ => None,
        }
    }
}

fn literal(word: &str) -> Option<u32> {
    match word {
        "false" => Some(0),
        "true" => Some(1),
        _ => word.trim_end_matches(['u', 'i']).parse().ok(),
    }
}

fn apply(operator: &str, left: u32, right: u32) -> Option<u32> {
    match operator {
        "&&" | "||" => Some(right),
        "+" => left.checked_add(right),
        "-" => left.checked_sub(right),
        "*" => left.checked_mul(right),
        "/" => left.checked_div(right),
        "%" => left.checked_rem(right),
        "<<" => left.checked_shl(right),
        ">>" => left.checked_shr(right),
        "==" => Some((left == right).into()),
        "!=" => Some((left != right).into()),
        "<" => Some((left < right).into()),
        "<=" => Some((left <= right).into()),
        ">" => Some((left > right).into()),
        ">=" => Some((left >= right).into()),
        _ => None,
    }
}
