//! Statements.

use super::{
    parser::Parser,
    tree::{Attribute, Expression, Shape, Statement, Variable},
};
use crate::error::Result;

impl Parser<'_, '_> {
    /// `keyword` is the next token, unless it is empty.
    pub fn variable(
        &mut self,
        attributes: Vec<Attribute>,
        keyword: &'static str,
    ) -> Result<Variable> {
        let start = attributes.first().map_or(self.at, |first| first.tokens.start);
        self.at += usize::from(!keyword.is_empty());
        let (template, name) = (self.template()?, self.name()?);
        let ty = self.eat(":").then(|| self.type_name()).transpose()?;
        let value = self.eat("=").then(|| self.expression()).transpose()?;
        let is_whole = match keyword {
            "" => ty.is_some() && value.is_none(),
            "var" | "override" => ty.is_some() || value.is_some(),
            _ => value.is_some(),
        };
        match is_whole {
            true => Ok(Variable {
                tokens: start..self.at,
                attributes,
                keyword,
                template,
                name,
                ty,
                value,
            }),
            false => Err(self.expected(if keyword.is_empty() {
                "`:` and a type"
            } else {
                "`=` and a value"
            })),
        }
    }

    fn skip_attributes(&mut self) -> Result<()> {
        let all = self.attributes()?;
        self.statement_attributes.extend(all.into_iter().map(|own| own.tokens));
        Ok(())
    }

    /// The statements up to one of these words.
    fn statements(&mut self, ends: &[&str]) -> Result<Vec<Statement>> {
        let mut all = Vec::new();
        while !ends.contains(&self.peek()) {
            all.extend(self.nested(Self::statement)?);
        }
        Ok(all)
    }

    pub fn block(&mut self) -> Result<Vec<Statement>> {
        self.skip_attributes()?;
        self.expect("{")?;
        let all = self.statements(&["}", ""])?;
        self.expect("}").map(|()| all)
    }

    fn optional(&mut self, end: &str) -> Result<Option<Expression>> {
        (self.peek() != end).then(|| self.expression()).transpose()
    }

    fn statement(&mut self) -> Result<Option<Statement>> {
        self.skip_attributes()?;
        let word = self.peek();
        let compound: Option<fn(&mut Self) -> Result<Statement>> = match word {
            "{" => return Ok(Some(Statement::Block(self.block()?))),
            "if" => Some(Self::conditional),
            "switch" => Some(Self::switch),
            "loop" => Some(Self::plain_loop),
            "for" | "while" => Some(Self::tested_loop),
            _ => None,
        };
        if let Some(parse) = compound {
            self.at += 1;
            return parse(self).map(Some);
        }
        let statement = match word {
            ";" => None,
            // A fragment that is discarded runs on as a helper.
            _ if self.eat("discard") => None,
            _ if self.eat("const_assert") => self.expression().map(|_| None)?,
            _ if self.eat("continue") => Some(Statement::Continue),
            _ if self.eat("return") => Some(Statement::Return(self.optional(";")?)),
            _ if self.eat("break") => {
                Some(Statement::Break(self.eat("if").then(|| self.expression()).transpose()?))
            }
            _ => Some(self.simple()?),
        };
        self.expect(";").map(|()| statement)
    }

    /// A declaration, an assignment or a call.
    fn simple(&mut self) -> Result<Statement> {
        if let Some(keyword) = ["var", "let", "const"].into_iter().find(|own| *own == self.peek()) {
            return Ok(Statement::Declare(self.variable(Vec::new(), keyword)?.into()));
        }
        let target = match (!self.eat("_")).then(|| self.unary()).transpose()? {
            Some(call @ Expression { shape: Shape::Call(..), .. }) => {
                return Ok(Statement::Call(call));
            }
            target => target,
        };
        let operator = self.operator().map(|(signs, _)| signs);
        if self.sees("++") || self.sees("--") {
            self.at += 2;
            return Ok(Statement::Assign { target, operator, value: None });
        }
        self.at += operator.map_or(0, str::len);
        self.expect("=")?;
        Ok(Statement::Assign { target, operator, value: Some(self.expression()?) })
    }

    fn conditional(&mut self) -> Result<Statement> {
        let mut arms = Vec::new();
        loop {
            arms.push((self.expression()?, self.block()?));
            if !self.eat("else") {
                return Ok(Statement::If(arms, Vec::new()));
            } else if !self.eat("if") {
                return Ok(Statement::If(arms, self.block()?));
            }
        }
    }

    fn switch(&mut self) -> Result<Statement> {
        let (selector, mut arms) = (self.expression()?, Vec::new());
        self.skip_attributes()?;
        self.expect("{")?;
        while !self.eat("}") {
            if !self.eat("default") {
                self.expect("case")?;
                while !matches!(self.peek(), ":" | "{" | "@") {
                    self.expression()?;
                    self.eat(",");
                }
            }
            self.eat(":");
            arms.push(self.block()?);
        }
        Ok(Statement::Switch(selector, arms))
    }

    fn plain_loop(&mut self) -> Result<Statement> {
        self.skip_attributes()?;
        self.expect("{")?;
        let body = self.statements(&["}", "continuing", ""])?;
        let continuing = if self.eat("continuing") { self.block()? } else { Vec::new() };
        self.expect("}").map(|()| Statement::Loop { condition: None, body, continuing })
    }

    fn tested_loop(&mut self) -> Result<Statement> {
        let clause = |this: &mut Self, end| {
            let statement = (this.peek() != end).then(|| this.simple()).transpose()?;
            this.expect(end).map(|()| Vec::from_iter(statement))
        };
        let (mut start, condition, continuing) = if self.text.word(self.at - 1) == "for" {
            self.expect("(")?;
            let (start, condition) = (clause(self, ";")?, self.optional(";")?);
            self.expect(";")?;
            (start, condition, clause(self, ")")?)
        } else {
            (Vec::new(), Some(self.expression()?), Vec::new())
        };
        start.push(Statement::Loop {
            condition,
            body: vec![Statement::Block(self.block()?)],
            continuing,
        });
        Ok(Statement::Block(start))
    }
}
