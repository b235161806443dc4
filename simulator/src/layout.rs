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
pub enum Arrangement {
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

const ARRANGEMENTS: [Arrangement; 10] = [
    Arrangement::Linear,
    Arrangement::Tiled,
    Arrangement::Reversed,
    Arrangement::Shuffled,
    Arrangement::Rows,
    Arrangement::Ragged,
    Arrangement::Overstated,
    Arrangement::Uncounted,
    Arrangement::Understated,
    Arrangement::Padded,
];

pub struct Layout {
    arrangement: Arrangement,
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
        format!("{:?} layout{convergence}", self.arrangement).to_lowercase()
    }
}

/// Gives the workgroups of a dispatch their layouts.
pub struct Layouts {
    pub launch: Launch,
    pub promises: Promises,
    pub is_kernel: bool,
}

impl Layouts {
    /// Successive turns go through every arrangement that the promises allow.
    pub fn choose(&self, turn: usize, rng: &mut Rng) -> Layout {
        let allowed: Vec<Arrangement> =
            ARRANGEMENTS.into_iter().filter(|arrangement| self.allows(*arrangement)).collect();
        let arrangement = allowed[turn % allowed.len()];
        let width = self.launch.width;
        let subgroups = self.divide(arrangement, &self.order(arrangement, rng), rng);
        let reported_width = match arrangement {
            Arrangement::Overstated => (width * 4).min(WIDEST),
            Arrangement::Understated => width / 2,
            _ => width,
        };
        // Real drivers get `NumSubgroups` wrong in this way.
        let rounds_down = !self.is_kernel || arrangement == Arrangement::Uncounted;
        let reported_count = match rounds_down {
            true => self.launch.invocations() / reported_width,
            false => subgroups.len() as u32,
        };
        Layout {
            arrangement,
            subgroups,
            reported_width,
            reported_count,
            pads_short_subgroup: matches!(
                arrangement,
                Arrangement::Uncounted | Arrangement::Padded
            ),
            reconverges: self.promises.reconvergence || rng.bool(),
        }
    }

    fn allows(&self, arrangement: Arrangement) -> bool {
        let Launch { shape: [row, ..], width, .. } = self.launch;
        let promises = self.promises;
        let may_misreport = !promises.true_width && !self.is_kernel;
        let must_be_full = promises.true_width && row.is_multiple_of(width);
        match arrangement {
            Arrangement::Linear => true,
            Arrangement::Overstated => may_misreport && width < WIDEST,
            Arrangement::Understated => may_misreport && promises.may_understate && width > 1,
            Arrangement::Uncounted | Arrangement::Padded => self.is_kernel,
            Arrangement::Ragged => !promises.linear_layout && !must_be_full,
            Arrangement::Tiled
            | Arrangement::Reversed
            | Arrangement::Shuffled
            | Arrangement::Rows => !promises.linear_layout,
        }
    }

    /// The local invocation indices, in the order in which subgroups take them.
    fn order(&self, arrangement: Arrangement, rng: &mut Rng) -> Vec<u32> {
        const TILE_HEIGHT: u32 = 4;
        let Launch { shape: [row, ..], width, .. } = self.launch;
        let tile_width = (width / TILE_HEIGHT).max(1);
        let tile_of = |index: &u32| (index / row / TILE_HEIGHT, index % row / tile_width);
        let mut order: Vec<u32> = (0..self.launch.invocations()).collect();
        match arrangement {
            Arrangement::Tiled => order.sort_by_key(tile_of),
            Arrangement::Reversed => order.reverse(),
            Arrangement::Shuffled | Arrangement::Ragged => rng.shuffle(&mut order),
            _ => {}
        }
        order
    }

    fn divide(
        &self,
        arrangement: Arrangement,
        mut rest: &[u32],
        rng: &mut Rng,
    ) -> Vec<Vec<Option<u32>>> {
        let Launch { shape: [row, ..], width, .. } = self.launch;
        let mut subgroups = Vec::new();
        while let Some(first) = rest.first() {
            let size = match arrangement {
                Arrangement::Rows => width.min(row - first % row),
                // OpenCL has no short subgroup before a full last one.
                Arrangement::Ragged if self.is_kernel && rest.len() == width as usize => {
                    rng.u32(1..width.max(2))
                }
                Arrangement::Ragged => rng.u32(1..=width),
                _ => width,
            };
            let (members, after) = rest.split_at((size as usize).min(rest.len()));
            let mut lanes: Vec<Option<u32>> = members.iter().copied().map(Some).collect();
            lanes.resize(width as usize, None);
            if arrangement == Arrangement::Ragged && !self.promises.gapless_lanes && !self.is_kernel
            {
                rng.shuffle(&mut lanes);
            }
            subgroups.push(lanes);
            rest = after;
        }
        subgroups
    }
}
