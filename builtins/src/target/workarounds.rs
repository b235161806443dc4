//! Faults of drivers and translators that bodies keep clear of.
//!
//! A module does not say which driver will run it, so a workaround holds for every driver of its API.

use super::features::Consumer::{self, *};

/// One fault, and what bodies do about it.
#[derive(Clone, Copy, Debug)]
pub struct WorkaroundRow {
    /// In a report.
    pub name: &'static str,
    pub driver: &'static str,
    pub symptom: &'static str,
    pub remedy: &'static str,
    /// A file in `docs/reproducers`, with none of our code.
    pub reproducer: Option<&'static str>,
    /// The outputs that get it.
    pub consumers: &'static [Consumer],
}

macro_rules! workarounds {
    ($($variant:ident $name:literal for $consumers:tt on $driver:literal, $reproducer:expr, $symptom:literal => $remedy:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Workaround { $($variant),* }

        impl Workaround {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn row(self) -> WorkaroundRow {
                match self {
                    $(Self::$variant => WorkaroundRow {
                        name: $name,
                        driver: $driver,
                        symptom: $symptom,
                        remedy: $remedy,
                        reproducer: $reproducer,
                        consumers: &$consumers,
                    }),*
                }
            }
        }
    };
}

workarounds! {
    KeyedExtrema "keyed-extrema" for [OpenCl, WebGpu, Metal, Direct3d] on "any but Vulkan's, which must not", None,
        "A subgroup min or max may give NaN though some lane has a number."
        => "Floats are compared as integer keys.";
    WholeWideValues "whole-wide-values" for [Vulkan, WebGpu, Metal, Direct3d] on "lavapipe 26", None,
        "From width 16, `packUint2x32` or `packDouble2x32` alone crashes its compiler."
        => "64-bit values stay whole, or are joined with shifts.";
    NoNegativeLanes "no-negative-lanes" for [Vulkan] on "lavapipe 22.3", Some("lavapipe-shuffle-up.comp"),
        "Without AVX-512, its compiler crashes on a shuffle up by a constant of 2 or more, of 64 bits or at width 16."
        => "Such a shuffle's source stays at lane 0 or above.";
    UniformSubgroupBarriers "uniform-subgroup-barriers" for [Vulkan] on "lavapipe 26", None,
        "It drops invocations when only some subgroups reach a subgroup barrier, as `devices` shows."
        => "`shared-exchange` is used only where the whole workgroup makes the call.";
    LaneInOneRow "lane-in-one-row" for [WebGpu, Metal, Direct3d] on "naga 31", None,
        "It refuses the lane's number in a workgroup of several rows."
        => "WGSL that goes through it uses the lane's rank there.";
    HalvesAsIntegers "halves-as-integers" for [OpenCl] on "Intel CPU runtime 2026.2", None,
        "Its compiler can crash on a choice between halves."
        => "They are chosen and split as 16-bit integers.";
    BuiltInsReadOnce "built-ins-read-once" for [OpenCl] on "Intel CPU runtime 2026.2", None,
        "Its compiler can crash when it reads a subgroup built-in again after a subgroup barrier in a loop."
        => "The loop carries the value.";
    VolatileFloatLoops "volatile-float-loops" for [OpenCl] on "Intel CPU runtime 2026.2", None,
        "It vectorises a loop of float additions, which reorders them."
        => "Under `--deterministic`, scratch is volatile.";
    SerialLoops "serial-loops" for [OpenCl] on "Intel CPU runtime 2026.2", None,
        "It runs a branch's straight code in every subgroup, masked, and skips only loops."
        => "What few invocations do stays a loop.";
    OneRakingPass "one-raking-pass" for [OpenCl] on "Intel CPU runtime 2026.2", Some("intel-barriers.cl"),
        "Its compiler uses freed memory on a kernel with many conditional barriers, and sometimes crashes."
        => "`partials` is used only where one pass is enough.";
    HiddenUniformSource "hidden-uniform-source" for [OpenCl] on "Intel CPU runtime 2026.2", None,
        "At width 4 its compiler can crash on two shuffles from one uniform lane."
        => "The lane is made to look as if it varied.";
    InlineCalls "inline-calls" for [OpenCl] on "rusticl 26.2", Some("rusticl-call.cl"),
        "It crashes where a function that it does not inline reads a subgroup built-in."
        => "Bodies are marked `Inline`.";
    InlineHelpers "inline-helpers" for [OpenCl] on "Intel CPU runtime 2026.2", Some("intel-nested-barriers.cl"),
        "A barrier two calls deep gives wrong results in a workgroup of several rows."
        => "The helpers that reach a collective are marked `Inline`.";
    VolatileReads "volatile-reads" for [OpenCl] on "PoCL 7.1", Some("pocl-reads.cl"),
        "It repeats a read of local memory where the value is used, even after barriers."
        => "A read is volatile if its value can outlast its slot.";
    CountShortSubgroup "count-short-subgroup" for [OpenCl] on "PoCL 7.1, rusticl 26.2", None,
        "A short last subgroup reports the full width, as `devices` shows. PoCL also gives it ballot bits, and leaves it out of `NumSubgroups`."
        => "Its size is worked out from the workgroup's, and those bits are cleared.";
    UniformShuffles "uniform-shuffles" for [OpenCl] on "PoCL 7.1", Some("pocl-shuffle.cl"),
        "A shuffle that only some subgroups reach gives wrong values."
        => "One invocation combines the subgroups' results.";
}

/// The workarounds in force.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Workarounds(u32);

impl Workarounds {
    pub fn new(consumer: Consumer, meets_naga: bool) -> Self {
        let theirs = Workaround::ALL.iter().filter(|own| own.row().consumers.contains(&consumer));
        let all = Self(theirs.map(|own| 1 << *own as u32).sum());
        if meets_naga { all } else { all.without(Workaround::LaneInOneRow) }
    }

    pub fn has(self, workaround: Workaround) -> bool {
        self.0 >> workaround as u32 & 1 == 1
    }

    pub(crate) fn without(self, workaround: Workaround) -> Self {
        Self(self.0 & !(1 << workaround as u32))
    }
}
