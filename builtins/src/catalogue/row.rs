//! A row: everything that the linker, the headers, the tests and the manual know about a collective.

use super::{
    group::{BitRange, Operation, Scope},
    operand::Operand,
    types::Type,
};

/// What a call chooses, beside its scope and operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choices {
    None,
    /// A built-in operator, or the user's.
    AnyOperator,
    /// A min or a max.
    Extrema,
    /// The user's operator. Its identity follows the first operand.
    Custom,
    /// The user's comparator.
    Comparator,
    /// An order and a sign, and a range of bits, whose operands come last.
    Keys,
}

/// The types that a collective takes. Its operator may narrow them further.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Types {
    Any,
    /// Any scalar except a boolean.
    Numbers,
    Only(Type),
}

/// One function of the headers.
#[derive(Clone, Copy, Debug)]
pub struct Spelling {
    /// Its name after the scope. The call's choices replace `{operation}`, `{operator}`, `{order}`
    /// and `{end}`. A function whose name starts with `Partial` also takes a count of valid items.
    pub name: &'static str,
    /// It takes an array of items, instead of a single value.
    pub has_items: bool,
    /// The ranges of bits that it has an overload for.
    pub ranges: &'static [BitRange],
}

impl Spelling {
    pub const fn single(name: &'static str) -> Self {
        Self { name, has_items: false, ranges: &BitRange::ALL }
    }

    pub fn is_partial(&self) -> bool {
        self.name.starts_with("Partial")
    }

    pub const fn whole_keys(self) -> Self {
        Self { ranges: &[BitRange::Whole], ..self }
    }

    /// It must be given a range of bits.
    pub const fn ranged(self) -> Self {
        Self { ranges: &[BitRange::Low, BitRange::Range], ..self }
    }

    pub const fn items(name: &'static str) -> Self {
        Self { has_items: true, ..Self::single(name) }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// What messages call it, as in "calls a workgroup vote". A fold has none, since its operation
    /// names it.
    pub noun: Option<&'static str>,
    /// What it returns, as a phrase for the manual. Its operator replaces `{}`.
    pub meaning: &'static str,
    pub choices: Choices,
    pub types: Types,
    pub scopes: &'static [Scope],
    /// A collective that takes no operation counts as a reduction.
    pub operations: &'static [Operation],
    pub inputs: &'static [Operand],
    /// The outputs that are the same for the whole group come last.
    pub outputs: &'static [Operand],
    pub spellings: &'static [Spelling],
}

impl Row {
    pub const SCANS: &[Operation] = &[Operation::InclusiveScan, Operation::ExclusiveScan];

    /// The defaults, from which the other rows say how they differ.
    pub const PLAIN: Self = Self {
        noun: None,
        meaning: "",
        choices: Choices::None,
        types: Types::Any,
        scopes: &[Scope::Workgroup],
        operations: &[Operation::Reduce],
        inputs: &[Operand::X],
        outputs: &[Operand::X],
        spellings: &[],
    };
}
