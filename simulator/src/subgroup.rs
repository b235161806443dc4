//! One subgroup's control flow.
//!
//! In a layout that reconverges, the earliest waiting block always runs next. Structured code puts
//! a merge block after the blocks that it merges, so lanes that have diverged meet again there. In
//! any other layout, each set of diverged lanes runs on alone until it reaches a barrier.

use super::{
    access::{self, Memory},
    builtins::{self, Position},
    compute, exchange,
    observer::Observer,
    program::{Program, Space, Step},
    registers::{Mask, Registers, lanes},
    shared::Meeting,
};
use rspirv::spirv::{MemorySemantics, Op, Scope};

/// Far more steps than any case runs between two stops.
const MAX_STEPS: u64 = 20_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Barrier {
    /// A hash of the barrier's position and of the calls that led to it.
    identity: usize,
    pub orders_memory: bool,
    is_subgroup: bool,
}

/// Why a subgroup has stopped running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    Barrier(Barrier),
    /// Its next step is an atomic on a buffer. Workgroups talk to each other only through those, so
    /// this is where a schedule may let another one run.
    Atomic,
    End,
}

/// A call instruction that has not returned yet.
#[derive(Clone, Copy)]
struct Call {
    position: usize,
    lanes: Mask,
    /// The label of the block that holds it.
    label: u32,
}

/// A function in progress.
#[derive(Clone, Default)]
struct Frame {
    /// The entry point has no call.
    call: Option<Call>,
    /// Lanes that wait to run a block, by the block's position.
    waiting: Vec<(usize, Mask)>,
}

/// Where some lanes are in the program.
#[derive(Clone)]
struct Cursor {
    next: usize,
    label: u32,
    frames: Vec<Frame>,
}

pub struct Subgroup<'a> {
    program: &'a Program,
    registers: Registers<'a>,
    cursor: Cursor,
    reconverges: bool,
    /// Lanes that have diverged from the running ones, and will not meet them before a barrier.
    diverged: Vec<(Mask, Cursor)>,
    /// Where the lanes that have already stopped are, and which they are.
    arrived: Option<(Stop, Mask)>,
    /// The subgroup has stopped before its next step, and must not stop there again.
    has_paused: bool,
    /// The number of subgroup barriers so far.
    epoch: u32,
    /// Each lane's last subgroup barrier.
    meetings: Vec<Meeting>,
}

impl<'a> Subgroup<'a> {
    pub fn new(program: &'a Program, position: &Position) -> Self {
        Self {
            program,
            registers: builtins::starting_registers(program, position),
            cursor: Cursor { next: program.entry, label: 0, frames: vec![Frame::default()] },
            reconverges: position.layout.reconverges,
            diverged: Vec::new(),
            arrived: None,
            has_paused: false,
            epoch: 0,
            meetings: vec![Meeting::default(); program.width],
        }
    }

    fn divergent_barrier(&self) -> String {
        let subgroup = self.registers.subgroup;
        format!("divergent barrier: only some lanes of subgroup {subgroup} reach it")
    }

    /// Runs until every lane is at a workgroup barrier or has ended, or until an atomic on a buffer.
    pub fn run(
        &mut self,
        memory: &mut Memory,
        observer: &mut impl Observer,
    ) -> Result<Stop, String> {
        loop {
            let stop = self.run_active_lanes(memory, observer)?;
            if stop == Stop::Atomic {
                return Ok(stop);
            }
            let (first_stop, earlier) = self.arrived.take().unwrap_or((stop, 0));
            if first_stop != stop {
                return Err(self.divergent_barrier());
            }
            let arrived = earlier | self.registers.active;
            if let Some((mask, cursor)) = self.diverged.pop() {
                self.arrived = Some((stop, arrived));
                self.registers.active = mask;
                self.cursor = cursor;
                continue;
            }
            self.registers.active = arrived;
            match stop {
                Stop::Barrier(_) if arrived != self.registers.live => {
                    return Err(self.divergent_barrier());
                }
                Stop::Barrier(barrier) if barrier.is_subgroup => self.meet(barrier, memory),
                _ => return Ok(stop),
            }
        }
    }

    /// Passes a subgroup barrier.
    fn meet(&mut self, barrier: Barrier, memory: &mut Memory) {
        memory.counts.subgroup_barriers += 1;
        self.epoch += 1;
        let peers = if self.reconverges { self.registers.live } else { self.registers.active };
        if barrier.orders_memory {
            lanes(peers)
                .for_each(|lane| self.meetings[lane] = Meeting { epoch: self.epoch, peers });
        }
    }

