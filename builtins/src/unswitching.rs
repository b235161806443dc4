//! Unswitching: one branch on the test of the layout, around a whole entry point.
//!
//! Each arm of the branch calls the user's code, and the driver inlines that into each. An arm first
//! stores what it knows as constants, so the driver keeps only the fast paths in one copy and only
//! the fallbacks in another. No call then has to look at the test.

use crate::{
    build::{Body, PrologueValue, Value, Variable, code::Block},
    domain::Domain,
    target::{WIDEST_CPU_SUBGROUP, Workaround},
};

/// One copy of an entry point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    /// For a linear layout at this width, which its bodies then see as a constant.
    LinearAt(u32),
    /// For a linear layout of wide subgroups. Narrow ones belong to a CPU, which gains nothing from
    /// a second copy.
    Linear,
    /// For everything else.
    General,
}

impl Domain {
    /// The copies of an unswitched entry point, in the order in which their conditions are tested.
    /// `needs_unrolling` says that it has calls in loops that the driver should unroll.
    pub(crate) fn versions(&self, needs_unrolling: bool) -> Vec<Version> {
        let pins_width = needs_unrolling && self.config.may_pin_width();
        let pinned = self.config.policy().late_width.filter(|_| pins_width).map(Version::LinearAt);
        pinned.into_iter().chain([Version::Linear, Version::General]).collect()
    }

    /// Whether the device and the workgroup's shape allow a linear copy. The driver folds this.
    fn allows_linear_copy(&self, b: &Body) -> Value {
        let is_wide = b.at_least(b.width(), self.config.policy().double_buffered_min_width);
        if !self.config.needs(Workaround::UnbranchedShortSubgroups) {
            return is_wide;
        }
        b.both(is_wide, b.divides(WIDEST_CPU_SUBGROUP, b.shape()[0]))
    }

    /// The statements that compute whether a copy may run.
    pub(crate) fn condition_of(&self, version: Version) -> Block {
        let b = Body::new(&self.config, &self.scratch);
        b.block(|| {
            let is_linear =
                b.both(self.allows_linear_copy(&b), b.prologue_value(PrologueValue::IsLinear));
            vec![match version {
                Version::LinearAt(width) => b.both(is_linear, b.equal(b.width(), width)),
                Version::Linear => is_linear,
                Version::General => true.into(),
            }]
        })
    }

    /// The statements that begin a copy. They store the result of each test again, in a form that the
    /// driver can fold.
    pub(crate) fn start_of(&self, version: Version) -> Block {
        let b = Body::new(&self.config, &self.scratch);
        let result_of = |test| match (version, test) {
            // A device that allows no linear copy runs this one whatever the tests found.
            (Version::General, _) => {
                b.both(b.not(self.allows_linear_copy(&b)), b.prologue_value(test))
            }
            (_, PrologueValue::IsSingleSubgroup) => b.at_least(b.width(), b.invocations()),
            _ => true.into(),
        };
        b.block(|| {
            for test in [PrologueValue::IsLinear, PrologueValue::IsSingleSubgroup] {
                if self.precomputes(test) {
                    b.store(Variable::Prologue(test), result_of(test));
                }
            }
            Vec::new()
        })
    }
}
