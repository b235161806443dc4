//! Works out what a body does when it runs, by following its statements.
//!
//! Whatever depends only on constants is evaluated, so a loop over passes or rounds counts as often as
//! it really runs. The workgroup is taken to be laid out linearly. Where the way depends on the data or
//! on the invocation, the dearer way counts.

use crate::{
    build::{
        Array, PrologueValue, Region, Source, Temp, Value, Variable,
        code::{Address, Block, Expression, Loop, Statement},
    },
    catalogue::Scope,
    target::Config,
    workgroup::passes::DEFAULT_INVOCATIONS,
};
use rspirv::spirv::{BuiltIn, Op};
use std::collections::{BTreeMap, HashMap};

/// The width to assume if none is promised.
pub(crate) const USUAL_WIDTH: u32 = 32;
/// The number of items to assume if that is a specialisation constant.
const USUAL_ITEMS: u32 = 4;
/// A subgroup's reduction or scan counts as this many instructions.
const FOLD_INSTRUCTIONS: u32 = 8;
/// A walk ends after this many statements, which bounds its time. It then gives too little.
const MAX_STEPS: u32 = 1 << 20;

/// What one call executes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Estimate {
    pub barriers: u32,
    /// A rough count, which is good only for comparing two plans of the same call.
    pub instructions: u32,
}

impl Estimate {
    /// The larger of each count.
    pub(crate) fn max(self, other: Self) -> Self {
        Self {
            barriers: self.barriers.max(other.barriers),
            instructions: self.instructions.max(other.instructions),
        }
    }
}

/// What is known about a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Knowledge {
    Word(u32),
    /// A condition that is true so far as constants decide it, though the data may make it false.
    PerhapsTrue,
    Unknown,
}

impl From<Option<u32>> for Knowledge {
    fn from(word: Option<u32>) -> Self {
        word.map_or(Self::Unknown, Self::Word)
    }
}

#[derive(Default)]
struct Walk {
    invocations: u32,
    width: u32,
    values: HashMap<Temp, Knowledge>,
    /// What the prologue has stored, where constants decide it.
    stored: BTreeMap<PrologueValue, u32>,
    /// The cells through which values pass to be proved uniform.
    uniform_cells: BTreeMap<(Array, u32), Knowledge>,
    estimate: Estimate,
    steps: u32,
}

/// Follows the statements of one domain's bodies, on a device of one width.
pub(crate) struct Estimator(Walk);

impl Estimator {
    /// `width` counts only if none is promised.
    pub fn new(config: &Config, width: u32, prologue: Option<&Block>) -> Self {
        let mut walk = Walk {
            invocations: config.max_invocations.unwrap_or(DEFAULT_INVOCATIONS),
            width: config.layout.width().unwrap_or(width),
            ..Walk::default()
        };
        // This shows, for one thing, whether the test of the layout has enough slots to pass.
        if let Some(prologue) = prologue {
            walk.block(prologue);
        }
        Self(walk)
    }

    pub fn of_prologue(&self) -> Estimate {
        self.0.estimate
    }

    /// `inputs` has the value of each of the body's inputs that is taken to be known.
    pub fn of_body(&self, block: &Block, inputs: &[(Value, u32)]) -> Estimate {
        let Walk { invocations, width, ref stored, .. } = self.0;
        let mut walk = Walk { invocations, width, stored: stored.clone(), ..Walk::default() };
        for &(input, word) in inputs {
            walk.define(input, Knowledge::Word(word));
        }
        walk.block(block);
        walk.estimate
    }
}

/// Whether any way through a block has a workgroup barrier.
pub(crate) fn has_barrier(block: &Block) -> bool {
    block.statements.iter().any(|statement| match statement {
        Statement::Barrier(Scope::Workgroup) | Statement::ReadUniform(..) => true,
        Statement::If { arms, .. } => arms.iter().any(has_barrier),
        Statement::Loop(repeated) => has_barrier(&repeated.body),
        _ => false,
    })
}

