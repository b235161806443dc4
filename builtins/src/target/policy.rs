//! A policy: everything that a tuning decides, as plain data.
//!
//! A strategy's constructor says only whether the strategy is legal. A policy says which of the
//! legal strategies to prefer, and with what sizes. So a policy can make a body slower, and can
//! never make it wrong. The rows are in `tuning.rs`.

/// The strategies for a reduction or a scan over the whole workgroup that a policy can choose among.
///
/// `shared-memory` is not listed. It is always legal, and so is used when none of these is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FoldStrategy {
    SingleSubgroup,
    DoubleBuffered,
    Atomic,
    Split,
    Partials,
    Doubling,
    Tree,
}

/// How far the device's own subgroup instructions can fold an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NativeSupport {
    /// One integer or boolean, over the whole workgroup. An instruction folds it.
    OneInteger,
    /// Several integers or booleans, or rows of them. Instructions fold them.
    Integers,
    /// Instructions fold it, and it has a floating-point sum or product.
    Floats,
    /// No instruction folds it, so it takes shuffles.
    None,
}

/// A way to fold the lanes of a subgroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// The driver's own instruction, if the element has one.
    Instruction,
    Shuffles,
}

/// How `double-buffered` divides its work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Schedule {
    /// How each segment is folded, before the barrier.
    pub within: Method,
    /// How many slots each lane folds by itself, after the barrier.
    pub stretch: u32,
    /// How the lanes then combine their stretches.
    pub across: Method,
}

/// A schedule for each kind of `NativeSupport`.
#[derive(Clone, Copy, Debug)]
pub struct Schedules {
    pub one_integer: Schedule,
    pub integers: Schedule,
    pub floats: Schedule,
    pub no_instruction: Schedule,
}

impl Schedules {
    pub const fn always(schedule: Schedule) -> Self {
        Self {
            one_integer: schedule,
            integers: schedule,
            floats: schedule,
            no_instruction: schedule,
        }
    }

    fn get(&self, support: NativeSupport) -> Schedule {
        match support {
            NativeSupport::OneInteger => self.one_integer,
            NativeSupport::Integers => self.integers,
            NativeSupport::Floats => self.floats,
            NativeSupport::None => self.no_instruction,
        }
    }
}

/// A setting that depends on the subgroup's width.
#[derive(Clone, Copy, Debug)]
pub struct ByWidth<T> {
    /// For at most 32 lanes, and where the width is not promised.
    pub narrow: T,
    /// For a promise of more than 32 lanes.
    pub wide: T,
}

impl<T: Copy> ByWidth<T> {
    pub const fn always(setting: T) -> Self {
        Self { narrow: setting, wide: setting }
    }

    fn get(&self, promised_width: Option<u32>) -> T {
        if promised_width.is_some_and(|width| width > 32) { self.wide } else { self.narrow }
    }
}

/// An estimate of the instructions that the ways to sort take.
#[derive(Clone, Copy, Debug)]
pub struct SortCosts {
    /// What each round of `radix` costs, whatever the number of items: mostly its scan.
    pub radix_round: u32,
    /// What each of an invocation's items adds to a round.
    pub radix_item: u32,
    /// What one item costs in `merge`, per square of the number of rounds. Each of the log2(N)
    /// rounds makes a binary search of up to log2(N) steps.
    pub merge_step: u32,
}

/// What the order of preference depends on.
#[derive(Clone, Copy, Debug)]
pub struct FoldTraits {
    pub is_promised_linear: bool,
    pub promised_width: Option<u32>,
    /// The element is one boolean.
    pub is_vote: bool,
    /// The driver has a subgroup instruction for the fold.
    pub has_instruction: bool,
    /// The 32-bit words of an element.
    pub words: u32,
}

/// One tuning's row.
#[derive(Clone, Copy, Debug)]
pub struct Policy {
    /// The order of preference where a linear layout is promised.
    pub promised_order: &'static [FoldStrategy],
    /// The order for votes under the same promise.
    pub promised_vote_order: &'static [FoldStrategy],
    /// The order where it is not promised.
    pub unpromised_order: &'static [FoldStrategy],
    /// An element of this many words, with no instruction, tries `doubling` straight after
    /// `single-subgroup`. Shuffles cost more for each word than shared memory does.
    pub doubling_first_from_words: Option<ByWidth<u32>>,
    /// The same for a scan that has an instruction, which runs once for each word.
    pub doubling_before_instruction_from_words: Option<u32>,
    /// `doubling` is used only for elements of this many words or more.
    pub doubling_min_words: u32,
    /// `doubling` and `tree` are used only for workgroups of this many invocations or more.
    pub tree_min_invocations: u32,

    /// Whether to test at run time for a linear layout, or for a workgroup of open size that is
    /// one subgroup. A test brings a second path for when it fails.
    pub tests_layout: bool,
    /// The width of devices whose driver folds `SubgroupSize` only after it has unrolled loops and
    /// chosen which arrays stay in registers. An entry point that depends on that gets a copy in
    /// which this width is a constant.
    pub late_width: Option<u32>,
    /// With no promised width, a larger workgroup than this is not tested for being one subgroup.
    pub single_subgroup_max_invocations: u32,

    /// How `lane-rows` reduces a row that is a whole subgroup.
    pub whole_subgroup_rows: Method,

    /// `double-buffered` is used only for subgroups of this many lanes or more.
    pub double_buffered_min_width: u32,
    /// It leaves a reduction of one integer to `atomic` if there are more subgroups than this.
    pub double_buffered_max_subgroups: Option<u32>,
    pub reduction_schedules: ByWidth<Schedules>,
    pub scan_schedules: ByWidth<Schedules>,
    /// For elements of up to this many words, every lane of a segment stores, which saves the
    /// branch around one lane's store.
    pub branchless_store_max_words: u32,

    /// In `shared-memory`, one invocation folds the segments' totals for all the others.
    pub folds_totals_serially: bool,
    /// The prologue computes `LocalInvocationIndex` in a form that the driver must keep.
    pub pins_index: bool,
    pub sort_costs: SortCosts,
}

impl Policy {
    /// The strategies to try for a fold, from the most preferred.
    pub fn fold_order(&self, fold: FoldTraits) -> Vec<FoldStrategy> {
        let mut order = match (fold.is_promised_linear, fold.is_vote) {
            (true, true) => self.promised_vote_order.to_vec(),
            (true, false) => self.promised_order.to_vec(),
            (false, _) => self.unpromised_order.to_vec(),
        };
        let threshold = if fold.has_instruction {
            self.doubling_before_instruction_from_words
        } else {
            self.doubling_first_from_words.map(|threshold| threshold.get(fold.promised_width))
        };
        if threshold.is_some_and(|threshold| fold.words >= threshold) {
            // The sort is stable, so the others keep their order.
            order.sort_by_key(|strategy| {
                !matches!(strategy, FoldStrategy::SingleSubgroup | FoldStrategy::Doubling)
            });
        }
        order
    }

    pub fn schedule(
        &self,
        support: NativeSupport,
        is_scan: bool,
        promised_width: Option<u32>,
    ) -> Schedule {
        let schedules = if is_scan { self.scan_schedules } else { self.reduction_schedules };
        schedules.get(promised_width).get(support)
    }
}
