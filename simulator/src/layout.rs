//! Ways to divide a workgroup into subgroups, within what a module was promised.

use super::registers::MAX_WIDTH;
use fastrand::Rng;
use serde::{Deserialize, Serialize};

const WIDEST: u32 = MAX_WIDTH as u32;

/// What a module assumes about subgroups, which limits the layouts and schedules that the simulator
/// may choose for it.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Promises {
    /// The module was linked with `--subgroup-size`, so a full subgroup must have that many lanes.
    pub true_width: bool,
    /// The module was linked with `--assume-linear-layout`.
    pub linear_layout: bool,
    /// The lanes of a short subgroup must be numbered from 0 with no gaps, because a shuffle that
    /// reads a missing lane has no defined result.
    pub gapless_lanes: bool,
    /// The device may report a subgroup size that is less than the real one. The driver's own lane
    /// masks then have no meaning.
    #[serde(default)]
    pub may_understate: bool,
    /// The user's code needs lanes to reconverge after a divergent branch. The bodies that the linker
    /// adds never need this.
    pub reconvergence: bool,
    /// The user's shuffles may read inactive lanes, and the module stores those undefined results.
    pub stores_undefined: bool,
}

/// The size of a dispatch.
#[derive(Clone, Copy)]
pub struct Launch {
    pub shape: [u32; 3],
    pub workgroups: [u32; 3],
    pub width: u32,
}

impl Launch {
    pub fn invocations(&self) -> u32 {
        self.shape.iter().product()
    }

    pub fn workgroup_count(&self) -> u32 {
        self.workgroups.iter().product()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Consecutive invocations share a subgroup, in order.
    Linear,
    /// Each subgroup is a tile four rows high: 8x4 at width 32.
    Tiled,
    Reversed,
    Shuffled,
    /// No subgroup spans two rows of the workgroup.
    Rows,
    /// Invocations are shuffled, and any subgroup may be short.
    Ragged,
    /// `SubgroupSize` is four times the real width.
    Overstated,
    /// As `Padded`, and `NumSubgroups` leaves out the short subgroup.
    Uncounted,
    /// `SubgroupSize` is half the real width.
    Understated,
    /// A Kernel's short subgroup claims to be full.
    Padded,
}

const KINDS: [Kind; 10] = [
    Kind::Linear,
    Kind::Tiled,
    Kind::Reversed,
    Kind::Shuffled,
    Kind::Rows,
    Kind::Ragged,
    Kind::Overstated,
    Kind::Uncounted,
    Kind::Understated,
    Kind::Padded,
];

pub struct Layout {
    kind: Kind,
    /// For each subgroup, each lane's local invocation index. `None` is a lane that is not running.
    pub subgroups: Vec<Vec<Option<u32>>>,
    pub reported_width: u32,
    pub reported_count: u32,
    /// As on PoCL and rusticl, a short subgroup reports the full width, and its missing lanes set
    /// ballot bits.
    pub pads_short_subgroup: bool,
    /// Lanes that diverge at a branch reconverge where it ends, and not only at a barrier.
    pub reconverges: bool,
}

impl Layout {
    /// How a fault names it.
    pub fn description(&self) -> String {
        let convergence = if self.reconverges { "" } else { ", without reconvergence" };
        format!("{:?} layout{convergence}", self.kind).to_lowercase()
    }
}

/// Gives the workgroups of a dispatch their layouts.
pub struct Layouts {
    pub launch: Launch,
    pub promises: Promises,
    pub is_kernel: bool,
}

impl Layouts {
    /// Successive turns go through every kind that the promises allow.
    pub fn choose(&self, turn: usize, rng: &mut Rng) -> Layout {
        let allowed: Vec<Kind> = KINDS.into_iter().filter(|kind| self.allows(*kind)).collect();
        let kind = allowed[turn % allowed.len()];
        let width = self.launch.width;
        let subgroups = self.divide(kind, &self.order(kind, rng), rng);
        let reported_width = match kind {
            Kind::Overstated => (width * 4).min(WIDEST),
            Kind::Understated => width / 2,
            _ => width,
        };
        // Real drivers get `NumSubgroups` wrong in this way.
        let rounds_down = !self.is_kernel || kind == Kind::Uncounted;
        let reported_count = match rounds_down {
            true => self.launch.invocations() / reported_width,
            false => subgroups.len() as u32,
        };
        Layout {
            kind,
            subgroups,
            reported_width,
            reported_count,
            pads_short_subgroup: matches!(kind, Kind::Uncounted | Kind::Padded),
            reconverges: self.promises.reconvergence || rng.bool(),
        }
    }

    fn allows(&self, kind: Kind) -> bool {
        let Launch { shape: [row, ..], width, .. } = self.launch;
        let promises = self.promises;
        let may_misreport = !promises.true_width && !self.is_kernel;
        let must_be_full = promises.true_width && row.is_multiple_of(width);
        match kind {
            Kind::Linear => true,
            Kind::Overstated => may_misreport && width < WIDEST,
            Kind::Understated => may_misreport && promises.may_understate && width > 1,
            Kind::Uncounted | Kind::Padded => self.is_kernel,
            Kind::Ragged => !promises.linear_layout && !must_be_full,
            Kind::Tiled | Kind::Reversed | Kind::Shuffled | Kind::Rows => !promises.linear_layout,
        }
    }

    /// The local invocation indices, in the order in which subgroups take them.
    fn order(&self, kind: Kind, rng: &mut Rng) -> Vec<u32> {
        const TILE_HEIGHT: u32 = 4;
        let Launch { shape: [row, ..], width, .. } = self.launch;
        let tile_width = (width / TILE_HEIGHT).max(1);
        let tile_of = |index: &u32| (index / row / TILE_HEIGHT, index % row / tile_width);
        let mut order: Vec<u32> = (0..self.launch.invocations()).collect();
        match kind {
            Kind::Tiled => order.sort_by_key(tile_of),
            Kind::Reversed => order.reverse(),
            Kind::Shuffled | Kind::Ragged => rng.shuffle(&mut order),
            _ => {}
        }
        order
    }

    fn divide(&self, kind: Kind, mut rest: &[u32], rng: &mut Rng) -> Vec<Vec<Option<u32>>> {
        let Launch { shape: [row, ..], width, .. } = self.launch;
        let mut subgroups = Vec::new();
        while let Some(first) = rest.first() {
            let size = match kind {
                Kind::Rows => width.min(row - first % row),
                // OpenCL has no short subgroup before a full last one.
                Kind::Ragged if self.is_kernel && rest.len() == width as usize => {
                    rng.u32(1..width.max(2))
                }
                Kind::Ragged => rng.u32(1..=width),
                _ => width,
            };
            let (members, after) = rest.split_at((size as usize).min(rest.len()));
            let mut lanes: Vec<Option<u32>> = members.iter().copied().map(Some).collect();
            lanes.resize(width as usize, None);
            if kind == Kind::Ragged && !self.promises.gapless_lanes && !self.is_kernel {
                rng.shuffle(&mut lanes);
            }
            subgroups.push(lanes);
            rest = after;
        }
        subgroups
    }
}