fn apply_to_words(op: Op, left: u32, right: u32) -> Option<u32> {
    Some(match op {
        Op::IAdd => left.wrapping_add(right),
        Op::ISub => left.wrapping_sub(right),
        Op::IMul => left.wrapping_mul(right),
        Op::UDiv => left.checked_div(right)?,
        Op::UMod => left.checked_rem(right)?,
        Op::BitwiseAnd | Op::LogicalAnd => left & right,
        Op::BitwiseOr | Op::LogicalOr => left | right,
        Op::BitwiseXor => left ^ right,
        Op::ShiftLeftLogical => left.checked_shl(right)?,
        Op::ShiftRightLogical => left.checked_shr(right)?,
        Op::ULessThan => (left < right).into(),
        Op::UGreaterThanEqual => (left >= right).into(),
        Op::IEqual => (left == right).into(),
        Op::INotEqual => (left != right).into(),
        _ => return None,
    })
}

fn apply(op: Op, operands: &[Knowledge]) -> Knowledge {
    use Knowledge::*;
    match (op, operands) {
        (_, &[Word(left), Word(right)]) => apply_to_words(op, left, right).into(),
        (Op::LogicalNot, &[Word(truth)]) => Word(truth ^ 1),
        (Op::BitCount, &[Word(word)]) => Word(word.count_ones()),
        (Op::Select, &[Word(0), _, no]) => no,
        (Op::Select, &[Word(_), yes, _]) => yes,
        (Op::Select, &[_, yes, no]) if yes == no => yes,
        (Op::LogicalAnd, &[Word(0), _] | &[_, Word(0)]) => Word(0),
        (Op::LogicalAnd, &[Word(_), _] | &[_, Word(_)]) => PerhapsTrue,
        (Op::LogicalOr, &[Word(1), _] | &[_, Word(1)]) => Word(1),
        _ => Unknown,
    }
}

impl Walk {
    fn get(&self, value: Value) -> Knowledge {
        match value.source {
            Source::Constant(_) => value.known().into(),
            Source::Result(temp) => self.values.get(&temp).copied().unwrap_or(Knowledge::Unknown),
        }
    }

    fn get_all(&self, values: &[Value]) -> Vec<Knowledge> {
        values.iter().map(|value| self.get(*value)).collect()
    }

    fn define(&mut self, value: Value, knowledge: Knowledge) {
        if let Source::Result(temp) = value.source {
            self.values.insert(temp, knowledge);
        }
    }

    fn define_all(&mut self, values: &[Value], knowledge: &[Knowledge]) {
        for (value, knowledge) in values.iter().zip(knowledge) {
            self.define(*value, *knowledge);
        }
    }

    fn block(&mut self, block: &Block) -> Vec<Knowledge> {
        block.statements.iter().for_each(|statement| self.statement(statement));
        self.get_all(&block.values)
    }

    fn statement(&mut self, statement: &Statement) {
        self.steps += 1;
        let mut instructions = 1;
        match statement {
            Statement::Let(value, expression) => {
                let knowledge = self.evaluate(expression);
                self.define(*value, knowledge);
                instructions = match expression {
                    _ if matches!(knowledge, Knowledge::Word(_)) => 0,
                    Expression::BuiltIn(_) | Expression::Load(_) | Expression::Component(..) => 0,
                    Expression::Subgroup(_, Some(_), _) => FOLD_INSTRUCTIONS,
                    _ => 1,
                };
            }
            Statement::Store(Variable::Prologue(which), value) => {
                if let Knowledge::Word(word) = self.get(*value) {
                    self.stored.insert(*which, word);
                }
            }
            Statement::Write(address, value) => self.remember(*address, *value),
            Statement::Barrier(Scope::Workgroup) => self.estimate.barriers += 1,
            Statement::ReadUniform(array, cells) => {
                // From a lent array, each cell is loaded between barriers of its own.
                let loads = if array.region == Region::Lent { cells.len() as u32 } else { 1 };
                self.estimate.barriers += 2 * loads;
                for (value, index) in cells {
                    let written = self.uniform_cells.remove(&(*array, *index));
                    self.define(*value, written.unwrap_or(Knowledge::Unknown));
                }
            }
            Statement::If { condition, arms, results } => {
                let values = self.branch(self.get(*condition), arms);
                self.define_all(results, &values);
                instructions = u32::from(!matches!(self.get(*condition), Knowledge::Word(_)));
            }
            Statement::Loop(repeated) => self.repeat(repeated),
            _ => {}
        }
        self.estimate.instructions += instructions;
    }

