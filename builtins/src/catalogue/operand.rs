//! The operands and results that the catalogue's rows are made of.

use super::types::Type;

/// What an operand or a result holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    /// The call's own type.
    Data,
    Bool,
    Word,
    Ballot,
    /// An invocation's id, of this many coordinates.
    Id(u8),
}

impl Holds {
    /// In a call whose own type is `data`.
    pub fn ty(self, data: Type) -> Type {
        match self {
            Self::Data => data,
            Self::Bool => Type::BOOL,
            Self::Word => Type::WORD,
            Self::Ballot => Type::BALLOT,
            Self::Id(axes) => Type { components: axes, ..Type::WORD },
        }
    }
}

/// Whether the whole group has the same value. An input must, and a result does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uniform {
    Never,
    InReductions,
    Always,
}

/// An operand or a result. A result with an operand's name may take its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    /// In headers.
    pub name: &'static str,
    /// In messages.
    pub label: &'static str,
    pub holds: Holds,
    pub is_per_item: bool,
    pub uniform: Uniform,
}

impl Operand {
    pub const fn new(name: &'static str, holds: Holds) -> Self {
        Self { name, label: name, holds, is_per_item: false, uniform: Uniform::Never }
    }

    pub const fn per_item(self) -> Self {
        Self { is_per_item: true, ..self }
    }

    pub const fn uniform(self) -> Self {
        Self { uniform: Uniform::Always, ..self }
    }

    const fn uniform_word(name: &'static str, label: &'static str) -> Self {
        Self { label, ..Self::new(name, Holds::Word).uniform() }
    }

    /// A single word or id. In a row these come after the other operands.
    pub fn is_coordinate(&self) -> bool {
        !self.is_per_item && matches!(self.holds, Holds::Word | Holds::Id(_))
    }

    pub const X: Self = Self::new("x", Holds::Data);
    pub const ITEMS: Self = Self::X.per_item();
    pub const KEYS: Self = Self::new("keys", Holds::Data).per_item();
    pub const VALUES: Self = Self::new("values", Holds::Word).per_item();
    pub const IDENTITY: Self = Self::new("identity", Holds::Data);
    pub const INDEX: Self = Self::new("index", Holds::Word);
    pub const LANE: Self = Self::new("lane", Holds::Word);
    pub const LENGTH: Self = Self::uniform_word("length", "row length");
    pub const FIRST_BIT: Self = Self::uniform_word("firstBit", "range of bits");
    pub const BITS: Self = Self::uniform_word("bits", "range of bits");
    pub const FOLD: Self = Self { uniform: Uniform::InReductions, ..Self::X };
    pub const TOTAL: Self = Self::new("total", Holds::Data).uniform();
}
