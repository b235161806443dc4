//! The programs that the test generates. Every value is a 32-bit unsigned integer.

/// The workgroup's size. It is no power of two, and every row length of the test divides it.
pub const SIZE: u32 = 24;
pub const GROUPS: u32 = 4;

/// The input starts with this many words, which any invocation may read. The first is the count of
/// invocations that are in bounds, and one word follows for each of those.
pub const TABLE_WORDS: u32 = 16;
/// The output starts with one atomic counter for each workgroup, and then one for each invocation.
pub const COUNTERS: u32 = GROUPS + GROUPS * SIZE;
/// After the counters, each invocation has this many cells to store in.
pub const CELLS: u32 = 2;
pub const OUTPUT_WORDS: u32 = COUNTERS + GROUPS * SIZE * CELLS;

/// A variable's number, which is unique in its program.
pub type Variable = usize;

#[derive(Clone, Copy)]
pub enum Arithmetic {
    Add,
    Multiply,
    Xor,
    /// Its right side is never 0.
    Remainder,
}

/// The collectives that are expressions. A row's second operand is its length.
#[derive(Clone, Copy)]
pub enum Collective {
    Add,
    Min,
    /// The largest of some floats that are all negative.
    FloatMax,
    /// Whether any value, or every value, is a multiple of 3.
    Any,
    All,
    /// A user's operator that does not commute.
    Compose,
    /// The value of the first invocation that remains.
    Broadcast,
    InclusiveAdd,
    ExclusiveMin,
    ExclusiveCompose,
    ReverseExclusiveAdd,
    /// A segment starts where the second operand is a multiple of 4.
    SegmentedAdd,
    Histogram,
    RowAdd,
    RowInclusiveMax,
    ColumnMin,
}

/// The collectives that give a second result through a pointer.
#[derive(Clone, Copy)]
pub enum Paired {
    ScanWithTotal,
    ArgMin,
    /// It keeps the odd values.
    Compact,
}

pub enum Expression {
    Constant(u32),
    Variable(Variable),
    LocalId,
    GroupId,
    GlobalId,
    /// The count of invocations that are in bounds, which is at a fixed place.
    Count,
    /// A word of the table, at this index modulo its length.
    Table(Box<Expression>),
    /// The invocation's word of the input. It is out of bounds unless `GlobalId < Count`.
    Item,
    /// Increments the invocation's atomic counter, and gives the old value.
    Tick,
    /// One of 1, 2, 4 and 8.
    RowLength(Box<Expression>),
    Binary(Arithmetic, Box<Expression>, Box<Expression>),
    Collective(Collective, Vec<Expression>),
    /// A helper by its number, with a uniform argument and a varying one.
    Helper(usize, Box<Expression>, Box<Expression>),
}

pub enum Condition {
    Less(Expression, Expression),
    AtLeast(Expression, Expression),
    And(Box<Condition>, Box<Condition>),
    Or(Box<Condition>, Box<Condition>),
}

pub type Block = Vec<Statement>;

pub enum Statement {
    Declare {
        variable: Variable,
        is_mutable: bool,
        value: Expression,
    },
    /// Adds to a variable.
    Increase(Variable, Expression),
    /// Declares both results of a call.
    Paired {
        collective: Paired,
        operand: Expression,
        first: Variable,
        second: Variable,
    },
    /// Mixes a value into one of the invocation's cells.
    Store(u32, Expression),
    /// Adds to the workgroup's atomic counter.
    Count(Expression),
    If(Condition, Block, Block),
    /// It takes the arm whose number is the selector modulo the number of arms.
    Switch(Expression, Vec<Block>),
    /// It counts from 0 while the counter is less than the bound, which it evaluates each time.
    For {
        counter: Variable,
        bound: Expression,
        body: Block,
    },
    Break,
    Continue,
    /// It has a value in a helper, and none in the entry point.
    Return(Option<Expression>),
}

pub struct Helper {
    pub parameters: [Variable; 2],
    pub body: Block,
}

pub struct Program {
    /// Each calls only those before it.
    pub helpers: Vec<Helper>,
    pub main: Block,
}