    fn run_active_lanes(
        &mut self,
        memory: &mut Memory,
        observer: &mut impl Observer,
    ) -> Result<Stop, String> {
        for _ in 0..MAX_STEPS {
            let position = self.cursor.next;
            let step = self.program.steps.get(position).ok_or("a function has no end")?;
            self.cursor.next += 1;
            match step.op {
                Op::Label => {
                    self.cursor.label = step.words[0];
                    observer.block(position);
                }
                Op::Function | Op::FunctionParameter | Op::Phi | Op::LoopMerge => {}
                Op::MemoryBarrier => {}
                Op::Unreachable => return Err("OpUnreachable was reached".to_owned()),
                Op::FunctionCall => self.call(step)?,
                Op::Branch | Op::BranchConditional | Op::Switch | Op::Return | Op::ReturnValue => {
                    if matches!(step.op, Op::BranchConditional | Op::Switch) {
                        observer.branch(position, step, &self.registers);
                    }
                    self.leave_block(step)?;
                    if !self.resume() {
                        return Ok(Stop::End);
                    }
                }
                Op::ControlBarrier => {
                    let barrier = self.barrier(step);
                    // A Shader's subgroup barrier waits only for the lanes that are together.
                    if !barrier.is_subgroup || self.program.is_kernel {
                        return Ok(Stop::Barrier(barrier));
                    }
                    self.meet(barrier, memory);
                }
                Op::ArrayLength => memory.array_length(&mut self.registers, step)?,
                _ if step.accesses_memory() => {
                    if self.pauses_before(step) {
                        observer.before_atomic(position, step, &self.registers);
                        self.cursor.next = position;
                        return Ok(Stop::Atomic);
                    }
                    self.access(position, memory, observer)?;
                }
                _ if compute::rearrange(&mut self.registers, step) => {}
                op => {
                    observer.compute(position, step, &mut self.registers);
                    match exchange::is_exchange(op) {
                        true => exchange::run(&mut self.registers, step, memory.counts)?,
                        false => compute::run(&mut self.registers, step)?,
                    }
                }
            }
        }
        Err("the module does not terminate".to_owned())
    }

    /// True the first time that the subgroup comes to an atomic on a buffer, and false when it resumes.
    fn pauses_before(&mut self, step: &Step) -> bool {
        if step.is_atomic() && matches!(access::space(&self.registers, step), Space::Buffer(_)) {
            self.has_paused = !self.has_paused;
        }
        self.has_paused
    }

    fn access(
        &mut self,
        position: usize,
        memory: &mut Memory,
        observer: &mut impl Observer,
    ) -> Result<(), String> {
        let step = &self.program.steps[position];
        let registers = &mut self.registers;
        registers.require_defined(step.operands[0].first, "an address")?;
        let space = access::space(registers, step);
        if space != Space::Registers {
            observer.access(position, step, registers, memory.buffers);
        }
        match space {
            Space::Registers => access::variable(registers, step),
            Space::Shared(_) => memory.access_shared(registers, step, &self.meetings),
            Space::Buffer(slot) => memory.access_buffer(registers, step, slot),
        }
    }

    fn call(&mut self, step: &Step) -> Result<(), String> {
        let start = self.program.target(step.words[0])?;
        let parameters = &self.program.steps[start + 1..];
        for (parameter, argument) in parameters.iter().zip(&step.operands[1..]) {
            self.registers.copy(parameter.result.first, *argument);
        }
        let call = Call {
            position: self.cursor.next - 1,
            lanes: self.registers.active,
            label: self.cursor.label,
        };
        self.cursor.frames.push(Frame { call: Some(call), waiting: Vec::new() });
        self.cursor.next = start;
        Ok(())
    }

