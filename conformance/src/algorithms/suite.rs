//! Chooses the capacities, flags, counts and schedules at which each case runs.

use super::{
    case::{Buffers, Case, Pattern, Run, USUAL_CAPACITY},
    execute::{execute, simulate},
    machine::Machine,
    oracles,
};
use crate::{
    backend::{Backend, Fault},
    interrupt,
    runner::{
        Chosen,
        outcome::{self, Status},
    },
};
use spirv_group::{Options, Plan, Program, SubgroupOps, Tuning};
use spirv_group_simulator::Schedule;

/// The largest capacity that gets a plan of one dispatch.
const ONE_WORKGROUP: u32 = 2048;
const LARGE: u32 = 1 << 24;
/// The simulator runs each case at one of these widths. Narrow ones are slow to simulate.
const SIMULATED_WIDTHS: [u32; 3] = [32, 64, 16];

/// How much of the suite to run.
#[derive(Clone, Copy)]
pub struct Extent {
    /// Only one case in this many runs, and consecutive seeds take the others.
    pub one_in: u64,
    /// Picks those cases, the inputs, and the flags that each case gets.
    pub seed: u64,
    /// Each workload also runs on 2^24 elements.
    pub has_large: bool,
}

/// Every case at each of its capacities, except for the large ones.
pub fn small_cases() -> Vec<Case> {
    let all = oracles::cases();
    let unsized_cases = all.iter().filter(|case| case.number("max_count").is_none());
    let in_one_workgroup: Vec<Case> =
        unsized_cases.map(|case| case.clone().with_capacity(ONE_WORKGROUP)).collect();
    [all, in_one_workgroup].concat()
}

/// The sets of flags that cases take in turn.
#[derive(Clone, Copy)]
enum Variant {
    /// Only what every device has.
    Default,
    /// The device's subgroup operations and all its shared memory.
    Subgroups,
    TunedCpu,
    /// As `Default`, with the 128 invocations of WebGPU's compatibility mode.
    Compatibility,
}

impl Variant {
    const ALL: [Self; 4] = [Self::Default, Self::Subgroups, Self::TunedCpu, Self::Compatibility];

    fn name(self) -> &'static str {
        match self {
            Self::Default => "default",
            Self::Subgroups => "subgroups",
            Self::TunedCpu => "tuned-cpu",
            Self::Compatibility => "compatibility",
        }
    }

    fn options(self, device: &Chosen) -> Options {
        let mut options = device.info.options(device.language, Options::default());
        match self {
            Self::Default => options.target.shared_memory_bytes = None,
            Self::Subgroups => {
                let offered =
                    SubgroupOps::classes().filter(|(_, name, _)| device.info.has_operations(name));
                options.target.subgroup_ops = Some(offered.map(|(class, ..)| class).collect());
            }
            Self::TunedCpu => options.target.tuning = Tuning::Cpu,
            Self::Compatibility => {
                options.target.shared_memory_bytes = None;
                options.target.max_workgroup_size = Some(128);
            }
        }
        options
    }
}

/// For a driver: a count past the capacity, each side of the boundaries between invocations' items
/// and between tiles, and the capacity in each pattern.
fn driver_runs(plan: &Plan) -> Vec<(u32, Pattern)> {
    let capacity = plan.max_count;
    if capacity >= LARGE {
        return vec![(capacity, Pattern::Random), (capacity, Pattern::Equal)];
    }
    let boundaries = [256].into_iter().chain((1..=5).map(|tiles| tiles * plan.tile));
    let near_boundaries = boundaries.flat_map(|count| [count - 1, count, count + 1]);
    let counts = [u32::MAX, 0, 1].into_iter().chain(near_boundaries.filter(|at| *at < capacity));
    let patterns = [Pattern::Random, Pattern::Equal, Pattern::Sorted, Pattern::Reversed];
    let random = counts.map(|count| (count, Pattern::Random));
    random.chain(patterns.map(|pattern| (capacity, pattern))).collect()
}

/// For the simulator and the Metal shim, which are slow. The first runs have the most tiles, and
/// there is one of those for each hostile schedule.
fn few_runs(plan: &Plan) -> Vec<(u32, Pattern)> {
    let Plan { tile, max_count, .. } = *plan;
    if max_count > USUAL_CAPACITY {
        return vec![(max_count, Pattern::Random); Schedule::HOSTILE.len()];
    }
    let first_runs = match max_count <= ONE_WORKGROUP {
        true => vec![(u32::MAX, Pattern::Random), (max_count - 1, Pattern::Reversed)],
        false => {
            [3 * tile + 1, 2 * tile + 1, 2 * tile].map(|count| (count, Pattern::Random)).into()
        }
    };
    let last_runs = vec![(tile + 1, Pattern::Equal), (0, Pattern::Random)];
    [first_runs, last_runs].concat()
}

