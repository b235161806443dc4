//! Runs a program on the host, with all the invocations of a workgroup in step.
//!
//! It knows nothing of flags or ghosts. An invocation that returns is dropped from the list of those
//! that are running, and a collective is computed from that list.

use super::program::*;
use std::collections::HashMap;

/// The local ids of some invocations, in order.
type Lanes = Vec<usize>;
/// A value for each local id. Only those of the running invocations mean anything.
type Values = [u32; SIZE as usize];

/// The invocations that have jumped, and wait for the end of a loop, an iteration or a helper.
#[derive(Default)]
struct Waiting {
    broken: Lanes,
    continued: Lanes,
    result: Values,
}

struct Workgroup<'a> {
    program: &'a Program,
    id: u32,
    input: &'a [u32],
    output: &'a mut [u32],
    variables: HashMap<Variable, Values>,
    /// How many invocations have not returned from the entry point.
    remaining: usize,
    /// Whether some call was made after some invocation had returned.
    has_partial_call: bool,
}

/// What a program leaves behind.
pub struct Expected {
    pub output: Vec<u32>,
    pub has_partial_call: bool,
}

pub fn run(program: &Program, input: &[u32]) -> Expected {
    let mut output = vec![0; OUTPUT_WORDS as usize];
    let mut has_partial_call = false;
    for id in 0..GROUPS {
        let mut workgroup = Workgroup {
            program,
            id,
            input,
            output: &mut output,
            variables: HashMap::new(),
            remaining: SIZE as usize,
            has_partial_call: false,
        };
        workgroup.block(&program.main, (0..SIZE as usize).collect(), &mut Waiting::default());
        has_partial_call |= workgroup.has_partial_call;
    }
    Expected { output, has_partial_call }
}

fn for_each_lane(lanes: &[usize], mut value: impl FnMut(usize) -> u32) -> Values {
    let mut values = Values::default();
    for &lane in lanes {
        values[lane] = value(lane);
    }
    values
}

fn merged(mut first: Lanes, second: Lanes) -> Lanes {
    first.extend(second);
    first.sort_unstable();
    first
}

fn compose(first: u32, second: u32) -> u32 {
    let scale = |map: u32| ((map >> 16) as u16).wrapping_add(1);
    let new_scale = scale(first).wrapping_mul(scale(second));
    let new_shift = (first as u16).wrapping_mul(scale(second)).wrapping_add(second as u16);
    u32::from(new_scale.wrapping_sub(1)) << 16 | u32::from(new_shift)
}

fn sum(values: Vec<u32>) -> u32 {
    values.into_iter().fold(0, u32::wrapping_add)
}

fn least(values: Vec<u32>) -> u32 {
    values.into_iter().fold(u32::MAX, u32::min)
}

/// One invocation's result, from the operands of those that are running.
fn collective(kind: Collective, lanes: &[usize], operands: &[Values], lane: usize) -> u32 {
    let among = |counts: &dyn Fn(usize) -> bool| -> Vec<u32> {
        lanes.iter().filter(|other| counts(**other)).map(|other| operands[0][*other]).collect()
    };
    let all = among(&|_| true);
    let length = operands.get(1).map_or(1, |lengths| lengths[lane] as usize);
    match kind {
        Collective::Add => sum(all),
        Collective::Min => least(all),
        Collective::FloatMax => all.iter().map(|value| value % 1000).max().unwrap(),
        Collective::Any => all.iter().any(|value| value % 3 == 0).into(),
        Collective::All => all.iter().all(|value| value % 3 == 0).into(),
        Collective::Compose => all.into_iter().fold(0, compose),
        Collective::Broadcast => all[0],
        Collective::InclusiveAdd => sum(among(&|other| other <= lane)),
        Collective::ExclusiveMin => least(among(&|other| other < lane)),
        Collective::ExclusiveCompose => among(&|other| other < lane).into_iter().fold(0, compose),
        Collective::ReverseExclusiveAdd => sum(among(&|other| other > lane)),
        Collective::SegmentedAdd => {
            let is_head = |other: &usize| *other <= lane && operands[1][*other].is_multiple_of(4);
            let head = lanes.iter().copied().rfind(is_head).unwrap_or(0);
            sum(among(&|other| (head..=lane).contains(&other)))
        }
        Collective::Histogram => all.iter().filter(|key| *key % SIZE == lane as u32).count() as u32,
        Collective::RowAdd => sum(among(&|other| other / length == lane / length)),
        Collective::RowInclusiveMax => {
            let before = among(&|other| other / length == lane / length && other <= lane);
            before.into_iter().max().unwrap()
        }
        Collective::ColumnMin => least(among(&|other| other % length == lane % length)),
    }
}

