//! One subgroup's registers: a value for each lane, and which of them are undefined.

use super::{
    decode::{INPUT_BUFFER, OUTPUT_BUFFER, Program},
    layout::Layout,
};
use crate::backend::device::Job;
use rspirv::spirv::{BuiltIn, Op};

/// One bit per lane.
pub type Mask = u128;

pub fn lanes(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// The lanes below `end`.
pub fn below(end: usize) -> Mask {
    Mask::MAX.checked_shl(end as u32).map_or(Mask::MAX, |above| !above)
}

pub struct Registers {
    pub subgroup: u32,
    pub width: usize,
    pub reported_width: usize,
    values: Vec<u64>,
    pub undefined: Vec<Mask>,
    pub live: Mask,
    /// Lanes that are not running, and that the driver treats as if they were.
    pub padding: Mask,
    pub active: Mask,
}

impl Registers {
    pub fn new(program: &Program, job: &Job, layout: &Layout, group: u32, id: usize) -> Self {
        let members = &layout.subgroups[id];
        let live =
            members.iter().rev().fold(0, |mask, lane| mask << 1 | Mask::from(lane.is_some()));
        let padding = if layout.pads_short_subgroup { below(members.len()) & !live } else { 0 };
        let mut this = Self {
            subgroup: id as u32,
            width: members.len(),
            reported_width: layout.reported_width as usize,
            values: vec![0; program.registers * members.len()],
            undefined: vec![Mask::MAX; program.registers],
            live,
            padding,
            active: live,
        };
        program.constants.iter().for_each(|&(register, value)| this.set(register, 0, |_, _| value));
        let ([x, y, z], all) = (job.shape, below(layout.reported_width as usize));
        for &(place, builtin) in &program.builtins {
            let value = |lane: usize| {
                let (index, words) = (members[lane].unwrap_or(0), |mask: Mask| {
                    [0, 32, 64, 96].map(|at| (mask >> at) as u32)
                });
                Some(match builtin {
                    BuiltIn::LocalInvocationIndex => [index; 4],
                    BuiltIn::LocalInvocationId => [index % x, index / x % y, index / x / y, 0],
                    BuiltIn::GlobalInvocationId => {
                        [group * x + index % x, index / x % y, index / x / y, 0]
                    }
                    BuiltIn::WorkgroupId => [group, 0, 0, 0],
                    BuiltIn::WorkgroupSize => [x, y, z, 0],
                    BuiltIn::SubgroupId => [id as u32; 4],
                    BuiltIn::SubgroupLocalInvocationId => [lane as u32; 4],
                    BuiltIn::SubgroupSize if program.is_kernel => {
                        [(live | padding).count_ones(); 4]
                    }
                    BuiltIn::SubgroupSize | BuiltIn::SubgroupMaxSize => [layout.reported_width; 4],
                    BuiltIn::NumSubgroups => [layout.reported_count; 4],
                    BuiltIn::SubgroupEqMask => words(1 << lane),
                    BuiltIn::SubgroupGeMask => words(all & !below(lane)),
                    BuiltIn::SubgroupGtMask => words(all & !below(lane + 1)),
                    BuiltIn::SubgroupLeMask => words(below(lane + 1)),
                    BuiltIn::SubgroupLtMask => words(below(lane)),
                    _ => return None,
                })
            };
            for part in (0..place.count.min(4)).filter(|_| value(0).is_some()) {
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

    pub fn is_defined(&self, register: usize, lane: usize) -> bool {
        self.undefined[register] >> lane & 1 == 0
    }

    pub fn set_lane(&mut self, register: usize, lane: usize, value: u64, is_defined: bool) {
        self.values[register * self.width + lane] = value;
        self.undefined[register] =
            self.undefined[register] & !(1 << lane) | Mask::from(!is_defined) << lane;
    }

    /// Sets a register in the active lanes.
    pub fn set(
        &mut self,
        register: usize,
        undefined: Mask,
        mut value: impl FnMut(&Self, usize) -> u64,
    ) {
        let first = register * self.width;
        // The usual case, and several times faster than walking the mask.
        if self.active == below(self.width) {
            for lane in 0..self.width {
                self.values[first + lane] = value(self, lane);
            }
        } else {
            for lane in lanes(self.active) {
                self.values[first + lane] = value(self, lane);
            }
        }
        self.undefined[register] =
            self.undefined[register] & !self.active | undefined & self.active;
    }

    pub fn copy(&mut self, to: usize, from: usize, count: usize) {
        for (to, from) in (to..to + count).zip(from..) {
            self.set(to, self.undefined[from], |this, lane| this.get(from, lane));
        }
    }

    /// Copies registers as if all at once.
    pub fn copy_together(&mut self, moves: &[(usize, usize)]) {
        let old = |from: usize| {
            (self.undefined[from], self.values[from * self.width..][..self.width].to_vec())
        };
        let saved: Vec<_> = moves.iter().map(|(to, from)| (*to, old(*from))).collect();
        saved
            .into_iter()
            .for_each(|(to, (undefined, values))| self.set(to, undefined, |_, lane| values[lane]));
    }

    /// An undefined value may be computed with, but must not have an effect.
    pub fn require_defined(&self, register: usize, purpose: &str) -> Result<(), String> {
        match lanes(self.undefined[register] & self.active).next() {
            None => Ok(()),
            Some(lane) => Err(format!(
                "use of a dead lane's value, or another undefined one, as {purpose}: lane {lane} of subgroup {}",
                self.subgroup
            )),
        }
    }

    /// The active lanes in which a register has a value that passes a test.
    pub fn lanes_where(&self, register: usize, test: impl Fn(u64) -> bool) -> Mask {
        lanes(self.active)
            .fold(0, |mask, lane| mask | Mask::from(test(self.get(register, lane))) << lane)
    }

    pub fn truth(&self, register: usize) -> Mask {
        self.lanes_where(register, |value| value != 0)
    }
}
