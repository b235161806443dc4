//! What a job did, counted.

use serde::Serialize;

/// What a job did. Barriers count once per workgroup, subgroup operations once per subgroup, and
/// memory accesses once per invocation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    pub barriers: u64,
    pub subgroup_barriers: u64,
    pub shuffles: u64,
    pub other_subgroup_operations: u64,
    pub shared_reads: u64,
    pub shared_writes: u64,
    pub shared_atomics: u64,
}

impl std::ops::Sub for Counts {
    type Output = Self;

    fn sub(self, baseline: Self) -> Self {
        let between = |field: fn(&Self) -> u64| field(&self).saturating_sub(field(&baseline));
        Self {
            barriers: between(|counts| counts.barriers),
            subgroup_barriers: between(|counts| counts.subgroup_barriers),
            shuffles: between(|counts| counts.shuffles),
            other_subgroup_operations: between(|counts| counts.other_subgroup_operations),
            shared_reads: between(|counts| counts.shared_reads),
            shared_writes: between(|counts| counts.shared_writes),
            shared_atomics: between(|counts| counts.shared_atomics),
        }
    }
}
