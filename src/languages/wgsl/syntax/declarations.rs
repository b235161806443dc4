//! Directives, and what is declared outside functions.

use super::{
    parser::Parser,
    text::{Origin, Text},
    tree::{Attribute, Declaration, Function, Item, Tree, Variable},
};
use crate::error::Result;

/// Parses `source`, which is the origin's text or an edited copy of it.
pub fn parse<'a>(source: &'a str, origin: Origin<'a>) -> Result<Tree<'a>> {
    let text = Text::new(source, origin);
    let mut parser =
        Parser { text: &text, at: 0, depth: 0, mentions: vec![], statement_attributes: vec![] };
    let mut directives = Vec::new();
    let mut declarations = Vec::new();
    while parser.at < text.tokens.len() {
        let start = parser.at;
        if matches!(parser.peek(), "enable" | "requires" | "diagnostic") {
            while !matches!(parser.peek(), ";" | "") {
                parser.at += 1;
            }
            parser.expect(";")?;
            directives.push(start..parser.at);
        } else if parser.eat("const_assert") {
            parser.expression()?;
            parser.expect(";")?;
        } else if !parser.eat(";") {
            parser.mentions.clear();
            let (name, item) = parser.item()?;
            let mentions = std::mem::take(&mut parser.mentions);
            declarations.push(Declaration { tokens: start..parser.at, name, item, mentions });
        }
    }
    let statement_attributes = parser.statement_attributes;
    Ok(Tree { text, directives, declarations, statement_attributes })
}

impl Parser<'_, '_> {
    /// A parameter or a struct's member.
    fn field(&mut self) -> Result<Variable> {
        let attributes = self.attributes()?;
        self.variable(attributes, "")
    }

    /// A declaration, with the token of its name.
    fn item(&mut self) -> Result<(usize, Item)> {
        let attributes = self.attributes()?;
        if self.eat("fn") {
            return Ok((self.name()?, Item::Function(self.function(attributes)?)));
        }
        if self.eat("struct") {
            let name = self.name()?;
            self.expect("{")?;
            return Ok((name, Item::Struct(self.list("}", Self::field)?)));
        }
        let keyword = ["var", "const", "override", "alias"]
            .into_iter()
            .find(|keyword| *keyword == self.peek());
        let variable =
            self.variable(attributes, keyword.ok_or_else(|| self.expected("a declaration"))?)?;
        self.expect(";").map(|()| (variable.name, Item::Variable(variable.into())))
    }

    fn function(&mut self, attributes: Vec<Attribute>) -> Result<Function> {
        self.expect("(")?;
        let parameters = self.list(")", Self::field)?;
        let close = self.at - 1;
        let mut result = None;
        if self.sees("->") {
            self.at += 2;
            self.attributes()?;
            result = Some(self.type_name()?);
        }
        let body_attributes = self.attributes()?;
        self.statement_attributes
            .extend(body_attributes.into_iter().map(|attribute| attribute.tokens));
        Ok(Function { attributes, parameters, close, result, brace: self.at, body: self.block()? })
    }
}
