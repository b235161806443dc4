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

const FOLD: Row = Row { choices: Choices::AnyOperator, ..Row::PLAIN };
const CUSTOM: Row = Row { choices: Choices::Custom, scopes: &Scope::ALL, ..Row::PLAIN };
const BY_KEY: Row = Row { choices: Choices::Keys, types: Types::Numbers, ..Row::PLAIN };

const HISTOGRAM: Row = Row {
    noun: Some("histogram"),
    types: Types::Only(Type::WORD),
    inputs: &[O::KEYS],
    outputs: &[O::new("count", Holds::Word)],
    ..BY_KEY
};
const EXCHANGE: Row =
    Row { noun: Some("exchange"), inputs: &[O::ITEMS], outputs: &[O::ITEMS], ..Row::PLAIN };
const SORT_BY: Row = Row {
    noun: Some("sort"),
    choices: Choices::Comparator,
    spellings: &[Spelling::items("SortBy{operator}"), Spelling::items("PartialSortBy{operator}")],
    ..Row::PLAIN
};
const MATCH: Row = Row {
    noun: Some("match"),
    scopes: &[Scope::Subgroup],
    outputs: &[O::new("lanes", Holds::Ballot)],
    spellings: &[Spelling::single("Match")],
    ..Row::PLAIN
};

const COUNTS: O = O::new("counts", Holds::Word).per_item();

/// With `bits` alone, a sort of keys would have as many operands as one of pairs.
const SORT: Spelling =
    Spelling { ranges: &[BitRange::Whole, BitRange::Range], ..Spelling::items("Sort{order}") };
const SORTS: &[Spelling] = &[SORT, Spelling { name: "PartialSort{order}", ..SORT }];

