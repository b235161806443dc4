//! The expected results, from the documented semantics. It takes the catalogue's names, and none
//! of its arithmetic or identities.

use super::{
    GUARD_WORDS, POISON, Program, Trial,
    inputs::Pattern,
    number::{self, from_float, to_float, to_signed, wrap},
};
use spirv_group_builtins::{
    Class, Collective, Direction, Kind, Operation, Operator, Scalar, Scope,
};
use std::collections::BTreeMap;

/// What one component of a result may be.
#[derive(Clone, Copy, Debug)]
enum Expected {
    Bits(u64),
    Nan,
    /// A zero of either sign.
    Zero,
    /// A min or max of nothing but NaN.
    NanOr(u64),
    Within {
        value: f64,
        error: f64,
    },
}

impl Expected {
    fn admits(self, scalar: Scalar, bits: u64) -> bool {
        let float = to_float(scalar, bits);
        match self {
            Self::Bits(wanted) => bits == wanted,
            Self::Nan => float.is_nan(),
            Self::Zero => float == 0.0,
            Self::NanOr(wanted) => float.is_nan() || bits == wanted,
            Self::Within { value, error } => (float - value).abs() <= error,
        }
    }

    fn show(self, scalar: Scalar) -> String {
        match self {
            Self::Bits(bits) => number::show(scalar, bits),
            Self::Nan => "NaN".to_owned(),
            Self::Zero => "a zero".to_owned(),
            Self::NanOr(bits) => format!("NaN or {}", number::show(scalar, bits)),
            Self::Within { value, error } => format!("{value:?} within {error:e}"),
        }
    }

    fn float(scalar: Scalar, value: f64) -> Self {
        if value.is_nan() { Self::Nan } else { Self::Bits(from_float(scalar, value)) }
    }
}

/// How float sums and products that round are judged.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Rounding {
    /// The inputs are such that they do not.
    Exact,
    /// OpenCL's bound for any order.
    Bounded,
    /// The order that `--deterministic` documents, bit for bit.
    Ordered,
}

/// The fold of the first 0, 1, ... n values.
fn prefixes(
    operator: Operator,
    scalar: Scalar,
    rounding: Rounding,
    values: &[u64],
) -> Vec<Expected> {
    if scalar.class() != Class::Float {
        return integer_prefixes(operator, scalar, values);
    }
    let floats = values.iter().map(|bits| to_float(scalar, *bits));
    match operator {
        Operator::FAdd | Operator::FMul => rounded_prefixes(operator, scalar, rounding, floats),
        _ => extreme_prefixes(operator == Operator::FMin, scalar, floats),
    }
}

fn integer_prefixes(operator: Operator, scalar: Scalar, values: &[u64]) -> Vec<Expected> {
    use Operator::*;
    let half = 1i128 << (scalar.bits() - 1);
    let (mut sum, combine): (i128, fn(i128, i128) -> i128) = match operator {
        IAdd => (0, i128::wrapping_add),
        IMul => (1, i128::wrapping_mul),
        SMin => (half - 1, i128::min),
        SMax => (-half, i128::max),
        UMin => (2 * half - 1, i128::min),
        UMax => (0, i128::max),
        BitwiseAnd | LogicalAnd => (-1, |a, b| a & b),
        BitwiseOr | LogicalOr => (0, |a, b| a | b),
        _ => (0, |a, b| a ^ b),
    };
    let first = sum;
    let sums = values.iter().map(|&bits| {
        sum = combine(
            sum,
            if matches!(operator, SMin | SMax) { to_signed(scalar, bits) } else { bits.into() },
        );
        sum
    });
    [first].into_iter().chain(sums).map(|sum| Expected::Bits(wrap(scalar, sum))).collect()
}

fn extreme_prefixes(
    is_min: bool,
    scalar: Scalar,
    values: impl Iterator<Item = f64>,
) -> Vec<Expected> {
    let identity = if is_min { f64::INFINITY } else { f64::NEG_INFINITY };
    let (mut best, mut zeros) = (f64::NAN, [false; 2]);
    let results = values.map(|value| {
        best = if is_min { best.min(value) } else { best.max(value) };
        zeros[usize::from(value.is_sign_negative())] |= value == 0.0;
        match best {
            _ if best.is_nan() => Expected::NanOr(from_float(scalar, identity)),
            0.0 if zeros == [true; 2] => Expected::Zero,
            _ => Expected::float(scalar, best),
        }
    });
    [Expected::float(scalar, identity)].into_iter().chain(results).collect()
}

