//! Makes random programs in which the invocations that have not returned make every call together.

use super::program::*;
use fastrand::Rng;

const UNIFORM_COLLECTIVES: [Collective; 7] = {
    use Collective::*;
    [Add, Min, FloatMax, Any, All, Compose, Broadcast]
};
const VARYING_COLLECTIVES: [Collective; 9] = {
    use Collective::*;
    [
        InclusiveAdd,
        ExclusiveMin,
        ExclusiveCompose,
        ReverseExclusiveAdd,
        SegmentedAdd,
        Histogram,
        RowAdd,
        RowInclusiveMax,
        ColumnMin,
    ]
};

/// How many calls one program may have. CPU drivers take long to compile each.
const MAX_CALLS: u32 = 7;

/// Whether a value is the same in all the invocations that remain.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Spread {
    Uniform,
    Varying,
}

#[derive(Clone, Copy)]
struct Visible {
    variable: Variable,
    spread: Spread,
    is_mutable: bool,
}

/// Where a statement is.
#[derive(Clone, Copy)]
struct Place {
    /// How many more levels of statements may nest here.
    depth: u32,
    /// Whether all the remaining invocations get here together.
    is_together: bool,
    /// Whether the innermost loop is one whose `break` and `continue` may be used here.
    may_jump: bool,
    /// The spread of a helper's result. It is `None` in the entry point.
    result: Option<Spread>,
}

impl Place {
    fn nested(self) -> Self {
        Self { depth: self.depth.saturating_sub(1), ..self }
    }

    /// Inside a branch that only some take. A jump from there would split the loop around it.
    fn apart(self) -> Self {
        Self { is_together: false, may_jump: self.may_jump && !self.is_together, ..self.nested() }
    }
}

struct Generator {
    rng: Rng,
    visible: Vec<Visible>,
    variable_count: usize,
    helper_results: Vec<Spread>,
    /// The numbers of the helpers that nothing calls yet.
    uncalled: Vec<usize>,
    calls_left: u32,
    /// Whether the invocations that are out of bounds have returned.
    is_in_bounds: bool,
}

fn binary(operator: Arithmetic, left: Expression, right: Expression) -> Expression {
    Expression::Binary(operator, left.into(), right.into())
}

fn modulo(value: Expression, divisor: u32) -> Expression {
    binary(Arithmetic::Remainder, value, Expression::Constant(divisor))
}

fn when(condition: Condition, block: Block) -> Statement {
    Statement::If(condition, block, Vec::new())
}

pub fn generate(seed: u64) -> Program {
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        visible: Vec::new(),
        variable_count: 0,
        helper_results: Vec::new(),
        uncalled: Vec::new(),
        calls_left: 0,
        is_in_bounds: false,
    };
    let helpers = (0..generator.rng.u32(0..3)).map(|_| generator.helper()).collect();
    Program { helpers, main: generator.main() }
}

impl Generator {
    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn any_spread(&mut self) -> Spread {
        if self.rng.bool() { Spread::Uniform } else { Spread::Varying }
    }

    fn declare(&mut self, spread: Spread, is_mutable: bool) -> Variable {
        self.variable_count += 1;
        self.visible.push(Visible { variable: self.variable_count, spread, is_mutable });
        self.variable_count
    }

    fn helper(&mut self) -> Helper {
        let result = self.any_spread();
        let place = Place { depth: 2, is_together: true, may_jump: false, result: Some(result) };
        let parameters =
            [Spread::Uniform, Spread::Varying].map(|spread| self.declare(spread, false));
        self.calls_left = 2;
        let mut body = self.statements(place, 2);
        self.calls_left += 1;
        let value = self.call(result, 1);
        let variable = self.declare(result, false);
        body.push(Statement::Declare { variable, is_mutable: false, value });
        if result == Spread::Varying && self.rng.bool() {
            let early = Statement::Return(Some(self.expression(result, 1, false)));
            body.push(when(self.varying_condition(false), vec![early]));
        }
        let extra = self.expression(result, 1, false);
        let sum = binary(Arithmetic::Add, Expression::Variable(variable), extra);
        body.push(Statement::Return(Some(sum)));
        self.visible.clear();
        self.uncalled.push(self.helper_results.len());
        self.helper_results.push(result);
        Helper { parameters, body }
    }

