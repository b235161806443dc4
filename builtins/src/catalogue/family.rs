//! The rows of the collectives that only our headers name.

use super::{
    group::{BitRange, Operation, Scope},
    operand::{Holds, Operand as O},
    row::{Choices, Row, Spelling, Types},
    types::Type,
};

macro_rules! families {
    ($($name:ident = $number:literal { $($field:ident: $value:expr,)* ..$base:expr })*) => {
        /// Collectives that share a row. The numbers are fixed: markers hold them.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Family { $($name = $number),* }

        impl Family {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub fn row(self) -> Row {
                match self { $(Self::$name => const { Row { $($field: $value,)* ..$base } }),* }
            }
        }
    };
}

const FOLD: Row = Row { choices: Choices::Operators, ..Row::PLAIN };
const CUSTOM: Row = Row { choices: Choices::Custom, scopes: &Scope::ALL, ..Row::PLAIN };
const BY_KEY: Row = Row { choices: Choices::Keys, types: Types::Numbers, ..Row::PLAIN };

/// With `bits` alone, a sort of keys would have as many operands as one of pairs.
const SORT: Spelling =
    Spelling { ranges: &[BitRange::Whole, BitRange::Range], ..Spelling::items("Sort{order}") };

families! {
    Scan = 0xf001 {
        meaning: "one scan over every item, and its total",
        operations: Row::SCANS,
        inputs: &[O::ITEMS],
        outputs: &[O::ITEMS, O::TOTAL],
        spellings: &[Spelling::single("{operation}{operator}"), Spelling::items("{operation}{operator}Items")],
        ..FOLD
    }
    Each = 0xf002 {
        meaning: "a reduction of each item",
        inputs: &[O::ITEMS],
        outputs: &[O::ITEMS.uniform()],
        spellings: &[Spelling::items("{operator}Each")],
        ..FOLD
    }
    Arg = 0xf003 {
        meaning: "the index of the best value, and that value",
        choices: Choices::Extrema,
        types: Types::Numbers,
        inputs: &[O::X, O::INDEX],
        outputs: &[O::new("winner", Holds::Word).uniform(), O::new("best", Holds::Data).uniform()],
        spellings: &[Spelling::single("Arg{operator}")],
        ..FOLD
    }
    Row = 0xf004 {
        meaning: "the fold over each run of `length` invocations",
        operations: &Operation::ALL,
        inputs: &[O::X, O::LENGTH],
        spellings: &[Spelling::single("Row{operation}{operator}")],
        ..FOLD
    }
    Column = 0xf005 {
        meaning: "the fold over the invocations that share `index % length`",
        inputs: &[O::X, O::LENGTH],
        spellings: &[Spelling::single("Column{operation}{operator}")],
        ..FOLD
    }
    Rank = 0xf006 {
        noun: Some("rank"),
        meaning: "each key's place in a stable sort",
        inputs: &[O::KEYS],
        outputs: &[O::new("ranks", Holds::Word).per_item()],
        spellings: &[Spelling::single("Rank{order}"), Spelling::items("RankItems{order}")],
        ..BY_KEY
    }
    Histogram = 0xf007 {
        noun: Some("histogram"),
        meaning: "how many keys name the caller's index",
        types: Types::Only(Type::WORD),
        inputs: &[O::KEYS],
        outputs: &[O::new("count", Holds::Word)],
        spellings: &[Spelling::single("Histogram{order}"), Spelling::items("HistogramItems{order}")],
        ..BY_KEY
    }
    Sort = 0xf008 {
        noun: Some("sort"),
        meaning: "the keys in a stable order",
        inputs: &[O::KEYS],
        outputs: &[O::KEYS],
        spellings: &[SORT],
        ..BY_KEY
    }
    SortPairs = 0xf009 {
        noun: Some("sort"),
        meaning: "the keys in a stable order, each with its value",
        inputs: &[O::KEYS, O::VALUES],
        outputs: &[O::KEYS, O::VALUES],
        spellings: &[SORT],
        ..BY_KEY
    }
    Custom = 0xf00a {
        meaning: "the fold with your own function, in index order",
        operations: &Operation::ALL,
        outputs: &[O::FOLD],
        spellings: &[Spelling::single("{operation}{operator}")],
        ..CUSTOM
    }
    CustomWithTotal = 0xf00b {
        meaning: "a scan with your own function, and its total",
        operations: Row::SCANS,
        outputs: &[O::X, O::TOTAL],
        spellings: &[Spelling::single("{operation}{operator}")],
        ..CUSTOM
    }
}