fn rounded_prefixes(
    operator: Operator,
    scalar: Scalar,
    rounding: Rounding,
    values: impl Iterator<Item = f64>,
) -> Vec<Expected> {
    let is_sum = operator == Operator::FAdd;
    let join = |sum: Option<f64>, value: f64| {
        let exact = sum.map_or(value, |sum| if is_sum { sum + value } else { sum * value });
        if rounding == Rounding::Ordered {
            to_float(scalar, from_float(scalar, exact))
        } else {
            exact
        }
    };
    let (mut runs, mut run, mut magnitude) = (None, None, 0.0);
    let results = values.enumerate().map(|(index, value)| {
        let within = join(run, value);
        let sum = join(runs, within);
        (runs, run) = if index % 16 == 15 { (Some(sum), None) } else { (runs, Some(within)) };
        magnitude = if is_sum { magnitude + value.abs() } else { sum.abs() };
        match rounding {
            Rounding::Bounded => Expected::Within {
                value: sum,
                error: index as f64 * number::limits(scalar).1 * magnitude,
            },
            // Drivers may start a sum from +0.
            Rounding::Exact if is_sum && sum == 0.0 && sum.is_sign_negative() => Expected::Zero,
            _ => Expected::float(scalar, sum),
        }
    });
    [Expected::float(scalar, f64::from(!is_sum))].into_iter().chain(results).collect()
}

/// For each part, real then imaginary, the product of the first 0, 1, ... n values.
fn complex_prefixes(scalar: Scalar, columns: &[Vec<u64>]) -> Vec<Vec<Expected>> {
    let mut products = vec![[1.0, 0.0]];
    for (real, imaginary) in columns[0].iter().zip(&columns[1]) {
        let ([a, b], c, d) =
            (products[products.len() - 1], to_float(scalar, *real), to_float(scalar, *imaginary));
        products.push([a * c - b * d, a * d + b * c]);
    }
    let expect =
        |value: f64| if value == 0.0 { Expected::Zero } else { Expected::float(scalar, value) };
    (0..2).map(|part| products.iter().map(|product| expect(product[part])).collect()).collect()
}

/// One invocation's view of one call.
struct Member<'a> {
    index: usize,
    lane: u32,
    width: u32,
    input: &'a [u32],
    output: &'a [u32],
}

/// For each member of a group that makes the call, each component of its result.
fn expect(
    trial: &Trial,
    call: &Collective,
    rounding: Rounding,
    members: &[Member],
) -> Result<Vec<Vec<Expected>>, String> {
    let (scalar, parts) = (call.ty.scalar, usize::from(call.ty.components));
    let operand = |member: &Member, which: usize| -> Vec<u64> {
        (0..parts).map(|part| number::read(scalar, member.input, which * parts + part)).collect()
    };
    if let Some(operator) = call.kind.operator() {
        let column =
            |part| members.iter().map(|member| number::read(scalar, member.input, part)).collect();
        let columns: Vec<Vec<u64>> = (0..parts).map(column).collect();
        let prefixes = match operator {
            Operator::CMul => complex_prefixes(scalar, &columns),
            _ => {
                columns.iter().map(|values| prefixes(operator, scalar, rounding, values)).collect()
            }
        };
        let taken = |rank: usize| match call.operation {
            Operation::Reduce => members.len(),
            Operation::InclusiveScan => rank + 1,
            Operation::ExclusiveScan => rank,
        };
        return Ok((0..members.len())
            .map(|rank| prefixes.iter().map(|all| all[taken(rank)]).collect())
            .collect());
    }

    let at_lane = |lane: i64| {
        members.binary_search_by_key(&lane, |m| m.lane.into()).ok().map(|at| &members[at])
    };
    let ballot: u128 = members
        .iter()
        .filter(|m| call.kind == Kind::Ballot && m.input[0] != 0)
        .map(|m| 1 << m.lane)
        .sum();
    let result = |member: &Member| {
        let coordinates =
            &member.input[call.kind.data_operands() * parts * number::words(scalar)..];
        let (lane, width) = (i64::from(member.lane), i64::from(member.width));
        let source = |direction| match (direction, i64::from(coordinates[0])) {
            (Direction::Index, n) => n,
            (Direction::Xor, n) => lane ^ n,
            (Direction::Up, n) => lane - n,
            (Direction::Down, n) => lane + n,
        };
        let fetch = |lane, which, own| {
            at_lane(lane).map_or_else(|| operand(member, own), |m| operand(m, which))
        };
        Ok(match call.kind {
            Kind::Broadcast(_) if call.scope == Scope::Subgroup => {
                let chosen = member.output[call.ty.words() as usize];
                operand(
                    at_lane(chosen.into())
                        .ok_or(format!("the module chose lane {chosen}, which is not running"))?,
                    0,
                )
            }
            Kind::Broadcast(axes) => {
                let strides = [1, trial.shape[0], trial.shape[0] * trial.shape[1]];
                let index: u32 = coordinates
                    .iter()
                    .zip(strides)
                    .take(axes.into())
                    .map(|(at, stride)| at * stride)
                    .sum();
                operand(&members[index as usize], 0)
            }
            Kind::IntelShuffle(Direction::Up) => match source(Direction::Up) {
                at @ 0.. => fetch(at, 1, 1),
                at => fetch(at + width, 0, 1),
            },
            Kind::IntelShuffle(Direction::Down) => match source(Direction::Down) {
                at if at < width => fetch(at, 0, 0),
                at => fetch(at - width, 1, 0),
            },
            Kind::Shuffle(direction) | Kind::IntelShuffle(direction) => {
                fetch(source(direction), 0, 0)
            }
            Kind::Ballot => (0..4).map(|word| u64::from((ballot >> (32 * word)) as u32)).collect(),
            _ => {
                let end = [width, lane + 1, lane][call.operation as usize] as usize;
                vec![
                    (0..end.min(128))
                        .filter(|bit| member.input[bit / 32] >> (bit % 32) & 1 == 1)
                        .count() as u64,
                ]
            }
        })
    };
    members
        .iter()
        .map(|member| {
            result(member).map(|bits: Vec<u64>| bits.into_iter().map(Expected::Bits).collect())
        })
        .collect()
}