    fn main(&mut self) -> Block {
        let place = Place { depth: 3, is_together: true, may_jump: false, result: None };
        self.calls_left = 1;
        let mut body = self.statements(Place { depth: 1, ..place }, 1);
        if !self.one_in(3) {
            let is_outside = Condition::AtLeast(Expression::GlobalId, Expression::Count);
            body.push(when(is_outside, vec![Statement::Return(None)]));
            self.is_in_bounds = true;
        }
        self.calls_left = MAX_CALLS;
        let count = self.rng.u32(2..6);
        body.extend(self.statements(place, count));

        self.calls_left += 1;
        let spread = self.any_spread();
        body.push(Statement::Store(0, self.call(spread, 1)));
        for helper in std::mem::take(&mut self.uncalled) {
            let uniform = self.leaf(Spread::Uniform).into();
            let varying = self.leaf(Spread::Varying).into();
            body.push(Statement::Store(0, Expression::Helper(helper, uniform, varying)));
        }
        let all_visible = self.visible.iter().map(|visible| Expression::Variable(visible.variable));
        body.extend(all_visible.map(|value| Statement::Store(1, value)));
        body
    }

    fn leaf(&mut self, spread: Spread) -> Expression {
        let fits = |visible: &&Visible| spread == Spread::Varying || visible.spread == spread;
        let variables: Vec<Variable> =
            self.visible.iter().filter(fits).map(|visible| visible.variable).collect();
        if let Some(variable) = self.rng.choice(variables).filter(|_| !self.one_in(3)) {
            return Expression::Variable(variable);
        }
        match (spread, self.rng.u32(..4)) {
            (Spread::Uniform, 0 | 1) => Expression::GroupId,
            (Spread::Uniform, _) => Expression::Count,
            (Spread::Varying, 0) => Expression::Tick,
            (Spread::Varying, 1 | 2) if self.is_in_bounds => Expression::Item,
            (Spread::Varying, _) => Expression::LocalId,
        }
    }

    /// No expression is made only of constants, whose overflow WGSL would refuse.
    fn expression(&mut self, spread: Spread, depth: u32, may_call: bool) -> Expression {
        if depth == 0 {
            return self.leaf(spread);
        }
        let operators = [Arithmetic::Add, Arithmetic::Multiply, Arithmetic::Xor];
        let operator = self.rng.choice(operators).unwrap();
        match self.rng.u32(..8) {
            0..=2 if may_call && self.calls_left > 0 => self.call(spread, depth - 1),
            0 | 3 => Expression::Table(self.expression(spread, depth - 1, may_call).into()),
            1 | 4 => {
                let left = self.expression(spread, depth - 1, may_call);
                binary(operator, left, Expression::Constant(self.rng.u32(1..100)))
            }
            2 => self.leaf(spread),
            _ => {
                let left = self.expression(spread, depth - 1, may_call);
                binary(operator, left, self.expression(spread, depth - 1, may_call))
            }
        }
    }

    fn call(&mut self, spread: Spread, depth: u32) -> Expression {
        self.calls_left -= 1;
        let data = self.expression(Spread::Varying, depth, true);
        let helpers = (0..self.helper_results.len()).filter(|n| self.helper_results[*n] == spread);
        if let Some(helper) =
            self.rng.choice(helpers.collect::<Vec<_>>()).filter(|_| self.one_in(3))
        {
            let uniform = self.expression(Spread::Uniform, depth, true);
            self.uncalled.retain(|other| *other != helper);
            return Expression::Helper(helper, uniform.into(), data.into());
        }
        let collective = match spread {
            Spread::Uniform => self.rng.choice(UNIFORM_COLLECTIVES).unwrap(),
            Spread::Varying => self.rng.choice(VARYING_COLLECTIVES).unwrap(),
        };
        let second = match collective {
            Collective::SegmentedAdd => Some(self.expression(Spread::Varying, depth, true)),
            Collective::RowAdd | Collective::RowInclusiveMax | Collective::ColumnMin => {
                Some(match self.rng.bool() {
                    true => Expression::Constant(1 << self.rng.u32(1..4)),
                    false => {
                        Expression::RowLength(self.expression(Spread::Uniform, 1, false).into())
                    }
                })
            }
            _ => None,
        };
        Expression::Collective(collective, [data].into_iter().chain(second).collect())
    }

