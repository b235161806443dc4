//! Loads, stores and atomics, on variables, shared memory and buffers.

use super::{
    arithmetic::{float, ones, round, signed},
    buffers::Buffers,
    counts::Counts,
    program::{FIRST_CONSTANT, Field, Place, Pointer, Program, Slot, Space, Step},
    registers::{Mask, Origin, Registers, lanes},
    shared::{Access, Actor, Content, Meeting, SharedMemory},
};
use rspirv::spirv::{MemoryAccess, Op};

/// What a buffer gets in place of an undefined value, where storing one is allowed.
const RUBBISH: u64 = 0x5bad_5bad_5bad_5bad;

/// All that a subgroup reaches beyond its own registers.
pub struct Memory<'a> {
    pub program: &'a Program,
    pub workgroup: u32,
    pub shared: &'a mut SharedMemory,
    pub buffers: &'a mut Buffers,
    pub counts: &'a mut Counts,
    /// A read of unwritten shared memory is a fault in itself. Otherwise it gives an undefined
    /// value, which is a fault only if it has an effect.
    pub refuses_unwritten: bool,
}

/// The kind of a step's access, and the value that it loads or stores.
pub fn classify(step: &Step) -> (Access, Place) {
    match step.op {
        Op::Load | Op::AtomicLoad => (Access::Read, step.result),
        Op::Store => (Access::Write, step.operands[1]),
        Op::AtomicCompareExchange => (Access::Atomic, step.operands[4]),
        _ => (Access::Atomic, step.operands.get(3).copied().unwrap_or_default()),
    }
}

/// The space that a step accesses. Every lane's pointer is taken to be into the same object.
pub fn space(registers: &Registers, step: &Step) -> Space {
    Pointer(registers.first(step.operands[0].first)).space()
}

/// What a store or an atomic leaves in a word that held `old`.
fn updated(step: &Step, old: u64, value: u64, comparator: u64) -> u64 {
    let bits = step.result.bits;
    let is_less = signed(value, bits) < signed(old, bits);
    match step.op {
        Op::AtomicIAdd => old.wrapping_add(value) & ones(bits),
        Op::AtomicISub => old.wrapping_sub(value) & ones(bits),
        Op::AtomicFAddEXT => round(float(old, bits) + float(value, bits), bits),
        Op::AtomicUMin => old.min(value),
        Op::AtomicUMax => old.max(value),
        Op::AtomicSMin if !is_less => old,
        Op::AtomicSMax if is_less => old,
        Op::AtomicAnd => old & value,
        Op::AtomicOr => old | value,
        Op::AtomicXor => old ^ value,
        Op::AtomicCompareExchange if old != comparator => old,
        _ => value,
    }
}

fn comparator(registers: &Registers, step: &Step, lane: usize) -> u64 {
    match step.op {
        Op::AtomicCompareExchange => registers.get(step.operands[5].first, lane),
        _ => 0,
    }
}

/// Loads or stores one of the invocation's variables.
pub fn variable(registers: &mut Registers, step: &Step) -> Result<(), String> {
    let (access, data) = classify(step);
    let pointer = step.operands[0].first;
    let register_count = registers.count();
    let start = |pointer: u64| match Pointer(pointer).offset() {
        start if start + data.count <= register_count => Ok(start),
        _ => Err("out-of-bounds access to a variable"),
    };
    let first_pointer = registers.first(pointer);
    let is_uniform = pointer >= FIRST_CONSTANT
        || registers.lanes_where(pointer, |other| other != first_pointer) == 0;
    if is_uniform {
        let variable = Place::run(start(first_pointer)?, data.count);
        match access {
            Access::Read => registers.copy(data.first, variable),
            _ => registers.assign(variable.first, data),
        }
        return Ok(());
    }
    let origin = registers.latest_origin(&step.operands[..1]).max(Origin::RUN_TIME);
    for lane in lanes(registers.active) {
        let variable = Place::run(start(registers.get(pointer, lane))?, data.count);
        let (to, from) = if access == Access::Read { (data, variable) } else { (variable, data) };
        for (to, from) in to.registers().zip(from.registers()) {
            registers.set_lane(
                to,
                lane,
                registers.get(from, lane),
                registers.is_defined(from, lane),
            );
            registers.set_origin(Place::scalar(to), registers.origin(from).max(origin));
        }
    }
    Ok(())
}

