//! A row: all that the linker, the headers, the cases and the manual know of one collective.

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

/// The types that it takes, of those that its operator does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Types {
    Any,
    /// Scalars but booleans.
    Numbers,
    Only(Type),
}

/// One function of the headers.
#[derive(Clone, Copy, Debug)]
pub struct Spelling {
    /// What follows the scope in its name. The call's choices take the places of `{operation}`,
    /// `{operator}`, and `{order}` or `{end}`. One that starts with `Partial` takes a count of valid items too.
    pub name: &'static str,
    /// It takes arrays of items, and not one.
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

    pub const fn items(name: &'static str) -> Self {
        Self { has_items: true, ..Self::single(name) }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// As in "calls a workgroup vote". `None` for a fold, which its operation names.
    pub noun: Option<&'static str>,
    /// What it gives, for people. Its operator takes the place of `{}`.
    pub meaning: &'static str,
    pub choices: Choices,
    pub types: Types,
    pub scopes: &'static [Scope],
    /// Those that take none count as reductions.
    pub operations: &'static [Operation],
    pub inputs: &'static [Operand],
    /// Those that are the same for the whole group come last.
    pub outputs: &'static [Operand],
    pub spellings: &'static [Spelling],
}

impl Row {
    pub const SCANS: &[Operation] = &[Operation::InclusiveScan, Operation::ExclusiveScan];

    /// What other rows say how they differ from.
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