    fn uniform_condition(&mut self, may_call: bool) -> Condition {
        let value = modulo(self.expression(Spread::Uniform, 2, may_call), 5);
        let first = Condition::Less(value, Expression::Constant(self.rng.u32(1..5)));
        match self.rng.u32(..6) {
            0 => Condition::And(first.into(), self.uniform_condition(may_call).into()),
            1 => Condition::Or(first.into(), self.uniform_condition(may_call).into()),
            _ => first,
        }
    }

    /// A value that is sure to differ between invocations, as far as any analysis can tell.
    fn scattered(&mut self, may_call: bool) -> Expression {
        binary(Arithmetic::Add, Expression::LocalId, self.expression(Spread::Varying, 1, may_call))
    }

    /// A condition that holds for a minority: a few at the end, or a scattered few.
    fn varying_condition(&mut self, may_call: bool) -> Condition {
        if self.one_in(4) {
            let first = self.rng.u32(SIZE / 2..SIZE);
            return Condition::AtLeast(Expression::LocalId, Expression::Constant(first));
        }
        let period = self.rng.u32(3..10);
        Condition::Less(modulo(self.scattered(may_call), period), Expression::Constant(1))
    }

    fn statements(&mut self, place: Place, count: u32) -> Block {
        (0..count).map(|_| self.statement(place)).collect()
    }

    /// A block with a scope of its own, which may end in a jump.
    fn block(&mut self, place: Place, may_end_in_jump: bool) -> Block {
        let outer = self.visible.len();
        let count = self.rng.u32(1..4);
        let mut block = self.statements(place, count);
        if may_end_in_jump {
            block.extend(self.jump(place));
        }
        self.visible.truncate(outer);
        block
    }

    fn jump(&mut self, place: Place) -> Option<Statement> {
        match (self.rng.u32(..8), place.result) {
            (0 | 1, _) if place.may_jump => Some(Statement::Break),
            (2 | 3, _) if place.may_jump => Some(Statement::Continue),
            (4, None) => Some(Statement::Return(None)),
            (5 | 6, None) if !place.is_together => Some(Statement::Return(None)),
            (4 | 5, Some(result)) if place.is_together => {
                Some(Statement::Return(Some(self.expression(result, 1, true))))
            }
            _ => None,
        }
    }

    /// The block of an invocation that leaves, which may first have some effect.
    fn leaving(&mut self, place: Place) -> Block {
        let mut block = Vec::new();
        if self.rng.bool() {
            block.push(Statement::Store(1, self.expression(Spread::Varying, 1, false)));
        }
        if self.one_in(4) {
            block.extend(self.block(Place { may_jump: false, depth: 0, ..place.apart() }, false));
        }
        block.push(Statement::Return(None));
        block
    }

    fn statement(&mut self, place: Place) -> Statement {
        let is_together = place.is_together;
        let may_leave = place.result.is_none();
        match self.rng.u32(..if place.depth == 0 { 7 } else { 17 }) {
            0 | 1 => {
                let spread = if is_together { self.any_spread() } else { Spread::Varying };
                let value = self.expression(spread, 2, is_together);
                let is_mutable = self.rng.bool();
                Statement::Declare { variable: self.declare(spread, is_mutable), is_mutable, value }
            }
            2 | 3 => self.increase(is_together),
            4 if is_together && self.calls_left > 0 => self.paired(),
            4 | 5 => Statement::Store(0, self.expression(Spread::Varying, 2, is_together)),
            6 => Statement::Count(self.expression(Spread::Varying, 1, is_together)),
            7 | 8 if may_leave => when(self.varying_condition(is_together), self.leaving(place)),
            9 if may_leave && is_together => self.two_sided_return(place),
            7..=10 => {
                let condition = self.varying_condition(is_together);
                let then = self.block(place.apart(), true);
                Statement::If(condition, then, self.optional_block(place.apart()))
            }
            11 | 12 => {
                let condition = self.uniform_condition(is_together);
                let then = self.block(place.nested(), true);
                Statement::If(condition, then, self.optional_block(place.nested()))
            }
            13 => self.switch(place),
            _ => self.counted_loop(place),
        }
    }