    /// Sends the active lanes to the blocks that they branch to, or gives the caller its result.
    fn leave_block(&mut self, step: &Step) -> Result<(), String> {
        let active = self.registers.active;
        let selector = step.operands.first().map_or(0, |place| place.first);
        match step.op {
            Op::Branch => self.branch(&[(step.words[0], active)]),
            Op::BranchConditional => {
                self.registers.require_defined(selector, "a branch condition")?;
                let taken = self.registers.truth(selector);
                self.branch(&[(step.words[1], taken), (step.words[2], active & !taken)])
            }
            Op::Switch => {
                self.registers.require_defined(selector, "a branch condition")?;
                let mut ways = vec![(step.words[1], active)];
                for &[value, label] in step.words[2..].as_chunks().0 {
                    let taken =
                        self.registers.lanes_where(selector, |found| found == u64::from(value));
                    ways[0].1 &= !taken;
                    ways.push((label, taken));
                }
                self.branch(&ways)
            }
            _ => {
                let call = self.cursor.frames.last().and_then(|frame| frame.call);
                if let Some((call, value)) = call.zip(step.operands.first()) {
                    let result = self.program.steps[call.position].result.first;
                    match active == call.lanes {
                        true => self.registers.copy(result, *value),
                        false => self.registers.assign(result, *value),
                    }
                }
                Ok(())
            }
        }
    }

    /// `ways` has the lanes that go to each label.
    fn branch(&mut self, ways: &[(u32, Mask)]) -> Result<(), String> {
        for (way, &(label, mask)) in ways.iter().filter(|(_, mask)| *mask != 0).enumerate() {
            let start = self.enter(label, mask)?;
            let frames = &mut self.cursor.frames;
            let waiting = &mut frames.last_mut().ok_or("a branch is outside any function")?.waiting;
            match waiting.iter_mut().find(|(block, _)| *block == start) {
                Some((_, others)) => *others |= mask,
                None if way == 0 || self.reconverges => waiting.push((start, mask)),
                None => {
                    let alone = |frame: &Frame| Frame { call: frame.call, waiting: Vec::new() };
                    let frames = frames.iter().map(alone).collect();
                    self.diverged.push((mask, Cursor { next: start, label, frames }));
                }
            }
        }
        Ok(())
    }

    /// Gives a block's phis their values in some lanes, and returns the block's position.
    fn enter(&mut self, label: u32, mask: Mask) -> Result<usize, String> {
        self.registers.active = mask;
        let start = self.program.target(label)?;
        let mut moves = Vec::new();
        for phi in self.program.steps[start + 1..].iter().take_while(|step| step.op == Op::Phi) {
            let edge = phi.words.chunks(2).position(|edge| edge.last() == Some(&self.cursor.label));
            let value = phi.operands[2 * edge.ok_or("a phi lacks an edge")?];
            moves.extend(phi.result.registers().zip(value.registers()));
        }
        self.registers.assign_together(&moves);
        Ok(start)
    }

    /// Moves to the earliest waiting block, or back to the caller. Returns false at the end.
    fn resume(&mut self) -> bool {
        let Some(frame) = self.cursor.frames.last_mut() else { return false };
        frame.waiting.sort_unstable_by_key(|(block, _)| std::cmp::Reverse(*block));
        if let Some((block, mask)) = frame.waiting.pop() {
            self.cursor.next = block;
            self.registers.active = mask;
            return true;
        }
        let Some(call) = self.cursor.frames.pop().and_then(|frame| frame.call) else {
            return false;
        };
        self.cursor.next = call.position + 1;
        self.cursor.label = call.label;
        if self.reconverges {
            self.registers.active = call.lanes;
        }
        true
    }

    fn barrier(&self, step: &Step) -> Barrier {
        /// Any large odd number spreads the positions over the hash.
        const MIXER: usize = 1_000_003;
        let [scope, memory_scope, semantics] =
            [0, 1, 2].map(|at| self.registers.first(step.operands[at].first) as u32);
        let semantics = MemorySemantics::from_bits_retain(semantics);
        let ordering = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::SEQUENTIALLY_CONSISTENT;
        let publishing = MemorySemantics::MAKE_AVAILABLE | MemorySemantics::MAKE_VISIBLE;
        let publishes = semantics.contains(publishing) || !self.program.has_vulkan_memory_model;
        // A wider scope has a lower number.
        let covers_scope = memory_scope <= scope;
        let calls = self.cursor.frames.iter().filter_map(|frame| frame.call);
        Barrier {
            identity: calls
                .fold(self.cursor.next, |hash, call| hash.wrapping_mul(MIXER) ^ call.position),
            orders_memory: semantics.contains(MemorySemantics::WORKGROUP_MEMORY)
                && semantics.intersects(ordering)
                && publishes
                && covers_scope,
            is_subgroup: scope == Scope::Subgroup as u32,
        }
    }
}