/// For each call, its first wrong result, if it has one.
pub fn judge(
    trial: &Trial,
    deterministic: bool,
    promised_width: Option<u32>,
    input: &[u32],
    output: &[u32],
) -> Vec<Option<String>> {
    let (program, count) = (&trial.program, trial.invocations());
    let ((inputs, input_len), (outputs, output_len)) =
        (program.input_offsets(), program.output_offsets());
    let end = GUARD_WORDS + trial.patterns.len() * count * output_len;
    let guards = output.get(..GUARD_WORDS).zip(output.get(end..));
    if guards.is_none_or(|(before, after)| [before, after].concat() != [POISON; 2 * GUARD_WORDS]) {
        return vec![
            Some("a guard word around the output was overwritten".to_owned());
            program.calls.len()
        ];
    }
    let check = |(number, call): (usize, &Collective)| {
        trial.patterns.iter().enumerate().try_for_each(|(group, &pattern)| {
            let mut groups = BTreeMap::<u32, Vec<Member>>::new();
            for index in 0..count {
                let record = group * count + index;
                let header = &output[GUARD_WORDS + record * output_len..];
                let input = &input[1 + record * input_len + inputs[number]..];
                let (id, lane) = if call.scope == Scope::Subgroup {
                    (header[0], header[1])
                } else {
                    (0, index as u32)
                };
                if call.scope == Scope::Subgroup && lane >= 128 {
                    return Err(format!("invocation {index} says that it is lane {lane:#x}"));
                }
                let member = Member {
                    index,
                    lane,
                    width: promised_width.unwrap_or(header[2]),
                    input,
                    output: &header[outputs[number]..],
                };
                if !program.diverges(call) || input[call.ty.words() as usize] != 0 {
                    groups.entry(id).or_default().push(member);
                } else if member.output[0] != POISON {
                    return Err(format!(
                        "invocation {index} wrote a result without making the call"
                    ));
                }
            }
            let rounding = match pattern {
                _ if deterministic && call.scope == Scope::Workgroup => Rounding::Ordered,
                Pattern::Inexact => Rounding::Bounded,
                _ => Rounding::Exact,
            };
            groups.into_iter().try_for_each(|(id, mut members)| {
                members.sort_by_key(|member| member.lane);
                compare(call, &members, &expect(trial, call, rounding, &members)?).map_err(
                    |(member, wrong)| {
                        let place = if call.scope == Scope::Subgroup {
                            format!(" (lane {} of subgroup {id})", member.lane)
                        } else {
                            String::new()
                        };
                        format!(
                            "invocation {}{place}, input pattern {pattern:?}: {wrong}",
                            member.index
                        )
                    },
                )
            })
        })
    };
    program.calls.iter().enumerate().map(|call| check(call).err()).collect()
}

fn compare<'a>(
    call: &Collective,
    members: &'a [Member],
    expected: &[Vec<Expected>],
) -> Result<(), (&'a Member<'a>, String)> {
    let result = call.kind.result(call.ty);
    for (member, expected) in members.iter().zip(expected) {
        for (part, expected) in expected.iter().enumerate() {
            let actual = number::read(result.scalar, member.output, part);
            if !expected.admits(result.scalar, actual) {
                let part = if result.components > 1 {
                    format!(" in component {part}")
                } else {
                    String::new()
                };
                let unwritten = if member.output[0] == POISON {
                    ", the poison: nothing was written"
                } else {
                    ""
                };
                let (expected, actual) =
                    (expected.show(result.scalar), number::show(result.scalar, actual));
                return Err((
                    member,
                    format!("expected {expected}{part}, got {actual}{unwritten}"),
                ));
            }
        }
    }
    Ok(())
}

impl Program {
    /// Each invocation's header words in the first workgroup of an output.
    pub fn headers<'a>(
        &self,
        output: &'a [u32],
        invocations: usize,
    ) -> impl Iterator<Item = &'a [u32]> {
        output
            .get(GUARD_WORDS..)
            .unwrap_or_default()
            .chunks_exact(self.output_offsets().1)
            .take(invocations)
    }
}
