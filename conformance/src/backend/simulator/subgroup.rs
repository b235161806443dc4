//! One subgroup's execution. Lanes that have parted meet again because the earliest waiting block
//! always runs next, and in structured code a merge block comes after what it merges.

use super::{
    arithmetic::{self, ones},
    decode::{INPUT_BUFFER, OUTPUT_BUFFER, POINTER_BITS, Place, Program, Step},
    layout::Layout,
    memory::{Access, Actor, Memory},
};
use crate::backend::Job;
use rspirv::spirv::{BuiltIn, MemoryAccess, MemorySemantics, Op, Scope};

/// One bit per lane.
pub type Mask = u128;
/// Far more than any case runs between two barriers.
const MAX_STEPS: u64 = 20_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    /// `place` is a hash of the barrier's position and the calls that led to it.
    Barrier {
        place: usize,
        orders_memory: bool,
    },
    End,
}

/// A call in progress.
struct Frame {
    /// The call instruction, with the lanes that made it and the block that holds it.
    call: Option<(usize, Mask, u32)>,
    /// Lanes that wait to run a block, by its position.
    waiting: Vec<(usize, Mask)>,
}

pub struct Subgroup<'a> {
    program: &'a Program,
    id: u32,
    pub width: usize,
    values: Vec<u64>,
    /// For each register, the lanes whose value is undefined.
    pub undefined: Vec<Mask>,
    live: Mask,
    /// Lanes that are not running, and that the driver treats as if they were.
    pub padding: Mask,
    pub active: Mask,
    next: usize,
    label: u32,
    frames: Vec<Frame>,
    epoch: u32,
}

