//! A view of one instruction's words, and what the grammar says of its opcode.

use rspirv::grammar::{self, INSTRUCTION_TABLE, OperandKind, OperandQuantifier};
use spirv_group_builtins::{Id, spirv::Op};
use std::{ops::Range, sync::LazyLock};

pub type Grammar = &'static grammar::Instruction<'static>;

/// By opcode: rspirv's own look-up is a linear search.
static GRAMMAR: LazyLock<Vec<Option<Grammar>>> = LazyLock::new(|| {
    let highest = INSTRUCTION_TABLE.iter().map(|entry| entry.opcode as usize).max();
    let mut table = vec![None; highest.unwrap_or(0) + 1];
    INSTRUCTION_TABLE.iter().for_each(|entry| table[entry.opcode as usize] = Some(entry));
    table
});

#[derive(Clone, Copy, Debug)]
pub struct Instruction<'a> {
    /// Its offset in the module, in words.
    pub at: usize,
    pub words: &'a [u32],
    /// `None` for an opcode newer than our grammar.
    pub grammar: Option<Grammar>,
}

impl<'a> Instruction<'a> {
    /// `None` if its word count is 0 or runs past the end.
    pub fn at(module: &'a [u32], at: usize) -> Option<Self> {
        let first = *module.get(at)?;
        let words =
            module.get(at..at + (first >> 16) as usize).filter(|words| !words.is_empty())?;
        let grammar = GRAMMAR.get((first & 0xffff) as usize).copied().flatten();
        Some(Self { at, words, grammar })
    }

    pub fn op(self) -> Option<Op> {
        self.grammar.map(|grammar| grammar.opcode)
    }

    pub fn is(self, op: Op) -> bool {
        self.op() == Some(op)
    }

    pub fn span(self) -> Range<usize> {
        self.at..self.at + self.words.len()
    }

    /// Word 0 holds the opcode. A word past the end reads as 0, which is no id.
    pub fn word(self, index: usize) -> u32 {
        self.words.get(index).copied().unwrap_or(0)
    }

    pub fn id(self, index: usize) -> Id {
        Id(self.word(index))
    }

    pub fn from(self, index: usize) -> &'a [u32] {
        self.words.get(index..).unwrap_or_default()
    }

    /// The string that starts at a word, and the index of the word after it.
    pub fn string(self, index: usize) -> (String, usize) {
        let bytes = self.from(index).iter().flat_map(|word| word.to_le_bytes());
        let bytes: Vec<u8> = bytes.take_while(|byte| *byte != 0).collect();
        (String::from_utf8_lossy(&bytes).into_owned(), index + bytes.len() / 4 + 1)
    }

    fn has(self, index: usize, kind: OperandKind) -> bool {
        self.grammar.and_then(|grammar| grammar.operands.get(index)).is_some_and(|o| o.kind == kind)
    }

    pub fn result_type(self) -> Option<Id> {
        self.has(0, OperandKind::IdResultType).then(|| self.id(1))
    }

    pub fn result(self) -> Option<Id> {
        (0..2).find(|index| self.has(*index, OperandKind::IdResult)).map(|index| self.id(index + 1))
    }

    /// Those of its words from 1 on, up to the first operand whose length varies.
    fn operand_kinds(self) -> impl Iterator<Item = OperandKind> {
        let operands = self.grammar.map_or(&[][..], |grammar| grammar.operands);
        let repeated =
            operands.last().filter(|last| last.quantifier == OperandQuantifier::ZeroOrMore);
        let kinds = operands.iter().chain(repeated.into_iter().cycle()).map(|operand| operand.kind);
        kinds.take_while(|kind| *kind != OperandKind::LiteralString)
    }

    /// The values among its operands.
    pub fn operand_ids(self) -> impl Iterator<Item = Id> + use<'a> {
        let words = self.operand_kinds().zip(self.from(1));
        words.filter(|(kind, _)| *kind == OperandKind::IdRef).map(|(_, word)| Id(*word))
    }

    /// Where its other ids are, scopes and memory semantics included.
    pub fn id_words(self) -> impl Iterator<Item = usize> + use<'a> {
        use OperandKind::{IdMemorySemantics, IdRef, IdScope, PairIdRefIdRef};
        let is_constant_operation = self.is(Op::SpecConstantOp);
        let is_id = move |(at, kind): &(usize, OperandKind)| {
            matches!(kind, IdRef | IdScope | IdMemorySemantics | PairIdRefIdRef)
                || is_constant_operation && *at > 3
        };
        let kinds = self.operand_kinds().chain(std::iter::repeat(OperandKind::LiteralInteger));
        (1..self.words.len()).zip(kinds).filter(is_id).map(|(at, _)| at)
    }

    /// Its words, with one of them changed.
    pub fn with_word(self, index: usize, word: u32) -> Vec<u32> {
        (0..).zip(self.words).map(|(at, own)| if at == index { word } else { *own }).collect()
    }

    pub fn fewest_words(self) -> usize {
        let operands = self.grammar.map_or(&[][..], |grammar| grammar.operands);
        1 + operands.iter().filter(|operand| operand.quantifier == OperandQuantifier::One).count()
    }
}

/// The words of an instruction. The caller keeps it under 65,536 words.
pub fn encode(op: Op, operands: impl IntoIterator<Item = u32>) -> Vec<u32> {
    let mut words: Vec<u32> = [0].into_iter().chain(operands).collect();
    words[0] = (words.len() as u32) << 16 | op as u32;
    words
}

/// The words of a string operand.
pub fn encode_string(text: &str) -> Vec<u32> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize(bytes.len() / 4 * 4 + 4, 0);
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}