families! {
    Scan = 0xf001 {
        meaning: "one scan over every item, and its total",
        operations: Row::SCANS,
        inputs: &[O::ITEMS],
        outputs: &[O::ITEMS, O::TOTAL],
        spellings: &[
            Spelling::single("{operation}{operator}"),
            Spelling::items("{operation}{operator}Items"),
            Spelling::single("Partial{operation}{operator}"),
            Spelling::items("Partial{operation}{operator}Items"),
        ],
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
        outputs: &[O::RANKS],
        spellings: &[
            Spelling::single("Rank{order}"),
            Spelling::items("RankItems{order}"),
            Spelling::items("PartialRankItems{order}"),
        ],
        ..BY_KEY
    }
    Histogram = 0xf007 {
        meaning: "how many keys name the caller's index",
        spellings: &[
            Spelling::single("Histogram{order}"),
            Spelling::items("HistogramItems{order}"),
            Spelling::items("PartialHistogramItems{order}"),
        ],
        ..HISTOGRAM
    }
    Sort = 0xf008 {
        noun: Some("sort"),
        meaning: "the keys in a stable order",
        inputs: &[O::KEYS],
        outputs: &[O::KEYS],
        spellings: SORTS,
        ..BY_KEY
    }
    SortPairs = 0xf009 {
        noun: Some("sort"),
        meaning: "the keys in a stable order, each with its value",
        inputs: &[O::KEYS, O::VALUES],
        outputs: &[O::KEYS, O::VALUES],
        spellings: SORTS,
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
    ScanItems = 0xf00c {
        meaning: "one scan over every item",
        operations: Row::SCANS,
        inputs: &[O::ITEMS],
        outputs: &[O::ITEMS],
        spellings: &[Spelling::items("{operation}{operator}Items")],
        ..FOLD
    }
    ReduceItems = 0xf00d {
        meaning: "one reduction of every item",
        inputs: &[O::ITEMS],
        outputs: &[O::new("all", Holds::Data).uniform()],
        spellings: &[
            Spelling::items("{operation}{operator}Items"),
            Spelling::single("Partial{operation}{operator}"),
            Spelling::items("Partial{operation}{operator}Items"),
        ],
        ..FOLD
    }
    Segmented = 0xf00e {
        meaning: "a scan that starts again at each head",
        operations: Row::SCANS,
        inputs: &[O::ITEMS, O::HEADS],
        outputs: &[O::ITEMS],
        spellings: &[Spelling::single("Segmented{operation}{operator}"), Spelling::items("Segmented{operation}{operator}Items")],
        ..FOLD
    }
    Reverse = 0xf00f {
        meaning: "a scan from the last invocation down",
        operations: Row::SCANS,
        spellings: &[Spelling::single("Reverse{operation}{operator}")],
        ..FOLD
    }
    Strided = 0xf010 {
        meaning: "the fold over those of the caller's row that are a multiple of `stride` away",
        inputs: &[O::X, O::LENGTH, O::STRIDE],
        spellings: &[Spelling::single("Strided{operation}{operator}")],
        ..FOLD
    }
    Compact = 0xf011 {
        noun: Some("compaction"),
        meaning: "how many items before each are kept, and how many in all",
        types: Types::Only(Type::BOOL),
        inputs: &[O::ITEMS],
        outputs: &[O::new("places", Holds::Word).per_item(), O::new("count", Holds::Word).uniform()],
        spellings: &[Spelling::single("Compact"), Spelling::items("CompactItems")],
        ..Row::PLAIN
    }
    TopK = 0xf012 {
        noun: Some("top-k"),
        meaning: "the `k` best pairs and then the rest, each in their old order",
        inputs: &[O::KEYS, O::VALUES, O::K],
        outputs: &[O::KEYS, O::VALUES],
        spellings: &[Spelling::items("{end}K").whole_keys(), Spelling::items("Partial{end}K").whole_keys()],
        ..BY_KEY
    }
    RankStriped = 0xf013 {
        noun: Some("rank"),
        meaning: "each key's place in a stable sort of striped items",
        inputs: &[O::KEYS],
        outputs: &[O::RANKS],
        spellings: &[Spelling::items("RankStriped{order}")],
        ..BY_KEY
    }
    SortBy = 0xf014 {
        meaning: "the keys in a stable order, by your own comparator",
        inputs: &[O::KEYS],
        outputs: &[O::KEYS],
        ..SORT_BY
    }
    SortPairsBy = 0xf015 {
        meaning: "the keys in a stable order by your own comparator, each with a value of any type",
        inputs: &[O::KEYS, O::PAYLOADS],
        outputs: &[O::KEYS, O::PAYLOADS],
        ..SORT_BY
    }
    BlockedToStriped = 0xf016 {
        meaning: "consecutive items, dealt out one to each invocation in turn",
        spellings: &[Spelling::items("BlockedToStriped")],
        ..EXCHANGE
    }
    StripedToBlocked = 0xf017 {
        meaning: "striped items, gathered so that each invocation's are consecutive",
        spellings: &[Spelling::items("StripedToBlocked")],
        ..EXCHANGE
    }
    RunLengthDecode = 0xf018 {
        noun: Some("run-length decode"),
        meaning: "the decoded items from number `first` on, each one's place in its run, and how many there are",
        inputs: &[O::ITEMS, O::RUN_LENGTHS, O::FIRST],
        outputs: &[O::ITEMS, O::new("offsets", Holds::Word).per_item(), O::new("total", Holds::Word).uniform()],
        spellings: &[Spelling::single("RunLengthDecode"), Spelling::items("RunLengthDecodeItems")],
        ..Row::PLAIN
    }
    WeightedHistogram = 0xf019 {
        meaning: "the sum of the weights whose keys name the caller's index",
        inputs: &[O::KEYS, O::WEIGHTS],
        spellings: &[Spelling::single("WeightedHistogram{order}"), Spelling::items("WeightedHistogramItems{order}")],
        ..HISTOGRAM
    }
    WideHistogram = 0xf01a {
        meaning: "the sum of the weights whose keys name each of the caller's items",
        inputs: &[O::KEYS, O::WEIGHTS],
        outputs: &[COUNTS],
        spellings: &[Spelling::items("WideHistogram{order}")],
        ..HISTOGRAM
    }
    Match = 0xf01b {
        meaning: "128 bits, one for each lane whose value has the same bits",
        types: Types::Numbers,
        ..MATCH
    }
    MatchBits = 0xf01c {
        meaning: "128 bits, one for each lane whose value has the same low `bits`",
        types: Types::Only(Type::WORD),
        inputs: &[O::X, O::BITS],
        ..MATCH
    }
}