/// One case, linked for one device.
struct Attempt<'a> {
    device: &'a Chosen,
    case: &'a Case,
    program: Program,
    width: Option<u32>,
    seed: u64,
}

/// A run's name within its case, and what was wrong with it.
type Verdict = (String, Result<(), Fault>);

impl Attempt<'_> {
    fn inputs(&self, runs: &[(u32, Pattern)]) -> Result<Vec<Buffers>, Fault> {
        let plan = &self.program.plan;
        let given = |(&(count, pattern), number): (&(u32, Pattern), u64)| {
            let seed = self.seed.wrapping_add(number);
            self.case.given(plan, &mut Run::new(plan, count, pattern, seed))
        };
        runs.iter().zip(0..).map(given).collect()
    }

    fn on_driver(&self) -> Result<Vec<Verdict>, Fault> {
        let runs = match self.device.info.backend {
            Backend::Metal => few_runs(&self.program.plan),
            _ => driver_runs(&self.program.plan),
        };
        let given = self.inputs(&runs)?;
        let mut found = given.clone();
        execute(self.device, &self.program, self.width, &mut found)?;
        let verdicts = given.iter().zip(&found).map(|(given, found)| self.case.check(given, found));
        let names = runs.iter().map(|(count, pattern)| format!("{count}/{pattern:?}"));
        Ok(names.zip(verdicts).collect())
    }

    fn on_simulator(&self, width: u32) -> Result<Vec<Verdict>, Fault> {
        let runs = few_runs(&self.program.plan);
        let mut machine = Machine::new(&self.program, width)?;
        let schedules = Schedule::HOSTILE.into_iter().cycle();
        let mut verdicts = Vec::new();
        for (((count, pattern), given), schedule) in
            runs.iter().zip(self.inputs(&runs)?).zip(schedules)
        {
            let found = simulate(&mut machine, &given, schedule, self.seed);
            let verdict = found.and_then(|found| self.case.check(&given, &found));
            verdicts.push((format!("{count}/{pattern:?}/{schedule:?}"), verdict));
        }
        Ok(verdicts)
    }
}

fn run_case(
    device: &Chosen,
    case: &Case,
    variant: Variant,
    width: Option<u32>,
    seed: u64,
) -> Result<Vec<Verdict>, Fault> {
    let program = spirv_group::plan(&case.request()?, &variant.options(device));
    let program = program.map_err(|error| Fault(error.to_string()))?;
    let attempt = Attempt { device, case, program, width, seed };
    match (device.info.backend, width) {
        (Backend::Simulator, Some(width)) => attempt.on_simulator(width),
        _ => attempt.on_driver(),
    }
}

/// Runs the cases whose ids `is_wanted` accepts. With no `only_width`, a driver runs them at each of
/// its widths.
pub fn run(
    device: &Chosen,
    extent: Extent,
    only_width: Option<u32>,
    is_wanted: impl Fn(&str) -> bool,
) -> Vec<outcome::Case> {
    let is_simulated = device.info.backend == Backend::Simulator;
    let mut cases = small_cases();
    if extent.has_large && !is_simulated && device.info.backend != Backend::Metal {
        let large = oracles::workloads().into_iter().map(|workload| {
            let mut case = (workload.case)(LARGE).with_capacity(LARGE);
            case.name = workload.name;
            case
        });
        cases.extend(large);
    }
    let mut results = Vec::new();
    for (number, case) in (0u64..).zip(&cases) {
        let turn = extent.seed.wrapping_add(number);
        if turn % extent.one_in != 0 {
            continue;
        }
        let round = (turn / extent.one_in) as usize;
        let variant = Variant::ALL[round % Variant::ALL.len()];
        let widths = match only_width {
            None if is_simulated => vec![Some(SIMULATED_WIDTHS[round % SIMULATED_WIDTHS.len()])],
            _ => device.offered_widths(only_width, false),
        };
        for width in widths {
            let capacity = case.capacity();
            let id =
                format!("{}/max{capacity}/{}/w{}", case.id(), variant.name(), width.unwrap_or(0));
            if is_wanted(&id) && !interrupt::has_come() {
                let verdicts = run_case(device, case, variant, width, turn);
                let verdicts =
                    verdicts.unwrap_or_else(|fault| vec![("all".to_owned(), Err(fault))]);
                results
                    .extend(verdicts.into_iter().map(|verdict| result(device, case, &id, verdict)));
            }
        }
    }
    results
}

fn result(device: &Chosen, case: &Case, id: &str, (run, verdict): Verdict) -> outcome::Case {
    let id = format!("{id}/{}", run.to_lowercase());
    let ty = case.text("type").unwrap_or_default().to_owned();
    let mut result = outcome::Case::named(id, &device.info.name, case.algorithm(), ty);
    match verdict {
        Ok(()) => result.status = Status::Passed,
        Err(Fault(reason)) => result.settle(Status::Failed, &reason),
    }
    result
}
