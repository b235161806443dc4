//! Ways to divide a workgroup into subgroups, within what a job was promised.

use crate::backend::device::Job;

pub struct Layout {
    pub name: &'static str,
    /// For each subgroup, each lane's local invocation index. `None` is a lane that is not running.
    pub subgroups: Vec<Vec<Option<u32>>>,
    pub reported_width: u32,
    pub reported_count: u32,
    /// As on PoCL and rusticl, a short subgroup reports the full width, and its missing lanes set ballot bits.
    pub pads_short_subgroup: bool,
    /// Lanes that a branch has parted meet again where it ends, and not only at a barrier.
    pub reconverges: bool,
}

const NAMES: [&str; 10] = [
    "linear",
    "tiled",
    "reversed",
    "shuffled",
    "rows",
    "ragged",
    "overstated",
    "uncounted",
    "understated",
    "padded",
];

pub fn choose(job: &Job, is_kernel: bool, turn: usize, rng: &mut fastrand::Rng) -> Layout {
    let ([x, y, z], promises) = (job.shape, job.promises);
    let (count, width) = (x * y * z, job.subgroup_size.unwrap_or(32).clamp(1, 128));
    let must_be_full = promises.true_width && x.is_multiple_of(width);
    let allowed = |name: &&str| match *name {
        "linear" => true,
        "overstated" => !promises.true_width && !is_kernel && width < 128,
        "understated" => promises.may_understate && !promises.true_width && !is_kernel && width > 1,
        "uncounted" | "padded" => is_kernel,
        "ragged" => !promises.linear_layout && !must_be_full,
        _ => !promises.linear_layout,
    };
    let names: Vec<&str> = NAMES.into_iter().filter(allowed).collect();
    let name = names[turn % names.len()];

    let mut order: Vec<u32> = (0..count).collect();
    match name {
        // Tiles four rows high: 8x4 at width 32.
        "tiled" => order.sort_by_key(|index| (index / x / 4, index % x / (width / 4).max(1))),
        "reversed" => order.reverse(),
        "shuffled" | "ragged" => rng.shuffle(&mut order),
        _ => {}
    }
    let (mut rest, mut subgroups) = (&order[..], Vec::new());
    while let Some(first) = rest.first() {
        let size = match name {
            "rows" => width.min(x - first % x),
            // OpenCL has no short subgroup before a full last one.
            "ragged" if is_kernel && rest.len() == width as usize => rng.u32(1..width.max(2)),
            "ragged" => rng.u32(1..=width),
            _ => width,
        };
        let (members, after) = rest.split_at((size as usize).min(rest.len()));
        let mut lanes: Vec<Option<u32>> = members.iter().copied().map(Some).collect();
        lanes.resize(width as usize, None);
        if name == "ragged" && !promises.gapless_lanes && !is_kernel {
            rng.shuffle(&mut lanes);
        }
        subgroups.push(lanes);
        rest = after;
    }
    let reported_width = match name {
        "overstated" => (width * 4).min(128),
        "understated" => width / 2,
        _ => width,
    };
    let pads_short_subgroup = matches!(name, "uncounted" | "padded");
    // Real drivers get NumSubgroups wrong in this way.
    let rounds_down = !is_kernel || name == "uncounted";
    let reported_count = if rounds_down { count / reported_width } else { subgroups.len() as u32 };
    let reconverges = promises.reconvergence || rng.bool();
    Layout { name, subgroups, reported_width, reported_count, pads_short_subgroup, reconverges }
}
