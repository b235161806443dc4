//! One subgroup's registers: a value for each lane, and which of those values are undefined.

use super::program::{FIRST_CONSTANT, Place, Program};

/// One bit per lane.
pub type Mask = u128;

pub const MAX_WIDTH: usize = Mask::BITS as usize;

/// The lanes of a mask, from the lowest.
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

/// The last thing that a value depends on. Only the timing model reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin(pub u32);

impl Origin {
    /// A compiler knows the value.
    pub const CONSTANT: Self = Self(0);
    /// The value is known only at run time, and waits for no buffer. Each greater origin is one of
    /// the subgroup's reads of a buffer, in order.
    pub const RUN_TIME: Self = Self(1);
}

pub struct Registers<'a> {
    pub subgroup: u32,
    pub width: usize,
    /// What the subgroup says that its width is.
    pub reported_width: usize,
    /// The lanes that hold an invocation.
    pub live: Mask,
    /// Lanes that hold no invocation, and that the driver treats as if they did.
    pub padding: Mask,
    /// The lanes that run the present step.
    pub active: Mask,
    constants: &'a [u64],
    /// A row of `width` values for each register.
    values: Vec<u64>,
    undefined: Vec<Mask>,
    origins: Vec<Origin>,
    /// A row in which a result is built before its active lanes are kept.
    spare: Vec<u64>,
    /// Every lane of a row.
    whole: Mask,
}

impl<'a> Registers<'a> {
    /// Every register starts undefined.
    pub fn new(program: &'a Program, subgroup: u32, live: Mask) -> Self {
        let width = program.width;
        Self {
            subgroup,
            width,
            reported_width: width,
            live,
            padding: 0,
            active: live,
            constants: &program.constants,
            values: vec![0; program.register_count * width],
            undefined: vec![Mask::MAX; program.register_count],
            origins: vec![Origin::RUN_TIME; program.register_count],
            spare: vec![0; width],
            whole: below(width),
        }
    }

    /// The number of registers that can be written.
    pub fn count(&self) -> usize {
        self.undefined.len()
    }

    #[inline]
    pub fn row(&self, register: usize) -> &[u64] {
        match register.checked_sub(FIRST_CONSTANT) {
            Some(constant) => &self.constants[constant * self.width..][..self.width],
            None => &self.values[register * self.width..][..self.width],
        }
    }

    #[inline]
    pub fn get(&self, register: usize, lane: usize) -> u64 {
        self.row(register)[lane]
    }

    pub fn first_active_lane(&self) -> usize {
        self.active.trailing_zeros() as usize
    }

    /// A register's value in the first active lane.
    pub fn first(&self, register: usize) -> u64 {
        self.get(register, self.first_active_lane())
    }

    /// The lanes in which a register is undefined. A constant has none.
    #[inline]
    pub fn undefined(&self, register: usize) -> Mask {
        self.undefined.get(register).copied().unwrap_or(0)
    }

    pub fn is_defined(&self, register: usize, lane: usize) -> bool {
        self.undefined(register) >> lane & 1 == 0
    }

    #[inline]
    pub fn origin(&self, register: usize) -> Origin {
        self.origins.get(register).copied().unwrap_or(Origin::CONSTANT)
    }

    /// The latest origin of any scalar of these values.
    pub fn latest_origin(&self, places: &[Place]) -> Origin {
        let registers = places.iter().flat_map(|place| place.registers());
        registers.fold(Origin::CONSTANT, |latest, register| latest.max(self.origin(register)))
    }

    pub fn set_origin(&mut self, place: Place, origin: Origin) {
        self.origins[place.registers()].fill(origin);
    }

    pub fn set_lane(&mut self, register: usize, lane: usize, value: u64, is_defined: bool) {
        self.values[register * self.width + lane] = value;
        let others = self.undefined[register] & !(1 << lane);
        self.undefined[register] = others | Mask::from(!is_defined) << lane;
    }

