//! The tunings, and the `Policy` row of each.
//!
//! The instruction counts behind these rows come from `scripts/gpucost/table.py`.

use super::{
    features::Consumer,
    policy::{ByWidth, FoldStrategy, Method, Policy, Schedule, Schedules, SortCosts},
};
use std::str::FromStr;

/// The devices that bodies are made fastest on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Tuning {
    /// The best geometric mean over AMD's and NVIDIA's GPUs.
    #[default]
    Balanced,
    /// AMD's GPUs.
    Amd,
    /// NVIDIA's GPUs.
    Nvidia,
    /// Apple's GPUs.
    Apple,
    /// Qualcomm's GPUs.
    Adreno,
    /// Drivers that run on a CPU, where barriers cost most.
    Cpu,
}

const GPU_PROMISED_ORDER: &[FoldStrategy] = {
    use FoldStrategy::*;
    &[SingleSubgroup, DoubleBuffered, Atomic, Split, Partials, Doubling, Tree]
};

/// `atomic` works on any layout, so with no promise it goes before `double-buffered`, which
/// would need a test of the layout.
const GPU_UNPROMISED_ORDER: &[FoldStrategy] = {
    use FoldStrategy::*;
    &[SingleSubgroup, Atomic, DoubleBuffered, Split, Partials, Doubling, Tree]
};

const fn schedule(within: Method, stretch: u32, across: Method) -> Schedule {
    Schedule { within, stretch, across }
}

const INSTRUCTIONS: Schedule = schedule(Method::Instruction, 1, Method::Instruction);
const INSTRUCTION_THEN_SHUFFLES: Schedule = schedule(Method::Instruction, 1, Method::Shuffles);
const SHUFFLES_THEN_INSTRUCTION: Schedule = schedule(Method::Shuffles, 1, Method::Instruction);
const SHUFFLES: Schedule = schedule(Method::Shuffles, 1, Method::Shuffles);
/// Each lane reads four slots with one wide load, which saves two shuffles.
const SHUFFLES_AND_WIDE_READS: Schedule = schedule(Method::Shuffles, 4, Method::Shuffles);

/// AMD's GPUs do a shuffle within 16 lanes as part of the arithmetic instruction that uses it.
/// The other rows say how they differ from this one.
const AMD: Policy = Policy {
    promised_order: GPU_PROMISED_ORDER,
    promised_vote_order: GPU_PROMISED_ORDER,
    unpromised_order: GPU_UNPROMISED_ORDER,
    // A shuffle costs most when it crosses 64 lanes.
    doubling_first_from_words: Some(ByWidth { narrow: 4, wide: 2 }),
    doubling_before_instruction_from_words: None,
    // For one word, `tree` is cheaper.
    doubling_min_words: 2,
    // Up to 16 invocations are a single segment of `shared-memory`.
    tree_min_invocations: 17,
    tests_layout: true,
    late_width: None,
    // Few devices have wider subgroups.
    single_subgroup_max_invocations: 64,
    whole_subgroup_rows: Method::Shuffles,
    // Narrower subgroups are so many that it is cheaper for one of them to rake.
    double_buffered_min_width: 32,
    double_buffered_max_subgroups: None,
    reduction_schedules: ByWidth::always(Schedules::always(SHUFFLES)),
    scan_schedules: ByWidth::always(Schedules::always(INSTRUCTION_THEN_SHUFFLES)),
    branchless_store_max_words: 3,
    folds_totals_serially: false,
    pins_index: false,
    sort_costs: SortCosts { radix_round: 50, radix_item: 14, merge_step: 7 },
};

/// NVIDIA's GPUs reduce a subgroup's integers in one instruction.
const NVIDIA: Policy = Policy {
    doubling_before_instruction_from_words: Some(4),
    late_width: Some(32),
    whole_subgroup_rows: Method::Instruction,
    reduction_schedules: ByWidth::always(Schedules {
        one_integer: INSTRUCTIONS,
        integers: INSTRUCTIONS,
        floats: SHUFFLES_AND_WIDE_READS,
        no_instruction: SHUFFLES,
    }),
    scan_schedules: ByWidth::always(Schedules {
        one_integer: SHUFFLES_THEN_INSTRUCTION,
        integers: SHUFFLES_THEN_INSTRUCTION,
        floats: SHUFFLES,
        no_instruction: SHUFFLES,
    }),
    ..AMD
};

