//! Expressions, which types are too, and attributes.

use super::{
    parser::Parser,
    tree::{Attribute, Expression, Shape, Step},
};
use crate::error::Result;

/// Each with how tightly it binds. A longer one comes before any that it starts with.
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

    fn chain(&mut self, loosest: u8) -> Result<Expression> {
        let (start, first, mut rest) = (self.at, self.unary()?, Vec::new());
        while let Some((operator, binding)) =
            self.operator().filter(|(_, binding)| *binding >= loosest)
        {
            self.at += operator.len();
            rest.push((operator, self.chain(binding + 1)?));
        }
        Ok(if rest.is_empty() {
            first
        } else {
            self.since(start, Shape::Chain(first.into(), rest))
        })
    }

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
            let (base, mut steps) = (this.primary()?, Vec::new());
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
        let (start, token) = (self.at, self.text.tokens.get(self.at).copied());
        let shape = if self.eat("(") {
            let inner = self.expression()?;
            self.expect(")")?;
            Shape::Group(inner.into())
        } else if token.is_some_and(|own| own.is_number() || matches!(own.text, "true" | "false")) {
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
            let (name, mentioned) = (self.name()?, self.mentions.len());
            let arguments =
                if self.eat("(") { self.list(")", Self::expression)? } else { Vec::new() };
            // The others' arguments may be words such as `position`, which name nothing of the module's.
            if !matches!(self.text.word(name), "size" | "align" | "workgroup_size") {
                self.mentions.truncate(mentioned);
            }
            all.push(Attribute { tokens: name - 1..self.at, arguments });
        }
        Ok(all)
    }
}