/// One invocation's two results.
fn paired(kind: Paired, lanes: &[usize], operand: &Values, lane: usize) -> [u32; 2] {
    let scan_and_total = |term: &dyn Fn(u32) -> u32| {
        let sum_below = |end: usize| {
            sum(lanes
                .iter()
                .filter(|other| **other < end)
                .map(|other| term(operand[*other]))
                .collect())
        };
        [sum_below(lane), sum_below(usize::MAX)]
    };
    match kind {
        Paired::ScanWithTotal => scan_and_total(&|value| value),
        Paired::Compact => scan_and_total(&|value| value % 2),
        Paired::ArgMin => {
            let (best, winner) = lanes.iter().map(|other| (operand[*other], *other)).min().unwrap();
            [winner as u32, best]
        }
    }
}

impl Workgroup<'_> {
    fn global_id(&self, lane: usize) -> u32 {
        self.id * SIZE + lane as u32
    }

    fn note_call(&mut self, lanes: &[usize]) {
        if !lanes.is_empty() {
            assert_eq!(lanes.len(), self.remaining, "the generator made a divergent call");
            self.has_partial_call |= self.remaining < SIZE as usize;
        }
    }

    fn value(&mut self, expression: &Expression, lanes: &[usize]) -> Values {
        match expression {
            Expression::Constant(value) => for_each_lane(lanes, |_| *value),
            Expression::Variable(variable) => {
                for_each_lane(lanes, |lane| self.variables[variable][lane])
            }
            Expression::LocalId => for_each_lane(lanes, |lane| lane as u32),
            Expression::GroupId => for_each_lane(lanes, |_| self.id),
            Expression::GlobalId => for_each_lane(lanes, |lane| self.global_id(lane)),
            Expression::Count => for_each_lane(lanes, |_| self.input[0]),
            Expression::Table(index) => {
                let index = self.value(index, lanes);
                for_each_lane(lanes, |lane| self.input[(index[lane] % TABLE_WORDS) as usize])
            }
            Expression::Item => for_each_lane(lanes, |lane| {
                self.input[(TABLE_WORDS + self.global_id(lane)) as usize]
            }),
            Expression::Tick => for_each_lane(lanes, |lane| {
                let counter = (GROUPS + self.global_id(lane)) as usize;
                self.output[counter] += 1;
                self.output[counter] - 1
            }),
            Expression::RowLength(value) => self.value(value, lanes).map(|value| 1 << (value % 4)),
            Expression::Binary(operator, left, right) => {
                let left = self.value(left, lanes);
                let right = self.value(right, lanes);
                for_each_lane(lanes, |lane| match operator {
                    Arithmetic::Add => left[lane].wrapping_add(right[lane]),
                    Arithmetic::Multiply => left[lane].wrapping_mul(right[lane]),
                    Arithmetic::Xor => left[lane] ^ right[lane],
                    Arithmetic::Remainder => left[lane] % right[lane],
                })
            }
            Expression::Collective(kind, operands) => {
                let operands: Vec<Values> =
                    operands.iter().map(|operand| self.value(operand, lanes)).collect();
                self.note_call(lanes);
                for_each_lane(lanes, |lane| collective(*kind, lanes, &operands, lane))
            }
            Expression::Helper(number, first, second) => {
                let helper = &self.program.helpers[*number];
                let arguments = [self.value(first, lanes), self.value(second, lanes)];
                self.variables.extend(helper.parameters.into_iter().zip(arguments));
                let mut waiting = Waiting::default();
                self.block(&helper.body, lanes.to_vec(), &mut waiting);
                waiting.result
            }
        }
    }

    /// The invocations for which a condition holds, and then the others.
    fn split(&mut self, condition: &Condition, lanes: Lanes) -> (Lanes, Lanes) {
        match condition {
            Condition::Less(left, right) | Condition::AtLeast(left, right) => {
                let left = self.value(left, &lanes);
                let right = self.value(right, &lanes);
                let wants_less = matches!(condition, Condition::Less(..));
                lanes.into_iter().partition(|lane| (left[*lane] < right[*lane]) == wants_less)
            }
            Condition::And(left, right) => {
                let (undecided, failed) = self.split(left, lanes);
                let (passed, failed_later) = self.split(right, undecided);
                (passed, merged(failed, failed_later))
            }
            Condition::Or(left, right) => {
                let (passed, undecided) = self.split(left, lanes);
                let (passed_later, failed) = self.split(right, undecided);
                (merged(passed, passed_later), failed)
            }
        }
    }

    /// Returns the invocations that reach the end of the block.
    fn block(&mut self, block: &Block, mut lanes: Lanes, waiting: &mut Waiting) -> Lanes {
        for statement in block {
            if !lanes.is_empty() {
                lanes = self.statement(statement, lanes, waiting);
            }
        }
        lanes
    }

    fn statement(&mut self, statement: &Statement, lanes: Lanes, waiting: &mut Waiting) -> Lanes {
        match statement {
            Statement::If(condition, then, otherwise) => {
                let (passed, failed) = self.split(condition, lanes);
                // Those that leave go first, so that a call on the other side finds them gone.
                let mut sides = [(then, passed), (otherwise, failed)];
                sides.sort_by_key(|(block, _)| !only_leaves(block));
                let ends = sides.map(|(block, lanes)| self.block(block, lanes, waiting));
                ends.into_iter().fold(Vec::new(), merged)
            }
            Statement::Switch(selector, arms) => {
                let selector = self.value(selector, &lanes);
                let mut order: Vec<usize> = (0..arms.len()).collect();
                order.sort_by_key(|number| !only_leaves(&arms[*number]));
                let ends = order.into_iter().map(|number| {
                    let takes = |lane: &usize| selector[*lane] as usize % arms.len() == number;
                    self.block(
                        &arms[number],
                        lanes.iter().copied().filter(takes).collect(),
                        waiting,
                    )
                });
                ends.fold(Vec::new(), merged)
            }
            Statement::For { counter, bound, body } => {
                self.counted_loop(*counter, bound, body, lanes, waiting)
            }
            Statement::Break | Statement::Continue => {
                let is_break = matches!(statement, Statement::Break);
                if is_break { &mut waiting.broken } else { &mut waiting.continued }.extend(lanes);
                Vec::new()
            }
            Statement::Return(None) => {
                self.remaining -= lanes.len();
                Vec::new()
            }
            Statement::Return(Some(value)) => {
                let value = self.value(value, &lanes);
                for lane in lanes {
                    waiting.result[lane] = value[lane];
                }
                Vec::new()
            }
            _ => {
                self.simple_statement(statement, &lanes);
                lanes
            }
        }
    }

    fn counted_loop(
        &mut self,
        counter: Variable,
        bound: &Expression,
        body: &Block,
        mut lanes: Lanes,
        outer: &mut Waiting,
    ) -> Lanes {
        let mut waiting = Waiting { result: outer.result, ..Waiting::default() };
        let mut count = 0;
        while !lanes.is_empty() {
            self.variables.insert(counter, [count; SIZE as usize]);
            let bound = self.value(bound, &lanes);
            let (inside, done): (Lanes, Lanes) =
                lanes.iter().partition(|lane| count < bound[**lane]);
            waiting.broken.extend(done);
            let finished = self.block(body, inside, &mut waiting);
            lanes = merged(finished, std::mem::take(&mut waiting.continued));
            count += 1;
        }
        outer.result = waiting.result;
        merged(waiting.broken, Vec::new())
    }

    fn simple_statement(&mut self, statement: &Statement, lanes: &[usize]) {
        match statement {
            Statement::Declare { variable, value, .. } => {
                let value = self.value(value, lanes);
                self.variables.insert(*variable, value);
            }
            Statement::Increase(variable, value) => {
                let value = self.value(value, lanes);
                let stored = self.variables.get_mut(variable).unwrap();
                for &lane in lanes {
                    stored[lane] = stored[lane].wrapping_add(value[lane]);
                }
            }
            Statement::Paired { collective, operand, first, second } => {
                let operand = self.value(operand, lanes);
                self.note_call(lanes);
                for (number, variable) in [*first, *second].into_iter().enumerate() {
                    let result = |lane| paired(*collective, lanes, &operand, lane)[number];
                    self.variables.insert(variable, for_each_lane(lanes, result));
                }
            }
            Statement::Store(cell, value) => {
                let start = self.id * SIZE * CELLS + COUNTERS + cell;
                let place = |lane: usize| (start + lane as u32 * CELLS) as usize;
                let old = for_each_lane(lanes, |lane| self.output[place(lane)]);
                let value = self.value(value, lanes);
                for &lane in lanes {
                    self.output[place(lane)] = old[lane].wrapping_mul(31).wrapping_add(value[lane]);
                }
            }
            Statement::Count(value) => {
                let value = self.value(value, lanes);
                let total = sum(lanes.iter().map(|lane| value[*lane]).collect());
                let counter = &mut self.output[self.id as usize];
                *counter = counter.wrapping_add(total);
            }
            _ => unreachable!("`statement` handles branches and jumps"),
        }
    }
}

fn only_leaves(block: &Block) -> bool {
    matches!(block.last(), Some(Statement::Return(None)))
}
