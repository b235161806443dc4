//! Input patterns. Float sums and products are exact in any order, except under `Inexact`.

use super::{
    Program, Trial,
    number::{self, from_float, wrap},
};
use fastrand::Rng;
use spirv_group_builtins::{Class, Collective, Kind, Operator, Scalar, Scope};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    Random,
    /// The largest and smallest values, which make integers wrap, and infinities.
    Extremes,
    Ones,
    /// Nothing that a zero from a dead lane could hide behind.
    Negative,
    /// Only the value that a min or max cannot improve on, such as +inf for a min.
    Worst,
    Nan,
    SignedZeros,
    /// Sums that depend on their order.
    Inexact,
    /// One invocation differs from all the others.
    Single(usize),
}

impl Pattern {
    /// Every pattern, or for a large workgroup the three that find most.
    pub fn usual(invocations: usize, rng: &mut Rng) -> Vec<Self> {
        use Pattern::*;
        let mut rest = vec![
            Extremes,
            Ones,
            Negative,
            Worst,
            Nan,
            SignedZeros,
            Inexact,
            Single(rng.usize(..invocations)),
        ];
        if invocations > 256 {
            rng.shuffle(&mut rest);
            rest.truncate(2);
        }
        [vec![Random], rest].concat()
    }

    /// A single 1 in each position, or in a large workgroup, at both ends and in 31 places between.
    pub fn sweep(invocations: usize, rng: &mut Rng) -> Vec<Self> {
        let sample =
            [0, invocations - 1].into_iter().chain((0..31).map(|_| rng.usize(..invocations)));
        let positions: Vec<usize> =
            if invocations <= 128 { (0..invocations).collect() } else { sample.collect() };
        positions.into_iter().map(Self::Single).collect()
    }
}

pub fn generate(trial: &Trial) -> Vec<u32> {
    let (program, count) = (&trial.program, trial.invocations());
    let (offsets, stride) = program.input_offsets();
    let mut words = vec![0; 1 + trial.patterns.len() * count * stride];
    words[0] = count as u32;
    let rng = &mut Rng::with_seed(trial.seed);
    for (group, &pattern) in trial.patterns.iter().enumerate() {
        for (call, offset) in program.calls.iter().zip(&offsets) {
            let start = |index: usize| 1 + (group * count + index) * stride + offset;
            let (scalar, components) = (call.ty.scalar, usize::from(call.ty.components));
            let columns = match call.kind.operator() {
                Some(Operator::CMul) => complex_columns(scalar, count, rng),
                operator => (0..components * call.kind.data_operands())
                    .map(|_| column(operator, scalar, pattern, count, rng))
                    .collect(),
            };
            let source = source(trial, call, pattern, rng);
            for index in 0..count {
                let record = &mut words[start(index)..];
                for (part, column) in columns.iter().enumerate() {
                    number::write(scalar, record, part, column[index]);
                }
                let mut rest = source[..call.kind.coordinates()].to_vec();
                if call.kind.name().contains("Shuffle") && pattern == Pattern::Random {
                    rest[0] = shuffle_operand(program, rng);
                }
                rest.extend(
                    program
                        .diverges(call)
                        .then(|| u32::from(pattern == Pattern::Ones || rng.bool())),
                );
                record[columns.len() * number::words(scalar)..][..rest.len()]
                    .copy_from_slice(&rest);
            }
        }
    }
    words
}

/// Mostly within the width, and sometimes past it.
fn shuffle_operand(program: &Program, rng: &mut Rng) -> u32 {
    let width = program.width.unwrap_or(32);
    if rng.u8(..8) == 0 { rng.u32(..2 * width + 200) } else { rng.u32(..width) }
}

/// Coordinates that are the same for the whole workgroup.
fn source(trial: &Trial, call: &Collective, pattern: Pattern, rng: &mut Rng) -> [u32; 3] {
    let [x, y, z] = trial.shape;
    match (call.kind, call.scope, pattern) {
        (Kind::Broadcast(1), Scope::Workgroup, Pattern::Single(at)) => [at as u32, 0, 0],
        (Kind::Broadcast(_), Scope::Workgroup, Pattern::Ones) => [1 % x, 2 % y, 3 % z],
        (Kind::Broadcast(_), Scope::Workgroup, Pattern::Extremes) => [x - 1, y - 1, z - 1],
        (Kind::Broadcast(_), Scope::Workgroup, _) => [rng.u32(..x), rng.u32(..y), rng.u32(..z)],
        (_, _, Pattern::Ones) => [1; 3],
        (_, _, Pattern::Extremes) => [trial.program.width.unwrap_or(32) - 1; 3],
        _ => [shuffle_operand(&trial.program, rng); 3],
    }
}

