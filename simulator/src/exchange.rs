//! The `OpGroupNonUniform` instructions.

use super::{
    arithmetic::{self, Operation, Widths},
    counts::Counts,
    program::Step,
    registers::{MAX_WIDTH, Mask, Registers, below, lanes},
};
use rspirv::spirv::{GroupOperation, Op};

pub fn is_exchange(op: Op) -> bool {
    let core = Op::GroupNonUniformElect as u32..=Op::GroupNonUniformQuadSwap as u32;
    core.contains(&(op as u32)) || op == Op::GroupNonUniformRotateKHR
}

/// The lane that `lane` reads, or `None` if the instruction is not a shuffle.
fn source_lane(registers: &Registers, step: &Step, lane: usize) -> Option<u64> {
    let operand = |index: usize| registers.get(step.operands[index].first, lane);
    let lane = lane as u64;
    Some(match step.op {
        Op::GroupNonUniformShuffle | Op::GroupNonUniformBroadcast => operand(2),
        Op::GroupNonUniformBroadcastFirst => registers.first_active_lane() as u64,
        Op::GroupNonUniformShuffleXor => lane ^ operand(2),
        Op::GroupNonUniformShuffleUp => lane.wrapping_sub(operand(2)),
        Op::GroupNonUniformShuffleDown => lane + operand(2),
        Op::GroupNonUniformQuadBroadcast => lane / 4 * 4 + operand(2),
        Op::GroupNonUniformQuadSwap => lane ^ (operand(2) + 1),
        Op::GroupNonUniformRotateKHR => {
            let has_cluster_size = step.operands.len() > 3;
            let size =
                if has_cluster_size { operand(3).max(1) } else { registers.reported_width as u64 };
            lane / size * size + (lane + operand(2)) % size
        }
        _ => return None,
    })
}

/// A lane that reads an inactive one gets an undefined value.
fn shuffle(registers: &mut Registers, step: &Step) {
    let mut sources = [0u8; MAX_WIDTH];
    let selectors = step.operands[2..].iter();
    let mut lost = selectors.fold(0, |mask, selector| mask | registers.undefined(selector.first));
    for lane in lanes(registers.active) {
        let is_active = |at: &u64| *at < MAX_WIDTH as u64 && registers.active >> at & 1 == 1;
        match source_lane(registers, step, lane).filter(is_active) {
            Some(source) => sources[lane] = source as u8,
            None => lost |= 1 << lane,
        }
    }
    for (to, from) in step.result.registers().zip(step.operands[1].registers()) {
        let mut undefined = lost;
        if registers.undefined(from) & registers.active != 0 {
            let reads_undefined = |lane: &usize| !registers.is_defined(from, sources[*lane].into());
            lanes(registers.active).filter(reads_undefined).for_each(|lane| undefined |= 1 << lane);
        }
        registers.set(to, undefined, |registers, lane| registers.get(from, sources[lane].into()));
    }
}

fn fold(registers: &mut Registers, step: &Step, operation: Operation, identity: u64) {
    // A vote has no operand for the group operation, and is a reduction.
    let is_vote = step.words.len() == 2;
    let kind = if is_vote { None } else { GroupOperation::from_u32(step.words[1]) };
    let values = step.operands[if is_vote { 1 } else { 2 }];
    let cluster_size = match step.operands.get(3) {
        Some(size) => registers.first(size.first).max(1) as usize,
        None => MAX_WIDTH,
    };
    let widths = Widths::same(step.result.bits);
    let combine = |a: u64, b: u64| arithmetic::evaluate(operation, [a, b, b], widths);
    for (to, from) in step.result.registers().zip(values.registers()) {
        registers.set_row(to, 0, |registers, results| {
            for start in (0..registers.width).step_by(cluster_size) {
                let cluster = registers.active & below(cluster_size) << start;
                let mut so_far = None;
                for lane in lanes(cluster) {
                    let value = registers.get(from, lane);
                    let inclusive = so_far.map_or(value, |before| combine(before, value));
                    results[lane] = match kind {
                        Some(GroupOperation::ExclusiveScan) => so_far.unwrap_or(identity),
                        _ => inclusive,
                    };
                    so_far = Some(inclusive);
                }
                if !matches!(
                    kind,
                    Some(GroupOperation::InclusiveScan | GroupOperation::ExclusiveScan)
                ) {
                    lanes(cluster).for_each(|lane| results[lane] = so_far.unwrap_or(identity));
                }
            }
        });
    }
}

/// The result of an instruction that looks at a ballot's bits, or `None` for any other.
fn query_ballot(registers: &Registers, step: &Step, lane: usize) -> Option<u64> {
    let ballot = step.operands[if step.op == Op::GroupNonUniformBallotBitCount { 2 } else { 1 }];
    let words = ballot.registers().take(4).rev().map(|word| registers.get(word, lane) as u32);
    let bits = words.fold(0, |bits: Mask, word| bits << 32 | Mask::from(word));
    let within_width = bits & below(registers.reported_width);
    let bit = |index: u64| (bits >> (index % MAX_WIDTH as u64) & 1) as u32;
    let result = match step.op {
        Op::GroupNonUniformInverseBallot => bit(lane as u64),
        Op::GroupNonUniformBallotBitExtract => bit(registers.get(step.operands[2].first, lane)),
        Op::GroupNonUniformBallotBitCount => {
            let end = match GroupOperation::from_u32(step.words[1])? {
                GroupOperation::Reduce => MAX_WIDTH,
                GroupOperation::InclusiveScan => lane + 1,
                GroupOperation::ExclusiveScan => lane,
                _ => return None,
            };
            (within_width & below(end)).count_ones()
        }
        Op::GroupNonUniformBallotFindLSB => within_width.trailing_zeros(),
        Op::GroupNonUniformBallotFindMSB => within_width.checked_ilog2().unwrap_or(u32::MAX),
        _ => return None,
    };
    Some(result.into())
}

pub fn run(registers: &mut Registers, step: &Step, counts: &mut Counts) -> Result<(), String> {
    let first_lane = registers.first_active_lane();
    if source_lane(registers, step, first_lane).is_some() {
        counts.shuffles += 1;
        shuffle(registers, step);
        return Ok(());
    }
    counts.other_subgroup_operations += 1;
    // The data follows the scope and any group operation.
    let data = step.operands[step.operands.len().min(3) - 1];
    for register in data.registers() {
        registers.require_defined(register, "a subgroup operation's operand")?;
    }
    if let Some((operation, identity)) = arithmetic::fold(step.op, step.result.bits) {
        fold(registers, step, operation, identity);
        return Ok(());
    }
    let result = step.result.first;
    match step.op {
        Op::GroupNonUniformElect => registers.set(result, 0, |_, lane| (lane == first_lane).into()),
        Op::GroupNonUniformBallot => {
            let mask = registers.truth(data.first) | registers.padding;
            for word in 0..4 {
                registers.set(result + word, 0, |_, _| u64::from((mask >> (32 * word)) as u32));
            }
        }
        Op::GroupNonUniformAllEqual => {
            let agrees = data.registers().all(|part| {
                let first = registers.first(part);
                registers.lanes_where(part, |value| value == first) == registers.active
            });
            registers.set(result, 0, |_, _| agrees.into());
        }
        op if query_ballot(registers, step, first_lane).is_none() => {
            return Err(format!("Op{op:?} is not simulated"));
        }
        _ => registers
            .set(result, 0, |registers, lane| query_ballot(registers, step, lane).unwrap_or(0)),
    }
    Ok(())
}
