//! The rows of the collectives that SPIR-V has no instruction for, and that only our headers name.

use super::{
    group::{BitRange, Operation, Scope},
    operand::{Holds, Operand},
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
    inputs: &[Operand::KEYS],
    outputs: &[Operand::new("count", Holds::Word)],
    ..BY_KEY
};
const DIGIT_RANK: Row = Row {
    noun: Some("digit rank"),
    outputs: &[
        Operand::RANKS,
        Operand::new("count", Holds::Word),
        Operand::new("offset", Holds::Word),
    ],
    ..HISTOGRAM
};
const EXCHANGE: Row = Row {
    noun: Some("exchange"),
    inputs: &[Operand::ITEMS],
    outputs: &[Operand::ITEMS],
    ..Row::PLAIN
};
const SORT_BY: Row = Row {
    noun: Some("sort"),
    choices: Choices::Comparator,
    spellings: &[Spelling::items("SortBy{operator}"), Spelling::items("PartialSortBy{operator}")],
    ..Row::PLAIN
};
const MATCH: Row = Row {
    noun: Some("match"),
    scopes: &[Scope::Subgroup],
    outputs: &[Operand::new("lanes", Holds::Ballot)],
    spellings: &[Spelling::single("Match")],
    ..Row::PLAIN
};
const EACH: Row = Row { outputs: &[Operand::ITEMS], ..FOLD };
const PICKS: Row = Row {
    noun: Some("top-k"),
    inputs: &[Operand::KEYS, Operand::K, Operand::LENGTH],
    outputs: &[Operand::new("position", Holds::Word), BEST],
    ..BY_KEY
};
const SHIFT: Row = Row { noun: Some("shift"), outputs: &[Operand::ITEMS], ..Row::PLAIN };
const DIFFERENCE: Row = Row { noun: Some("adjacent difference"), types: Types::Numbers, ..SHIFT };
const HEADS: Row = Row {
    noun: Some("comparison of neighbours"),
    types: Types::Numbers,
    inputs: &[Operand::ITEMS],
    outputs: &[Operand::HEADS],
    spellings: &[Spelling::single("FlagHeads"), Spelling::items("FlagHeadsItems")],
    ..Row::PLAIN
};
const TAILS: Row = Row {
    outputs: &[Operand::new("isTail", Holds::Bool).per_item()],
    spellings: &[Spelling::single("FlagTails"), Spelling::items("FlagTailsItems")],
    ..HEADS
};

const WINNER: Operand = Operand::new("winner", Holds::Word);
const BEST: Operand = Operand::new("best", Holds::Data);
const OFFSETS: Operand = Operand::new("offsets", Holds::Word).per_item();
const COUNTS: Operand = Operand::new("counts", Holds::Word).per_item();

/// A sort has no overload that takes just a number of bits. For keys alone, that would have the same
/// number of operands as a sort of pairs.
const SORT: Spelling =
    Spelling { ranges: &[BitRange::Whole, BitRange::Range], ..Spelling::items("Sort{order}") };
const SORTS: &[Spelling] = &[SORT, Spelling { name: "PartialSort{order}", ..SORT }];

