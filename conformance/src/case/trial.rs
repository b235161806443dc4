//! A program at one shape, and the patterns of its inputs.

use super::program::Program;
use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    Random,
    /// The largest and smallest values, which make integers wrap, and infinities.
    Extremes,
    Ones,
    /// Nothing that a zero from a dead lane could hide behind.
    Negative,
    /// Only the value that a min or max cannot improve on, such as +inf for a min.
    Worst,
    Nan,
    SignedZeros,
    /// Sums that depend on their order.
    Inexact,
    /// One invocation differs from all the others.
    Single(usize),
}

impl Pattern {
    /// Every pattern, or for a large workgroup the three that find most.
    pub fn usual(invocations: usize, rng: &mut Rng) -> Vec<Self> {
        use Pattern::*;
        let mut rest = vec![
            Extremes,
            Ones,
            Negative,
            Worst,
            Nan,
            SignedZeros,
            Inexact,
            Single(rng.usize(..invocations)),
        ];
        if invocations > 256 {
            rng.shuffle(&mut rest);
            rest.truncate(2);
        }
        [vec![Random], rest].concat()
    }

    /// A single 1 in each position, or in a large workgroup, at both ends and in 31 places between.
    pub fn sweep(invocations: usize, rng: &mut Rng) -> Vec<Self> {
        let sample =
            [0, invocations - 1].into_iter().chain((0..31).map(|_| rng.usize(..invocations)));
        let positions: Vec<usize> =
            if invocations <= 128 { (0..invocations).collect() } else { sample.collect() };
        positions.into_iter().map(Self::Single).collect()
    }
}

/// A program at one shape, with one workgroup of input per pattern.
#[derive(Clone, Debug)]
pub struct Trial {
    pub program: Program,
    pub shape: [u32; 3],
    pub patterns: Vec<Pattern>,
    pub seed: u64,
}

impl Trial {
    pub fn invocations(&self) -> usize {
        self.shape.iter().product::<u32>() as usize
    }
}
