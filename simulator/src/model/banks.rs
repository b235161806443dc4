//! Counts the passes that shared memory takes to serve a subgroup.

use super::super::shared::Access;

/// Shared memory serves one word from each bank in a pass.
const BANKS: usize = 32;
/// The most words that a lane can move in one access.
const WIDEST_ACCESS: u64 = 4;

/// A subgroup's latest access to shared memory.
///
/// Compilers merge a lane's accesses to consecutive, aligned words into one wide access. So an
/// access that continues the last one costs only what it adds to it.
#[derive(Default)]
pub struct Banks {
    access: Option<Access>,
    /// Each lane's first word.
    starts: Vec<u64>,
    /// The words from each start.
    length: u64,
    passes: u32,
    /// Room for all the words of the access.
    words: Vec<u64>,
}

/// What an access cost.
pub struct Passes {
    pub all: u32,
    /// What it would have cost with no bank conflicts.
    pub least: u32,
}

impl Banks {
    /// Each lane accesses `length` words from its start.
    pub fn serve(&mut self, access: Access, starts: &[u64], length: u64) -> Passes {
        if self.is_continued_by(access, starts, length) {
            self.length += length;
        } else {
            self.access = Some(access);
            self.starts.clear();
            self.starts.extend(starts);
            self.length = length;
            self.passes = 0;
            self.words.clear();
        }
        let least_before = self.words.len().div_ceil(BANKS);
        self.words.extend(starts.iter().flat_map(|start| *start..start + length));
        // Lanes that read or write one word share a pass, but lanes that update it take turns.
        if access != Access::Atomic {
            self.words.sort_unstable();
            self.words.dedup();
        }
        let mut words_in_bank = [0; BANKS];
        self.words.iter().for_each(|word| words_in_bank[*word as usize % BANKS] += 1);
        let passes = words_in_bank.into_iter().max().unwrap_or(0);
        Passes {
            all: passes - std::mem::replace(&mut self.passes, passes),
            least: (self.words.len().div_ceil(BANKS) - least_before) as u32,
        }
    }

    fn is_continued_by(&self, access: Access, starts: &[u64], length: u64) -> bool {
        let alignment = (self.length + length).next_power_of_two();
        let follows = |(first, next): (&u64, &u64)| {
            first.is_multiple_of(alignment) && first + self.length == *next
        };
        self.access == Some(access)
            && access != Access::Atomic
            && alignment <= WIDEST_ACCESS
            && self.starts.len() == starts.len()
            && self.starts.iter().zip(starts).all(follows)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The passes of successive reads, each of one word at `lane * stride + offset`.
    fn passes(access: Access, stride: u64, offsets: std::ops::Range<u64>) -> u32 {
        let mut banks = Banks::default();
        let starts = |offset: u64| (0..32).map(|lane| lane * stride + offset).collect::<Vec<_>>();
        offsets.map(|offset| banks.serve(access, &starts(offset), 1).all).sum()
    }

    #[test]
    fn conflicts_follow_the_stride() {
        assert_eq!(
            [0, 1, 2, 9, 32].map(|stride| passes(Access::Read, stride, 0..1)),
            [1, 1, 2, 1, 32]
        );
        assert_eq!(passes(Access::Atomic, 0, 0..1), 32);
    }

    #[test]
    fn only_aligned_neighbours_merge() {
        assert_eq!(passes(Access::Read, 4, 0..4), 4);
        assert_eq!(passes(Access::Read, 8, 0..8), 16);
        assert_eq!(passes(Access::Read, 8, 1..3), 16);
    }
}