    /// Sets a register in the active lanes, from a function that fills a whole row.
    #[inline]
    pub fn set_row(
        &mut self,
        register: usize,
        undefined: Mask,
        fill: impl FnOnce(&Self, &mut [u64]),
    ) {
        let mut row = std::mem::take(&mut self.spare);
        fill(self, &mut row);
        let target = &mut self.values[register * self.width..][..self.width];
        if self.active == self.whole {
            target.copy_from_slice(&row);
        } else {
            lanes(self.active).for_each(|lane| target[lane] = row[lane]);
        }
        self.spare = row;
        self.mark_undefined(register, undefined);
    }

    /// Sets a register in the active lanes, from a function that is called for each of them in order.
    pub fn set(
        &mut self,
        register: usize,
        undefined: Mask,
        mut value: impl FnMut(&Self, usize) -> u64,
    ) {
        self.set_row(register, undefined, |this, row| {
            // This is the usual case, and several times faster than walking the mask.
            if this.active == this.whole {
                row.iter_mut().enumerate().for_each(|(lane, slot)| *slot = value(this, lane));
            } else {
                lanes(this.active).for_each(|lane| row[lane] = value(this, lane));
            }
        });
    }

    #[inline]
    fn mark_undefined(&mut self, register: usize, undefined: Mask) {
        let inactive = self.undefined[register] & !self.active;
        self.undefined[register] = inactive | undefined & self.active;
    }

    /// Copies a value to the registers from `to`, in the active lanes.
    pub fn copy(&mut self, to: usize, from: Place) {
        for (to, from) in (to..).zip(from.registers()) {
            let undefined = self.undefined(from);
            if self.active == self.whole && from < FIRST_CONSTANT {
                let source = from * self.width;
                self.values.copy_within(source..source + self.width, to * self.width);
                self.undefined[to] = undefined;
            } else {
                self.set_row(to, undefined, |this, row| row.copy_from_slice(this.row(from)));
            }
            self.origins[to] = self.origin(from);
        }
    }

    /// As `copy`, to registers whose inactive lanes still hold values that will be used.
    pub fn assign(&mut self, to: usize, from: Place) {
        if self.active == self.live {
            return self.copy(to, from);
        }
        for (to, from) in (to..).zip(from.registers()) {
            let kept = self.origin(to).max(Origin::RUN_TIME);
            self.copy(to, Place::scalar(from));
            self.origins[to] = self.origins[to].max(kept);
        }
    }

    /// Assigns each `(to, from)` pair of registers as if all at once, as a block's phis are.
    pub fn assign_together(&mut self, moves: &[(usize, usize)]) {
        let overwrites_a_source = moves
            .iter()
            .enumerate()
            .any(|(at, (to, _))| moves[at + 1..].iter().any(|(_, later)| later == to));
        if !overwrites_a_source {
            return moves.iter().for_each(|(to, from)| self.assign(*to, Place::scalar(*from)));
        }
        let save = |from: usize| (self.row(from).to_vec(), self.undefined(from), self.origin(from));
        let saved: Vec<_> = moves.iter().map(|(_, from)| save(*from)).collect();
        for ((to, _), (values, undefined, origin)) in moves.iter().zip(saved) {
            self.set_row(*to, undefined, |_, row| row.copy_from_slice(&values));
            self.origins[*to] = origin.max(Origin::RUN_TIME);
        }
    }

    /// An undefined value may be computed with, but must not have an effect.
    pub fn require_defined(&self, register: usize, purpose: &str) -> Result<(), String> {
        match lanes(self.undefined(register) & self.active).next() {
            None => Ok(()),
            Some(lane) => Err(format!(
                "use of a dead lane's value, or another undefined one, as {purpose}: \
                 lane {lane} of subgroup {}",
                self.subgroup
            )),
        }
    }

    /// The active lanes in which a register's value passes a test.
    pub fn lanes_where(&self, register: usize, test: impl Fn(u64) -> bool) -> Mask {
        // Shifts of 64-bit words are much cheaper than those of a whole mask.
        let half = |values: &[u64]| {
            values.iter().rev().fold(0, |bits: u64, value| bits << 1 | u64::from(test(*value)))
        };
        let (low, high) = self.row(register).split_at(self.width.min(64));
        (Mask::from(half(high)) << 64 | Mask::from(half(low))) & self.active
    }

    /// The active lanes in which a boolean is true.
    pub fn truth(&self, register: usize) -> Mask {
        self.lanes_where(register, |value| value != 0)
    }
}
