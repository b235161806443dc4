//! The operands and results that the catalogue's rows are made of.

use super::types::Type;

/// What an operand or a result holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    /// The type of the call's data.
    Data,
    /// A second type of the user's, which is only moved and never looked at.
    Payload,
    Bool,
    Word,
    Ballot,
    /// An invocation's id, of this many coordinates.
    Id(u8),
}

impl Holds {
    /// Its type, in a call whose data have the type `data`.
    pub fn ty(self, data: Type) -> Type {
        match self {
            Self::Data => data,
            // A real call gives the payload's scalars. This default is for conformance cases.
            Self::Payload => Type { components: 3, ..Type::WORD },
            Self::Bool => Type::BOOL,
            Self::Word => Type::WORD,
            Self::Ballot => Type::BALLOT,
            Self::Id(axes) => Type { components: axes, ..Type::WORD },
        }
    }
}

/// Whether the whole group has the same value. For an input that is a requirement, and for a
/// result it is a guarantee.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uniform {
    Never,
    InReductions,
    Always,
}

/// An operand or a result. A result that has an operand's name may replace that operand in place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    /// Its name in headers.
    pub name: &'static str,
    /// Its name in messages.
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

    /// Whether it is a single word or id, such as a length. These come after a row's other operands.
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
    pub const STRIDE: Self = Self::uniform_word("stride", "stride");
    pub const VALID: Self = Self::uniform_word("validItems", "count of valid items");
    pub const K: Self = Self::uniform_word("k", "k");
    pub const HEADS: Self = Self::new("isHead", Holds::Bool).per_item();
    pub const PAYLOADS: Self = Self::new("values", Holds::Payload).per_item();
    pub const RANKS: Self = Self::new("ranks", Holds::Word).per_item();
    pub const WEIGHTS: Self = Self::new("weights", Holds::Word).per_item();
    pub const RUN_LENGTHS: Self = Self::new("runLengths", Holds::Word).per_item();
    pub const STARTS: Self = Self::new("starts", Holds::Word).per_item();
    pub const PREDECESSOR: Self = Self::new("predecessor", Holds::Data);
    pub const SUCCESSOR: Self = Self::new("successor", Holds::Data);
    pub const FIRST: Self = Self::new("first", Holds::Word);
    pub const FIRST_BIT: Self = Self::uniform_word("firstBit", "range of bits");
    pub const BITS: Self = Self::uniform_word("bits", "range of bits");
    /// No row has this operand. The linker adds it to a call that follows an early return.
    pub const LIVE: Self = Self::new("live", Holds::Bool);
    pub const FOLD: Self = Self { uniform: Uniform::InReductions, ..Self::X };
    pub const TOTAL: Self = Self::new("total", Holds::Data).uniform();
}
