//! Input patterns. Float sums and products are exact in any order, except under `Inexact`.

use super::{
    number::{self, from_float, to_float, wrap},
    program::Program,
    trial::{Pattern, Trial},
};
use fastrand::Rng;
use spirv_group_builtins::{Class, Collective, Kind, LaneOp, Operator, Scalar, Scope, Sign, Verb};

pub fn generate(trial: &Trial) -> Vec<u32> {
    let (program, count) = (&trial.program, trial.invocations());
    let (offsets, stride) = program.input_offsets();
    let mut words = vec![0; 1 + trial.patterns.len() * count * stride];
    words[0] = count as u32;
    let rng = &mut Rng::with_seed(trial.seed);
    for (group, &pattern) in trial.patterns.iter().enumerate() {
        for (call, offset) in program.calls.iter().zip(&offsets) {
            let (columns, source) =
                (data(trial, call, pattern, rng), source(trial, call, pattern, rng));
            for index in 0..count {
                let mut record = Vec::new();
                for (scalar, column) in &columns {
                    record.extend(
                        &[column[index] as u32, (column[index] >> 32) as u32]
                            [..number::words(*scalar)],
                    );
                }
                let mut rest = source[..call.kind.coordinates()].to_vec();
                // Outside SPIR-V, only a shuffle by index may differ from lane to lane.
                let may_vary = !program.is_portable || !matches!(call.kind, Kind::Polyfill(_));
                match call.kind {
                    Kind::Arg(_) if pattern == Pattern::Random => rest[0] = rng.u32(..count as u32),
                    Kind::Arg(_) => rest[0] = (count - index) as u32,
                    _ if call.kind.name().contains("Shuffle")
                        && pattern == Pattern::Random
                        && may_vary =>
                    {
                        rest[0] = shuffle_operand(program, rng)
                    }
                    _ => {}
                }
                rest.last_mut()
                    .into_iter()
                    .zip(program.constant(call))
                    .for_each(|(last, constant)| *last = constant);
                rest.extend(
                    program
                        .diverges(call)
                        .then(|| u32::from(pattern == Pattern::Ones || rng.bool())),
                );
                record.extend(rest);
                words[1 + (group * count + index) * stride + offset..][..record.len()]
                    .copy_from_slice(&record);
            }
        }
    }
    words
}

/// For each scalar of a call's data, in order: its type, and its value in each invocation.
fn data(
    trial: &Trial,
    call: &Collective,
    pattern: Pattern,
    rng: &mut Rng,
) -> Vec<(Scalar, Vec<u64>)> {
    let (scalar, count, items) = (call.ty.scalar, trial.invocations(), call.items as usize);
    let (components, operator) = (usize::from(call.ty.components), call.kind.operator());
    let columns: Vec<Vec<u64>> = match call.kind {
        _ if operator == Some(Operator::CMul) => complex_columns(scalar, count, rng),
        // The maps x -> ax + b, and then their identity.
        Kind::Custom | Kind::CustomWithTotal => {
            let maps = [1, 0].map(|odd| (0..count).map(|_| u64::from(rng.u32(..) | odd)).collect());
            [&maps[..], &[vec![1; count], vec![0; count]]].concat()
        }
        // All the items make one list, whose sums must be exact.
        Kind::Scan(_) => {
            let lists: Vec<_> = (0..components)
                .map(|_| column(operator, scalar, pattern, count * items, rng))
                .collect();
            (0..items)
                .flat_map(|item| {
                    lists
                        .iter()
                        .map(move |list| list.iter().copied().skip(item).step_by(items).collect())
                })
                .collect()
        }
        Kind::Histogram(_) if pattern != Pattern::Extremes => {
            (0..items).map(|_| (0..count).map(|_| rng.u64(..count as u64 + 3)).collect()).collect()
        }
        // A ballot that lanes look into must be the same for all of them.
        Kind::Polyfill(LaneOp::InverseBallot) => {
            (0..4).map(|_| vec![rng.u32(..).into(); count]).collect()
        }
        Kind::Polyfill(LaneOp::AllEqual) => {
            let values = column(
                Operator::new(Verb::Add, scalar.class(), Sign::Unsigned)
                    .or(Some(Operator::LogicalOr)),
                scalar,
                Pattern::Single(rng.usize(..count)),
                count,
                rng,
            );
            vec![values; components]
        }
        _ => {
            let ordering = call.kind.keys().map(|_| {
                if scalar.class() == Class::Float { Operator::FMax } else { Operator::SMax }
            });
            let mut one = |_| {
                let mut values = column(operator.or(ordering), scalar, pattern, count, rng);
                // Ties show whether an order is stable.
                if (ordering.is_some() || matches!(call.kind, Kind::Arg(_))) && rng.bool() {
                    values = (0..count).map(|_| values[rng.usize(..count.min(5))]).collect();
                }
                values
            };
            (0..components * items * call.kind.data_operands()).map(&mut one).collect()
        }
    };
    // A portable module reads a half through a float, which makes a NaN quiet.
    let quiet = |bits: u64| {
        if trial.program.is_finite
            && scalar.class() == Class::Float
            && !to_float(scalar, bits).is_finite()
        {
            let size = if operator.is_some_and(|own| own.rounds()) {
                1.0
            } else {
                number::limits(scalar).0
            };
            from_float(scalar, size.copysign(to_float(scalar, bits)))
        } else if scalar == Scalar::F16 && trial.program.is_portable && bits & 0x7fff > 0x7c00 {
            0x7e00
        } else {
            bits
        }
    };
    let mut columns: Vec<_> = columns
        .into_iter()
        .map(|column| (scalar, column.into_iter().map(quiet).collect()))
        .collect();
    if let Kind::SortPairs(_) = call.kind {
        columns.extend(
            (0..items).map(|_| (Scalar::I32, (0..count).map(|_| rng.u32(..).into()).collect())),
        );
    }
    columns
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
        (Kind::Row(_) | Kind::Column(_), ..) => {
            [[1, 2, 3, 4, 7, 16, 32, 64, x, x * y * z, u32::MAX][rng.usize(..11)]; 3]
        }
        (kind, ..) if kind.keys().is_some() => {
            let bits = call.ty.scalar.bits();
            let first = if kind.coordinates() == 2 { rng.u32(..bits) / rng.u32(1..9) } else { 0 };
            let count = rng.u32(..=bits - first) / rng.u32(1..5);
            if kind.coordinates() == 2 { [first, count, 0] } else { [count; 3] }
        }
        (Kind::Polyfill(LaneOp::BitExtract | LaneOp::Rotate | LaneOp::ClusteredRotate), ..) => {
            [rng.u32(..trial.program.cluster); 3]
        }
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
