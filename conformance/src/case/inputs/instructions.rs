//! Generates the operands of SPIR-V's own collectives, and of the instructions that a polyfill rebuilds.
//!
//! Such an instruction takes data, and then up to three coordinates. A coordinate is a word that says
//! where the data comes from, such as a broadcast's id, a shuffle's distance or a cluster's size.

use super::columns::{Column, column, complex_columns};
use crate::case::{
    program::Program,
    trial::{Pattern, Trial},
};
use fastrand::Rng;
use spirv_group_builtins::{Collective, Kind, LaneOp, Operator, Scalar, Scope, Sign, Type, Verb};

/// The width for which lane numbers are generated when the driver chooses the real one.
const TYPICAL_WIDTH: u32 = 32;
/// One shuffle operand in this many is drawn from a range that goes past the end of the subgroup.
const OUT_OF_RANGE_ONE_IN: u8 = 8;
/// That range is twice the width plus this, so that it also passes the widest possible subgroup.
const OUT_OF_RANGE_MARGIN: u32 = 200;

pub fn columns(trial: &Trial, call: &Collective, pattern: Pattern, rng: &mut Rng) -> Vec<Column> {
    let coordinates = coordinates(trial, call, pattern, rng);
    let mut columns = Vec::new();
    for values in data(call, trial.invocations(), pattern, rng) {
        columns.push(Column { scalar: call.ty.scalar, values });
    }
    for words in coordinates {
        let values = words.into_iter().map(u64::from).collect();
        columns.push(Column { scalar: Scalar::I32, values });
    }
    columns
}

/// One list of values for each scalar of the call's data operands.
fn data(call: &Collective, invocations: usize, pattern: Pattern, rng: &mut Rng) -> Vec<Vec<u64>> {
    let scalar = call.ty.scalar;
    let components = usize::from(call.ty.components);
    let operator = call.kind.operator();
    if operator == Some(Operator::CMul) {
        complex_columns(scalar, invocations, rng)
    } else if call.kind == Kind::Polyfill(LaneOp::InverseBallot) {
        // SPIR-V requires this ballot to be the same in every lane.
        (0..Type::BALLOT.components).map(|_| vec![rng.u32(..).into(); invocations]).collect()
    } else if call.kind == Kind::Polyfill(LaneOp::AllEqual) {
        // One invocation differs, so the result is false in its subgroup and true in the others.
        let sum = Operator::new(Verb::Add, scalar.class(), Sign::Unsigned);
        let sum = sum.unwrap_or(Operator::LogicalOr);
        let one_differs = Pattern::Single(rng.usize(..invocations));
        vec![column(Some(sum), scalar, one_differs, invocations, rng); components]
    } else {
        (0..components * call.kind.data_operands())
            .map(|_| column(operator, scalar, pattern, invocations, rng))
            .collect()
    }
}

/// One list of values for each of the call's coordinates.
fn coordinates(trial: &Trial, call: &Collective, pattern: Pattern, rng: &mut Rng) -> Vec<Vec<u32>> {
    let program = &trial.program;
    let mut coordinates: Vec<Vec<u32>> = uniform_coordinates(trial, call, pattern, rng)
        .into_iter()
        .take(call.kind.coordinates())
        .map(|word| vec![word; trial.invocations()])
        .collect();

    // In WGSL, MSL and HLSL, the distance of a native relative shuffle must be the same in every lane.
    let may_vary = !program.is_portable || call.kind.lane_op().is_none();
    let is_shuffle = call.kind.name().contains("Shuffle");
    if is_shuffle && may_vary && pattern == Pattern::Random {
        coordinates[0].fill_with(|| shuffle_operand(program, rng));
    }
    if let Some(constant) = program.constant(call)
        && let Some(last) = coordinates.last_mut()
    {
        last.fill(constant);
    }
    coordinates
}

/// A lane number or a distance. It is usually less than the width, and sometimes well past it.
fn shuffle_operand(program: &Program, rng: &mut Rng) -> u32 {
    let width = program.width.unwrap_or(TYPICAL_WIDTH);
    if rng.u8(..OUT_OF_RANGE_ONE_IN) == 0 {
        rng.u32(..2 * width + OUT_OF_RANGE_MARGIN)
    } else {
        rng.u32(..width)
    }
}

/// Three coordinates for the whole workgroup to share. A call uses as many as it needs.
fn uniform_coordinates(
    trial: &Trial,
    call: &Collective,
    pattern: Pattern,
    rng: &mut Rng,
) -> [u32; 3] {
    if call.scope == Scope::Workgroup {
        let [x, y, z] = trial.shape;
        return match pattern {
            Pattern::Single(index) if call.kind == Kind::Broadcast(1) => [index as u32, 0, 0],
            Pattern::Ones => [1 % x, 2 % y, 3 % z],
            Pattern::Extremes => [x - 1, y - 1, z - 1],
            _ => [rng.u32(..x), rng.u32(..y), rng.u32(..z)],
        };
    }
    // These are undefined for an operand past the width, and a cluster is never wider than that.
    let must_be_in_range = matches!(
        call.kind,
        Kind::Polyfill(LaneOp::BitExtract | LaneOp::Rotate | LaneOp::ClusteredRotate)
    );
    let lane = match pattern {
        _ if must_be_in_range => rng.u32(..trial.program.cluster),
        Pattern::Ones => 1,
        Pattern::Extremes => trial.program.width.unwrap_or(TYPICAL_WIDTH) - 1,
        _ => shuffle_operand(&trial.program, rng),
    };
    [lane; 3]
}
