//! Statements. `for` and `while` are parsed as a `loop` with a condition.

use super::{
    parser::Parser,
    tree::{Attribute, Expression, Shape, Statement, Variable},
};
use crate::error::Result;

impl Parser<'_, '_> {
    /// Parses `keyword name: type = value`. The keyword is the next token, unless it is empty.
    pub fn variable(
        &mut self,
        attributes: Vec<Attribute>,
        keyword: &'static str,
    ) -> Result<Variable> {
        let start = attributes.first().map_or(self.at, |first| first.tokens.start);
        self.at += usize::from(!keyword.is_empty());
        let template = self.template()?;
        let name = self.name()?;
        let ty = self.eat(":").then(|| self.type_name()).transpose()?;
        let value = self.eat("=").then(|| self.expression()).transpose()?;
        let is_complete = match keyword {
            "" => ty.is_some() && value.is_none(),
            "var" | "override" => ty.is_some() || value.is_some(),
            _ => value.is_some(),
        };
        if !is_complete {
            let missing = if keyword.is_empty() { "`:` and a type" } else { "`=` and a value" };
            return Err(self.expected(missing));
        }
        Ok(Variable { tokens: start..self.at, attributes, keyword, template, name, ty, value })
    }

    fn skip_attributes(&mut self) -> Result<()> {
        let all = self.attributes()?;
        self.statement_attributes.extend(all.into_iter().map(|attribute| attribute.tokens));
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
            // A discarded fragment keeps running as a helper, so this changes no control flow.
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
        if let Some(keyword) = ["var", "let", "const"].into_iter().find(|word| *word == self.peek())
        {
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
        let selector = self.expression()?;
        let mut arms = Vec::new();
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

    /// A `for` or a `while`, as a block of the `for`'s first clause and then a loop.
    fn tested_loop(&mut self) -> Result<Statement> {
        let mut block = Vec::new();
        let mut continuing = Vec::new();
        let condition;
        if self.text.word(self.at - 1) == "for" {
            self.expect("(")?;
            block.extend(self.clause(";")?);
            condition = self.optional(";")?;
            self.expect(";")?;
            continuing.extend(self.clause(")")?);
        } else {
            condition = Some(self.expression()?);
        }
        let body = vec![Statement::Block(self.block()?)];
        block.push(Statement::Loop { condition, body, continuing });
        Ok(Statement::Block(block))
    }

    /// The first or last clause of a `for`, which may be empty, and the token that ends it.
    fn clause(&mut self, end: &str) -> Result<Option<Statement>> {
        let statement = (self.peek() != end).then(|| self.simple()).transpose()?;
        self.expect(end)?;
        Ok(statement)
    }
}
