//! One subgroup's control flow and memory accesses.
//!
//! Where the layout reconverges, lanes that have parted meet again because the earliest waiting
//! block always runs next, and in structured code a merge block comes after what it merges. Where
//! it does not, each part runs on alone until it reaches a barrier that the others must reach too.

use super::{
    arithmetic::ones,
    compute,
    decode::{Program, REGISTERS, Step},
    exchange,
    layout::Layout,
    memory::{Access, Actor, Content, Memory},
    registers::{Mask, Registers, lanes},
};
use crate::backend::device::Job;
use rspirv::spirv::{MemoryAccess, MemorySemantics, Op, Scope};

/// Far more than any case runs between two barriers.
const MAX_STEPS: u64 = 20_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    /// `place` is a hash of the barrier's position and the calls that led to it.
    Barrier {
        place: usize,
        orders_memory: bool,
        is_subgroup: bool,
    },
    End,
}

/// A call in progress.
#[derive(Clone, Default)]
struct Frame {
    /// The call instruction, with the lanes that made it and the block that holds it.
    call: Option<(usize, Mask, u32)>,
    /// Lanes that wait to run a block, by its position.
    waiting: Vec<(usize, Mask)>,
}

/// Where some lanes are.
#[derive(Clone)]
struct Cursor {
    next: usize,
    label: u32,
    frames: Vec<Frame>,
}

pub struct Subgroup<'a> {
    program: &'a Program,
    own: Registers,
    at: Cursor,
    reconverges: bool,
    /// Lanes that have parted from those that run now, for good.
    parted: Vec<(Mask, Cursor)>,
    /// How many subgroup barriers there have been, and each lane's last with those that it met there.
    epoch: u32,
    met: Vec<(u32, Mask)>,
}

impl<'a> Subgroup<'a> {
    pub fn new(program: &'a Program, job: &Job, layout: &Layout, group: u32, id: usize) -> Self {
        let own = Registers::new(program, job, layout, group, id);
        let at = Cursor { next: program.entry, label: 0, frames: vec![Frame::default()] };
        Self {
            program,
            met: vec![(0, 0); own.width],
            own,
            at,
            reconverges: layout.reconverges,
            parted: vec![],
            epoch: 0,
        }
    }

    fn divergent(&self) -> String {
        format!("divergent barrier: only some lanes of subgroup {} reach it", self.own.subgroup)
    }

    /// Runs every lane to the next workgroup barrier, or to the end.
    pub fn run(&mut self, memory: &mut Memory) -> Result<Stop, String> {
        loop {
            let (stop, mut arrived) = (self.run_part(memory)?, self.own.active);
            while let Some((mask, cursor)) = self.parted.pop() {
                (self.own.active, self.at) = (mask, cursor);
                if self.run_part(memory)? != stop {
                    return Err(self.divergent());
                }
                arrived |= self.own.active;
            }
            self.own.active = arrived;
            match stop {
                Stop::Barrier { .. } if arrived != self.own.live => return Err(self.divergent()),
                Stop::Barrier { is_subgroup: true, orders_memory, .. } => {
                    self.meet(orders_memory, memory)
                }
                _ => return Ok(stop),
            }
        }
    }

    fn meet(&mut self, orders_memory: bool, memory: &mut Memory) {
        memory.counts.subgroup_barriers += 1;
        self.epoch += 1;
        let present = if self.reconverges { self.own.live } else { self.own.active };
        lanes(present)
            .filter(|_| orders_memory)
            .for_each(|lane| self.met[lane] = (self.epoch, present));
    }