impl Memory<'_> {
    /// `meetings` has each lane's last subgroup barrier.
    pub fn access_shared(
        &mut self,
        registers: &mut Registers,
        step: &Step,
        meetings: &[Meeting],
    ) -> Result<(), String> {
        let (access, data) = classify(step);
        self.require_non_private(step)?;
        let count = match access {
            Access::Read => &mut self.counts.shared_reads,
            Access::Write => &mut self.counts.shared_writes,
            Access::Atomic => &mut self.counts.shared_atomics,
        };
        *count += u64::from(registers.active.count_ones()) * data.count as u64;
        for (part, register) in data.registers().enumerate() {
            for lane in lanes(registers.active) {
                let pointer = Pointer(registers.get(step.operands[0].first, lane));
                let offset = pointer.offset() + part;
                let word = self.shared_word(pointer.space(), offset)?;
                let actor = Actor {
                    subgroup: registers.subgroup,
                    lane: lane as u32,
                    meeting: meetings[lane],
                };
                self.shared
                    .record(word, access, &actor)
                    .map_err(|race| format!("race on shared word {offset}: {race}"))?;
                let only_writes = matches!(step.op, Op::Store | Op::AtomicStore);
                let old = match self.shared.words[word] {
                    Some(content) => content,
                    None if only_writes || !self.refuses_unwritten => {
                        Content { bits: 0, is_defined: false }
                    }
                    None => return Err(format!("read of unwritten scratch: shared word {offset}")),
                };
                if access != Access::Read {
                    let value = registers.get(register, lane);
                    let replaces = only_writes || step.op == Op::AtomicExchange;
                    self.shared.words[word] = Some(Content {
                        bits: updated(step, old.bits, value, comparator(registers, step, lane)),
                        is_defined: registers.is_defined(register, lane)
                            && (replaces || old.is_defined),
                    });
                }
                if !only_writes {
                    registers.set_lane(step.result.first + part, lane, old.bits, old.is_defined);
                }
            }
        }
        Ok(())
    }

    fn shared_word(&self, space: Space, offset: usize) -> Result<usize, String> {
        let variable = match space {
            Space::Shared(variable) => self.program.shared.get(variable),
            _ => None,
        };
        let word = variable.and_then(|words| (offset < words.len()).then(|| words.start + offset));
        word.ok_or_else(|| format!("out-of-bounds access: word {offset} of shared memory"))
    }

    /// Under the Vulkan memory model, a barrier orders only the accesses that are marked for it.
    fn require_non_private(&self, step: &Step) -> Result<(), String> {
        let flags = match step.op {
            Op::Load => step.words.get(1),
            Op::Store => step.words.get(2),
            _ => return Ok(()),
        };
        let flags = MemoryAccess::from_bits_retain(flags.copied().unwrap_or(0));
        if self.program.has_vulkan_memory_model
            && !flags.contains(MemoryAccess::NON_PRIVATE_POINTER)
        {
            return Err("a private access to shared memory, which no barrier orders".to_owned());
        }
        Ok(())
    }

    pub fn access_buffer(
        &mut self,
        registers: &mut Registers,
        step: &Step,
        slot: Slot,
    ) -> Result<(), String> {
        let (access, data) = classify(step);
        let has_result = step.result.count > 0;
        for (part, (register, field)) in data.registers().zip(&step.fields).enumerate() {
            if access != Access::Read && !self.buffers.takes_undefined {
                registers.require_defined(register, "a value to store")?;
            }
            let undefined: Mask = registers.undefined(register);
            for lane in lanes(registers.active) {
                let start = Pointer(registers.get(step.operands[0].first, lane)).offset();
                let field = Field { offset: start + field.offset, ..*field };
                let old = self.buffers.access(self.workgroup, slot, field, access, |old| {
                    let is_defined = undefined >> lane & 1 == 0;
                    let value = if is_defined { registers.get(register, lane) } else { RUBBISH };
                    updated(step, old, value, comparator(registers, step, lane))
                })?;
                if has_result {
                    registers.set_lane(step.result.first + part, lane, old, true);
                }
            }
        }
        Ok(())
    }

    /// `OpArrayLength`.
    pub fn array_length(&self, registers: &mut Registers, step: &Step) -> Result<(), String> {
        let Space::Buffer(slot) = space(registers, step) else {
            return Err("OpArrayLength is not given a buffer".to_owned());
        };
        let bytes = self.buffers.bound_bytes(slot)?.saturating_sub(step.offset);
        let length = (bytes / step.strides[0].size.max(1)) as u64;
        registers.set_row(step.result.first, 0, |_, row| row.fill(length));
        // A compiler loads a buffer's size once, so what follows from it alone costs next to nothing.
        registers.set_origin(step.result, Origin::CONSTANT);
        Ok(())
    }
}