    fn optional_block(&mut self, place: Place) -> Block {
        if self.rng.bool() { self.block(place, false) } else { Vec::new() }
    }

    fn increase(&mut self, is_together: bool) -> Statement {
        let may_change = |visible: &Visible| {
            visible.is_mutable && (is_together || visible.spread == Spread::Varying)
        };
        let choices: Vec<Visible> = self.visible.iter().copied().filter(may_change).collect();
        match self.rng.choice(choices) {
            Some(target) => {
                Statement::Increase(target.variable, self.expression(target.spread, 2, is_together))
            }
            None => Statement::Store(1, self.expression(Spread::Varying, 2, is_together)),
        }
    }

    fn paired(&mut self) -> Statement {
        self.calls_left -= 1;
        let collective =
            self.rng.choice([Paired::ScanWithTotal, Paired::ArgMin, Paired::Compact]).unwrap();
        let operand = self.expression(Spread::Varying, 1, true);
        let is_arg = matches!(collective, Paired::ArgMin);
        let first = self.declare(if is_arg { Spread::Uniform } else { Spread::Varying }, false);
        Statement::Paired {
            collective,
            operand,
            first,
            second: self.declare(Spread::Uniform, true),
        }
    }

    /// A branch that has a return on one side and calls on another.
    fn two_sided_return(&mut self, place: Place) -> Statement {
        let staying = Place { may_jump: false, ..place.nested() };
        match self.rng.u32(..3) {
            0 => {
                let condition = self.varying_condition(true);
                Statement::If(condition, self.leaving(place), self.block(staying, false))
            }
            1 => {
                let most = modulo(self.scattered(true), 6);
                let condition = Condition::AtLeast(most, Expression::Constant(1));
                Statement::If(condition, self.block(staying, false), self.leaving(place))
            }
            _ => {
                let selector = self.scattered(true);
                let mut arms = vec![self.leaving(place), self.leaving(place)];
                arms.insert(self.rng.usize(..3), self.block(staying, false));
                Statement::Switch(selector, arms)
            }
        }
    }

    fn switch(&mut self, place: Place) -> Statement {
        let spread = self.any_spread();
        let selector = self.expression(spread, 1, place.is_together);
        let inside = if spread == Spread::Uniform { place.nested() } else { place.apart() };
        let arms = (0..3).map(|number| self.block(Place { may_jump: false, ..inside }, number > 0));
        Statement::Switch(selector, arms.collect())
    }

    fn counted_loop(&mut self, place: Place) -> Statement {
        let is_endless = place.result.is_none() && place.is_together && self.one_in(6);
        let spread =
            if place.is_together && !self.one_in(4) { Spread::Uniform } else { Spread::Varying };
        let is_together = is_endless || spread == Spread::Uniform;
        let bound = match self.rng.u32(..3) {
            _ if is_endless => Expression::Constant(u32::MAX),
            0 => Expression::Constant(self.rng.u32(2..4)),
            _ => modulo(self.expression(spread, 1, is_together), 4),
        };
        let inside = Place { is_together, may_jump: true, ..place.nested() };
        let outer = self.visible.len();
        let counter =
            self.declare(if is_together { Spread::Uniform } else { Spread::Varying }, false);

        let mut body = Vec::new();
        if is_endless {
            // Only returns end this loop, so it hangs if those that have returned keep it running.
            let patience = modulo(Expression::LocalId, 4);
            let is_tired = Condition::Less(patience, Expression::Variable(counter));
            body.push(when(is_tired, self.leaving(place)));
        }
        body.extend(self.block(inside, false));
        // Tint refuses a divergent `continue` in a loop with calls, unless the linker rewrites it.
        if is_together && self.is_in_bounds && self.one_in(3) {
            body.push(when(self.varying_condition(false), vec![Statement::Continue]));
            body.extend(self.block(inside.apart(), false));
        }
        self.visible.truncate(outer);
        Statement::For { counter, bound, body }
    }
}