    fn run_part(&mut self, memory: &mut Memory) -> Result<Stop, String> {
        for _ in 0..MAX_STEPS {
            let step = self.program.steps.get(self.at.next).ok_or("a function has no end")?;
            self.at.next += 1;
            match step.op {
                Op::Label => self.at.label = step.words[0],
                Op::Function
                | Op::FunctionParameter
                | Op::Phi
                | Op::SelectionMerge
                | Op::LoopMerge
                | Op::MemoryBarrier => {}
                Op::FunctionCall => self.call(step)?,
                Op::Branch | Op::BranchConditional | Op::Switch | Op::Return | Op::ReturnValue => {
                    self.leave_block(step)?;
                    if !self.resume() {
                        return Ok(Stop::End);
                    }
                }
                Op::ControlBarrier => match self.barrier(step) {
                    // A Shader's subgroup barrier waits only for the lanes that are together.
                    Stop::Barrier { is_subgroup: true, orders_memory, .. }
                        if !self.program.is_kernel =>
                    {
                        self.meet(orders_memory, memory)
                    }
                    stop => return Ok(stop),
                },
                Op::ArrayLength => self.own.set(step.result.first, 0, |own, lane| {
                    memory.buffer_len(own.get(step.places[0].first, lane)) as u64
                }),
                Op::Load | Op::Store | Op::AtomicLoad | Op::AtomicStore => {
                    self.access(step, memory)?
                }
                Op::AtomicIAdd | Op::AtomicUMax | Op::AtomicOr | Op::AtomicXor => {
                    self.access(step, memory)?
                }
                _ if compute::run(&mut self.own, step) => {}
                _ => exchange::run(&mut self.own, step, &mut memory.counts)?,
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
            self.own.copy(parameter.result.first, argument.first, argument.count);
        }
        self.at.frames.push(Frame {
            call: Some((self.at.next - 1, self.own.active, self.at.label)),
            waiting: Vec::new(),
        });
        self.at.next = start;
        Ok(())
    }

    fn leave_block(&mut self, step: &Step) -> Result<(), String> {
        let (all, selector) = (self.own.active, step.places.first().map_or(0, |place| place.first));
        let mut ways = match step.op {
            Op::Branch => vec![(step.words[0], all)],
            Op::BranchConditional => vec![
                (step.words[1], self.own.truth(selector)),
                (step.words[2], all & !self.own.truth(selector)),
            ],
            Op::Switch => {
                let case = |&[value, label]: &[u32; 2]| {
                    (label, self.own.lanes_where(selector, |own| own == u64::from(value)))
                };
                let cases: Vec<_> = step.words[2..].as_chunks().0.iter().map(case).collect();
                [
                    vec![(step.words[1], cases.iter().fold(all, |rest, (_, taken)| rest & !taken))],
                    cases,
                ]
                .concat()
            }
            _ => {
                let call = self.at.frames.last().and_then(|frame| frame.call);
                if let Some(((call, ..), value)) = call.zip(step.places.first()) {
                    self.own.copy(self.program.steps[call].result.first, value.first, value.count);
                }
                return Ok(());
            }
        };
        if step.op != Op::Branch {
            self.own.require_defined(selector, "a branch condition")?;
        }
        ways.retain(|(_, mask)| *mask != 0);
        for (way, (label, mask)) in ways.into_iter().enumerate() {
            let start = self.enter(label, mask)?;
            let waiting =
                &mut self.at.frames.last_mut().ok_or("a branch is outside any function")?.waiting;
            match waiting.iter_mut().find(|(block, _)| *block == start) {
                Some((_, others)) => *others |= mask,
                None if way == 0 || self.reconverges => waiting.push((start, mask)),
                None => {
                    let frames = self
                        .at
                        .frames
                        .iter()
                        .map(|frame| Frame { call: frame.call, waiting: vec![] })
                        .collect();
                    self.parted.push((mask, Cursor { next: start, label, frames }));
                }
            }
        }
        Ok(())
    }

    /// Gives a block's phis their values in some lanes, and gives its position.
    fn enter(&mut self, label: u32, mask: Mask) -> Result<usize, String> {
        self.own.active = mask;
        let (start, mut moves) = (self.target(label)?, Vec::new());
        for phi in self.program.steps[start + 1..].iter().take_while(|step| step.op == Op::Phi) {
            let edge = phi.words.chunks(2).position(|edge| edge.last() == Some(&self.at.label));
            let from = phi.places[2 * edge.ok_or("a phi lacks an edge")?];
            moves.extend((phi.result.first..).zip(from.first..from.first + from.count));
        }
        self.own.copy_together(&moves);
        Ok(start)
    }

    /// Moves to the earliest waiting block, or back to the caller. False at the end.
    fn resume(&mut self) -> bool {
        let Some(frame) = self.at.frames.last_mut() else { return false };
        frame.waiting.sort_unstable_by_key(|(block, _)| std::cmp::Reverse(*block));
        if let Some(earliest) = frame.waiting.pop() {
            (self.at.next, self.own.active) = earliest;
            return true;
        }
        let Some((call, mask, label)) = self.at.frames.pop().and_then(|frame| frame.call) else {
            return false;
        };
        (self.at.next, self.at.label) = (call + 1, label);
        self.own.active = if self.reconverges { mask } else { self.own.active };
        true
    }

    fn barrier(&self, step: &Step) -> Stop {
        let lane = self.own.active.trailing_zeros() as usize;
        let [scope, memory_scope, semantics] =
            [0, 1, 2].map(|at| self.own.get(step.places[at].first, lane) as u32);
        let semantics = MemorySemantics::from_bits_retain(semantics);
        let publishes = MemorySemantics::MAKE_AVAILABLE | MemorySemantics::MAKE_VISIBLE;
        let orders_memory = semantics.contains(MemorySemantics::WORKGROUP_MEMORY)
            && semantics.intersects(
                MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::SEQUENTIALLY_CONSISTENT,
            )
            && (semantics.contains(publishes) || !self.program.has_vulkan_memory_model)
            && memory_scope <= scope;
        let calls = self.at.frames.iter().filter_map(|frame| frame.call);
        let place =
            calls.fold(self.at.next, |hash, (call, ..)| hash.wrapping_mul(1_000_003) ^ call);
        Stop::Barrier { place, orders_memory, is_subgroup: scope == Scope::Subgroup as u32 }
    }

    fn access(&mut self, step: &Step, memory: &mut Memory) -> Result<(), String> {
        let (access, data, flags_at) = match step.op {
            Op::Load => (Access::Read, step.result, 1),
            Op::Store => (Access::Write, step.places[1], 2),
            Op::AtomicLoad => (Access::Read, step.result, 0),
            _ => (Access::Atomic, step.places[3], 0),
        };
        let (own, pointer) = (&mut self.own, step.places[0].first);
        own.require_defined(pointer, "an address")?;
        let flags = step.words.get(flags_at).copied().unwrap_or(0);
        let is_private = flags_at != 0 && flags & MemoryAccess::NON_PRIVATE_POINTER.bits() == 0;
        for (lane, register) in lanes(own.active)
            .flat_map(|lane| (data.first..data.first + data.count).map(move |at| (lane, at)))
        {
            let address = own.get(pointer, lane) + (register - data.first) as u64;
            if address >> 32 == REGISTERS {
                let variable = Some(address as u32 as usize)
                    .filter(|at| *at < own.undefined.len())
                    .ok_or("out-of-bounds access to a variable")?;
                let (to, from) = if access == Access::Read {
                    (register, variable)
                } else {
                    (variable, register)
                };
                own.set_lane(to, lane, own.get(from, lane), own.is_defined(from, lane));
                continue;
            }
            if is_private && self.program.has_vulkan_memory_model && Memory::is_shared(address) {
                return Err("a private access to shared memory, which no barrier orders".to_owned());
            }
            let new = Content {
                bits: own.get(register, lane),
                is_defined: own.is_defined(register, lane),
            };
            let may_be_undefined = Memory::is_shared(address) || memory.takes_undefined;
            if access != Access::Read && !new.is_defined && !may_be_undefined {
                own.require_defined(register, "a value to store")?;
            }
            let (subgroup_epoch, peers) = self.met[lane];
            let actor = Actor { subgroup: own.subgroup, lane: lane as u32, subgroup_epoch, peers };
            let found = memory.access(address, access, actor, |old| {
                let bits = match step.op {
                    Op::Load | Op::AtomicLoad => return old,
                    Op::Store | Op::AtomicStore => return Some(new),
                    Op::AtomicIAdd => (old?.bits + new.bits) & ones(32),
                    Op::AtomicUMax => old?.bits.max(new.bits),
                    Op::AtomicOr => old?.bits | new.bits,
                    _ => old?.bits ^ new.bits,
                };
                Some(Content { bits, is_defined: old?.is_defined && new.is_defined })
            })?;
            // No body uses an atomic's result, so it stays undefined.
            if access == Access::Read {
                own.set_lane(register, lane, found.bits, found.is_defined);
            }
        }
        Ok(())
    }
}
