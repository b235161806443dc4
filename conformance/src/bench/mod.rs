//! Times the linked kernel beside hand-written designs, or beside an OpenCL driver's own.

pub mod kernels;
mod results;

pub use results::{Contender, Measurement, Results, Spread};

use crate::{
    backend::{Backend, Device, DeviceInfo, Fault, Job, Loaded},
    case::{Flavour, POISON},
    probe::{self, Observation},
};
use kernels::{Compiled, Kernel, OUR_DESIGN};
use results::{DEFAULT, PROMISED, TUNED};
use spirv_group::{Format, Options, Validation};
use std::{collections::BTreeSet, time::Duration};

/// A sample is made long enough that launching it costs next to nothing.
const SHORTEST_SAMPLE: Duration = Duration::from_millis(4);
/// The most dispatches in a sample, and the most invocations in a dispatch.
const MAX_REPEATS: u32 = 4096;
const MAX_INVOCATIONS: u32 = 1 << 24;
/// The number of workgroups that every Vulkan device allows.
const MAX_GROUPS: u32 = 65_535;
/// Calibration starts with this many workgroups, and aims a little past the shortest sample. It
/// grows by a bounded factor, because a very short time says little.
const FIRST_GROUPS: u32 = 16;
const OVERSHOOT: f64 = 1.5;
const MAX_GROWTH: f64 = 1000.0;
/// On a device with several widths, the benchmark runs at the one nearest to this.
const USUAL_WIDTH: u32 = 32;
/// The greatest width that the linker can be promised.
const MAX_WIDTH: u32 = 128;

pub struct Bench<'a> {
    device: &'a dyn Device,
    info: DeviceInfo,
    width: Option<u32>,
    compiled: Compiled,
    /// The times that each contender is timed.
    pub rounds: usize,
}

/// A contender that has yet to run.
struct Entrant {
    contender: Contender,
    module: Vec<u32>,
    /// The device features that the module needs.
    features: Vec<String>,
}

/// A job on the device, with enough work to be timed.
struct Sample<'a> {
    job: Job,
    loaded: Box<dyn Loaded + 'a>,
    /// The dispatches in one sample.
    repeats: u32,
}

fn fault(error: impl ToString) -> Fault {
    Fault(error.to_string())
}

impl<'a> Bench<'a> {
    pub fn new(device: &'a dyn Device, width: Option<u32>, rounds: usize) -> Result<Self, Fault> {
        let info = device.info();
        let offered = info.subgroup_sizes.iter().copied();
        let width = width.or(offered.min_by_key(|size| size.abs_diff(USUAL_WIDTH)));
        Ok(Self { device, info, width, compiled: Compiled::stored().map_err(fault)?, rounds })
    }

    pub fn width(&self) -> Option<u32> {
        self.width
    }

    /// No flags, the device's tuning, and the promises too if they are true of the device.
    fn our_options(&self, seen: &Observation) -> Vec<(&'static str, Options)> {
        let mut tuned = Options::default();
        tuned.target.tuning = self.info.tuning();
        let mut promised = tuned.clone();
        promised.target.subgroup_size = Some(seen.lanes);
        promised.target.assume_linear_layout = true;
        let mut all = vec![(DEFAULT, Options::default()), (TUNED, tuned)];
        if seen.is_linear && seen.lanes <= MAX_WIDTH {
            all.push((PROMISED, promised));
        }
        all
    }

    /// One design of a kernel, before it is linked. OpenCL has only one.
    fn unlinked(&self, kernel: Kernel, design: u32, lanes: u32) -> Result<Vec<u32>, Fault> {
        if self.info.backend == Backend::Opencl {
            let assembly = kernel.opencl(self.width);
            return spirv_group::read(assembly.as_bytes(), &Default::default()).map_err(fault);
        }
        let module = kernel.shader(&self.compiled, design, lanes);
        module.ok_or_else(|| fault("a stored kernel is missing"))
    }

    /// Ours under each set of flags, and then the rivals.
    fn entrants(&self, kernel: Kernel) -> Result<Vec<Entrant>, Fault> {
        let mut run = |job: &Job| self.device.run(job);
        let seen = probe::observe(&self.info, (self.width, Format::Spv), kernel.shape(), &mut run)?;
        let is_opencl = self.info.backend == Backend::Opencl;
        let flavour = if is_opencl { Flavour::Kernel64 } else { Flavour::Shader };
        let ours = self.unlinked(kernel, OUR_DESIGN, seen.lanes)?;

        let mut entrants = Vec::new();
        for (name, options) in self.our_options(&seen) {
            let spirv_group::Linked { words, report, .. } =
                spirv_group::link(&ours, &options).map_err(fault)?;
            let contender = Contender {
                strategy: report.sites.first().map(|site| site.strategy.clone()),
                scratch_bytes: report.entry_points.first().map(|entry| entry.scratch_bytes),
                per_call: kernel.counts(flavour, seen.lanes.min(MAX_WIDTH), &options),
                ..Contender::named(name)
            };
            entrants.push(Entrant { contender, module: words, features: report.device_features });
        }
        if is_opencl {
            // Unlinked, the same kernel runs the driver's own collectives.
            entrants.push(rival("driver", ours)?);
        } else {
            for design in kernel.designs() {
                let module = self.unlinked(kernel, *design, seen.lanes)?;
                entrants.push(rival(&format!("design {design}"), module)?);
            }
        }
        Ok(entrants)
    }