    fn remember(&mut self, address: Address, value: Value) {
        let may_be_proved = matches!(address.array.region, Region::Uniform | Region::Lent);
        if let Some(index) = address.index.known().filter(|_| may_be_proved) {
            self.uniform_cells.insert((address.array, index), self.get(value));
        }
    }

    fn branch(&mut self, condition: Knowledge, [then, otherwise]: &[Block; 2]) -> Vec<Knowledge> {
        if let Knowledge::Word(truth) = condition {
            return self.block(if truth != 0 { then } else { otherwise });
        }
        let before = self.estimate;
        let if_true = self.block(then);
        let after_then = std::mem::replace(&mut self.estimate, before);
        let if_false = self.block(otherwise);
        self.estimate = self.estimate.max(after_then);
        let agreed = |(yes, no)| if yes == no { yes } else { Knowledge::Unknown };
        if_true.into_iter().zip(if_false).map(agreed).collect()
    }

    /// A loop whose condition owes nothing to constants counts as one trip.
    fn repeat(&mut self, repeated: &Loop) {
        let mut state = self.get_all(&repeated.start);
        loop {
            self.define_all(&repeated.carried, &state);
            let next = self.block(&repeated.body);
            let is_stuck = next == state;
            state = next;
            let condition = self.get(repeated.repeats);
            if matches!(condition, Knowledge::Word(1) | Knowledge::PerhapsTrue)
                && !is_stuck
                && self.steps < MAX_STEPS
            {
                continue;
            }
            if condition != Knowledge::Word(0) {
                state.fill(Knowledge::Unknown);
            }
            return self.define_all(&repeated.results, &state);
        }
    }

    fn evaluate(&self, expression: &Expression) -> Knowledge {
        let lanes = self.width.min(self.invocations);
        let word = match expression {
            Expression::Apply(op, operands) => return apply(*op, &self.get_all(operands)),
            // The only vector that is known is the workgroup's shape. It is taken to be one row, and
            // its first extent stands for it.
            Expression::Component(shape, 0) => return self.get(*shape),
            Expression::Component(shape, _) if self.get(*shape) != Knowledge::Unknown => 1,
            Expression::BuiltIn(BuiltIn::WorkgroupSize) | Expression::Load(Variable::Shape) => {
                self.invocations
            }
            Expression::BuiltIn(BuiltIn::SubgroupSize | BuiltIn::SubgroupMaxSize)
            | Expression::Load(Variable::Width) => self.width,
            Expression::BuiltIn(BuiltIn::NumSubgroups) => self.invocations.div_ceil(self.width),
            Expression::ItemCount => USUAL_ITEMS,
            Expression::Load(Variable::Prologue(value)) => match value {
                _ if self.stored.contains_key(value) => self.stored[value],
                PrologueValue::IsLinear | PrologueValue::IsDense => 1,
                PrologueValue::IsSingleSubgroup => (lanes == self.invocations).into(),
                PrologueValue::LaneCount => lanes,
                _ => return Knowledge::Unknown,
            },
            _ => return Knowledge::Unknown,
        };
        Knowledge::Word(word)
    }
}