families! {
    Scan = 0xf001 {
        meaning: "a scan over all the items of the workgroup, and their total",
        operations: Row::SCANS,
        inputs: &[Operand::ITEMS],
        outputs: &[Operand::ITEMS, Operand::TOTAL],
        spellings: &[
            Spelling::single("{operation}{operator}"),
            Spelling::items("{operation}{operator}Items"),
            Spelling::single("Partial{operation}{operator}"),
            Spelling::items("Partial{operation}{operator}Items"),
        ],
        ..FOLD
    }
    Each = 0xf002 {
        meaning: "a separate reduction over the workgroup for each of the items",
        inputs: &[Operand::ITEMS],
        outputs: &[Operand::ITEMS.uniform()],
        spellings: &[Spelling::items("{operator}Each")],
        ..FOLD
    }
    Arg = 0xf003 {
        meaning: "the index that was given with the best value, and that value",
        choices: Choices::Extrema,
        types: Types::Numbers,
        inputs: &[Operand::X, Operand::INDEX],
        scopes: &Scope::ALL,
        outputs: &[WINNER.uniform(), BEST.uniform()],
        spellings: &[Spelling::single("Arg{operator}")],
        ..FOLD
    }
    Row = 0xf004 {
        meaning: "a fold over each row, which is a run of `length` consecutive invocations",
        operations: &Operation::ALL,
        inputs: &[Operand::X, Operand::LENGTH],
        spellings: &[Spelling::single("Row{operation}{operator}")],
        ..FOLD
    }
    Column = 0xf005 {
        meaning: "a reduction over each column, which is the invocations that have the same `index % length`",
        inputs: &[Operand::X, Operand::LENGTH],
        spellings: &[Spelling::single("Column{operation}{operator}")],
        ..FOLD
    }
    Rank = 0xf006 {
        noun: Some("rank"),
        meaning: "the position that each key would have after a stable sort",
        inputs: &[Operand::KEYS],
        outputs: &[Operand::RANKS],
        spellings: &[
            Spelling::single("Rank{order}"),
            Spelling::items("RankItems{order}"),
            Spelling::items("PartialRankItems{order}"),
        ],
        ..BY_KEY
    }
    Histogram = 0xf007 {
        meaning: "a histogram, in which invocation i receives the number of keys that are in bin i",
        spellings: &[
            Spelling::single("Histogram{order}"),
            Spelling::items("HistogramItems{order}"),
            Spelling::items("PartialHistogramItems{order}"),
        ],
        ..HISTOGRAM
    }
    Sort = 0xf008 {
        noun: Some("sort"),
        meaning: "a stable sort of the keys",
        inputs: &[Operand::KEYS],
        outputs: &[Operand::KEYS],
        spellings: SORTS,
        ..BY_KEY
    }
    SortPairs = 0xf009 {
        noun: Some("sort"),
        meaning: "a stable sort of the keys, in which each value moves with its key",
        inputs: &[Operand::KEYS, Operand::VALUES],
        outputs: &[Operand::KEYS, Operand::VALUES],
        spellings: SORTS,
        ..BY_KEY
    }
    Custom = 0xf00a {
        meaning: "a fold with your own operator, in the order of the invocations",
        operations: &Operation::ALL,
        outputs: &[Operand::FOLD],
        spellings: &[Spelling::single("{operation}{operator}")],
        ..CUSTOM
    }
    CustomWithTotal = 0xf00b {
        meaning: "a scan with your own operator, and the total of all the values",
        operations: Row::SCANS,
        outputs: &[Operand::X, Operand::TOTAL],
        spellings: &[Spelling::single("{operation}{operator}")],
        ..CUSTOM
    }
    ScanItems = 0xf00c {
        meaning: "a scan over all the items of the workgroup",
        operations: Row::SCANS,
        inputs: &[Operand::ITEMS],
        outputs: &[Operand::ITEMS],
        spellings: &[Spelling::items("{operation}{operator}Items")],
        ..FOLD
    }
    ReduceItems = 0xf00d {
        meaning: "a single reduction of all the items of the workgroup",
        inputs: &[Operand::ITEMS],
        outputs: &[Operand::new("all", Holds::Data).uniform()],
        spellings: &[
            Spelling::items("{operation}{operator}Items"),
            Spelling::single("Partial{operation}{operator}"),
            Spelling::items("Partial{operation}{operator}Items"),
        ],
        ..FOLD
    }
    Segmented = 0xf00e {
        meaning: "a scan that starts again wherever `isHead` is true",
        operations: Row::SCANS,
        inputs: &[Operand::ITEMS, Operand::HEADS],
        outputs: &[Operand::ITEMS],
        spellings: &[Spelling::single("Segmented{operation}{operator}"), Spelling::items("Segmented{operation}{operator}Items")],
        ..FOLD
    }
    Reverse = 0xf00f {
        meaning: "a scan in reverse order, which starts from the last invocation",
        operations: Row::SCANS,
        spellings: &[Spelling::single("Reverse{operation}{operator}")],
        ..FOLD
    }
    Strided = 0xf010 {
        meaning: "a reduction over the invocations of the caller's row whose distance from the caller is a multiple of `stride`",
        inputs: &[Operand::X, Operand::LENGTH, Operand::STRIDE],
        spellings: &[Spelling::single("Strided{operation}{operator}")],
        ..FOLD
    }
    Compact = 0xf011 {
        noun: Some("compaction"),
        meaning: "the number of true items before each item, and the number in the whole workgroup",
        types: Types::Only(Type::BOOL),
        inputs: &[Operand::ITEMS],
        outputs: &[Operand::new("places", Holds::Word).per_item(), Operand::new("count", Holds::Word).uniform()],
        spellings: &[Spelling::single("Compact"), Spelling::items("CompactItems")],
        ..Row::PLAIN
    }
    DigitRank = 0xf030 {
        meaning: "the position that each key would have after a stable sort by one digit; invocation i also receives the number of keys whose digit is i, and the number whose digit is smaller",
        spellings: &[
            Spelling::single("DigitRank{order}").ranged(),
            Spelling::items("DigitRankItems{order}").ranged(),
            Spelling::items("PartialDigitRankItems{order}").ranged(),
        ],
        ..DIGIT_RANK
    }
    DigitRankStriped = 0xf031 {
        meaning: "the position that each key would have after a stable sort by one digit, for keys in the striped arrangement; invocation i also receives the number of keys whose digit is i, and the number whose digit is smaller",
        spellings: &[
            Spelling::items("DigitRankStriped{order}").ranged(),
            Spelling::items("PartialDigitRankStriped{order}").ranged(),
        ],
        ..DIGIT_RANK
    }
    TopK = 0xf012 {
        noun: Some("top-k"),
        meaning: "a partition in which the `k` best pairs come first, and both parts keep their original order",
        inputs: &[Operand::KEYS, Operand::VALUES, Operand::K],
        outputs: &[Operand::KEYS, Operand::VALUES],
        spellings: &[Spelling::items("{end}K").whole_keys(), Spelling::items("Partial{end}K").whole_keys()],
        ..BY_KEY
    }
    RankStriped = 0xf013 {
        noun: Some("rank"),
        meaning: "the position that each key would have after a stable sort, for keys in the striped arrangement",
        inputs: &[Operand::KEYS],
        outputs: &[Operand::RANKS],
        spellings: &[Spelling::items("RankStriped{order}")],
        ..BY_KEY
    }
    SortBy = 0xf014 {
        meaning: "a stable sort of the keys by your own comparator",
        inputs: &[Operand::KEYS],
        outputs: &[Operand::KEYS],
        ..SORT_BY
    }
    SortPairsBy = 0xf015 {
        meaning: "a stable sort by your own comparator, in which a value of any type moves with each key",
        inputs: &[Operand::KEYS, Operand::PAYLOADS],
        outputs: &[Operand::KEYS, Operand::PAYLOADS],
        ..SORT_BY
    }
    BlockedToStriped = 0xf016 {
        meaning: "the striped arrangement of blocked items, in which neighbouring invocations hold neighbouring items",
        spellings: &[Spelling::items("BlockedToStriped")],
        ..EXCHANGE
    }
    StripedToBlocked = 0xf017 {
        meaning: "the blocked arrangement of striped items, in which each invocation holds consecutive items",
        spellings: &[Spelling::items("StripedToBlocked")],
        ..EXCHANGE
    }
    RunLengthDecode = 0xf018 {
        noun: Some("run-length decode"),
        meaning: "the decoded items from position `first` on, the offset of each within its run, and the length of the decoded list",
        inputs: &[Operand::ITEMS, Operand::RUN_LENGTHS, Operand::FIRST],
        outputs: &[Operand::ITEMS, OFFSETS, Operand::new("total", Holds::Word).uniform()],
        spellings: &[Spelling::single("RunLengthDecode"), Spelling::items("RunLengthDecodeItems")],
        ..Row::PLAIN
    }
    WeightedHistogram = 0xf019 {
        meaning: "a weighted histogram, in which invocation i receives the sum of the weights in bin i",
        inputs: &[Operand::KEYS, Operand::WEIGHTS],
        spellings: &[Spelling::single("WeightedHistogram{order}"), Spelling::items("WeightedHistogramItems{order}")],
        ..HISTOGRAM
    }
    WideHistogram = 0xf01a {
        meaning: "a weighted histogram, in which each invocation receives the sums of as many consecutive bins as it has items",
        inputs: &[Operand::KEYS, Operand::WEIGHTS],
        outputs: &[COUNTS],
        spellings: &[Spelling::items("WideHistogram{order}")],
        ..HISTOGRAM
    }
    Match = 0xf01b {
        meaning: "a mask of the lanes whose value has the same bits as the caller's",
        types: Types::Numbers,
        ..MATCH
    }
    MatchBits = 0xf01c {
        meaning: "a mask of the lanes whose value has the same low `bits` bits as the caller's",
        types: Types::Only(Type::WORD),
        inputs: &[Operand::X, Operand::BITS],
        ..MATCH
    }
    RowEach = 0xf01d {
        meaning: "a separate reduction over each row for each of the items",
        inputs: &[Operand::ITEMS, Operand::LENGTH],
        spellings: &[Spelling::items("Row{operator}Each")],
        ..EACH
    }
    ColumnEach = 0xf01e {
        meaning: "a separate reduction over each column for each of the items",
        inputs: &[Operand::ITEMS, Operand::LENGTH],
        spellings: &[Spelling::items("Column{operator}Each")],
        ..EACH
    }
    StridedEach = 0xf01f {
        meaning: "a separate strided reduction for each of the items",
        inputs: &[Operand::ITEMS, Operand::LENGTH, Operand::STRIDE],
        spellings: &[Spelling::items("Strided{operator}Each")],
        ..EACH
    }
    RowArg = 0xf020 {
        meaning: "the index that was given with the best value of the caller's row, and that value",
        choices: Choices::Extrema,
        types: Types::Numbers,
        inputs: &[Operand::X, Operand::INDEX, Operand::LENGTH],
        outputs: &[WINNER, BEST],
        spellings: &[Spelling::single("RowArg{operator}")],
        ..FOLD
    }
    RowTopK = 0xf021 {
        meaning: "the `k` best keys of each row in order, with their positions, one for each of the row's first `k` invocations",
        spellings: &[Spelling::single("Row{end}K").whole_keys(), Spelling::items("Row{end}KItems").whole_keys()],
        ..PICKS
    }
    RowTopKStriped = 0xf022 {
        meaning: "the `k` best keys of each row in order, with their positions, for keys that are striped across the row",
        spellings: &[Spelling::items("Row{end}KStriped").whole_keys()],
        ..PICKS
    }
    LaneTopK = 0xf023 {
        meaning: "the `k` best keys of the subgroup in order, with their positions, one for each of the first `k` lanes",
        scopes: &[Scope::Subgroup],
        inputs: &[Operand::KEYS, Operand::K],
        spellings: &[Spelling::single("{end}K").whole_keys(), Spelling::items("{end}KItems").whole_keys()],
        ..PICKS
    }
    ReverseWithTotal = 0xf024 {
        meaning: "a scan in reverse order, which starts from the last invocation, and the total of all the values",
        operations: Row::SCANS,
        outputs: &[Operand::X, Operand::TOTAL],
        spellings: &[Spelling::single("Reverse{operation}{operator}")],
        ..FOLD
    }
    Previous = 0xf025 {
        meaning: "the item before each item, which for the first is `predecessor`",
        inputs: &[Operand::ITEMS, Operand::PREDECESSOR],
        spellings: &[Spelling::single("Previous"), Spelling::items("PreviousItems")],
        ..SHIFT
    }
    Next = 0xf026 {
        meaning: "the item after each item, which for the last is `successor`",
        inputs: &[Operand::ITEMS, Operand::SUCCESSOR],
        spellings: &[Spelling::single("Next"), Spelling::items("NextItems")],
        ..SHIFT
    }
    SubtractLeft = 0xf027 {
        meaning: "each item minus the item before it, which for the first is `predecessor`",
        inputs: &[Operand::ITEMS, Operand::PREDECESSOR],
        spellings: &[Spelling::single("SubtractLeft"), Spelling::items("SubtractLeftItems")],
        ..DIFFERENCE
    }
    SubtractRight = 0xf028 {
        meaning: "each item minus the item after it, which for the last is `successor`",
        inputs: &[Operand::ITEMS, Operand::SUCCESSOR],
        spellings: &[Spelling::single("SubtractRight"), Spelling::items("SubtractRightItems")],
        ..DIFFERENCE
    }
    FlagHeads = 0xf029 {
        meaning: "whether each item is the first, or differs from the item before it",
        ..HEADS
    }
    FlagHeadsAfter = 0xf02a {
        meaning: "whether each item differs from the item before it, which for the first is `predecessor`",
        inputs: &[Operand::ITEMS, Operand::PREDECESSOR],
        ..HEADS
    }
    FlagTails = 0xf02b {
        meaning: "whether each item is the last, or differs from the item after it",
        ..TAILS
    }
    FlagTailsBefore = 0xf02c {
        meaning: "whether each item differs from the item after it, which for the last is `successor`",
        inputs: &[Operand::ITEMS, Operand::SUCCESSOR],
        ..TAILS
    }
    RunLengthWindow = 0xf02d {
        noun: Some("run-length decode"),
        meaning: "the decoded items from position `first` on, and the offset of each within its run, for runs whose starts are given",
        inputs: &[Operand::ITEMS, Operand::STARTS, Operand::FIRST],
        outputs: &[Operand::ITEMS, OFFSETS],
        spellings: &[Spelling::single("RunLengthWindow"), Spelling::items("RunLengthWindowItems")],
        ..Row::PLAIN
    }
}