/// One component's value in each invocation.
fn column(
    operator: Option<Operator>,
    scalar: Scalar,
    pattern: Pattern,
    count: usize,
    rng: &mut Rng,
) -> Vec<u64> {
    match (operator, scalar.class()) {
        (Some(operator), Class::Float) => floats(operator, scalar, pattern, count, rng)
            .into_iter()
            .map(|x| from_float(scalar, x))
            .collect(),
        (Some(operator), _) => (0..count)
            .map(|at| wrap(scalar, integer(operator, scalar, pattern, at, count, rng)))
            .collect(),
        // What only moves must keep every bit, a signalling NaN's included.
        (None, Class::Float) if pattern == Pattern::Nan => {
            (0..count).map(|_| from_float(scalar, f64::INFINITY) | rng.u64(1..512)).collect()
        }
        (None, _) => (0..count).map(|_| wrap(scalar, rng.i128(..))).collect(),
    }
}

fn integer(
    operator: Operator,
    scalar: Scalar,
    pattern: Pattern,
    at: usize,
    count: usize,
    rng: &mut Rng,
) -> i128 {
    use Operator::*;
    let (half, is_and) =
        (1i128 << (scalar.bits() - 1), matches!(operator, BitwiseAnd | LogicalAnd));
    match pattern {
        Pattern::Extremes => [0, 1, -1, half, half - 1, half + 1][rng.usize(..6)],
        Pattern::Ones => 1,
        Pattern::Negative => -rng.i128(1..100),
        Pattern::Worst if operator == SMin => half - 1,
        Pattern::Worst if operator == SMax => half,
        Pattern::Worst => -i128::from(is_and || operator == UMin),
        Pattern::Single(position) => i128::from(at == position) ^ -i128::from(is_and),
        // Random bits would soon saturate these, and even factors would reach 0.
        _ if is_and || matches!(operator, BitwiseOr | LogicalOr) => {
            let is_rare = rng.usize(..count) < scalar.bits().div_ceil(2) as usize;
            i128::from(is_rare) << rng.u32(..scalar.bits()) ^ -i128::from(is_and)
        }
        _ => rng.i128(..) | i128::from(operator == IMul),
    }
}

fn floats(
    operator: Operator,
    scalar: Scalar,
    pattern: Pattern,
    count: usize,
    rng: &mut Rng,
) -> Vec<f64> {
    let (largest, _) = number::limits(scalar);
    let sign = |rng: &mut Rng| if pattern == Pattern::Negative || rng.bool() { -1.0 } else { 1.0 };
    // Halves count exactly only to 2,048.
    let density = if scalar == Scalar::F16 { 600 } else { count };
    let usual = |at: usize, rng: &mut Rng| match (operator, pattern) {
        (Operator::FMul, Pattern::Ones | Pattern::Single(_)) => 1.0,
        (Operator::FMul, Pattern::Inexact) if scalar != Scalar::F16 => {
            1.0 + (rng.f64() - 0.5) / 64.0
        }
        (Operator::FMul, _) => sign(rng),
        (_, Pattern::Single(_)) => 0.0,
        (_, Pattern::Ones) => f64::from(at < density),
        (_, Pattern::SignedZeros) => 0.0 * sign(rng),
        (Operator::FAdd, Pattern::Worst) => -0.0,
        (Operator::FAdd, Pattern::Inexact) => {
            sign(rng) * (1.0 + rng.f64()) * 2f64.powi(rng.i32(-2..3))
        }
        (Operator::FAdd, _) if rng.usize(..count) >= density => 0.0,
        (Operator::FAdd, _) => sign(rng) * f64::from(rng.u8(1..4)),
        (Operator::FMin, Pattern::Worst) => f64::INFINITY,
        (_, Pattern::Worst) => f64::NEG_INFINITY,
        (_, Pattern::Extremes) => sign(rng) * [largest, f64::INFINITY, 1.0, 2.0][rng.usize(..4)],
        (_, Pattern::Nan) if rng.bool() => f64::NAN,
        _ => sign(rng) * (1.0 + rng.f64() * 1000.0),
    };
    let mut values: Vec<f64> = (0..count).map(|at| usual(at, rng)).collect();
    let special: &[f64] = match (operator, pattern) {
        (Operator::FMul, Pattern::SignedZeros) => &[-0.0],
        (Operator::FMul, Pattern::Random | Pattern::Negative) => {
            &[2.0, 0.5, -2.0, 0.5, 4.0, 0.25, 3.0, 5.0]
        }
        (Operator::FAdd | Operator::FMul, Pattern::Extremes) => &[f64::INFINITY, f64::NEG_INFINITY],
        (_, Pattern::Nan) => &[f64::NAN],
        _ => &[],
    };
    special.iter().for_each(|value| values[rng.usize(..count)] = *value);
    if let Pattern::Single(position) = pattern {
        values[position] += 1.0;
    }
    values
}

/// Powers of i, and a few Gaussian integers.
fn complex_columns(scalar: Scalar, count: usize, rng: &mut Rng) -> Vec<Vec<u64>> {
    let units = [[1.0, 0.0], [0.0, 1.0], [-1.0, 0.0], [0.0, -1.0]];
    let mut values: Vec<[f64; 2]> = (0..count).map(|_| units[rng.usize(..4)]).collect();
    for factor in [[1.0, 1.0], [2.0, -1.0], [1.0, 3.0], [0.5, 0.0]] {
        values[rng.usize(..count)] = factor;
    }
    (0..2)
        .map(|part| values.iter().map(|value| from_float(scalar, value[part])).collect())
        .collect()
}
