//! Expressions and attributes. A type is parsed as an expression.

use super::{
    parser::Parser,
    tree::{Attribute, Expression, Shape, Step},
};
use crate::error::Result;

/// The binary operators, each with its precedence. `<<` comes before `<`, so that it is tried first.
const OPERATORS: [(&str, u8); 18] = [
    ("||", 1),
    ("&&", 2),
    ("<<", 7),
    (">>", 7),
    ("<=", 6),
    (">=", 6),
    ("==", 6),
    ("!=", 6),
    ("<", 6),
    (">", 6),
    ("|", 3),
    ("^", 4),
    ("&", 5),
    ("+", 8),
    ("-", 8),
    ("*", 9),
    ("/", 9),
    ("%", 9),
];

impl Parser<'_, '_> {
    pub fn operator(&self) -> Option<(&'static str, u8)> {
        OPERATORS.into_iter().find(|(signs, _)| self.sees(signs))
    }

    pub fn expression(&mut self) -> Result<Expression> {
        self.chain(1)
    }

    /// Operands joined by operators whose precedence is at least `loosest`.
    fn chain(&mut self, loosest: u8) -> Result<Expression> {
        let start = self.at;
        let first = self.unary()?;
        let mut rest = Vec::new();
        while let Some((operator, precedence)) =
            self.operator().filter(|(_, precedence)| *precedence >= loosest)
        {
            self.at += operator.len();
            rest.push((operator, self.chain(precedence + 1)?));
        }
        Ok(if rest.is_empty() {
            first
        } else {
            self.since(start, Shape::Chain(first.into(), rest))
        })
    }

    /// The expression that runs from the token `start` to here.
    fn since(&self, start: usize, shape: Shape) -> Expression {
        Expression { tokens: start..self.at, shape }
    }

    pub fn unary(&mut self) -> Result<Expression> {
        self.nested(|this| {
            let start = this.at;
            if matches!(this.peek(), "-" | "!" | "~" | "*" | "&") {
                this.at += 1;
                let operand = this.unary()?;
                return Ok(this.since(start, Shape::Unary(operand.into())));
            }
            let base = this.primary()?;
            let mut steps = Vec::new();
            loop {
                if this.eat(".") {
                    steps.push(Step::Member(this.name()?));
                } else if this.eat("[") {
                    steps.push(Step::Index(this.expression()?));
                    this.expect("]")?;
                } else {
                    return Ok(if steps.is_empty() {
                        base
                    } else {
                        this.since(start, Shape::Path(base.into(), steps))
                    });
                }
            }
        })
    }

    fn primary(&mut self) -> Result<Expression> {
        let start = self.at;
        let token = self.text.tokens.get(self.at).copied();
        let shape = if self.eat("(") {
            let inner = self.expression()?;
            self.expect(")")?;
            Shape::Group(inner.into())
        } else if token
            .is_some_and(|next| next.is_number() || matches!(next.text, "true" | "false"))
        {
            self.at += 1;
            Shape::Literal
        } else {
            let name = self.name().map_err(|_| self.expected("an expression"))?;
            self.mentions.push(name);
            let template = self.template()?;
            if self.eat("(") {
                Shape::Call(template, self.list(")", Self::expression)?)
            } else {
                Shape::Name(template)
            }
        };
        Ok(self.since(start, shape))
    }

    pub fn template(&mut self) -> Result<Vec<Expression>> {
        let opens =
            self.text.tokens.get(self.at).is_some_and(|token| token.is_template) && self.eat("<");
        if opens { self.list(">", Self::expression) } else { Ok(Vec::new()) }
    }

    pub fn type_name(&mut self) -> Result<Expression> {
        let name = self.name()?;
        self.mentions.push(name);
        let template = self.template()?;
        Ok(self.since(name, Shape::Name(template)))
    }

    pub fn attributes(&mut self) -> Result<Vec<Attribute>> {
        let mut all = Vec::new();
        while self.eat("@") {
            let name = self.name()?;
            let mentioned = self.mentions.len();
            let arguments =
                if self.eat("(") { self.list(")", Self::expression)? } else { Vec::new() };
            // Other attributes take words such as `position`, which do not refer to a declaration.
            if !matches!(self.text.word(name), "size" | "align" | "workgroup_size") {
                self.mentions.truncate(mentioned);
            }
            all.push(Attribute { tokens: name - 1..self.at, arguments });
        }
        Ok(all)
    }
}
