//! The `OpGroupNonUniform` instructions.

use super::{
    arithmetic::{self, Function, ones},
    counts::Counts,
    decode::Step,
    registers::{Mask, Registers, below, lanes},
};
use rspirv::spirv::{GroupOperation, Op};

/// The lane that an instruction reads, if it reads one.
fn source(own: &Registers, step: &Step, lane: usize) -> Option<u64> {
    let (operand, lane) = (|at: usize| own.get(step.places[at].first, lane), lane as u64);
    Some(match step.op {
        Op::GroupNonUniformShuffle | Op::GroupNonUniformBroadcast => operand(2),
        Op::GroupNonUniformBroadcastFirst => own.active.trailing_zeros().into(),
        Op::GroupNonUniformShuffleXor => lane ^ operand(2),
        Op::GroupNonUniformShuffleUp => lane.wrapping_sub(operand(2)),
        Op::GroupNonUniformShuffleDown => lane + operand(2),
        Op::GroupNonUniformQuadBroadcast => lane / 4 * 4 + operand(2),
        Op::GroupNonUniformQuadSwap => lane ^ (operand(2) + 1),
        Op::GroupNonUniformRotateKHR => {
            let size =
                if step.places.len() > 3 { operand(3).max(1) } else { own.reported_width as u64 };
            lane / size * size + (lane + operand(2)) % size
        }
        _ => return None,
    })
}

fn shuffle(own: &mut Registers, step: &Step) {
    let source = |own: &Registers, lane| {
        source(own, step, lane)
            .filter(|at| *at < 128 && own.active >> at & 1 == 1)
            .map(|at| at as usize)
    };
    let operands =
        step.places[2..].iter().fold(0, |mask, operand| mask | own.undefined[operand.first]);
    for (to, from) in (step.result.first..).zip(step.places[1].first..).take(step.result.count) {
        let is_lost = |lane: &usize| source(own, *lane).is_none_or(|at| !own.is_defined(from, at));
        let lost: Mask = lanes(own.active).filter(is_lost).map(|lane| 1 << lane).sum();
        own.set(to, lost | operands, |own, lane| {
            source(own, lane).map_or(0, |at| own.get(from, at))
        });
    }
}

fn fold(own: &mut Registers, step: &Step, (combine, identity): (Function, u64)) {
    let has_operation = step.words.len() > 2;
    let operation = GroupOperation::from_u32(if has_operation { step.words[1] } else { 0 });
    let (to, from) = (step.result, step.places[1 + usize::from(has_operation)]);
    let size = step.places.get(3).map_or(128, |size| {
        own.get(size.first, own.active.trailing_zeros() as usize).max(1) as usize
    });
    for part in 0..to.count {
        let fold = |own: &Registers, among: Mask| {
            let values = lanes(own.active & among).map(|lane| own.get(from.first + part, lane));
            values
                .reduce(|sum, value| combine(sum, value, to.bits, to.bits) & ones(to.bits))
                .unwrap_or(identity)
        };
        let (total, mut sum) = (fold(own, Mask::MAX), None);
        own.set(to.first + part, 0, |own, lane| {
            let (before, value) = (sum, own.get(from.first + part, lane));
            sum = Some(
                before.map_or(value, |sum| combine(sum, value, to.bits, to.bits) & ones(to.bits)),
            );
            match operation {
                Some(GroupOperation::InclusiveScan) => sum.unwrap_or(identity),
                Some(GroupOperation::ExclusiveScan) => before.unwrap_or(identity),
                Some(GroupOperation::ClusteredReduce) => {
                    fold(own, below(size) << (lane / size * size))
                }
                _ => total,
            }
        });
    }
}

/// What an instruction gives that looks at a ballot's bits.
fn query(own: &Registers, step: &Step, lane: usize) -> Option<u64> {
    let ballot = step.places[if step.op == Op::GroupNonUniformBallotBitCount { 2 } else { 1 }];
    let bits: Mask = (0..ballot.count.min(4))
        .map(|word| Mask::from(own.get(ballot.first + word, lane) as u32) << (32 * word))
        .sum();
    let (in_width, bit) =
        (bits & below(own.reported_width), |at: u64| (bits >> (at % 128) & 1) as u32);
    let result = match step.op {
        Op::GroupNonUniformInverseBallot => bit(lane as u64),
        Op::GroupNonUniformBallotBitExtract => bit(own.get(step.places[2].first, lane)),
        Op::GroupNonUniformBallotBitCount => {
            (in_width & below(*[128, lane + 1, lane].get(step.words[1] as usize)?)).count_ones()
        }
        Op::GroupNonUniformBallotFindLSB => in_width.trailing_zeros(),
        Op::GroupNonUniformBallotFindMSB => in_width.checked_ilog2().unwrap_or(u32::MAX),
        _ => return None,
    };
    Some(result.into())
}

pub fn run(own: &mut Registers, step: &Step, counts: &mut Counts) -> Result<(), String> {
    let (to, first) = (step.result, own.active.trailing_zeros() as usize);
    let unknown = || Err(format!("Op{:?} is not simulated", step.op));
    let core = Op::GroupNonUniformElect as u32..=Op::GroupNonUniformQuadSwap as u32;
    if !core.contains(&(step.op as u32)) && step.op != Op::GroupNonUniformRotateKHR {
        return unknown();
    }
    if source(own, step, first).is_some() {
        counts.shuffles += 1;
        shuffle(own, step);
        return Ok(());
    }
    counts.other_subgroup_operations += 1;
    let data = step.places[step.places.len().min(3) - 1];
    (data.first..data.first + data.count)
        .try_for_each(|register| own.require_defined(register, "a subgroup operation's operand"))?;
    match (step.op, arithmetic::fold(step.op, to.bits)) {
        (_, Some(how)) => fold(own, step, how),
        (Op::GroupNonUniformElect, _) => own.set(to.first, 0, |_, lane| (lane == first).into()),
        (Op::GroupNonUniformBallot, _) => {
            let mask = own.truth(data.first) | own.padding;
            (0..4).for_each(|word| {
                own.set(to.first + word, 0, |_, _| u64::from((mask >> (32 * word)) as u32))
            });
        }
        (Op::GroupNonUniformAllEqual, _) => {
            let agrees = (data.first..data.first + data.count).all(|part| {
                own.lanes_where(part, |bits| bits == own.get(part, first)) == own.active
            });
            own.set(to.first, 0, |_, _| agrees.into());
        }
        _ if query(own, step, first).is_none() => return unknown(),
        _ => own.set(to.first, 0, |own, lane| query(own, step, lane).unwrap_or(0)),
    }
    Ok(())
}