    /// Adds workgroups until a dispatch is long enough to time. If the most workgroups are not
    /// enough, a sample is several dispatches.
    fn calibrate(&self, kernel: Kernel, mut job: Job) -> Result<Sample<'a>, Fault> {
        let most_groups = MAX_GROUPS.min(MAX_INVOCATIONS / kernel.invocations);
        job.groups = FIRST_GROUPS;
        loop {
            let mut rng = fastrand::Rng::with_seed(1);
            job.input = (0..job.groups * kernel.invocations).map(|_| rng.u32(..)).collect();
            job.output = vec![POISON; job.input.len()];
            let mut loaded = self.device.load(&job)?;
            // The first dispatch may pay for compiling the kernel.
            let time = loaded.dispatch()?.min(loaded.dispatch()?).max(Duration::from_nanos(1));
            let shortfall = SHORTEST_SAMPLE.div_duration_f64(time);
            if shortfall <= 1.0 || job.groups == most_groups {
                let repeats = (shortfall.ceil() as u32).min(MAX_REPEATS);
                return Ok(Sample { job, loaded, repeats });
            }
            let growth = (OVERSHOOT * shortfall).min(MAX_GROWTH);
            job.groups = ((f64::from(job.groups) * growth) as u32).min(most_groups);
        }
    }

    pub fn measure(&self, kernel: Kernel) -> Result<Measurement, Fault> {
        if !self.info.can_launch(kernel.shape(), self.width) {
            let reason = format!("the device cannot launch {} invocations", kernel.invocations);
            return Ok(Measurement::skipped(kernel, reason));
        }
        let entrants = self.entrants(kernel)?;
        // The contenders share one logical device, and so one pair of buffers.
        let features: BTreeSet<String> =
            entrants.iter().flat_map(|entrant| entrant.features.clone()).collect();
        if let Some(feature) = features.difference(&self.info.features).next() {
            return Ok(Measurement::skipped(kernel, format!("the device lacks {feature}")));
        }
        let job = Job {
            module: entrants[0].module.clone(),
            features: features.into_iter().collect(),
            entry_point: "main".to_owned(),
            shape: kernel.shape(),
            subgroup_size: self.width,
            ..Job::default()
        };
        let mut sample = self.calibrate(kernel, job)?;
        let expected = kernel.expected(&sample.job.input);
        let mut contenders = Vec::new();
        let mut modules = Vec::new();
        for Entrant { mut contender, module, .. } in entrants {
            let checked = sample.add_checked(module, &expected);
            contender.error = checked.as_ref().err().map(Fault::to_string);
            contenders.push(contender);
            modules.push(checked.ok());
        }
        let times = self.time(kernel, &mut sample, &modules)?;
        Ok(Measurement::new(kernel, contenders.into_iter().zip(times).collect()))
    }

    /// Gives each module's nanoseconds for one invocation and call, round by round. Each round runs
    /// the modules in a new order, so that any drift in the device's speed affects all alike.
    fn time(
        &self,
        kernel: Kernel,
        sample: &mut Sample,
        modules: &[Option<usize>],
    ) -> Result<Vec<Vec<f64>>, Fault> {
        let calls = sample.job.input.len() as f64 * f64::from(kernel.calls * sample.repeats);
        let mut times = vec![Vec::new(); modules.len()];
        let mut order: Vec<usize> = (0..modules.len()).collect();
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..self.rounds {
            rng.shuffle(&mut order);
            for &index in &order {
                if let Some(module) = modules[index] {
                    let time = sample.loaded.repeat(module, sample.repeats)?;
                    times[index].push(time.as_secs_f64() * 1e9 / calls);
                }
            }
        }
        Ok(times)
    }
}

impl Sample<'_> {
    /// Loads another module and gives its number, unless its results are wrong.
    fn add_checked(&mut self, module: Vec<u32>, expected: &[u32]) -> Result<usize, Fault> {
        self.job.module = module;
        let number = self.loaded.add(&self.job)?;
        self.loaded.repeat(number, 1)?;
        if self.loaded.output()? == expected { Ok(number) } else { Err(fault("wrong results")) }
    }
}

/// A rival runs as it is. It is linked only to learn which features it needs.
fn rival(name: &str, module: Vec<u32>) -> Result<Entrant, Fault> {
    let mut options = Options::default();
    options.keep_native.workgroup = true;
    options.validation = Validation::Skip;
    let features = spirv_group::link(&module, &options).map_err(fault)?.report.device_features;
    Ok(Entrant { contender: Contender::named(name), module, features })
}
