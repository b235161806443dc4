//! A view of one instruction's words, and what the grammar says of its opcode.

use rspirv::grammar::{self, INSTRUCTION_TABLE, OperandKind, OperandQuantifier};
use spirv_group_builtins::{Id, spirv::Op};
use std::{ops::Range, sync::LazyLock};

pub type Grammar = &'static grammar::Instruction<'static>;

/// The grammar of each instruction, indexed by opcode, because rspirv's look-up is a linear search.
static GRAMMAR: LazyLock<Vec<Option<Grammar>>> = LazyLock::new(|| {
    let highest = INSTRUCTION_TABLE.iter().map(|entry| entry.opcode as usize).max();
    let mut table = vec![None; highest.unwrap_or(0) + 1];
    for entry in INSTRUCTION_TABLE.iter() {
        table[entry.opcode as usize] = Some(entry);
    }
    table
});

/// One instruction of a module. Its words are numbered as in the SPIR-V specification: word 0 has
/// the word count and the opcode, and the result type and result id follow if it has them.
#[derive(Clone, Copy, Debug)]
pub struct Instruction<'a> {
    /// Its offset in the module, in words.
    pub at: usize,
    pub words: &'a [u32],
    /// `None` for an opcode newer than our grammar.
    pub grammar: Option<Grammar>,
}

impl<'a> Instruction<'a> {
    /// The instruction at offset `at`. `None` if its word count is 0 or runs past the module's end.
    pub fn at(module: &'a [u32], at: usize) -> Option<Self> {
        let first_word = *module.get(at)?;
        let word_count = (first_word >> 16) as usize;
        let opcode = (first_word & 0xffff) as usize;
        let words = module.get(at..at + word_count).filter(|words| !words.is_empty())?;
        let grammar = GRAMMAR.get(opcode).copied().flatten();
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

    /// The word at `index`. A word past the end reads as 0, which is never a valid id.
    pub fn word(self, index: usize) -> u32 {
        self.words.get(index).copied().unwrap_or(0)
    }

    pub fn id(self, index: usize) -> Id {
        Id(self.word(index))
    }

    /// The words from `index` to the end of the instruction.
    pub fn from(self, index: usize) -> &'a [u32] {
        self.words.get(index..).unwrap_or_default()
    }

    /// The string that starts at a word, and the index of the word after it.
    pub fn string(self, index: usize) -> (String, usize) {
        let bytes = self.from(index).iter().flat_map(|word| word.to_le_bytes());
        let bytes: Vec<u8> = bytes.take_while(|byte| *byte != 0).collect();
        (String::from_utf8_lossy(&bytes).into_owned(), index + bytes.len() / 4 + 1)
    }

    /// The operands that the grammar lists. An unknown opcode has none.
    fn grammar_operands(self) -> &'static [grammar::LogicalOperand] {
        self.grammar.map_or(&[], |grammar| grammar.operands)
    }

    fn operand_is(self, index: usize, kind: OperandKind) -> bool {
        self.grammar_operands().get(index).is_some_and(|operand| operand.kind == kind)
    }

    pub fn result_type(self) -> Option<Id> {
        self.operand_is(0, OperandKind::IdResultType).then(|| self.id(1))
    }

    pub fn result(self) -> Option<Id> {
        // The result is the first operand, or the second if there is a result type.
        let operand = (0..2).find(|&index| self.operand_is(index, OperandKind::IdResult))?;
        Some(self.id(operand + 1))
    }

    /// The kind of operand in each word from word 1 on. It stops at the first string, whose length
    /// the grammar does not give, and never ends if the last operand repeats.
    fn operand_kinds(self) -> impl Iterator<Item = OperandKind> {
        let operands = self.grammar_operands();
        let repeated =
            operands.last().filter(|last| last.quantifier == OperandQuantifier::ZeroOrMore);
        let kinds = operands.iter().chain(repeated.into_iter().cycle()).map(|operand| operand.kind);
        kinds.take_while(|kind| *kind != OperandKind::LiteralString)
    }

    /// The ids that it refers to, other than its result type, scopes and memory semantics.
    pub fn operand_ids(self) -> impl Iterator<Item = Id> + use<'a> {
        let words = self.operand_kinds().zip(self.from(1));
        words.filter(|(kind, _)| *kind == OperandKind::IdRef).map(|(_, word)| Id(*word))
    }

    /// The indices of the words that hold ids, other than the result and its type. Scopes and
    /// memory semantics are included.
    pub fn id_words(self) -> impl Iterator<Item = usize> + use<'a> {
        use OperandKind::{IdMemorySemantics, IdRef, IdScope, PairIdRefIdRef};
        // The grammar does not list the operands that follow the opcode in `OpSpecConstantOp`.
        let is_constant_operation = self.is(Op::SpecConstantOp);
        let is_id = move |(index, kind): &(usize, OperandKind)| {
            matches!(kind, IdRef | IdScope | IdMemorySemantics | PairIdRefIdRef)
                || (is_constant_operation && *index > 3)
        };
        let kinds = self.operand_kinds().chain(std::iter::repeat(OperandKind::LiteralInteger));
        (1..self.words.len()).zip(kinds).filter(is_id).map(|(index, _)| index)
    }

    /// A copy of its words, with the one at `index` replaced.
    pub fn with_word(self, index: usize, replacement: u32) -> Vec<u32> {
        let mut words = self.words.to_vec();
        if let Some(word) = words.get_mut(index) {
            *word = replacement;
        }
        words
    }

    /// A lower bound on its length: the opcode, and one word for each required operand.
    pub fn fewest_words(self) -> usize {
        let operands = self.grammar_operands().iter();
        1 + operands.filter(|operand| operand.quantifier == OperandQuantifier::One).count()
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
    // A string ends with at least one zero byte, and is padded to whole words.
    bytes.resize(bytes.len() / 4 * 4 + 4, 0);
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}
