//! The operands of SPIR-V's own collectives, and of polyfills.

use super::columns::{Column, column, complex_columns};
use crate::case::{
    program::Program,
    trial::{Pattern, Trial},
};
use fastrand::Rng;
use spirv_group_builtins::{Collective, Kind, LaneOp, Operator, Scalar, Scope, Sign, Verb};

pub fn columns(trial: &Trial, call: &Collective, pattern: Pattern, rng: &mut Rng) -> Vec<Column> {
    let (program, count) = (&trial.program, trial.invocations());
    let mut coordinates: Vec<Vec<u32>> =
        source(trial, call, pattern, rng).map(|word| vec![word; count]).into();
    coordinates.truncate(call.kind.coordinates());
    // Outside SPIR-V, only a shuffle by index may differ from lane to lane.
    let may_vary = !program.is_portable || call.kind.lane_op().is_none();
    if call.kind.name().contains("Shuffle") && pattern == Pattern::Random && may_vary {
        coordinates[0].fill_with(|| shuffle_operand(program, rng));
    }
    coordinates
        .last_mut()
        .into_iter()
        .zip(program.constant(call))
        .for_each(|(last, constant)| last.fill(constant));
    let data = data(call, count, pattern, rng).into_iter().map(|own| (call.ty.scalar, own));
    data.chain(
        coordinates.into_iter().map(|own| (Scalar::I32, own.into_iter().map(u64::from).collect())),
    )
    .collect()
}

fn data(call: &Collective, count: usize, pattern: Pattern, rng: &mut Rng) -> Vec<Vec<u64>> {
    let (scalar, components, operator) =
        (call.ty.scalar, usize::from(call.ty.components), call.kind.operator());
    if operator == Some(Operator::CMul) {
        complex_columns(scalar, count, rng)
    } else if call.kind == Kind::Polyfill(LaneOp::InverseBallot) {
        // A ballot that lanes look into must be the same for all of them.
        (0..4).map(|_| vec![rng.u32(..).into(); count]).collect()
    } else if call.kind == Kind::Polyfill(LaneOp::AllEqual) {
        let sum =
            Operator::new(Verb::Add, scalar.class(), Sign::Unsigned).or(Some(Operator::LogicalOr));
        vec![column(sum, scalar, Pattern::Single(rng.usize(..count)), count, rng); components]
    } else {
        (0..components * call.kind.data_operands())
            .map(|_| column(operator, scalar, pattern, count, rng))
            .collect()
    }
}

/// Mostly within the width, and sometimes past it.
fn shuffle_operand(program: &Program, rng: &mut Rng) -> u32 {
    let width = program.width.unwrap_or(32);
    if rng.u8(..8) == 0 { rng.u32(..2 * width + 200) } else { rng.u32(..width) }
}

/// Coordinates that are the same for the whole workgroup.
fn source(trial: &Trial, call: &Collective, pattern: Pattern, rng: &mut Rng) -> [u32; 3] {
    let [x, y, z] = trial.shape;
    let in_cluster = matches!(
        call.kind,
        Kind::Polyfill(LaneOp::BitExtract | LaneOp::Rotate | LaneOp::ClusteredRotate)
    );
    match (call.scope, pattern) {
        (Scope::Workgroup, Pattern::Single(at)) if call.kind == Kind::Broadcast(1) => {
            [at as u32, 0, 0]
        }
        (Scope::Workgroup, Pattern::Ones) => [1 % x, 2 % y, 3 % z],
        (Scope::Workgroup, Pattern::Extremes) => [x - 1, y - 1, z - 1],
        (Scope::Workgroup, _) => [rng.u32(..x), rng.u32(..y), rng.u32(..z)],
        _ if in_cluster => [rng.u32(..trial.program.cluster); 3],
        (_, Pattern::Ones) => [1; 3],
        (_, Pattern::Extremes) => [trial.program.width.unwrap_or(32) - 1; 3],
        _ => [shuffle_operand(&trial.program, rng); 3],
    }
}