/// Of the two vendors, only AMD has subgroups of more than 32 lanes, so those get its schedules.
const BALANCED: Policy = Policy {
    doubling_before_instruction_from_words: NVIDIA.doubling_before_instruction_from_words,
    late_width: NVIDIA.late_width,
    whole_subgroup_rows: Method::Instruction,
    // On NVIDIA's GPUs, `atomic` is cheaper than combining more slots than this by shuffles.
    double_buffered_max_subgroups: Some(16),
    reduction_schedules: ByWidth {
        narrow: Schedules {
            one_integer: schedule(Method::Instruction, 2, Method::Shuffles),
            integers: SHUFFLES,
            floats: SHUFFLES_AND_WIDE_READS,
            no_instruction: SHUFFLES,
        },
        wide: AMD.reduction_schedules.wide,
    },
    ..AMD
};

/// Apple's GPUs have cheap instructions for subgroup reductions and scans.
const APPLE: Policy = Policy {
    whole_subgroup_rows: Method::Instruction,
    doubling_first_from_words: None,
    reduction_schedules: ByWidth::always(Schedules {
        no_instruction: SHUFFLES_AND_WIDE_READS,
        ..Schedules::always(INSTRUCTIONS)
    }),
    scan_schedules: ByWidth::always(Schedules {
        no_instruction: INSTRUCTION_THEN_SHUFFLES,
        ..Schedules::always(INSTRUCTIONS)
    }),
    ..AMD
};

/// On Adreno the driver's own reduction is a loop.
const ADRENO: Policy = Policy {
    doubling_first_from_words: None,
    reduction_schedules: ByWidth::always(Schedules::always(SHUFFLES_AND_WIDE_READS)),
    ..AMD
};

/// A CPU pays dearly for each barrier, so it never uses `doubling` or `tree`, which have many.
const CPU: Policy = {
    use FoldStrategy::*;
    Policy {
        // The barrier that clears the counters of `atomic` costs more than raking does.
        promised_order: &[SingleSubgroup, DoubleBuffered, Split, Partials, Atomic],
        promised_vote_order: &[SingleSubgroup, DoubleBuffered, Atomic, Partials],
        unpromised_order: &[SingleSubgroup, Atomic, Split, Partials],
        doubling_first_from_words: None,
        // The driver pays for the second path even though it never takes it.
        tests_layout: false,
        branchless_store_max_words: 0,
        folds_totals_serially: true,
        pins_index: true,
        whole_subgroup_rows: Method::Instruction,
        ..AMD
    }
};

impl Tuning {
    const ALL: [Self; 6] =
        [Self::Balanced, Self::Amd, Self::Nvidia, Self::Apple, Self::Adreno, Self::Cpu];

    /// The names that `--tune` takes, in the order of the variants.
    #[doc(hidden)]
    pub const NAMES: &[&str] = &["balanced", "amd", "nvidia", "apple", "adreno", "cpu"];

    #[doc(hidden)]
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    pub(crate) fn policy(self) -> &'static Policy {
        match self {
            Self::Balanced => &BALANCED,
            Self::Amd => &AMD,
            Self::Nvidia => &NVIDIA,
            Self::Apple => &APPLE,
            Self::Adreno => &ADRENO,
            Self::Cpu => &CPU,
        }
    }

    /// The tuning for the GPUs of the vendor that has this PCI or Khronos id.
    #[doc(hidden)]
    pub fn of_vendor(id: u32) -> Self {
        match id {
            0x1002 => Self::Amd,
            0x10de => Self::Nvidia,
            0x106b => Self::Apple,
            0x5143 => Self::Adreno,
            _ => Self::Balanced,
        }
    }

    /// The tuning to use for an API. With none chosen, Metal gets that of Apple's GPUs.
    #[doc(hidden)]
    pub fn for_consumer(self, consumer: Consumer) -> Self {
        if self == Self::Balanced && consumer == Consumer::Metal { Self::Apple } else { self }
    }
}

impl FromStr for Tuning {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|tuning| tuning.name() == name);
        found.ok_or_else(|| format!("`{name}` is not one of {}", Self::NAMES.join(", ")))
    }
}
