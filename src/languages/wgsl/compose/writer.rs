//! Writes one declaration: with its new names, its constant branches decided and its loops unrolled.

use super::{
    library::{Library, Scope, Symbol, defect},
    names::Names,
    unit::Unit,
};
use crate::{error::Result, languages::wgsl::syntax::Item};
use spirv_group_algorithms::for_linker::Kernel;
use std::ops::Range;

/// A loop that runs longer than this has a condition that is wrong.
const MAX_UNROLLED: u32 = 1024;

pub struct Writer<'a, 'b> {
    library: &'a Library<'a>,
    names: &'b mut Names<'a>,
    symbol: Symbol,
    unit: &'a Unit<'a>,
    keeps_coherent: bool,
    counters: Vec<(&'a str, u32)>,
    text: String,
}

impl<'a, 'b> Writer<'a, 'b> {
    pub fn new(
        library: &'a Library<'a>,
        names: &'b mut Names<'a>,
        symbol: Symbol,
        keeps_coherent: bool,
    ) -> Self {
        let unit = &library.units[symbol.unit];
        Self {
            library,
            names,
            symbol,
            unit,
            keeps_coherent,
            counters: Vec::new(),
            text: String::new(),
        }
    }

    /// The declaration's text, with no comments. Whatever it mentions is added to the names.
    pub fn write(mut self) -> Result<String> {
        self.tokens(self.library.declaration(self.symbol).tokens.clone())?;
        Ok(self.text.trim_start().to_owned())
    }

    fn tokens(&mut self, tokens: Range<usize>) -> Result<()> {
        // The user's source is plain WGSL, in which only names change.
        let is_ours = self.unit.name != Kernel::USER;
        let mut at = tokens.start;
        while at < tokens.end {
            at = match [self.unit.word(at), self.unit.word(at + 1)] {
                ["if", _] if is_ours => self.branch(at)?,
                ["@", "unroll"] if is_ours => self.unroll(at)?,
                ["@", "coherent"] if is_ours && !self.keeps_coherent => at + 2,
                _ => self.token(at)?,
            };
        }
        Ok(())
    }

    /// Like the other methods that write, it gives the next token to write.
    fn token(&mut self, at: usize) -> Result<usize> {
        self.space_before(at);
        let word = self.unit.word(at);
        let named = if at == self.library.declaration(self.symbol).name {
            Some(self.symbol)
        } else if self.unit.global_mentions.contains(&at) {
            self.library.resolve(self.symbol.unit, word)?
        } else {
            None
        };
        match named {
            Some(symbol) => self.mention(symbol)?,
            None => self.text += word,
        }
        Ok(at + 1)
    }

    /// Our own aliases are spelt out, because naga takes `array<Alias, N>` and the array of what the
    /// alias stands for as different types.
    fn mention(&mut self, symbol: Symbol) -> Result<()> {
        let unit = &self.library.units[symbol.unit];
        if let Item::Variable(variable) = &self.library.declaration(symbol).item
            && let ("alias", Some(ty)) = (variable.keyword, &variable.value)
            && unit.name != Kernel::USER
        {
            let mut writer = Writer::new(self.library, self.names, symbol, self.keeps_coherent);
            writer.tokens(ty.tokens.clone())?;
            self.text += writer.text.trim_start();
        } else {
            self.text += &self.names.of(symbol);
        }
        Ok(())
    }

    /// Keeps a line break and its indentation, and makes any other gap one space.
    fn space_before(&mut self, at: usize) {
        let text = &self.unit.tree.text;
        let start = at.checked_sub(1).map_or(0, |previous| text.tokens[previous].end());
        let gap = &text.source[start..text.tokens[at].start];
        if let Some((_, last_line)) = gap.rsplit_once('\n') {
            self.text.push('\n');
            self.text.extend(last_line.chars().take_while(|c| *c == ' '));
        } else if !gap.is_empty() {
            self.text.push(' ');
        }
    }

    fn scope(&self) -> Scope<'_> {
        Scope { unit: self.symbol.unit, counters: &self.counters }
    }

    fn branch(&mut self, keyword: usize) -> Result<usize> {
        let condition = self.unit.conditions.get(&keyword);
        let Some(value) = condition.and_then(|it| self.library.evaluate(self.scope(), it)) else {
            return self.token(keyword);
        };
        let arm = self.unit.block_from(keyword);
        let mut end = arm.end;
        if value != 0 {
            self.space_before(keyword);
            self.text.push('{');
            self.tokens(arm.start + 1..arm.end)?;
            while self.unit.word(end) == "else" {
                end = self.unit.block_from(end).end;
            }
        } else if self.unit.word(end) == "else" {
            // What follows is a block or another `if`, and either can stand in this one's place.
            end += 1;
        } else if self.text.ends_with(" else") {
            self.text += " {}";
        }
        Ok(end)
    }

    fn unroll(&mut self, attribute: usize) -> Result<usize> {
        let unit = self.unit;
        let refuse = || {
            let module = unit.name;
            let line = unit.tree.text.line(attribute);
            defect(format!(
                "the `@unroll` at line {line} after the imports of `{module}` does not count up between constants"
            ))
        };
        let head = unit.loops.get(&(attribute + 2)).ok_or_else(refuse)?;
        let counter = unit.word(head.counter.name);
        let after_condition = head.condition.tokens.end;
        let step = [1, 2, 3].map(|offset| unit.word(after_condition + offset));
        let start = head.counter.value.as_ref().filter(|_| step == [counter, "+", "+"]);
        let start =
            start.and_then(|it| self.library.evaluate(self.scope(), it)).ok_or_else(refuse)?;

        let body = unit.block_from(attribute);
        for value in start..MAX_UNROLLED {
            self.counters.push((counter, value));
            let runs = self.library.evaluate(self.scope(), head.condition).ok_or_else(refuse)? != 0;
            if runs {
                self.space_before(attribute);
                self.text += &format!("{{ const {counter} = {value}u;");
                self.tokens(body.start + 1..body.end)?;
            }
            self.counters.pop();
            if !runs {
                return Ok(body.end);
            }
        }
        Err(refuse())
    }
}
