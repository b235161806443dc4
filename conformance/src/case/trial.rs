//! A program at one workgroup shape, with the patterns of its inputs.

use super::program::{GUARD_WORDS, Program};
use fastrand::Rng;

/// A workgroup with more invocations than this gets only a few of the usual patterns, to save time.
const MAX_INVOCATIONS_FOR_ALL_PATTERNS: usize = 256;
/// How many patterns such a workgroup gets besides `Random`.
const EXTRA_PATTERNS_WHEN_LARGE: usize = 2;
/// A sweep visits every position of a workgroup that has at most this many invocations.
const MAX_INVOCATIONS_FOR_FULL_SWEEP: usize = 128;
/// In a larger workgroup, a sweep visits both ends and this many random positions.
const SWEEP_SAMPLES: usize = 31;

/// A kind of input for one workgroup. Each is designed to expose a different mistake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    Random,
    /// The type's largest and smallest values, which make integers wrap. Floats include infinities.
    Extremes,
    Ones,
    /// Only negative values, so that a stray zero from an inactive lane changes a maximum.
    Negative,
    /// Only the value that loses every comparison, such as +inf for a minimum.
    Worst,
    Nan,
    SignedZeros,
    /// Floats whose sum or product depends on the order in which they are combined.
    Inexact,
    /// The invocation with this index has a different value from all the others.
    Single(usize),
}

impl Pattern {
    /// Every pattern. A large workgroup gets only `Random` and a random choice of the others.
    pub fn usual(invocations: usize, rng: &mut Rng) -> Vec<Self> {
        let mut others = vec![
            Self::Extremes,
            Self::Ones,
            Self::Negative,
            Self::Worst,
            Self::Nan,
            Self::SignedZeros,
            Self::Inexact,
            Self::Single(rng.usize(..invocations)),
        ];
        if invocations > MAX_INVOCATIONS_FOR_ALL_PATTERNS {
            rng.shuffle(&mut others);
            others.truncate(EXTRA_PATTERNS_WHEN_LARGE);
        }
        [vec![Self::Random], others].concat()
    }

    /// Patterns that move a single 1 through the workgroup, which shows any invocation whose value is
    /// dropped or counted twice.
    pub fn sweep(invocations: usize, rng: &mut Rng) -> Vec<Self> {
        if invocations <= MAX_INVOCATIONS_FOR_FULL_SWEEP {
            return (0..invocations).map(Self::Single).collect();
        }
        let ends = [0, invocations - 1];
        let samples = (0..SWEEP_SAMPLES).map(|_| rng.usize(..invocations));
        ends.into_iter().chain(samples).map(Self::Single).collect()
    }
}

/// A program at one workgroup shape. Each pattern supplies one workgroup's worth of input.
#[derive(Clone, Debug)]
pub struct Trial {
    pub program: Program,
    pub shape: [u32; 3],
    pub patterns: Vec<Pattern>,
    pub seed: u64,
}

impl Trial {
    /// The number of invocations in one workgroup.
    pub fn invocations(&self) -> usize {
        self.shape.iter().product::<u32>() as usize
    }

    /// The length of the whole output buffer, including the guard words at both ends.
    pub fn output_buffer_words(&self) -> usize {
        let (_, record_words) = self.program.output_offsets();
        let records = self.patterns.len() * self.invocations();
        2 * GUARD_WORDS + records * record_words
    }
}