pub fn lanes(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

impl<'a> Subgroup<'a> {
    pub fn new(program: &'a Program, job: &Job, layout: &Layout, group: u32, id: usize) -> Self {
        let members = &layout.subgroups[id];
        let live =
            members.iter().rev().fold(0, |mask, lane| mask << 1 | Mask::from(lane.is_some()));
        let padding = match layout.pads_short_subgroup {
            true => Mask::MAX >> (Mask::BITS as usize - members.len()) & !live,
            false => 0,
        };
        let mut this = Self {
            program,
            id: id as u32,
            width: members.len(),
            values: vec![0; program.registers * members.len()],
            undefined: vec![Mask::MAX; program.registers],
            live,
            padding,
            active: live,
            next: program.entry,
            label: 0,
            frames: vec![Frame { call: None, waiting: Vec::new() }],
            epoch: 0,
        };
        for &(register, value) in &program.constants {
            this.set(register, 0, |_, _| value);
        }
        let [x, y, _] = job.shape;
        for &(place, builtin) in &program.builtins {
            let value = |lane: usize| {
                let index = members[lane].unwrap_or(0);
                Some(match builtin {
                    BuiltIn::LocalInvocationIndex => [index; 3],
                    BuiltIn::LocalInvocationId => [index % x, index / x % y, index / x / y],
                    BuiltIn::WorkgroupId => [group, 0, 0],
                    BuiltIn::WorkgroupSize => job.shape,
                    BuiltIn::SubgroupId => [id as u32; 3],
                    BuiltIn::SubgroupLocalInvocationId => [lane as u32; 3],
                    BuiltIn::SubgroupSize if program.is_kernel => {
                        [(live | padding).count_ones(); 3]
                    }
                    BuiltIn::SubgroupSize | BuiltIn::SubgroupMaxSize => [layout.reported_width; 3],
                    BuiltIn::NumSubgroups => [layout.reported_count; 3],
                    _ => return None,
                })
            };
            for part in (0..place.count.min(3)).filter(|_| value(0).is_some()) {
                this.set(place.first + part, 0, |_, lane| {
                    value(lane).map_or(0, |v| v[part].into())
                });
            }
        }
        // A kernel's parameters are the two buffers.
        let parameters =
            program.steps[program.entry + 1..].iter().take_while(|s| s.op == Op::FunctionParameter);
        for (parameter, buffer) in parameters.zip([INPUT_BUFFER, OUTPUT_BUFFER]) {
            this.set(parameter.result.first, 0, |_, _| buffer << 32);
        }
        this
    }

    pub fn get(&self, register: usize, lane: usize) -> u64 {
        self.values[register * self.width + lane]
    }

    /// Sets a register in the active lanes.
    pub fn set(
        &mut self,
        register: usize,
        undefined: Mask,
        mut value: impl FnMut(&Self, usize) -> u64,
    ) {
        for lane in lanes(self.active) {
            self.values[register * self.width + lane] = value(self, lane);
        }
        self.undefined[register] =
            self.undefined[register] & !self.active | undefined & self.active;
    }

    fn copy(&mut self, to: usize, from: usize, count: usize) {
        for (to, from) in (to..to + count).zip(from..) {
            self.set(to, self.undefined[from], |this, lane| this.get(from, lane));
        }
    }

    /// An undefined value may be computed with, but must not have an effect.
    pub fn require_defined(&self, register: usize, purpose: &str) -> Result<(), String> {
        match lanes(self.undefined[register] & self.active).next() {
            None => Ok(()),
            Some(lane) => Err(format!(
                "use of a dead lane's value, or another undefined one, as {purpose}: lane {lane} of subgroup {}",
                self.id
            )),
        }
    }

    /// The active lanes in which a register is not 0.
    pub fn truth(&self, register: usize) -> Mask {
        lanes(self.active)
            .fold(0, |mask, lane| mask | Mask::from(self.get(register, lane) != 0) << lane)
    }

    /// Runs to the next workgroup barrier, or to the end.
    pub fn run(&mut self, memory: &mut Memory) -> Result<Stop, String> {
        for _ in 0..MAX_STEPS {
            let step = self.program.steps.get(self.next).ok_or("a function has no end")?;
            self.next += 1;
            match step.op {
                Op::Label => self.label = step.words[0],
                Op::Function
                | Op::FunctionParameter
                | Op::Phi
                | Op::SelectionMerge
                | Op::LoopMerge => {}
                Op::FunctionCall => self.call(step)?,
                Op::Branch | Op::BranchConditional | Op::Return | Op::ReturnValue => {
                    self.leave_block(step)?;
                    if !self.resume() {
                        return Ok(Stop::End);
                    }
                }
                Op::ControlBarrier => {
                    if let Some(stop) = self.barrier(step, memory)? {
                        return Ok(stop);
                    }
                }
                Op::Load
                | Op::Store
                | Op::AtomicStore
                | Op::AtomicIAdd
                | Op::AtomicUMax
                | Op::AtomicOr
                | Op::AtomicXor => {
                    self.access(step, memory)?;
                }
                _ => self.compute(step, memory)?,
            }
        }
        Err("the module does not terminate".to_owned())
    }

    fn target(&self, id: u32) -> Result<usize, String> {
        self.program.targets.get(&id).copied().ok_or_else(|| format!("%{id} is not defined"))
    }

    fn call(&mut self, step: &Step) -> Result<(), String> {
        let start = self.target(step.words[0])?;
        for (parameter, argument) in self.program.steps[start + 1..].iter().zip(&step.places[1..]) {
            self.copy(parameter.result.first, argument.first, argument.count);
        }
        self.frames.push(Frame {
            call: Some((self.next - 1, self.active, self.label)),
            waiting: Vec::new(),
        });
        self.next = start;
        Ok(())
    }

    fn leave_block(&mut self, step: &Step) -> Result<(), String> {
        match step.op {
            Op::Branch => self.jump(step.words[0], self.active),
            Op::BranchConditional => {
                self.require_defined(step.places[0].first, "a branch condition")?;
                let (all, taken) = (self.active, self.truth(step.places[0].first));
                self.jump(step.words[1], taken)?;
                self.jump(step.words[2], all & !taken)
            }
            _ => {
                let call = self.frames.last().and_then(|frame| frame.call);
                if let Some(((call, ..), value)) = call.zip(step.places.first()) {
                    self.copy(self.program.steps[call].result.first, value.first, value.count);
                }
                Ok(())
            }
        }
    }

    /// Gives a block's phis their values, all at once, and queues the lanes there.
    fn jump(&mut self, label: u32, mask: Mask) -> Result<(), String> {
        if mask == 0 {
            return Ok(());
        }
        self.active = mask;
        let (start, mut moves) = (self.target(label)?, Vec::new());
        for phi in self.program.steps[start + 1..].iter().take_while(|step| step.op == Op::Phi) {
            let edge = phi.words.chunks(2).position(|edge| edge.last() == Some(&self.label));
            let from = phi.places[2 * edge.ok_or("a phi lacks an edge")?];
            for (to, from) in (phi.result.first..).zip(from.first..from.first + from.count) {
                moves.push((
                    to,
                    self.undefined[from],
                    self.values[from * self.width..][..self.width].to_vec(),
                ));
            }
        }
        for (to, undefined, values) in moves {
            self.set(to, undefined, |_, lane| values[lane]);
        }
        let waiting =
            &mut self.frames.last_mut().ok_or("a branch is outside any function")?.waiting;
        match waiting.iter_mut().find(|(block, _)| *block == start) {
            Some((_, others)) => *others |= mask,
            None => waiting.push((start, mask)),
        }
        Ok(())
    }

    /// Moves to the earliest waiting block, or back to the caller. False at the end.
    fn resume(&mut self) -> bool {
        let Some(frame) = self.frames.last_mut() else { return false };
        frame.waiting.sort_unstable_by_key(|(block, _)| std::cmp::Reverse(*block));
        if let Some(earliest) = frame.waiting.pop() {
            (self.next, self.active) = earliest;
            return true;
        }
        let Some((call, mask, label)) = self.frames.pop().and_then(|frame| frame.call) else {
            return false;
        };
        (self.next, self.active, self.label) = (call + 1, mask, label);
        true
    }

    fn barrier(&mut self, step: &Step, memory: &mut Memory) -> Result<Option<Stop>, String> {
        let lane = self.active.trailing_zeros() as usize;
        let [scope, memory_scope, semantics] =
            [0, 1, 2].map(|at| self.get(step.places[at].first, lane) as u32);
        let semantics = MemorySemantics::from_bits_retain(semantics);
        let publishes = MemorySemantics::MAKE_AVAILABLE | MemorySemantics::MAKE_VISIBLE;
        let orders_memory = semantics.contains(MemorySemantics::WORKGROUP_MEMORY)
            && semantics.intersects(
                MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::SEQUENTIALLY_CONSISTENT,
            )
            && (semantics.contains(publishes) || !self.program.has_vulkan_memory_model)
            && memory_scope <= scope;
        let is_subgroup = scope == Scope::Subgroup as u32;
        if self.active != self.live && (!is_subgroup || self.program.is_kernel) {
            return Err(format!(
                "divergent barrier: only some lanes of subgroup {} reach it",
                self.id
            ));
        }
        if is_subgroup {
            memory.counts.subgroup_barriers += 1;
            self.epoch += u32::from(orders_memory);
            return Ok(None);
        }
        let calls = self.frames.iter().filter_map(|frame| frame.call);
        let place = calls.fold(self.next, |hash, (call, ..)| hash.wrapping_mul(1_000_003) ^ call);
        Ok(Some(Stop::Barrier { place, orders_memory }))
    }

    fn access(&mut self, step: &Step, memory: &mut Memory) -> Result<(), String> {
        let pointer = step.places[0];
        let (access, operand, flags_at) = match step.op {
            Op::Load => (Access::Read, None, 1),
            Op::Store => (Access::Write, Some(step.places[1]), 2),
            _ => (Access::Atomic, Some(step.places[3]), 0),
        };
        // Variables of one invocation are registers.
        if pointer.bits != POINTER_BITS {
            let (to, from) = operand.map_or((step.result, pointer), |value| (pointer, value));
            self.copy(to.first, from.first, from.count);
            return Ok(());
        }
        self.require_defined(pointer.first, "an address")?;
        operand.map_or(Ok(()), |value| self.require_defined(value.first, "a value to store"))?;
        let flags = step.words.get(flags_at).copied().unwrap_or(0);
        let is_private =
            access != Access::Atomic && flags & MemoryAccess::NON_PRIVATE_POINTER.bits() == 0;
        for lane in lanes(self.active) {
            let address = self.get(pointer.first, lane);
            if is_private && self.program.has_vulkan_memory_model && Memory::is_shared(address) {
                return Err("a private access to shared memory, which no barrier orders".to_owned());
            }
            let value = operand.map_or(0, |value| self.get(value.first, lane));
            let actor = Actor { subgroup: self.id, lane: lane as u32, subgroup_epoch: self.epoch };
            let word = memory.access(address, access, actor, |old| match step.op {
                Op::Load => old,
                Op::Store | Op::AtomicStore => Some(value),
                Op::AtomicIAdd => Some((old? + value) & ones(32)),
                Op::AtomicUMax => Some(old?.max(value)),
                Op::AtomicOr => Some(old? | value),
                _ => Some(old? ^ value),
            })?;
            // No body uses an atomic's result, so it stays undefined.
            if step.op == Op::Load {
                self.values[step.result.first * self.width + lane] = word;
                self.undefined[step.result.first] &= !(1 << lane);
            }
        }
        Ok(())
    }

    fn compute(&mut self, step: &Step, memory: &mut Memory) -> Result<(), String> {
        let (to, a) = (step.result, step.places.first().copied().unwrap_or_default());
        let last = step.places.last().copied().unwrap_or_default();
        match step.op {
            Op::CompositeExtract => self.copy(to.first, a.first + step.words[1] as usize, 1),
            Op::CompositeConstruct => {
                step.places.iter().fold(to.first, |at, part| {
                    self.copy(at, part.first, part.count);
                    at + part.count
                });
            }
            // Every buffer and shared variable is one array of words.
            Op::AccessChain | Op::InBoundsPtrAccessChain => {
                let offset = |this: &Self, lane| this.get(last.first, lane).min(u32::MAX.into());
                self.set(to.first, self.undefined[last.first], |this, lane| {
                    this.get(a.first, lane) + offset(this, lane)
                });
            }
            Op::Select => (0..to.count).for_each(|part| {
                let (condition, yes, no) = (
                    a.first + part.min(a.count - 1),
                    step.places[1].first + part,
                    last.first + part,
                );
                let chosen = self.truth(condition);
                let undefined = self.undefined[condition]
                    | self.undefined[yes] & chosen
                    | self.undefined[no] & !chosen;
                self.set(to.first + part, undefined, |this, lane| {
                    this.get(if chosen >> lane & 1 == 1 { yes } else { no }, lane)
                });
            }),
            Op::Bitcast => self.bitcast(to, a),
            op => {
                let Some(function) = arithmetic::function(op) else {
                    return self.exchange(step, &mut memory.counts);
                };
                for part in 0..to.count {
                    let (x, y) = (a.first + part, last.first + part.min(last.count - 1));
                    let mut undefined = self.undefined[x] | self.undefined[y];
                    if let Op::UDiv | Op::UMod = op {
                        undefined |= !self.truth(y);
                    }
                    self.set(to.first + part, undefined, |this, lane| {
                        function(this.get(x, lane), this.get(y, lane), a.bits, to.bits)
                            & ones(to.bits)
                    });
                }
            }
        }
        Ok(())
    }

    fn bitcast(&mut self, to: Place, from: Place) {
        if to.count == from.count {
            return self.copy(to.first, from.first, to.count);
        }
        // Only values of at most 64 bits change their number of components.
        let parts = || (0..from.count as u32).zip(from.first..);
        let undefined = parts().fold(0, |mask, (_, register)| mask | self.undefined[register]);
        for part in 0..to.count {
            self.set(to.first + part, undefined, |this, lane| {
                let whole = parts().fold(0, |bits, (n, register)| {
                    bits | this.get(register, lane).wrapping_shl(n * from.bits)
                });
                whole.wrapping_shr(part as u32 * to.bits) & ones(to.bits)
            });
        }
    }
}
