//! Bugs in drivers and translators, and what bodies do to avoid them.
//!
//! A module does not say which driver will run it, so a workaround applies to every driver of its
//! API. Each row's `remedy` lists everything that the workaround changes, including any strategy
//! that it rules out. `docs/drivers.md` is generated from these rows.

use super::features::Consumer::{self, *};

/// The driver of `unbranched-short-subgroups` starts a new subgroup with each row of the workgroup.
/// A row whose length is a multiple of this leaves none of them short, whatever the width.
pub const WIDEST_CPU_SUBGROUP: u32 = 16;

/// One bug, and what bodies do about it.
#[derive(Clone, Copy, Debug)]
pub struct WorkaroundRow {
    /// Its name in a report.
    pub name: &'static str,
    pub driver: &'static str,
    pub symptom: &'static str,
    pub remedy: &'static str,
    /// A file in `docs/reproducers` that shows the bug and contains none of our code.
    pub reproducer: Option<&'static str>,
    /// The APIs whose output gets the workaround.
    pub consumers: &'static [Consumer],
}

macro_rules! workarounds {
    ($($variant:ident { $($field:ident: $value:expr,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Workaround { $($variant),* }

        impl Workaround {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn row(self) -> WorkaroundRow {
                match self { $(Self::$variant => WorkaroundRow { $($field: $value),* }),* }
            }
        }
    };
}

const INTEL_CPU: &str = "Intel CPU runtime 2026.2";

workarounds! {
    KeyedExtrema {
        name: "keyed-extrema",
        consumers: &[OpenCl, WebGpu, Metal, Direct3d],
        driver: "any driver of an API other than Vulkan",
        reproducer: None,
        symptom: "Only Vulkan requires a subgroup min or max to return a number when some lane \
                  has one and others have NaN.",
        remedy: "A subgroup min or max never uses the instruction for floats or for signed \
                 integers. It compares unsigned integer keys instead.",
    }
    WholeWideValues {
        name: "whole-wide-values",
        consumers: &[Vulkan, WebGpu, Metal, Direct3d],
        driver: "lavapipe 26",
        reproducer: None,
        symptom: "At widths of 16 and more, `packUint2x32` and `packDouble2x32` crash its compiler.",
        remedy: "Each 64-bit type gets scratch of its own, and is shuffled whole where the target \
                 allows. Where two words must be joined, shifts join them.",
    }
    NoNegativeLanes {
        name: "no-negative-lanes",
        consumers: &[Vulkan],
        driver: "lavapipe 22.3",
        reproducer: Some("lavapipe-shuffle-up.comp"),
        symptom: "Without AVX-512, its compiler crashes on a shuffle up by a constant of 2 or \
                  more, if the value has 64 bits or the width is 16.",
        remedy: "Such a shuffle becomes a shuffle by index, whose source is clamped to lane 0. A \
                 shuffle that is rebuilt, or that stands for a broadcast, has its source masked to \
                 128 lanes.",
    }
    UnbranchedShortSubgroups {
        name: "unbranched-short-subgroups",
        consumers: &[Vulkan],
        driver: "lavapipe 22.3",
        reproducer: Some("lavapipe-short-subgroup.comp"),
        symptom: "Inside a branch, the lanes that a short subgroup lacks load zeros and go on \
                  running. If that takes them round a loop with barriers, the whole subgroup is lost.",
        remedy: "An entry point is wrapped in a branch on the test of the layout only if the \
                 workgroup's X extent is a multiple of 16. For an open size the branch checks that \
                 too, so the driver can drop it. In other workgroups, the number of steps of `gather` goes \
                 through shared memory if its stride is not a constant.",
    }
    UniformSubgroupBarriers {
        name: "uniform-subgroup-barriers",
        consumers: &[Vulkan],
        driver: "lavapipe 26",
        reproducer: None,
        symptom: "It drops invocations when only some subgroups reach a subgroup barrier. The \
                  `devices` command shows this.",
        remedy: "`shared-exchange` is used only where the whole workgroup makes the call. \
                 Elsewhere the call uses votes, or is refused if the target has none.",
    }
    LaneInOneRow {
        name: "lane-in-one-row",
        consumers: &[WebGpu, Metal, Direct3d],
        driver: "naga 31",
        reproducer: None,
        symptom: "It refuses `subgroup_invocation_id` in a workgroup of several rows.",
        remedy: "In such a workgroup, WGSL that goes through naga takes the lane's number from \
                 the index if the layout is promised. Otherwise it uses the lane's rank among the \
                 running lanes, no strategy that shuffles is chosen, and a call that must name a \
                 lane is refused.",
    }
    HalvesAsIntegers {
        name: "halves-as-integers",
        consumers: &[OpenCl],
        driver: INTEL_CPU,
        reproducer: None,
        symptom: "Its compiler can crash on a select between two halves.",
        remedy: "Halves are selected as 16-bit integers, and converted to and from words that way.",
    }
    BuiltInsReadOnce {
        name: "built-ins-read-once",
        consumers: &[OpenCl],
        driver: INTEL_CPU,
        reproducer: None,
        symptom: "Its compiler can crash when a loop reads a subgroup built-in again after a \
                  subgroup barrier.",
        remedy: "The loop of `shared-exchange` carries the built-ins' values, and makes them \
                 appear to depend on memory.",
    }
    VolatileFloatLoops {
        name: "volatile-float-loops",
        consumers: &[OpenCl],
        driver: INTEL_CPU,
        reproducer: None,
        symptom: "It vectorises a loop of floating-point additions, which reorders them.",
        remedy: "Under `--deterministic`, every access to scratch is volatile.",
    }
    SerialLoops {
        name: "serial-loops",
        consumers: &[OpenCl],
        driver: INTEL_CPU,
        reproducer: None,
        symptom: "Every subgroup runs the straight-line code of a branch, with its lanes masked \
                  off. Only loops are skipped.",
        remedy: "In `shared-memory`, serial sections are not unrolled, and one invocation folds \
                 the segments' totals. `tree` and `doubling`, which are straight-line code, are \
                 not used. The loops of `gather` are not unrolled either, which also saves most \
                 of its time to compile.",
    }
    OneRakingPass {
        name: "one-raking-pass",
        consumers: &[OpenCl],
        driver: INTEL_CPU,
        reproducer: Some("intel-barriers.cl"),
        symptom: "On a kernel with many conditional barriers, its compiler uses freed memory and \
                  sometimes crashes.",
        remedy: "`partials` is used only where one pass is enough. Ranks and sorts use `merge`, \
                 and never `radix`. A row call never chooses its strategy at run time, which also keeps \
                 PoCL from taking minutes over a kernel with many such calls.",
    }
    HiddenUniformSource {
        name: "hidden-uniform-source",
        consumers: &[OpenCl],
        driver: INTEL_CPU,
        reproducer: None,
        symptom: "At width 4, its compiler can crash on two shuffles that read the same uniform lane.",
        remedy: "When `kogge-stone` reduces several scalars, it computes the last lane's number in \
                 a way that appears to vary between lanes.",
    }
    InlineCalls {
        name: "inline-calls",
        consumers: &[OpenCl],
        driver: "rusticl 26.2",
        reproducer: Some("rusticl-call.cl"),
        symptom: "It crashes when a function that it does not inline reads a subgroup built-in.",
        remedy: "Bodies are marked `Inline`.",
    }
    InlineHelpers {
        name: "inline-helpers",
        consumers: &[OpenCl],
        driver: INTEL_CPU,
        reproducer: Some("intel-nested-barriers.cl"),
        symptom: "A barrier that is two calls deep gives wrong results in a workgroup of several rows.",
        remedy: "Your functions that reach a collective are marked `Inline`.",
    }
    VolatileReads {
        name: "volatile-reads",
        consumers: &[OpenCl],
        driver: "PoCL 7.1",
        reproducer: Some("pocl-reads.cl"),
        symptom: "It repeats a read of local memory at the place where the value is used, even \
                  after barriers.",
        remedy: "A read of scratch is volatile if its value may be used after the slot is written \
                 again. `shared-exchange` instead moves each word in its own trip of a loop.",
    }
    CountShortSubgroup {
        name: "count-short-subgroup",
        consumers: &[OpenCl],
        driver: "PoCL 7.1, rusticl 26.2",
        reproducer: None,
        symptom: "A short last subgroup reports the full width, which the `devices` command shows. \
                  PoCL also sets ballot bits for its missing lanes, and leaves it out of \
                  `NumSubgroups`.",
        remedy: "That subgroup's size is computed from the workgroup's, and the extra ballot bits \
                 are cleared.",
    }
    UniformShuffles {
        name: "uniform-shuffles",
        consumers: &[OpenCl],
        driver: "PoCL 7.1",
        reproducer: Some("pocl-shuffle.cl"),
        symptom: "A shuffle that only some subgroups reach gives wrong values.",
        remedy: "In `partials`, one invocation combines the subgroups' results, in place of a \
                 raking subgroup.",
    }
}

/// The set of workarounds that are in force, with one bit for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Workarounds(u32);

impl Workarounds {
    pub fn new(consumer: Consumer, goes_through_naga: bool) -> Self {
        let applies = |workaround: &&Workaround| workaround.row().consumers.contains(&consumer);
        let all = Self(Workaround::ALL.iter().filter(applies).copied().map(Self::bit).sum());
        if goes_through_naga { all } else { all.without(Workaround::LaneInOneRow) }
    }

    fn bit(workaround: Workaround) -> u32 {
        1 << workaround as u32
    }

    pub fn has(self, workaround: Workaround) -> bool {
        self.0 & Self::bit(workaround) != 0
    }

    pub(crate) fn without(self, workaround: Workaround) -> Self {
        Self(self.0 & !Self::bit(workaround))
    }
}
