//! The instructions that each lane runs on its own registers.

use super::{
    arithmetic::{Operation, Widths, ones},
    program::{Place, Pointer, Step},
    registers::{Mask, Registers, lanes},
    vectors,
};
use rspirv::spirv::Op;

/// Runs an instruction that only moves scalars between registers, which costs a GPU nothing. Says
/// whether the instruction is one of those.
pub fn rearrange(registers: &mut Registers, step: &Step) -> bool {
    let result = step.result;
    let operands = &step.operands;
    match step.op {
        Op::CopyObject | Op::CopyLogical | Op::CompositeExtract => {
            registers.copy(result.first, Place::run(operands[0].first + step.offset, result.count));
        }
        Op::Bitcast if result.count == operands[0].count => {
            registers.copy(result.first, operands[0]);
        }
        Op::CompositeInsert => {
            registers.copy(result.first, operands[1]);
            registers.copy(result.first + step.offset, operands[0]);
        }
        Op::CompositeConstruct => {
            let mut next = result.first;
            for part in operands {
                registers.copy(next, *part);
                next += part.count;
            }
        }
        Op::VectorShuffle => {
            for (to, component) in result.registers().zip(&step.words[2..]) {
                let mut sources = operands[0].registers().chain(operands[1].registers());
                match sources.nth(*component as usize) {
                    Some(from) => registers.copy(to, Place::scalar(from)),
                    None => registers.set(to, Mask::MAX, |_, _| 0),
                }
            }
        }
        _ => return false,
    }
    true
}

/// Runs any other instruction that needs only the lane's registers.
pub fn run(registers: &mut Registers, step: &Step) -> Result<(), String> {
    match (step.op, step.operation) {
        (Op::Select, _) => select(registers, step),
        (_, Some(operation)) => componentwise(registers, step, operation),
        (Op::AccessChain | Op::InBoundsAccessChain, _) => access_chain(registers, step),
        (Op::PtrAccessChain | Op::InBoundsPtrAccessChain, _) => access_chain(registers, step),
        (Op::VectorExtractDynamic, _) => extract_dynamic(registers, step),
        (Op::Bitcast, _) => regroup_bits(registers, step.result, step.operands[0]),
        _ => return across_components(registers, step),
    }
    Ok(())
}

fn componentwise(registers: &mut Registers, step: &Step, operation: Operation) {
    // An instruction with fewer than three operands gets its last one again.
    let operands = [0, 1, 2].map(|index| step.operands[index.min(step.operands.len() - 1)]);
    let widths = Widths { operand: operands[0].bits, result: step.result.bits };
    for (component, to) in step.result.registers().enumerate() {
        let [a, b, c] = operands.map(|operand| operand.component(component));
        let out_of_range = match step.op {
            Op::UDiv | Op::UMod | Op::SDiv | Op::SRem => !registers.truth(b),
            Op::ShiftLeftLogical | Op::ShiftRightLogical => {
                registers.lanes_where(b, |distance| distance >= widths.operand.into())
            }
            _ => 0,
        };
        let inherited = registers.undefined(a) | registers.undefined(b) | registers.undefined(c);
        registers.set_row(to, inherited | out_of_range, |registers, row| {
            operation(row, [registers.row(a), registers.row(b), registers.row(c)], widths);
        });
    }
}

/// The operand that is not chosen may be undefined. The members of a structure may differ in width.
fn select(registers: &mut Registers, step: &Step) {
    for (component, to) in step.result.registers().enumerate() {
        let [condition, yes, no] = [0, 1, 2].map(|at| step.operands[at].component(component));
        let mut undefined = registers.undefined(condition);
        if (registers.undefined(yes) | registers.undefined(no)) & registers.active != 0 {
            let chosen = registers.truth(condition);
            undefined |= registers.undefined(yes) & chosen | registers.undefined(no) & !chosen;
        }
        registers.set_row(to, undefined, |registers, row| {
            let choices = registers.row(yes).iter().zip(registers.row(no));
            let lanes = row.iter_mut().zip(registers.row(condition)).zip(choices);
            for ((result, condition), (yes, no)) in lanes {
                *result = if *condition != 0 { *yes } else { *no };
            }
        });
    }
}

fn access_chain(registers: &mut Registers, step: &Step) {
    let base = step.operands[0].first;
    let indices = step.strides.iter().map(|stride| step.operands[stride.operand].first);
    let undefined = indices.fold(0, |mask, index| mask | registers.undefined(index));
    registers.set_row(step.result.first, undefined, |registers, row| {
        for (pointer, base) in row.iter_mut().zip(registers.row(base)) {
            *pointer = Pointer(*base).advanced(step.offset as u64).0;
        }
        for stride in &step.strides {
            let indices = registers.row(step.operands[stride.operand].first);
            for (pointer, index) in row.iter_mut().zip(indices) {
                *pointer = Pointer(*pointer).advanced(index.saturating_mul(stride.size as u64)).0;
            }
        }
    });
}

fn extract_dynamic(registers: &mut Registers, step: &Step) {
    for lane in lanes(registers.active) {
        let index = registers.get(step.operands[1].first, lane);
        let from = step.operands[0].component(index as usize);
        let is_defined = registers.is_defined(from, lane);
        registers.set_lane(step.result.first, lane, registers.get(from, lane), is_defined);
    }
}

/// A bit cast that changes the number of components. No such value has more than 128 bits.
fn regroup_bits(registers: &mut Registers, to: Place, from: Place) {
    let undefined = from.registers().fold(0, |mask, part| mask | registers.undefined(part));
    for (component, register) in (0..).zip(to.registers()) {
        registers.set(register, undefined, |registers, lane| {
            let parts = from.registers().rev().map(|part| u128::from(registers.get(part, lane)));
            let whole = parts.fold(0, |whole: u128, part| whole << from.bits | part);
            whole.wrapping_shr(component * to.bits) as u64 & ones(to.bits)
        });
    }
}

fn across_components(registers: &mut Registers, step: &Step) -> Result<(), String> {
    let scalars = step.operands.iter().flat_map(|operand| operand.registers());
    let undefined = scalars.fold(0, |mask, register| mask | registers.undefined(register));
    for lane in lanes(registers.active) {
        let read = |place: &Place| place.registers().map(|at| registers.get(at, lane)).collect();
        let operands: Vec<Vec<u64>> = step.operands.iter().map(read).collect();
        let results = vectors::evaluate(step, &operands).ok_or_else(|| match step.op {
            Op::ExtInst => format!("extended instruction {} is not simulated", step.extended),
            op => format!("Op{op:?} is not simulated"),
        })?;
        for (register, value) in step.result.registers().zip(results) {
            registers.set_lane(register, lane, value, undefined >> lane & 1 == 0);
        }
    }
    Ok(())
}
