//! Faults of drivers and translators that bodies keep clear of.
//!
//! A module does not say which driver will run it, so a quirk holds for every driver of its API.

use super::features::Consumer;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Workarounds {
    /// A subgroup min or max may give NaN though some lane has a number. Only Vulkan forbids that.
    pub(crate) nan_wins_min_and_max: bool,
    /// lavapipe can crash on a bitcast of two words to 64 bits, and translators get it wrong.
    pub(crate) joining_words_crashes: bool,
    /// lavapipe 22.3 can crash on a shuffle that it can tell is from below lane 0:
    /// `docs/reproducers/lavapipe-shuffle-up.comp`.
    pub(crate) negative_lanes_crash: bool,
    /// lavapipe 26 drops invocations when only some subgroups reach a subgroup barrier.
    pub(crate) subgroup_barriers_need_every_subgroup: bool,
    /// naga refuses the lane's number in a workgroup of more than one row.
    pub(crate) lane_needs_one_row: bool,
    /// Intel's CPU compiler can crash on a choice between halves.
    pub(crate) choosing_halves_crashes: bool,
    /// Intel's CPU compiler can crash when it reads a subgroup built-in again after a subgroup
    /// barrier in a loop.
    pub(crate) rereading_builtins_crashes: bool,
    /// Intel's CPU compiler vectorises a loop of float additions, which reorders them.
    pub(crate) reorders_float_loops: bool,
    /// Intel's CPU runtime runs a branch's straight code in every subgroup, masked, and skips only loops.
    pub(crate) masks_straight_code: bool,
    /// Intel's CPU compiler can crash where many calls each have a raking subgroup's branch in a loop of
    /// passes: `docs/reproducers/intel-barriers.cl`.
    pub(crate) raking_in_passes_crash: bool,
    /// Intel's CPU compiler can crash at width 4 on two shuffles from one uniform source.
    pub(crate) uniform_shuffles_crash: bool,
    /// rusticl on llvmpipe crashes where a function that it does not inline reads a subgroup
    /// built-in: `docs/reproducers/rusticl-call.cl`.
    pub(crate) calls_lose_builtins: bool,
    /// PoCL can give a plain read what is written after later barriers:
    /// `docs/reproducers/pocl-reads.cl`.
    pub(crate) reads_cross_barriers: bool,
    /// PoCL and rusticl give a short subgroup the full size. PoCL also gives it ballot bits, and leaves
    /// it out of the count.
    pub(crate) pads_short_subgroup: bool,
    /// PoCL gets a shuffle wrong unless every subgroup reaches it.
    pub(crate) shuffles_need_every_subgroup: bool,
}

impl Workarounds {
    pub fn new(consumer: Consumer, meets_naga: bool) -> Self {
        let is_opencl = consumer == Consumer::OpenCl;
        Self {
            nan_wins_min_and_max: consumer != Consumer::Vulkan,
            joining_words_crashes: !is_opencl,
            negative_lanes_crash: consumer == Consumer::Vulkan,
            subgroup_barriers_need_every_subgroup: consumer == Consumer::Vulkan,
            lane_needs_one_row: meets_naga,
            choosing_halves_crashes: is_opencl,
            rereading_builtins_crashes: is_opencl,
            reorders_float_loops: is_opencl,
            masks_straight_code: is_opencl,
            raking_in_passes_crash: is_opencl,
            uniform_shuffles_crash: is_opencl,
            calls_lose_builtins: is_opencl,
            reads_cross_barriers: is_opencl,
            pads_short_subgroup: is_opencl,
            shuffles_need_every_subgroup: is_opencl,
        }
    }
}
